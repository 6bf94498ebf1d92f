package quorum

import (
	"errors"
	"fmt"
	"strings"
)

// The names of the rules.
const (
	Margin = "margin" // a weighted score of accepts and objections
	Panel  = "panel"  // the rule of the PerMIT paper: an objection opens a review by a panel
)

// ErrImpossible is wrapped by every error about parameters or rates that make no sense.
var ErrImpossible = errors.New("impossible parameters")

func impossible(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrImpossible, fmt.Sprintf(format, args...))
}

// Params is a rule with its parameters, as a charter names them. Those of the other rule are zero.
// Methods other than Validate and String need valid parameters.
type Params struct {
	Rule    string `json:"rule"`
	Quorum  int    `json:"quorum"`            // N: the score, or the unopposed accepts, that confirm
	Weight  int    `json:"weight,omitempty"`  // margin's w: what an objection costs
	Evict   int    `json:"evict,omitempty"`   // margin's E: a score of -E evicts
	Outside int    `json:"outside,omitempty"` // margin's K: the score needed without any one family; 0 is off
	Panel   int    `json:"panel,omitempty"`   // panel's k: its seats
	Bar     int    `json:"bar,omitempty"`     // panel's m: the accepts on it that vindicate
	Hostile int    `json:"hostile"`           // f: the hostile voters that the rule is sized for
}

// Validate explains why no community could run p, in an error that wraps [ErrImpossible].
func (p Params) Validate() error {
	type bounded struct {
		name        string
		value, most int
	}
	counts := []bounded{{"quorum", p.Quorum, maxCount}}
	switch p.Rule {
	case Margin:
		if p.Panel != 0 || p.Bar != 0 {
			return impossible("panel and bar belong to the rule panel, not margin")
		}
		counts = append(counts, bounded{"weight", p.Weight, maxWeight}, bounded{"evict", p.Evict, maxCount})
	case Panel:
		if p.Weight != 0 || p.Evict != 0 || p.Outside != 0 {
			return impossible("weight, evict and outside belong to the rule margin, not panel")
		}
		counts = append(counts, bounded{"panel", p.Panel, maxCount}, bounded{"bar", p.Bar, maxCount})
	default:
		return impossible("unknown rule %q: use margin or panel", p.Rule)
	}
	for _, c := range counts {
		if c.value < 1 || c.value > c.most {
			return impossible("%s is %d: it must be from 1 to %d", c.name, c.value, c.most)
		}
	}
	switch {
	case p.Bar > p.Panel:
		return impossible("bar %d is above the panel of %d, so no review could vindicate: lower bar or raise panel", p.Bar, p.Panel)
	case p.Hostile < 0:
		return impossible("hostile is %d: it must not be negative", p.Hostile)
	case p.Hostile >= p.Quorum:
		return impossible("hostile %d is not below quorum %d, so hostile voters alone could confirm a claim: raise quorum or lower hostile", p.Hostile, p.Quorum)
	case p.Outside != 0 && (p.Outside <= p.Hostile || p.Outside > p.Quorum):
		return impossible("outside is %d: it must be above hostile (%d) and at most quorum (%d), or 0 for off", p.Outside, p.Hostile, p.Quorum)
	}
	return nil
}

