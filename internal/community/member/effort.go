package member

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"github.com/witan/witan/endorse"
)

// lots are random numbers that only this peer can compute. An author who could
// predict them would alter its content until it drew the reviewers it wanted.
// They are repeatable, so a restart is not another draw.
type lots []byte

// draw returns a number in [0, 1) for one purpose and claim.
func (l lots) draw(purpose string, claim endorse.ID) float64 {
	mac := hmac.New(sha256.New, l)
	mac.Write([]byte("witan lots\x00" + purpose + "\x00"))
	mac.Write(claim[:])
	return float64(binary.BigEndian.Uint64(mac.Sum(nil))>>11) / (1 << 53)
}

// volunteerDelay spreads the voters who have not spoken over a window so wide
// that about as many as the rule needs step forward in each round, however many
// there are.
func volunteerDelay(lot float64, round time.Duration, left, needs int) time.Duration {
	return time.Duration(lot * float64(round) * float64(left) / float64(max(needs, 1)))
}

// spotChecks reports whether this voter is among the few, of those left, who
// look at a confirmed claim.
func spotChecks(lot float64, left int) bool {
	return lot*float64(left) < checksPerClaim
}

// budget is the times of the reviews of the last hour, oldest first.
type budget []time.Time

func (b *budget) expire(now time.Time) {
	*b = slices.DeleteFunc(*b, func(at time.Time) bool { return now.Sub(at).Abs() >= time.Hour }) // the clock can go back
}

// wait drops what is over an hour old, and returns how long it is until another
// review fits in perHour. perHour must be positive.
func (b *budget) wait(now time.Time, perHour int) time.Duration {
	if b.expire(now); len(*b) < perHour {
		return 0
	}
	return time.Hour - now.Sub((*b)[len(*b)-perHour])
}
