package roster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/witan/witan/endorse"
)

// A chain is the adopted charters, oldest first. It only ever grows.
type chain []link

// A link is one adopted charter. Its slices and map are replaced, never changed.
type link struct {
	Proposal
	standing map[endorse.ID]bool
	children []Proposal // by id; all but the one that was adopted
}

func (c chain) head() link {
	if len(c) == 0 {
		return link{}
	}
	return c[len(c)-1]
}

func (c chain) find(id endorse.ID) (int, bool) {
	i := slices.IndexFunc(c, func(l link) bool { return l.ID == id })
	return i, i >= 0
}

func (l link) hasSteward(key endorse.Key) bool { return slices.Contains(l.Stewards, key) }

// with returns the chain that also holds the valid charter signatures among records, and
// whether it differs from c. Where several children have a majority at once, it adopts a
// preferred one, or else the one with the lowest id.
func (c chain) with(community endorse.ID, records []endorse.Verified, preferred map[endorse.ID]bool) (chain, bool) {
	byParent := map[endorse.ID][]endorse.Verified{}
	for _, v := range records {
		if charter, ok := v.Body().(endorse.Charter); ok && v.Community() == community {
			byParent[charter.Parent] = append(byParent[charter.Parent], v)
		}
	}
	if len(byParent) == 0 {
		return c, false
	}
	held := c.records()
	for _, v := range held {
		parent := v.Body().(endorse.Charter).Parent
		byParent[parent] = append(byParent[parent], v)
	}

	var next chain
	for {
		parent := next.head()
		signatures := slices.DeleteFunc(byParent[parent.ID], func(v endorse.Verified) bool { return next.judge(v) != nil })
		children := gather(signatures, len(parent.Stewards)/2+1)
		chosen := slices.IndexFunc(children, func(p Proposal) bool {
			if len(next) < len(c) {
				return p.ID == c[len(next)].ID
			}
			return p.passed() && preferred[p.ID]
		})
		if chosen < 0 {
			chosen = slices.IndexFunc(children, Proposal.passed)
		}
		if chosen < 0 {
			if len(next) > 0 {
				next[len(next)-1].children = children
			}
			break
		}
		adopted := newLink(children[chosen])
		if len(next) > 0 {
			next[len(next)-1].children = trim(slices.Delete(children, chosen, chosen+1))
		}
		next = append(next, adopted)
	}
	return next, !slices.EqualFunc(held, next.records(), func(a, b endorse.Verified) bool { return a.ID() == b.ID() })
}

func newLink(p Proposal) link {
	l := link{Proposal: p, standing: make(map[endorse.ID]bool, len(p.Standing))}
	for _, id := range p.Standing {
		l.standing[id] = true
	}
	return l
}

// gather groups signatures by charter, keeping each signer's lowest record id. Charters
// come out in order of id, and their signatures in order of signer.
func gather(signatures []endorse.Verified, needed int) (children []Proposal) {
	byCharter := map[endorse.ID][]endorse.Verified{}
	for _, v := range signatures {
		id := v.CharterID()
		byCharter[id] = append(byCharter[id], v)
	}
	for id, group := range byCharter {
		slices.SortFunc(group, func(a, b endorse.Verified) int {
			return cmp.Or(a.Author().Compare(b.Author()), a.ID().Compare(b.ID()))
		})
		group = slices.CompactFunc(group, func(a, b endorse.Verified) bool { return a.Author() == b.Author() })
		charter := group[0].Body().(endorse.Charter)
		children = append(children, Proposal{ID: id, Charter: charter, Time: group[0].Time(), Signatures: group, Needed: needed})
	}
	slices.SortFunc(children, func(a, b Proposal) int { return a.ID.Compare(b.ID) })
	return children
}

// trim keeps each steward's first few signatures among children that lost.
func trim(children []Proposal) (kept []Proposal) {
	count := map[endorse.Key]int{}
	for _, p := range children {
		p.Signatures = slices.DeleteFunc(p.Signatures, func(v endorse.Verified) bool {
			count[v.Author()]++
			return count[v.Author()] > maxLosingSignatures
		})
		if len(p.Signatures) > 0 {
			kept = append(kept, p)
		}
	}
	return kept
}

// ancestry returns head and those of its ancestors that records spell out.
func ancestry(head endorse.ID, records []endorse.Verified) map[endorse.ID]bool {
	parents := map[endorse.ID]endorse.ID{}
	for _, v := range records {
		if charter, ok := v.Body().(endorse.Charter); ok {
			parents[v.CharterID()] = charter.Parent
		}
	}
	line := map[endorse.ID]bool{}
	for id := head; !id.IsZero(); id = parents[id] {
		line[id] = true
	}
	return line
}

// records lists an adopted charter's signatures before those of its rivals.
func (c chain) records() (all []endorse.Verified) {
	for _, l := range c {
		all = append(all, l.Signatures...)
	}
	for _, l := range c {
		for _, child := range l.children {
			all = append(all, child.Signatures...)
		}
	}
	return all
}

// judge checks one signature on a charter.
func (c chain) judge(v endorse.Verified) error {
	charter := v.Body().(endorse.Charter)
	if charter.Parent.IsZero() {
		if v.Author() != charter.Stewards[0] {
			return fmt.Errorf("%w: only its creator signs a first charter", ErrInvalid)
		}
		if err := CheckCharter(charter); err != nil {
			return fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		return nil
	}
	parent, ok := c.find(charter.Parent)
	if !ok {
		return fmt.Errorf("%w: its parent, charter %s, has not been adopted here", ErrEarly, charter.Parent)
	}
	if !c[parent].hasSteward(v.Author()) {
		return fmt.Errorf("%w: %s is not a steward of the charter that it amends", ErrInvalid, v.Author())
	}
	// A later format may have rules that this one finds impossible. Its charter must
	// still be adopted, or this peer would never learn that it is out of date.
	if err := CheckCharter(charter); err != nil && charter.Format == endorse.Format {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return nil
}

// authorize checks that an admission or removal is by a steward, or is listed by the
// charter that last dropped its author.
func (c chain) authorize(v endorse.Verified) error {
	for i, l := range slices.Backward(c) {
		if !l.hasSteward(v.Author()) {
			continue
		}
		if i == len(c)-1 || c[i+1].standing[v.ID()] {
			return nil
		}
		return fmt.Errorf("%w: %s is no longer a steward", ErrExcluded, v.Author())
	}
	return fmt.Errorf("%w: no charter that makes %s a steward has arrived", ErrEarly, v.Author())
}
