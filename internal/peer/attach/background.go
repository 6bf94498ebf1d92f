package attach

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/witan/witan/internal/peer/node"
)

// StartInBackground is [node.Node.Start] and [Host.Publish] for a peer with no terminal, which also
// serves the API on public. The node starts once a process has lent it variables, since
// its reviewers begin at once. Requests wait until then: none is answered off the network.
func (h *Host) StartInBackground(ctx context.Context, public net.Listener) error {
	started := make(chan struct{})
	defer close(started)
	once := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-started
		h.Server.ServeHTTP(w, r)
	})
	h.Serve(public, once)
	key := rand.Text()
	err := h.publish(key, h.controlled(key, once))
	if err == nil {
		select {
		case <-h.greeted.Done():
		case <-h.leaving.Done():
		case <-time.After(greetPatience):
		}
		err = h.Node.Start(ctx, node.Network{OrLoopback: true})
	}
	if err != nil {
		h.leave()
		h.Server.Drain(ctx)
		return err
	}
	h.Server.Ready()
	return nil
}

// Leaving is closed once "peer up" or a newer binary has asked for the home.
func (h *Host) Leaving() <-chan struct{} { return h.leaving.Done() }

// Idle returns how long nothing has been asked of the host.
// A connected "peer mcp" asks for its tools every few seconds.
func (h *Host) Idle() time.Duration {
	h.use.mu.Lock()
	defer h.use.mu.Unlock()
	if h.use.running > 0 {
		return 0
	}
	return time.Since(h.use.last)
}

// use is what a host is being asked.
type use struct {
	mu      sync.Mutex
	running int
	last    time.Time
}

func (u *use) add(requests int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.running, u.last = u.running+requests, time.Now()
}

func (u *use) counting(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		u.add(1)
		defer u.add(-1)
		next.ServeHTTP(w, r)
	})
}
