package keeper

import (
	"sync"
	"time"
)

// desk keeps the automatic reviewers' workers out of each other's way.
type desk struct {
	mu sync.Mutex
	// taken holds the requests being worked on.
	taken map[string]bool
	// resting holds the requests and lanes to leave alone until some time, after an outage.
	resting map[string]time.Time
	// looking holds the contents being looked at; each channel closes when that look ends.
	looking map[string]chan struct{}
}

func newDesk() *desk {
	return &desk{taken: map[string]bool{}, resting: map[string]time.Time{}, looking: map[string]chan struct{}{}}
}

func (d *desk) free(id string, now time.Time) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return !now.Before(d.resting[id])
}

func (d *desk) take(id string, now time.Time) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.taken[id] || now.Before(d.resting[id]) {
		return false
	}
	d.taken[id] = true
	delete(d.resting, id)
	return true
}

// leave gives up a request, and rests it until the given time if that is not zero.
func (d *desk) leave(id string, until time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.taken, id)
	if !until.IsZero() {
		d.resting[id] = until
	}
}

// hurry ends a request's rest, because its planner has asked again.
func (d *desk) hurry(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.resting, id)
}

// hurryAll ends every rest, because the clock is being put back.
func (d *desk) hurryAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	clear(d.resting)
}

// look waits until nobody else is looking at some content, and returns the function that ends this look.
func (d *desk) look(content string) (done func()) {
	for {
		d.mu.Lock()
		other, busy := d.looking[content]
		if !busy {
			break
		}
		d.mu.Unlock()
		<-other
	}
	defer d.mu.Unlock()
	mine := make(chan struct{})
	d.looking[content] = mine
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.looking, content)
		close(mine)
	}
}
