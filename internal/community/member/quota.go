package member

import (
	"sync"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/shared"
)

// Quota is how fast a peer stores the records of any one other member.
type Quota struct {
	Burst     float64 // at once
	PerSecond float64 // from then on
}

// bucket is a token bucket. A level above the quota's burst is a backlog, which
// lasts only until its grace ends.
type bucket struct {
	level    float64
	filled   time.Time
	graceEnd time.Time
}

func (b *bucket) refill(q Quota, now time.Time) {
	if now.After(b.filled) {
		b.level += q.PerSecond * now.Sub(b.filled).Seconds()
	}
	b.filled = now
	if !now.Before(b.graceEnd) {
		b.level = min(b.level, q.Burst)
	}
}

// quotas keeps a bucket for each member and kind of record. So no flood can
// crowd out anybody else's record, nor a member's offers its own objections.
type quotas struct {
	offers, verdicts Quota

	mu      sync.Mutex
	buckets map[account]*bucket
}

type account struct {
	author endorse.Key
	kind   endorse.Kind
}

// charge is what one record costs its author.
type charge struct {
	account
	cost float64
}

func chargeFor(r endorse.Verified, content []byte) charge {
	return charge{account{r.Author(), r.Kind()}, 1 + kib(content)}
}

func kib(content []byte) float64 { return float64(len(content) >> 10) }

// backlog is all that a member could have signed since its admission, less what
// this peer holds. A peer that is new or was switched off takes that in at once.
func (a account) backlog(tier *shared.Tier, q Quota, now time.Time) float64 {
	author, _ := tier.Roster().Member(a.author)
	var held int
	switch c := tier.Conduct(a.author); a.kind {
	case endorse.KindOffer:
		held = c.Offers
	case endorse.KindVerdict:
		held = c.Accepts + c.Rejects + c.Disputes + c.Withdrawals
	default:
		return 0
	}
	return max(0, q.PerSecond*now.Sub(author.Since.Time()).Seconds()-float64(held))
}

// take reports whether the charge fits, and if so makes it.
func (q *quotas) take(tier *shared.Tier, c charge, now time.Time) bool {
	quota := q.verdicts
	switch c.kind {
	case endorse.KindOffer:
		quota = q.offers
	case endorse.KindHeartbeat:
		quota = heartbeatQuota
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	b := q.buckets[c.account]
	if b == nil {
		b = &bucket{level: quota.Burst + c.backlog(tier, quota, now), filled: now, graceEnd: now.Add(backlogGrace)}
		if q.buckets == nil {
			q.buckets = map[account]*bucket{}
		}
		q.buckets[c.account] = b
	}
	b.refill(quota, now)
	// A bucket may go into debt, or a record larger than the burst would wait for ever.
	if b.level < 1 {
		return false
	}
	b.level -= c.cost
	return true
}

// refund undoes take for a record that was not new. Otherwise anyone could use
// up an honest member's quota by replaying its records.
func (q *quotas) refund(c charge) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.buckets[c.account].level += c.cost
}
