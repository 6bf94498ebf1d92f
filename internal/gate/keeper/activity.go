package keeper

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// An ActivityFilter selects ledger entries for a person to read. Its zero fields select everything.
type ActivityFilter struct {
	Agent, Tool, Result string
	Event               local.Event
	// Since is the first moment, and Until the one after the last.
	Since, Until time.Time
	// Before continues a listing below the entry with this number.
	Before uint64
	// Within, unless it is nil, keeps only what concerns these namespaces, or claims.
	Within []string
}

// An Act is a ledger entry with the first blocks that it names.
type Act struct {
	local.Entry
	Named []tiers.Block
	// More counts the others.
	More int
}

// Activity returns up to limit acts, newest first.
func (g *Gate) Activity(f ActivityFilter, limit int) ([]Act, error) {
	return read(g, func(t *txn) (acts []Act, _ error) {
		if !f.Until.IsZero() {
			f.Before = min(cmp.Or(f.Before, t.NextEntry()), t.firstEntryFrom(f.Until))
		}
		var found []local.Entry
		for _, entries := range t.listingsFor(f) {
			found = slices.AppendSeq(found, take(entries, limit))
		}
		slices.SortFunc(found, func(a, b local.Entry) int { return cmp.Compare(b.Seq, a.Seq) })
		for _, e := range found[:min(len(found), limit)] {
			if f.Within != nil && e.Event != local.EventVote {
				e = t.confine(e, f.Within)
			}
			act := Act{Entry: e, More: max(len(e.Blocks)-maxNamed, 0)}
			for _, id := range e.Blocks[:len(e.Blocks)-act.More] {
				b := t.asShown(t.blockOrClaim(id))
				if !slices.ContainsFunc(act.Named, func(twin tiers.Block) bool { return b.Text != "" && twin.Text == b.Text }) {
					act.Named = append(act.Named, b)
				}
			}
			acts = append(acts, act)
		}
		return acts, nil
	})
}

// firstEntryFrom returns the number of the first entry that is not before a moment.
func (t *txn) firstEntryFrom(moment time.Time) uint64 {
	return 1 + uint64(sort.Search(int(t.NextEntry()-1), func(i int) bool {
		e, kept := t.Entry(uint64(i + 1))
		return kept && !e.Time.Before(moment)
	}))
}

// listingsFor returns listings that share no entry, and together hold all that f selects.
func (t *txn) listingsFor(f ActivityFilter) (listings []iter.Seq[local.Entry]) {
	list := func(event local.Event, namespace string) iter.Seq[local.Entry] {
		return func(yield func(local.Entry) bool) {
			for e := range t.Entries(local.Entry{Agent: f.Agent, Tool: f.Tool, Result: f.Result, Event: event, Namespace: namespace}, f.Before) {
				if e.Time.Before(f.Since) || !yield(e) {
					return
				}
			}
		}
	}
	if f.Within == nil {
		return append(listings, list(f.Event, ""))
	}
	namesOne := func(e local.Entry) bool {
		return slices.ContainsFunc(e.Blocks, func(id string) bool { return t.isWithin(id, f.Within) })
	}
	for _, namespace := range sortedSet(slices.Clone(f.Within)) {
		listings = append(listings, where(list(f.Event, namespace), func(e local.Entry) bool { return e.Event != local.EventRelease || namesOne(e) }))
	}
	if f.Event == "" || f.Event == local.EventVote {
		listings = append(listings, list(local.EventVote, ""))
	}
	if f.Event == "" || f.Event == local.EventRevoke { // in all namespaces at once
		listings = append(listings, where(list(local.EventRevoke, ""), func(e local.Entry) bool { return e.Namespace == "" && namesOne(e) }))
	}
	return listings
}

// isWithin reports whether an id is a claim's, or that of a block in one of some namespaces.
func (t *txn) isWithin(id string, namespaces []string) bool {
	if b, ok := t.Block(id); ok {
		return slices.Contains(namespaces, b.Namespace)
	}
	_, _, known := t.sharedText(id, caller{})
	return known
}

// confine drops from an entry all that could tell of other namespaces.
func (t *txn) confine(e local.Entry, namespaces []string) local.Entry {
	named := len(e.Blocks)
	e.Blocks = slices.DeleteFunc(e.Blocks, func(id string) bool { return !t.isWithin(id, namespaces) })
	if e.Arguments, e.Checks, e.Content = nil, nil, ""; len(e.Blocks) < named || e.Namespace == "" {
		e.Sources = nil
		if len(e.Blocks) > 0 {
			e.Sources = t.blockOrClaim(e.Blocks[0]).Sources
		}
	}
	return e
}

// NoteVote records who had this peer sign something about claims. The signature names only the peer.
func (o Owner) NoteVote(result string, claims ...string) error {
	if len(claims) == 0 {
		return nil
	}
	return o.note(local.Entry{Event: local.EventVote, Result: result, Sources: []string{fromCommunity}, Blocks: claims})
}

// NoteAccess records a change to who may use the peer.
func (o Owner) NoteAccess(result, whose string) error {
	return o.note(local.Entry{Event: local.EventAccess, Result: result, Reason: whose, Sources: []string{owner}})
}

func (o Owner) note(e local.Entry) error {
	return o.update(func(t *txn) error {
		e.Actor = o.who.Name
		t.log(e)
		return nil
	})
}
