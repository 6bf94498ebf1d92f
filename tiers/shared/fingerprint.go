package shared

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/witan/witan/endorse"
)

// verdictSum is the number of a member's verdicts, and the sum of their ids as
// big-endian integers modulo 2^256.
//
// A sum is too weak for the whole set, where a hostile member chooses the ids.
// Here only the member itself can sign a term. A relay can leave some out, and
// the count gives that away.
type verdictSum struct {
	Count uint64    `json:"count"`
	Sum   [4]uint64 `json:"sum"`
}

func (s *verdictSum) add(id endorse.ID) {
	s.Count++
	var carry uint64
	for i := len(s.Sum) - 1; i >= 0; i-- {
		s.Sum[i], carry = bits.Add64(s.Sum[i], binary.BigEndian.Uint64(id[8*i:]), carry)
	}
}

func (s *verdictSum) remove(id endorse.ID) {
	s.Count--
	var borrow uint64
	for i := len(s.Sum) - 1; i >= 0; i-- {
		s.Sum[i], borrow = bits.Sub64(s.Sum[i], binary.BigEndian.Uint64(id[8*i:]), borrow)
	}
}

func (s verdictSum) fingerprint() [32]byte {
	text := binary.BigEndian.AppendUint64([]byte("witan verdicts\x00"), s.Count)
	for _, word := range s.Sum {
		text = binary.BigEndian.AppendUint64(text, word)
	}
	return sha256.Sum256(text)
}

type stamp struct {
	time endorse.Time
	id   endorse.ID
}

// recent is all of a member's verdicts that are later than floor. Taking them
// off the total gives the sum as of a heartbeat, with no index on disk.
type recent struct {
	floor  endorse.Time
	stamps []stamp
}

func (r *recent) add(s stamp) {
	if s.time <= r.floor {
		return
	}
	r.stamps = append(r.stamps, s)
	if len(r.stamps) == 2*recentVerdicts {
		slices.SortFunc(r.stamps, func(a, b stamp) int { return cmp.Compare(a.time, b.time) })
		r.raiseFloor(r.stamps[recentVerdicts-1].time)
	}
}

func (r *recent) remove(s stamp) {
	if s.time > r.floor {
		r.stamps = slices.DeleteFunc(r.stamps, func(other stamp) bool { return other == s })
	}
}

func (r *recent) raiseFloor(to endorse.Time) {
	r.floor = max(r.floor, to)
	r.stamps = slices.DeleteFunc(r.stamps, func(s stamp) bool { return s.time <= r.floor })
}

// fingerprintAt returns that of the member's verdicts up to a time. It fails if
// the time is too far behind the newest of them.
func (m *member) fingerprintAt(at endorse.Time) (fingerprint [32]byte, ok bool) {
	if at < m.recent.floor {
		return fingerprint, false
	}
	sum := m.Verdicts
	for _, s := range m.recent.stamps {
		if s.time > at {
			sum.remove(s.id)
		}
	}
	return sum.fingerprint(), true
}
