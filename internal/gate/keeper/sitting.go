package keeper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A conversation's notes are best judged together, beside what it had read, and often need only a word changed.

func (r *request) isNote() bool { return r.Kind == gate.KindNote || r.Kind == gate.KindLesson }

// NotesOf returns the panes of one conversation's notes and lessons that wait, the oldest first. The limit is as for [Gate.Panes].
func (g *Gate) NotesOf(conversation string, limit int) ([]gate.Pane, error) {
	return g.panesOf(limit, func(t *txn, yield func(*request) bool) {
		var notes []*request
		for id := range t.Composed(conversation) {
			for key := range requestsOn.Under(t.rows, id) {
				if r, ok := t.request(key[0]); ok && r.isNote() && t.waits(r) {
					notes = append(notes, r)
				}
			}
		}
		slices.SortFunc(notes, func(a, b *request) int { return cmp.Compare(a.Seq, b.Seq) })
		slices.Values(notes)(yield)
	})
}

// hadRead names the untrusted sources that a note's conversation had read when it was written: sites first, and then the latest.
func (t *txn) hadRead(note tiers.Block) []string {
	var sites, others []string
	named := map[string]bool{}
	for id := range take(t.SeenUpTo(note.Derivation.Conversation, note.Derivation.Seen), maxReadTraced) {
		b, _ := t.Block(id)
		for _, source := range b.Sources {
			if b.Label != tiers.Untrusted || named[source] {
				continue
			}
			if named[source] = true; strings.HasPrefix(source, local.SitePrefix) {
				sites = append(sites, source)
			} else {
				others = append(others, source)
			}
		}
	}
	sources := append(sites, others...)
	if more := len(sources) - maxReadShown; more > 0 {
		sources = append(sources[:maxReadShown], fmt.Sprintf("(and %d more)", more))
	}
	if note.Derivation.Seen > maxReadTraced {
		sources = append(sources, "(and whatever it had read before those)")
	}
	return sources
}

// reword puts a person's wording in place of a waiting note's, and returns the request for that. The new note is
// still its conversation's, so it falls with whatever that had read. The old one is superseded, with no no against it.
func (t *txn) reword(who decide.Principal, r *request, text string) (*request, error) {
	if !r.isNote() {
		return nil, invalid("only a note or a lesson can be edited")
	}
	if err := checkText(text); err != nil {
		return nil, err
	}
	old, _ := t.Block(r.Values[0].Candidates[0])
	if old.Text == text {
		return r, nil
	}
	if old.Type == tiers.Item {
		return nil, invalid("a store's item cannot be edited, since a program reads it; accept or reject it")
	}
	note := r.For.block(tiers.Composed, tiers.ByWrite, old.Type, text, old.Sources...)
	note.Version, note.ExpiresAt = old.Version+1, old.ExpiresAt
	note.Derivation.Rebuilds, note.Derivation.Where = old.ID, "edited by "+who.Name
	if no, _ := t.standing(note); no.How == decide.WasErased {
		return nil, fmt.Errorf("%w: that text was erased in this scope, so word it differently", gate.ErrDenied)
	}
	t.conclude(r, gate.Cancelled, who)
	t.cancelRequestsOn(old.ID)
	t.SetStatus(old, tiers.Superseded)
	e := r.For.entry(local.EventRevoke, string(tiers.Superseded), old.Sources...)
	e.Actor, e.Reason, e.Blocks = who.Name, "edited", []string{old.ID}
	t.log(e)

	edited := t.newRequest(r.Kind, r.For, r.Values[0].Use)
	edited.Typed, edited.Reported, edited.Replaces = r.Typed, r.Reported, r.Replaces
	edited.Flags, edited.Cites = r.Flags, r.Cites
	edited.Values[0].Candidates = []string{t.quarantine(r.For, note).ID}
	t.enqueue(edited)
	return edited, nil
}
