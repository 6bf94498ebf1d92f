package embed

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/witan/witan/internal/extern/llm"
)

// probe leads every request. Its vector shows which model answered, which a
// name does not: some servers ignore the name, and others move it to new weights.
const probe = "Seven herons stood in the shallow river."

// errInput means that the endpoint works, and will not take these texts.
var errInput = errors.New("the endpoint takes one short text, and refuses a list of them")

// A link is the endpoint under one configuration, and how it has been answering.
type link struct {
	Settings
	client *llm.Embedder
	open   context.Context
	close  context.CancelFunc
	// known means that the endpoint was last seen to serve the stored model.
	known atomic.Bool

	mu             sync.Mutex
	texts, queries error // the outcome of the latest request of each kind
	restUntil      time.Time
}

func newLink(s Settings) (*link, error) {
	s.Timeout = batchTimeout
	client, err := llm.NewEmbedder(s.Endpoint)
	if err != nil {
		return nil, err
	}
	l := &link{Settings: s, client: client}
	l.open, l.close = context.WithCancel(context.Background())
	return l, nil
}

// whileOpen returns a context that also ends when the settings change.
func (l *link) whileOpen(ctx context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(l.open, cancel)
	return ctx, func() { stop(); cancel() }
}

// ask is the only way to the endpoint. It returns the vectors of the probe and of the texts.
func (l *link) ask(ctx context.Context, texts []string) (probed []float32, vectors [][]float32, err error) {
	if err := l.open.Err(); err != nil {
		return nil, nil, err
	}
	ctx, done := l.whileOpen(ctx)
	defer done()
	vectors, err = l.client.Embed(ctx, append([]string{probe}, texts...))
	if refusal, _ := errors.AsType[llm.Refusal](err); refusal.MayBeInput && len(texts) > 0 {
		if _, _, err = l.ask(ctx, nil); err == nil {
			err = errInput // and not the server's words, which may quote a text
		}
	}
	if err != nil {
		return nil, nil, err
	}
	return vectors[0], vectors[1:], nil
}

func (l *link) doubt() { l.known.Store(false) }

func (l *link) searched(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queries = err; err != nil {
		l.restUntil = time.Now().Add(rest)
		l.doubt() // the patient request that follows lets a server load its model
	}
}

// worked records how catching up ended, and reports whether that is news.
func (l *link) worked(err error) (news bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	news, l.texts = (l.texts == nil) != (err == nil), err
	return news
}

func (l *link) resting() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Now().Before(l.restUntil)
}

func (l *link) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return cmp.Or(l.texts, l.queries)
}

// clip returns at most the first n bytes of a text, as whole characters.
func clip(text string, n int) string {
	text = strings.TrimSpace(text)
	return strings.ToValidUTF8(text[:min(len(text), n)], "")
}
