package attach

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
)

// ErrUnanswered means that the holder died or was suspended while it ran a
// request, which may or may not take effect.
var ErrUnanswered = errors.New("the peer stopped before it answered")

// remote is a holder in another process.
type remote struct {
	endpoint
	*http.Transport
	dir home.Dir
}

func newRemote(dir home.Dir, e endpoint) *remote { return &remote{e, e.transport(), dir} }

type repeatableKey struct{}

// Repeatable marks a request that does no harm if it runs twice, which spares it a round trip.
func Repeatable(ctx context.Context) context.Context {
	return context.WithValue(ctx, repeatableKey{}, true)
}

// send holds a request's body back until the holder asks for it, unless it is eager. If the
// connection breaks before then, the request can be sent again, and send returns nothing.
func (to *remote) send(r *http.Request, eager bool) (*http.Response, error) {
	var asked atomic.Bool
	ctx, cancel := context.WithCancelCause(r.Context())
	defer to.watch(cancel)()
	r = r.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got100Continue: func() { asked.Store(true) }}))
	r.URL.Scheme, r.URL.Host = "https", to.Address
	if r.Method != http.MethodGet && !eager {
		r.Header.Set("Expect", "100-continue")
	}
	resp, err := to.RoundTrip(r)
	if err == nil {
		resp.Body = replyBody{resp.Body, cancel}
		return resp, nil
	}
	defer cancel(nil)
	const look = "look whether the command took effect before you repeat it"
	switch cause := context.Cause(ctx); {
	case asked.Load() && errors.Is(cause, ErrSuspended):
		return nil, hint.With(fmt.Errorf("%w: %w", ErrUnanswered, cause), hint.Of(cause)+"; then "+look)
	case cause != nil:
		return nil, cause
	case asked.Load():
		return nil, hint.With(fmt.Errorf("%w: %w", ErrUnanswered, err), look)
	}
	return nil, nil
}

// watch gives a request up if its holder is suspended, since the system keeps such a connection open.
func (to *remote) watch(giveUp context.CancelCauseFunc) (stop func()) {
	answered := make(chan struct{})
	first := time.AfterFunc(watchEvery, func() {
		for {
			if err := checkAwake(to.dir); err != nil {
				giveUp(err)
			}
			select {
			case <-answered:
				return
			case <-time.After(watchEvery):
			}
		}
	})
	return func() {
		first.Stop()
		close(answered)
	}
}

// replyBody ends its request's context when it is closed.
type replyBody struct {
	io.ReadCloser
	cancel context.CancelCauseFunc
}

func (b replyBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
