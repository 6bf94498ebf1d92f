package search

import (
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// edition must change whenever a text would give other bytes than it does now. Older segments are then built again.
const edition = "2"

// A Segment is a piece of an index, as it can be stored.
type Segment struct {
	// Name is never given to other Data, and is fit for a file.
	Name string `json:"name"`
	// Live says which of its documents have not been removed.
	Live []uint64 `json:"live"`
	Data []byte   `json:"-"`
}

// Segments returns the whole index. Only a segment that stored approves can hold the words of a removed document.
func (x *Index) Segments(stored func(name string) bool) []Segment {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.seal()
	for _, p := range x.parts {
		if p.docs < p.held() && !stored(p.name) {
			x.merge(func(q part) bool { return q.segment == p.segment })
		}
	}
	segments := make([]Segment, len(x.parts))
	for i, p := range x.parts {
		segments[i] = Segment{p.name, slices.Clone(p.live), p.data}
	}
	return segments
}

// Restore returns the index whose segments these are, unless one is damaged or of another release.
func Restore(segments []Segment) (*Index, error) {
	x := New()
	for _, s := range segments {
		if !strings.HasSuffix(s.Name, checkOf(s.Data)) {
			return nil, fmt.Errorf("segment %s is damaged, or of another release", s.Name)
		}
		x.parts = append(x.parts, newPart(decodeSegment(s.Name, s.Data), s.Live))
	}
	return x, nil
}

func newName(data []byte) string { return strings.ToLower(rand.Text()) + checkOf(data) }

func checkOf(data []byte) string {
	return fmt.Sprintf("-%08x.%s", crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)), edition)
}
