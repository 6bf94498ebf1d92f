package roster

import (
	"fmt"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/quorum"
)

// Params converts a charter's rule. It does not validate it.
func Params(r endorse.Rule) quorum.Params {
	return quorum.Params{
		Rule: r.Name, Quorum: r.Quorum, Weight: r.Weight, Evict: r.Evict,
		Outside: r.Outside, Panel: r.Panel, Bar: r.Bar, Hostile: r.Hostile,
	}
}

// RuleOf is the inverse of [Params].
func RuleOf(p quorum.Params) endorse.Rule {
	return endorse.Rule{
		Name: p.Rule, Quorum: p.Quorum, Weight: p.Weight, Evict: p.Evict,
		Outside: p.Outside, Panel: p.Panel, Bar: p.Bar, Hostile: p.Hostile,
	}
}

// CheckCharter says why this peer could not follow c, in an error that wraps
// [endorse.ErrFormat] or [quorum.ErrImpossible].
func CheckCharter(c endorse.Charter) error {
	if c.Format != endorse.Format {
		return fmt.Errorf("%w: it knows version %d, and the charter needs %d", endorse.ErrFormat, endorse.Format, c.Format)
	}
	return Params(c.Rule).Validate()
}

// Charter returns the current charter, which is zero until the first has arrived.
func (r *Roster) Charter() endorse.Charter { return r.chain.head().Charter }

// CharterID names the current charter, or is zero. Keep it with the records, for [Restore].
func (r *Roster) CharterID() endorse.ID { return r.chain.head().ID }

// Adopted reports whether charter is the current one or one of its ancestors.
func (r *Roster) Adopted(charter endorse.ID) bool {
	_, ok := r.chain.find(charter)
	return ok
}

// IsSteward reports whether the current charter names key.
func (r *Roster) IsSteward(key endorse.Key) bool { return r.chain.head().hasSteward(key) }

// Rule returns the rule of the latest charter that this peer understands. It is valid
// once the first charter has arrived, and zero until then.
func (r *Roster) Rule() quorum.Params {
	for _, l := range slices.Backward(r.chain) {
		if l.Format == endorse.Format {
			return Params(l.Rule)
		}
	}
	return quorum.Params{}
}

// Usable returns nil if this peer can follow the current charter. Otherwise it must release
// nothing, and the error wraps [ErrEarly] (there is none yet) or [endorse.ErrFormat].
func (r *Roster) Usable() error {
	if len(r.chain) == 0 {
		return fmt.Errorf("%w: the community's first charter has not arrived", ErrEarly)
	}
	return CheckCharter(r.Charter())
}
