package shared

import (
	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
)

// open reports whether a claim waits to be settled. One that nobody has offered asks nothing of anybody.
func (r *claimRow) open() bool {
	return r.OpenSince != 0 && r.listed() && r.Terms != nil && !r.replaced()
}

func (v *view) stalled(row *claimRow) bool {
	return row.open() && row.OpenSince <= v.now-span(StallAfter) && !row.Terms.expired(v.now)
}

// countStalled counts among the claims that stalled last, and reports whether there may be more.
func (v *view) countStalled() (n int, more bool) {
	since := max(0, v.now-span(StallAfter))
	seen := 0
	for key := range v.tx.Scan(kv.Bounds{Prefix: []byte{byOpenSince}, Before: rowKey(byOpenSince, timeKey(since+1)), Reverse: true}) {
		if seen++; seen > maxStalled {
			return n, true
		}
		n += count(v.stalled(new(v.row(claimOf(key)))))
	}
	return n, false
}

// dateOpening keeps the time since which a claim has been unsettled.
func (r *claimRow) dateOpening(now endorse.Time) {
	if r.Status.Settled() {
		r.OpenSince = 0
	} else if r.OpenSince == 0 {
		r.OpenSince = now
	}
}
