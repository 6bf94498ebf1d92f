package keeper

import (
	"sync"
	"time"
)

// workers keeps those who put questions to automatic reviewers out of each other's way.
type workers struct {
	mu sync.Mutex
	// taken holds the requests being worked on.
	taken map[string]bool
	// resting holds the requests and priorities to leave alone until some time, after an outage.
	resting map[string]time.Time
	// looking holds the contents being looked at; each channel closes when that look ends.
	looking map[string]chan struct{}
}

func newWorkers() *workers {
	return &workers{taken: map[string]bool{}, resting: map[string]time.Time{}, looking: map[string]chan struct{}{}}
}

func (w *workers) free(id string, now time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !now.Before(w.resting[id])
}

func (w *workers) take(id string, now time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.taken[id] || now.Before(w.resting[id]) {
		return false
	}
	w.taken[id] = true
	delete(w.resting, id)
	return true
}

// leave gives up a request, and rests it until the given time if that is not zero.
func (w *workers) leave(id string, until time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.taken, id)
	if !until.IsZero() {
		w.resting[id] = until
	}
}

// hurry ends a request's rest, because its planner has asked again.
func (w *workers) hurry(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.resting, id)
}

// hurryAll ends every rest, because the clock is being put back.
func (w *workers) hurryAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.resting)
}

// look waits until nobody else is looking at some content, and returns the function that ends this look.
func (w *workers) look(content string) (done func()) {
	for {
		w.mu.Lock()
		other, busy := w.looking[content]
		if !busy {
			break
		}
		w.mu.Unlock()
		<-other
	}
	defer w.mu.Unlock()
	mine := make(chan struct{})
	w.looking[content] = mine
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.looking, content)
		close(mine)
	}
}
