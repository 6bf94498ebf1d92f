package keeper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/target"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A list is no store of its own. Its entries are the blocks that are trusted for
// the use list:NAME, so each has a scope, a lineage and a no like any other text.
// The values that are trusted for one parameter count as a list too, named TOOL.PARAM.

// A List is a set of values that pass unasked.
type List struct {
	Name string `json:"name"`
	// Targets are the parameters, as TOOL.PARAM, that its entries may fill.
	Targets []string `json:"targets"`
	Entries []Entry  `json:"entries"`
}

// An Entry is one value in a list.
type Entry struct {
	Block string      `json:"block"`
	Text  string      `json:"text"`
	Label tiers.Label `json:"label"`
	tiers.Scope
	Sources []string  `json:"sources"`
	Added   time.Time `json:"added"`
}

// ListUse returns the use of a list's entries.
func ListUse(name string) string {
	if strings.Contains(name, ".") {
		return toolSource(name)
	}
	return string(target.InList) + ":" + name
}

// Lists returns the list of that name or, with none, every list that has an entry or that a profile names.
func (g *Gate) Lists(name string) ([]List, error) {
	return read(g, func(t *txn) ([]List, error) {
		uses := slices.Collect(t.Uses())
		for _, tool := range t.Tools {
			for _, sources := range tool.Profile.Targets {
				uses = append(uses, slices.DeleteFunc(slices.Clone(sources), func(s string) bool { return !target.IsList(s) })...)
			}
		}
		lists := []List{}
		for _, use := range sortedSet(uses) {
			if name != "" && use != ListUse(name) {
				continue
			}
			if l := t.list(use); len(l.Entries) > 0 || target.IsList(use) {
				lists = append(lists, l)
			}
		}
		if name != "" && len(lists) == 0 {
			return nil, fmt.Errorf("%w: no list is named %.80q; see which there are with: peer lists", gate.ErrNotFound, name)
		}
		return lists, nil
	})
}

func (t *txn) list(use string) List {
	_, name, _ := strings.Cut(use, ":")
	l := List{Name: name, Targets: []string{name}, Entries: []Entry{}}
	if target.IsList(use) {
		l.Targets = append([]string{}, t.takersOf(use)...)
	}
	for b := range t.TrustedFor(use) {
		if b.Sound(t.Now) && !decide.NeedsList(b, use) {
			l.Entries = append(l.Entries, Entry{b.ID, b.Text, b.Label, b.Scope(), b.Sources, b.ValidFrom})
		}
	}
	slices.SortFunc(l.Entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Text, b.Text), a.Added.Compare(b.Added)) })
	return l
}

// Unlist takes a value out of one list, in every scope that scope covers. It is
// superseded there, so no no stands against it: the next call with it asks.
func (o Owner) Unlist(name, text string, scope tiers.Scope) (gate.Revocation, error) {
	return change(o, func(t *txn) (gate.Revocation, error) {
		use := ListUse(name)
		entries := slices.Collect(where(t.Trusted(local.ContentID(text)), func(b tiers.Block) bool {
			return b.Allows(use, t.Now) && scope.Covers(b.Scope())
		}))
		if len(entries) == 0 {
			return gate.Revocation{}, fmt.Errorf("%w: list %.80q has no entry %.200q; see its entries with: peer lists NAME", gate.ErrNotFound, name, text)
		}
		for _, b := range entries { // what the owner typed for other uses too keeps those
			others := slices.DeleteFunc(slices.Clone(b.Uses), func(u string) bool { return u == use || u == tiers.Read })
			if b.Label == tiers.Typed && len(others) > 0 {
				if _, err := t.remember(o.who, ownerAt(b.Scope()), b.Text, sortedSet(append(others, tiers.Read)), b.ExpiresAt, ""); err != nil {
					return gate.Revocation{}, err
				}
			}
		}
		return t.supersedeBlocks(o.who, idsOf(entries), sourcesOf(entries)...), nil
	})
}

// EndAccepts supersedes the values that were accepted for some tools' parameters, so that calls with them ask
// again. What the owner typed for those tools stays, and so do named lists and every no.
func (g *Gate) EndAccepts(tools []string) error {
	if len(tools) == 0 {
		return nil
	}
	return g.update(func(t *txn) error {
		var accepted []tiers.Block
		for _, use := range slices.Collect(t.Uses()) {
			if slices.ContainsFunc(tools, func(tool string) bool { return use == toolSource(tool) || strings.HasPrefix(use, toolSource(tool)+".") }) {
				accepted = slices.AppendSeq(accepted, where(t.TrustedFor(use), func(b tiers.Block) bool { return b.Label == tiers.Confirmed }))
			}
		}
		for _, r := range requests.Under(t.rows) { // an accept that no retry has used is one too
			if r.Kind == gate.KindCall && slices.Contains(tools, r.Tool) && (r.State == gate.Waiting || r.State == gate.Accepted) {
				t.conclude(&r, gate.Cancelled, decide.Gate)
			}
		}
		t.Claims = nil // the community's word on them is about its own servers
		t.supersedeBlocks(decide.Gate, sortedSet(idsOf(accepted)), sourcesOf(accepted)...)
		return nil
	})
}

// checkEntry refuses a text that no value would equal, such as a whole file of addresses.
func checkEntry(use, text string) error {
	if target.IsList(use) && (text != strings.TrimSpace(text) || strings.ContainsAny(text, "\r\n")) {
		return invalid("a list's entry is one line with no space around it; to add a file of them, run: peer import FILE --list NAME")
	}
	return nil
}

// entriesFor returns the entries with b's bytes that p may rely on, in any of a target's lists.
func (t *txn) entriesFor(p caller, b tiers.Block, v value) (entries []tiers.Block) {
	for _, source := range v.Sources {
		if target.IsList(source) {
			entries = append(entries, t.trustedCopies(p, b, source, false)...)
		}
	}
	return slices.DeleteFunc(entries, func(entry tiers.Block) bool { return t.suspendedForAnyUse(entry) })
}
