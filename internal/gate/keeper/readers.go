package keeper

import (
	"cmp"
	"slices"
	"strings"

	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// readersOf returns, newest first, the entries by which conversations read a block or a claim,
// and the calls that those conversations made afterwards. A block stands for its confirmed copies too.
func (t *txn) readersOf(id string) ([]local.Entry, error) {
	ids := []string{id}
	if _, isClaim := t.standingOf(id); !isClaim {
		b, err := t.Resolve(id)
		if err != nil {
			return nil, err
		}
		b = t.original(b)
		ids = append(idsOf(slices.Collect(where(t.Children(b.ID), func(c tiers.Block) bool { return c.Label == tiers.Confirmed }))), b.ID)
	}
	var entries []local.Entry
	since := map[string]uint64{} // by conversation, the entry at which it first read it
	for e := range t.Entries(local.Entry{Event: local.EventRelease}, 0) {
		if slices.ContainsFunc(e.Blocks, func(read string) bool {
			whole, _, _ := strings.Cut(read, ".") // a claim's passage
			return slices.Contains(ids, whole)
		}) {
			entries, since[e.Conversation] = append(entries, e), e.Seq
		}
	}
	// A tool's output or a host's report is read as it is stored, with no release.
	for _, id := range ids {
		b, _ := t.Block(id)
		stored, logged := t.Entry(b.Decision)
		for conversation := range t.Readers(id) {
			if _, released := since[conversation]; !released && logged && b.Label == tiers.Untrusted {
				stored.Conversation, since[conversation] = conversation, stored.Seq
				entries = append(entries, stored)
			}
		}
	}
	for e := range t.Entries(local.Entry{Event: local.EventCall}, 0) {
		if first, ok := since[e.Conversation]; ok && e.Seq > first {
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b local.Entry) int { return cmp.Compare(b.Seq, a.Seq) })
	return entries, nil
}
