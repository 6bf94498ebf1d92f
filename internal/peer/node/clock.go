package node

import (
	"context"
	"sync"
	"time"

	"github.com/witan/witan/internal/wait"
)

// clock is the node's time. It stands still when the system's clock is put back,
// so that nothing expired returns, and follows only in [Node.rewind].
type clock struct {
	system func() time.Time

	mu     sync.Mutex
	latest time.Time
}

func (c *clock) now() time.Time {
	now, _ := c.read()
	return now
}

func (c *clock) read() (now, system time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if system = c.system().Round(0); system.After(c.latest) { // the monotonic reading would hide a jump
		c.latest = system
	}
	return c.latest, system
}

func (c *clock) set(to time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latest = to
}

// openClock needs the gate and the community.
func (n *Node) openClock() error {
	n.onWake(n.watchClock)
	n.onClose(func() error {
		n.saveTime()
		return nil
	})
	return n.rewind()
}

func (n *Node) saveTime() {
	if err := n.Home.SaveTime(n.Now()); err != nil {
		n.Log.Warn("the time could not be saved; check the disk and its free space", "error", err)
	}
}

func (n *Node) watchClock(ctx context.Context) {
	for saved := n.Now(); wait.Sleep(ctx, time.Second) == nil; {
		if err := n.rewind(); err != nil {
			n.Log.Error("the clock was put back, and this peer's time stands still", "error", err)
			return
		}
		if now := n.Now(); now.Sub(saved).Abs() >= saveTimeEvery {
			n.saveTime()
			saved = now
		}
	}
}

// rewind follows a clock that was put back, after making sure that this revives nothing.
func (n *Node) rewind() error {
	from, to := n.clock.read()
	if from.Sub(to) <= maxStandstill {
		return nil
	}
	n.Log.Warn("the clock was put back; what had expired stays expired", "from", from, "to", to)
	n.saveTime() // so that a crash from here on begins it again
	if err := n.Gate.Rewind(from, to); err != nil {
		return err
	}
	if err := n.Community.Rewind(from, to); err != nil {
		return err
	}
	n.clock.set(to)
	if err := n.Community.Rewound(); err != nil {
		return err
	}
	n.saveTime()
	return nil
}