// Warnings says what is allowed but unwise about p for these voters (name to family).
func (p Params) Warnings(voters map[string]string) []string {
	var warnings []string
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if len(voters) < p.Quorum {
		warn("quorum is %d and the community has %s: nothing can be confirmed until more join", p.Quorum, count(len(voters), "voter"))
	} else if !p.count(nil, voters).confirmable() {
		warn("outside support needs %s outside the largest family: nothing can be confirmed until more join", count(p.Outside, "voter"))
	}
	if p.Rule == Margin && p.Weight*p.Hostile >= p.Evict {
		warn("%s alone can evict a new claim: raise evict above %d", count(p.Hostile, "hostile voter"), p.Weight*p.Hostile)
	}
	if p.Rule == Panel {
		if len(voters) <= p.Bar {
			warn("a review needs %s besides the objector and the community has %s: a disputed claim cannot be restored", count(p.Bar, "accept"), count(len(voters), "voter"))
		}
		if p.Hostile >= p.Bar {
			warn("%s alone can clear the bar of %d", count(p.Hostile, "hostile voter"), p.Bar)
		}
	}
	return warnings
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Machine returns p's step function. It knows nothing of families: [Tally] adds outside support.
func (p Params) Machine() Rule {
	if p.Rule == Panel {
		return panel{int32(p.Quorum), int32(p.Panel), int32(p.Bar)}
	}
	return margin{int32(p.Quorum), int32(p.Weight), int32(p.Evict)}
}

// String reads like "margin (quorum 3, weight 1, evict 2, hostile 1)".
func (p Params) String() string {
	own := ""
	for i, n := range []int{p.Weight, p.Evict, p.Outside, p.Panel, p.Bar} {
		if n != 0 {
			own += fmt.Sprintf(", %s %d", []string{"weight", "evict", "outside", "panel", "bar"}[i], n)
		}
	}
	return fmt.Sprintf("%s (quorum %d%s, hostile %d)", p.Rule, p.Quorum, own, p.Hostile)
}

// Preset returns named parameters: "pair" for two or three members, "team" for four to nine, "fleet"
// for sixty or more models, and "paper" for the PerMIT paper's panel rule. "" is "team".
func Preset(name string) (Params, error) {
	switch strings.ToLower(name) {
	case "pair":
		return Params{Rule: Margin, Quorum: 2, Weight: 1, Evict: 1}, nil
	case "team", "":
		return Params{Rule: Margin, Quorum: 3, Weight: 1, Evict: 2, Hostile: 1}, nil
	case "fleet":
		return Params{Rule: Margin, Quorum: 14, Weight: 2, Evict: 21, Hostile: 2}, nil
	case "paper":
		return Params{Rule: Panel, Quorum: 10, Panel: 31, Bar: 20, Hostile: 2}, nil
	}
	return Params{}, impossible("unknown preset %q: use pair, team, fleet or paper", name)
}

// Change is what a user asked for. Whatever is empty or nil stays as it was.
type Change struct {
	Preset  string `json:"preset,omitempty"`
	Rule    string `json:"rule,omitempty"`
	Quorum  *int   `json:"quorum,omitempty"`
	Weight  *int   `json:"weight,omitempty"`
	Evict   *int   `json:"evict,omitempty"`
	Outside *int   `json:"outside,omitempty"`
	Panel   *int   `json:"panel,omitempty"`
	Bar     *int   `json:"bar,omitempty"`
	Hostile *int   `json:"hostile,omitempty"`
}

// Apply returns p with the change made, and validates it. A preset replaces p, and a zero p is the
// default preset. Switching rules keeps quorum and hostile, and takes the new rule's own parameters from
// the preset "team" or "paper" unless they are given.
func (c Change) Apply(p Params) (Params, error) {
	if c.Preset != "" || p == (Params{}) {
		var err error
		if p, err = Preset(c.Preset); err != nil {
			return Params{}, err
		}
	}
	if c.Rule != "" && c.Rule != p.Rule {
		other, _ := Preset(map[string]string{Margin: "team", Panel: "paper"}[c.Rule])
		other.Rule, other.Quorum, other.Hostile = c.Rule, p.Quorum, p.Hostile
		p = other
	}
	for field, given := range map[*int]*int{
		&p.Quorum: c.Quorum, &p.Weight: c.Weight, &p.Evict: c.Evict, &p.Outside: c.Outside,
		&p.Panel: c.Panel, &p.Bar: c.Bar, &p.Hostile: c.Hostile,
	} {
		if given != nil {
			*field = *given
		}
	}
	return p, p.Validate()
}
