package shared

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/witan/witan/endorse"
)

// recordSum is the number of a member's offers and verdicts, and the sum of
// their ids as big-endian integers modulo 2^256.
//
// A sum is too weak for the whole set, where a hostile member chooses the ids.
// Here only the member itself can sign a term. A relay can leave some out, and
// the count gives that away.
type recordSum struct {
	Count uint64    `json:"count"`
	Sum   [4]uint64 `json:"sum"`
}

func (s *recordSum) add(id endorse.ID) {
	s.Count++
	var carry uint64
	for i := len(s.Sum) - 1; i >= 0; i-- {
		s.Sum[i], carry = bits.Add64(s.Sum[i], binary.BigEndian.Uint64(id[8*i:]), carry)
	}
}

func (s *recordSum) remove(id endorse.ID) {
	s.Count--
	var borrow uint64
	for i := len(s.Sum) - 1; i >= 0; i-- {
		s.Sum[i], borrow = bits.Sub64(s.Sum[i], binary.BigEndian.Uint64(id[8*i:]), borrow)
	}
}

// fingerprint covers the roster too, or a relay could hide a revocation or a
// stricter rule, and still deliver the heartbeats of those who know of it.
func (s recordSum) fingerprint(c *electorate) [32]byte {
	text := binary.BigEndian.AppendUint64(append([]byte("witan heartbeat\x00"), c.digest[:]...), s.Count)
	for _, word := range s.Sum {
		text = binary.BigEndian.AppendUint64(text, word)
	}
	return sha256.Sum256(text)
}

type stamp struct {
	time endorse.Time
	id   endorse.ID
}

// recent is all of a member's records that are later than floor. Taking them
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
	if len(r.stamps) == 2*recentRecords {
		slices.SortFunc(r.stamps, func(a, b stamp) int { return cmp.Compare(a.time, b.time) })
		r.raiseFloor(r.stamps[recentRecords-1].time)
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

// holdsAllOf reports whether this peer holds all that a member had signed by
// its latest heartbeat. That is all that it holds of the member's, or else those
// dated up to the heartbeat, since later ones can overtake it.
func (c *electorate) holdsAllOf(m *member) bool {
	sum := m.Signed
	if sum.fingerprint(c) == m.Fingerprint {
		return true
	}
	for _, s := range m.recent.stamps {
		if s.time > m.BeatAt {
			sum.remove(s.id)
		}
	}
	return sum.fingerprint(c) == m.Fingerprint
}
