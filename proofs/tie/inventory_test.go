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
	handles    []givenHandle
}

type givenHandle struct {
	seat int
	text string
}

func newInventory() inventory {
	return inventory{
		ids: map[string]string{}, names: map[string]string{}, made: map[string][]string{},
		blocks: map[string]tiers.Block{}, parents: map[string]string{}, spelled: map[string]string{},
	}
}

// Sources go by their own names, and so does an id that names nothing.
func (v *inventory) id(name string) string { return cmp.Or(v.ids[name], name) }
func (v *inventory) name(id string) string { return cmp.Or(v.names[id], id) }

func (v *inventory) christen(letter, id string) string {
	if v.names[id] == "" {
		name := fmt.Sprint(letter, len(v.made[letter]))
		v.names[id], v.ids[name], v.made[letter] = name, id, append(v.made[letter], name)
	}
	return v.names[id]
}

func (v *inventory) nameHandle(seat int, text string) string {
	v.handles = append(v.handles, givenHandle{seat, text})
	return fmt.Sprint("h", len(v.handles)-1)
}

// handle spells a handle for a conversation. The gate numbers handles by agent, so another agent's has no spelling.
func (v *inventory) handle(seat int, name string) string {
	if n := number(name); n < len(v.handles) && seats[v.handles[n].seat].agent.Name == seats[seat].agent.Name {
		return v.handles[n].text
	}
	return "witan:handle:9999"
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
		name := p.christen(letter, b.ID)
		if p.blocks[name] = b; p.parents[name] == "" {
			p.parents[name] = set(each(must(p.DependsOn(b)), p.name))
		}
	}
	p.panes = map[string]gate.Pane{}
	for _, pane := range panes {
		if pane.Kind != gate.KindRebuilt {
			p.panes[p.christen("r", pane.ID)] = pane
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

func (p *peer) spellBlock(name string) string {
	b := p.blocks[name]
	status := string(b.Status)
	if b.Held && b.Status == tiers.Quarantined {
		status = "held"
	}
	if b.SingleUse {
		status += " single-use"
	}
	if !b.ExpiresAt.IsZero() && !p.now.Before(b.ExpiresAt) {
		status += " expired"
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
