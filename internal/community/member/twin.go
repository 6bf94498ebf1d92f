package member

import (
	"slices"
	"sync"
	"time"

	"github.com/witan/witan/endorse"
)

// twinWatch notices a copy of this home that runs elsewhere, by heartbeats under this peer's key that
// this process did not sign. They need not be news: of two copies that started together, one's are always
// a moment older than the other's. One proves nothing, since it may be left over from before a restore.
type twinWatch struct {
	mu           sync.Mutex
	own          []endorse.Time // the dates of this process's latest heartbeats
	latest       endorse.Time   // of the copy's
	last, before time.Time      // when its last two arrived
}

func (w *twinWatch) signed(at endorse.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.own = append(w.own[max(0, len(w.own)-ownBeatsKept+1):], at)
}

func (w *twinWatch) heard(at endorse.Time, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.own) == 0 || at < slices.Min(w.own) || slices.Contains(w.own, at) || at <= w.latest {
		return
	}
	w.latest, w.last, w.before = at, now, w.last
}

func (w *twinWatch) running(now time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return now.Sub(w.before) < twinMemory
}

const twinWarning = "this home runs twice: members pass on heartbeats that another process signs with this peer's key. " +
	"The two take each other's connections and share one vote; stop one, and give it a new home and its own invitation"
