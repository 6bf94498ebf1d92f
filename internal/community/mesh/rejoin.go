package mesh

import (
	"context"
	"slices"
	"time"

	"github.com/witan/witan/internal/wait"
)

// Rejoin catches up with the first members that answer, and then calls done. It also does so
// once every member has failed to answer, or nothing has come for rejoinPatience.
func (m *Mesh) Rejoin(done func()) {
	ctx, cancel := context.WithCancel(m.ctx)
	context.AfterFunc(ctx, done)
	m.book.forgetFailures()
	m.poke.Raise()
	m.spawn(func() {
		defer cancel()
		for wait.Sleep(ctx, rejoinPoll) == nil {
			if len(m.listNeighbours()) == 0 {
				if m.book.allFailed() || !m.isMember(m.host.ID()) {
					return
				}
			} else if m.CatchUp(ctx) == nil && len(m.listNeighbours()) > 0 || wait.Sleep(ctx, minRest) != nil {
				return
			}
		}
	})
	m.spawn(func() {
		defer cancel()
		for before := int64(-1); m.count.caughtUp.Load() > before && ctx.Err() == nil; {
			before = m.count.caughtUp.Load()
			_ = wait.Sleep(ctx, rejoinPatience) // the loop sees an end
		}
	})
}

// forgetFailures makes every member due a dial.
func (b *addressBook) forgetFailures() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for id, c := range b.contacts {
		c.failures, c.nextDial = 0, time.Time{}
		b.contacts[id] = c
	}
}

// allFailed reports whether the latest dial of each other member has failed.
func (b *addressBook) allFailed() bool {
	return !slices.ContainsFunc(b.members(), func(c contact) bool { return c.failures == 0 })
}
