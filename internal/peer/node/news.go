package node

import (
	"context"
	"sync"
	"time"

	"github.com/witan/witan/internal/wait"
)

// news is the node's latest round of catching up on what it missed while it was off.
type news struct {
	mu    sync.Mutex
	awake time.Time // the node's time when it was last seen to run; zero until it is on the network
	began time.Time
	done  <-chan struct{}
}

// catchUp begins a round if the node has just started, or if its machine slept
// or its process was suspended, which comes to the same. It returns the latest.
func (n *Node) catchUp(starting bool) (began time.Time, done <-chan struct{}) {
	s := &n.news
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := n.Now(); starting || !s.awake.IsZero() {
		if starting || now.Sub(s.awake) > longSleep {
			s.began, s.done = time.Now(), n.Community.CatchUp()
		}
		s.awake = now
	}
	return s.began, s.done
}

// AwaitNews gives a node that has just come back a moment to catch up, so that the first
// search finds the community's claims. They are withheld until it has, however long that takes.
func (n *Node) AwaitNews(ctx context.Context) {
	began, done := n.catchUp(false)
	if waited := time.Since(began); waited < newsPatience {
		select {
		case <-done:
		case <-ctx.Done():
		case <-time.After(newsPatience - waited):
		}
	}
}

func (n *Node) watchForSleep(ctx context.Context) {
	for wait.Sleep(ctx, time.Second) == nil {
		n.catchUp(false)
	}
}
