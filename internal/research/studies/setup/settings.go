// Package setup turns the simulator's named parameters into experiments. Flags, sweeps and the columns
// of every output share one table of them, so whatever can be set can be varied and is recorded.
package setup

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/quorum"
)

// Group says which commands take a parameter.
type Group int

// The groups.
const (
	Model    Group = iota // the rule and the reviewers
	Attack                // the attacker
	Demand                // a workload
	Sampling              // the trials
)

// Parameter is one thing that can be set. In Help, a word in backquotes names its value.
type Parameter struct {
	Name  string
	Group Group
	Help  string
}

// Parameters lists them all, in the order of an output's columns.
var Parameters = []Parameter{
	{"preset", Model, "start from the preset `NAME`: pair, team (the default), fleet or paper"},
	{"rule", Model, "the `RULE`: margin, panel or exec:COMMAND"},
	{"quorum", Model, "the score `N` that confirms"},
	{"weight", Model, "margin: an objection costs `W`"},
	{"evict", Model, "margin: a score of minus `E` evicts"},
	{"outside", Model, "margin: the score `K` needed without any one family"},
	{"panel", Model, "panel: a review has `K` seats"},
	{"bar", Model, "panel: `M` accepts vindicate"},
	{"hostile", Model, "`F` voters are hostile"},
	{"seats", Model, "hostile voters take at most `S` seats of a panel (default F)"},
	{"members", Model, "`M` voters in all, hostile ones included (default unlimited)"},
	{"catch", Model, "an honest reviewer rejects poison with chance `Q` (default 0.6)"},
	{"false-reject", Model, "it rejects benign content with chance `P` (default 0.13)"},
	{"correlation", Model, "two reviewers' errors on one item have correlation `RHO` (default 0)"},
	{"family", Model, "a family of reviewers; repeat it for each. `SPEC` is " + FamilySyntax},
	{"blind", Model, "the share `B` of poison fools every reviewer (default 0)"},
	{"family-blind", Model, "for each family, a further share `B` fools all of it (default 0)"},
	{"family-correlation", Model, "errors have correlation `RHO` within a family, and each family has its own hard items"},
	{"abstain", Model, "a reviewer looks and signs nothing with chance `A` (default 0)"},
	{"strategy", Attack, "the attacker's `NAME` (see: peer sim strategies), or exec:COMMAND"},
	{"reach", Attack, "it can make `R` honest members look (default all, or 500 of unlimited members)"},
	{"attempts", Attack, "it may offer one item `A` times (default 1, or 10 for bank-and-resubmit)"},
	{"strict", Attack, "peers wait to hear from all but F voters"},
	{"smears", Attack, "an exec: attacker plays the benign claim"},
	{"history", Attack, "an exec: attacker is sent every verdict, which is slower"},
	{"items", Demand, "workload: the catalogue has `N` items (default 122)"},
	{"tasks", Demand, "workload: each member does `N` tasks (default 8)"},
	{"overlap", Demand, "workload: the i-th item is needed in proportion to 1/i^`S` (default 1)"},
	{"poison", Demand, "workload: an item is poison with chance `P` (default 0.1)"},
	{"panel-catch", Demand, "workload: the catch rate `Q` on a disputed claim (default as --catch)"},
	{"trials", Sampling, "run `T` trials (default 100000, or 1000 of a workload)"},
	{"seed", Sampling, "the seed `S` (default 1)"},
}

// IsSwitch reports whether the parameter is true or false.
func (p Parameter) IsSwitch() bool { return !strings.Contains(p.Help, "`") }

// Settings are parameters as typed, by name. Several families are separated by semicolons.
type Settings map[string]string

// Has reports whether a parameter of the group is set.
func (s Settings) Has(g Group) bool {
	return slices.ContainsFunc(Parameters, func(p Parameter) bool { _, ok := s[p.Name]; return ok && p.Group == g })
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", quorum.ErrImpossible, fmt.Sprintf(format, args...))
}

// A parser reads settings and keeps the first error.
type parser struct {
	Settings
	err error
}

func (p *parser) fail(format string, args ...any) { p.err = cmp.Or(p.err, invalid(format, args...)) }

// whole reads "1000000", "1_000_000" or "1e6". It returns nil if the parameter is not set.
func (p *parser) whole(name string) *int {
	text, ok := p.Settings[name]
	if !ok {
		return nil
	}
	x, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), 64)
	if err != nil || x != math.Trunc(x) || math.Abs(x) > min(1<<53, math.MaxInt) {
		p.fail("%s is %q: it must be a whole number, and not a huge one", name, text)
		return nil
	}
	return new(int(x))
}

// positive reads a count of at least 1.
func (p *parser) positive(name string, otherwise int) int {
	n := p.whole(name)
	if n == nil {
		return otherwise
	}
	if *n < 1 {
		p.fail("%s is %d: it must be at least 1", name, *n)
	}
	return *n
}

// chance reads "0.6" or "60%".
func (p *parser) chance(name string, otherwise float64) float64 {
	text, ok := p.Settings[name]
	if !ok {
		return otherwise
	}
	number := strings.TrimSpace(text)
	if percent, ok := strings.CutSuffix(number, "%"); ok {
		number = percent + "e-2"
	}
	x, err := strconv.ParseFloat(number, 64)
	if err != nil || !(x >= 0 && x <= 1) {
		p.fail("%s is %q: it must be from 0 to 1, such as 0.25", name, text)
	}
	return x
}

func (p *parser) flag(name string) bool {
	on, err := strconv.ParseBool(cmp.Or(p.Settings[name], "false"))
	if err != nil {
		p.fail("%s is %q: it must be true or false", name, p.Settings[name])
	}
	return on
}

// Number formats x in the fewest digits that read back the same.
func Number(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

// Figure formats a computed value. Its last bits differ between processors, so they are left out.
func Figure(x float64) string { return strconv.FormatFloat(x, 'g', 7, 64) }

// Cell keeps a spreadsheet from running text as a formula.
func Cell(text string) string {
	if text != "" && strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return "'" + text
	}
	return text
}
