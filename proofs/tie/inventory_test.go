package tie

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// An inventory is what a peer holds, under the model's names.
type inventory struct {
	ids, names map[string]string      // the real id of each name, and back
	made       map[string][]string    // the names that start with each letter, in order
	blocks     map[string]tiers.Block // by name
	parents    map[string]string      // by name, as spelled
	panes      map[string]gate.Pane   // the requests that wait, by name
	spelled    map[string]string      // how each block and request was last spelled
	counts     map[string]int         // how many names each letter has under each subject
}

func newInventory() inventory {
	return inventory{
		ids: map[string]string{}, names: map[string]string{}, made: map[string][]string{},
		blocks: map[string]tiers.Block{}, parents: map[string]string{}, spelled: map[string]string{}, counts: map[string]int{},
	}
}

// Sources go by their own names, and so does an id that names nothing.
func (v *inventory) id(name string) string { return cmp.Or(v.ids[name], name) }
func (v *inventory) name(id string) string { return cmp.Or(v.names[id], id) }

func (v *inventory) christen(letter, subject, id string) string {
	if v.names[id] == "" {
		series := fmt.Sprint(letter, number(subject), ".")
		name := fmt.Sprint(series, v.counts[series])
		v.counts[series]++
		v.names[id], v.ids[name], v.made[letter] = name, id, append(v.made[letter], name)
	}
	return v.names[id]
}

// changes spells every block and request that is new or different. It leaves
// out what the reader rebuilds after a revocation, which the model lacks.
func (p *peer) changes() (changes []string) {
	panes := must(p.Panes(-1)) // first, since it makes the gate follow evictions
	for _, b := range must(p.List(local.Filter{}, -1)) {
		if b.Derivation.Rebuilds != "" || slices.Contains(b.Sources, noise) {
			continue
		}
		letter := "q"
		if b.IsNote() || b.Label == tiers.Typed || b.Label == tiers.Confirmed {
			letter = "k"
		}
		name := p.christen(letter, b.Subject, b.ID)
		if p.blocks[name] = b; p.parents[name] == "" {
			p.parents[name] = set(each(must(p.DependsOn(b)), p.name))
		}
	}
	// Only the notes that a revocation holds join the queue together. The model takes them from the oldest.
	slices.SortStableFunc(panes, func(a, b gate.Pane) int { return cmp.Compare(p.age(a), p.age(b)) })
	p.panes = map[string]gate.Pane{}
	for _, pane := range panes {
		if pane.Kind != gate.KindRebuilt {
			p.panes[p.christen("r", pane.Subject, pane.ID)] = pane
		}
	}
	for _, name := range slices.Concat(p.made["k"], p.made["q"], p.made["r"]) {
		spell := p.spellBlock
		if name[0] == 'r' {
			spell = p.spellRequest
		}
		if spelling := spell(name); spelling != p.spelled[name] {
			p.spelled[name], changes = spelling, append(changes, spelling)
		}
	}
	return changes
}

// age is the place in the store of the first block that a pane shows.
func (v *inventory) age(pane gate.Pane) uint64 {
	if len(pane.Values[0].Candidates) == 0 {
		return 0
	}
	return v.blocks[v.nameCandidate(pane.Values[0].Candidates[0])].Seq
}

func (p *peer) spellBlock(name string) string {
	b := p.blocks[name]
	status := string(b.Status)
	if b.Held && b.Status == tiers.Quarantined {
		status = "held"
	}
	if b.SingleUse {
		status += " single-use"
	}
	return fmt.Sprintf("%s:%s:%d %d/%d %s for%s from%s", name, b.Label, numberOf(b.Text),
		number(b.Namespace), number(b.Subject), status, set(each(b.Uses, useWords.Replace)), p.parents[name])
}

func (p *peer) spellRequest(name string) string {
	pane, waits := p.panes[name]
	if !waits {
		return name + " closed"
	}
	for _, v := range pane.Values {
		name += " " + useWords.Replace(v.Use) + set(each(v.Candidates, p.nameCandidate))
	}
	return name
}

func (v *inventory) nameCandidate(c gate.Candidate) string { return v.name(c.Block) }

func set(items []string) string {
	slices.Sort(items)
	return "(" + strings.Join(slices.Compact(items), " ") + ")"
}
