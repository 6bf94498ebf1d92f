package node

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/witan/witan/internal/extern/embed"
	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/home"
)

// embeddings keeps the embedder in step with the settings.
type embeddings struct {
	*embed.Embedder

	mu       sync.Mutex
	settings embed.Settings
	unusable error
}

func (n *Node) openEmbeddings() error {
	n.embeddings.Embedder = embed.New(n.Home.Store, n.Gate)
	n.configureEmbeddings()
	n.Home.Config.Watch(n.configureEmbeddings)
	n.onStatus(n.reportEmbeddings)
	n.onWake(func(ctx context.Context) {
		n.embeddings.Run(ctx, n.NextChange, func(failure error) {
			if failure != nil {
				n.Log.Warn("the embedding endpoint is failing; see: peer doctor") // its own words could quote a text
			}
			n.Changed()
		})
	})
	return nil
}

func (n *Node) configureEmbeddings() {
	e, c := &n.embeddings, n.Home.Config
	e.mu.Lock()
	defer e.mu.Unlock()
	endpoint := llm.Endpoint{Model: home.EmbedModel.Get(c), URL: home.EmbedURL.Get(c), KeyEnv: home.EmbedKeyEnv.Get(c)}
	settings := embed.Settings{Endpoint: endpoint, Wait: home.EmbedWait.Get(c)}
	if settings == e.settings {
		return
	}
	e.settings, e.unusable = settings, e.Configure(settings)
	n.Gate.Configure(func(s *keeper.Setup) {
		if s.Embedder = nil; e.On() {
			s.Embedder = e.Embedder
		}
	})
}

func (e *embeddings) configured() (_ embed.Settings, unusable error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.settings, e.unusable
}

func (n *Node) reportEmbeddings(s *Status) error {
	warn := func(format string, args ...any) { s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...)) }
	if _, unusable := n.embeddings.configured(); unusable != nil {
		warn("the search.embed_* settings are not in use: %v", unusable)
	}
	status, err := n.embeddings.Status()
	if status.Failure != nil {
		warn("the embedding endpoint is failing, so searches may go by words alone: %v", status.Failure)
	}
	if status.Behind > 0 {
		warn("embeddings are catching up, while peer up or peer mcp runs; texts found only by their words: at least %d", status.Behind)
	}
	return err
}

// checkSearch tries the endpoint now. What went wrong earlier is among the peer's warnings.
func (n *Node) checkSearch(ctx context.Context, d *Diagnosis) error {
	settings, _ := n.embeddings.configured()
	start := time.Now()
	dimensions, err := n.embeddings.Check(ctx)
	switch took := time.Since(start).Round(time.Millisecond); {
	case err != nil:
		return fmt.Errorf("the embedding endpoint is failing: %w", err)
	case dimensions == 0:
		d.add("search", Fine, "by words; no text is sent to an embedding endpoint")
	case took > settings.Wait:
		d.add("search", Warning, "%s took %s, and a search waits only %s; if that lasts, raise search.embed_wait", settings.Endpoint, took, settings.Wait)
	default:
		d.add("search", Fine, "by words and by meaning; %s is sent trusted text and queries, and answers in %d dimensions", settings.Endpoint, dimensions)
	}
	return nil
}
