package member

import (
	"sync"
	"time"
)

// twinWatch notices a copy of this home that runs elsewhere, by the heartbeats that it signs with
// this peer's key. One proves nothing: it may be left over from before a restore.
type twinWatch struct {
	mu           sync.Mutex
	last, before time.Time
}

func (w *twinWatch) heard(now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.last, w.before = now, w.last
}

func (w *twinWatch) running(now time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return now.Sub(w.before) < twinMemory
}

const twinWarning = "this home runs twice: members pass on heartbeats that another process signs with this peer's key. " +
	"The two take each other's connections and share one vote; stop one, and give it a new home and its own invitation"
