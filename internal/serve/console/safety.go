package console

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/quorum"
)

type safetyPage struct {
	// Joined is false without a community. The default preset then stands in for the present rule.
	Joined           bool
	Present, Changed scenario
	// Differs means that Changed is not Present.
	Differs                         bool
	Catch, FalseReject, Correlation float64
	Charts                          []*chart
	Problem                         string
	Amend                           string
}

// A scenario is a rule and the voters who apply it.
type scenario struct {
	Rule     quorum.Params
	Voters   int
	families map[string]int
	Rates    quorum.Rates
}

func (s scenario) rates(catch, falseReject, correlation float64) (quorum.Rates, error) {
	population := quorum.Population{Correlation: correlation}
	for name, voters := range s.families {
		population.Families = append(population.Families, quorum.Family{Name: name, Voters: voters, Catch: catch, FalseReject: falseReject})
	}
	slices.SortFunc(population.Families, func(a, b quorum.Family) int { return cmp.Compare(a.Name, b.Name) })
	return s.Rule.Rates(population)
}

func (u user) safety(query url.Values) (_ any, err error) {
	p := safetyPage{Catch: 0.9, FalseReject: 0.05}
	if p.Present, p.Joined, err = u.presentScenario(); err != nil {
		return nil, err
	}
	p.Changed = p.Present
	// A rule that cannot be is shown beside the form, where it can be put right.
	if err = p.readForm(query); err == nil {
		err = p.compute()
	}
	if err != nil {
		p.Problem, p.Charts = explain(err), nil
	}
	return p, nil
}

func (u user) presentScenario() (s scenario, joined bool, err error) {
	charter, err := u.Charter()
	if errors.Is(err, member.ErrNoCommunity) {
		s = scenario{Voters: 5, families: map[string]int{"": 5}}
		s.Rule, err = quorum.Preset("")
		return s, false, err
	} else if err != nil {
		return s, false, err
	}
	members, err := u.Members()
	s = scenario{Rule: charter.Rule, families: map[string]int{}}
	counted := map[string]bool{"": true}
	for _, m := range members {
		if m.State == "active" && !counted[m.Voter] {
			counted[m.Voter] = true
			s.families[m.Family]++
			s.Voters++
		}
	}
	return s, true, err
}

func (p *safetyPage) readForm(query url.Values) (err error) {
	rule := &p.Changed.Rule
	for _, field := range []struct {
		name  string
		value *int
	}{
		{"quorum", &rule.Quorum}, {"weight", &rule.Weight}, {"evict", &rule.Evict}, {"outside", &rule.Outside},
		{"panel", &rule.Panel}, {"bar", &rule.Bar}, {"hostile", &rule.Hostile}, {"voters", &p.Changed.Voters},
	} {
		text := query.Get(field.name)
		if text == "" {
			continue
		}
		n, bad := strconv.Atoi(text)
		if bad != nil || n < 0 || n == 0 && field.name == "voters" {
			return fmt.Errorf("%w: %s must be a positive whole number", gate.ErrInvalid, field.name)
		}
		if n != *field.value && field.name != "voters" {
			p.Amend += fmt.Sprintf(" --%s %d", field.name, n)
		}
		*field.value = n
	}
	for name, value := range map[string]*float64{"catch": &p.Catch, "false-reject": &p.FalseReject, "correlation": &p.Correlation} {
		if text := query.Get(name); text != "" {
			if *value, err = strconv.ParseFloat(text, 64); err != nil {
				return fmt.Errorf("%w: %s must be a number from 0 to 1", gate.ErrInvalid, name)
			}
		}
	}
	if p.Changed.Voters != p.Present.Voters {
		if p.Changed.Voters > maxVoters {
			return fmt.Errorf("%w: this page tries at most %d voters", gate.ErrInvalid, maxVoters)
		}
		p.Changed.families = map[string]int{"": p.Changed.Voters}
	}
	p.Differs = p.Amend != "" || p.Changed.Voters != p.Present.Voters
	return rule.Validate()
}

func (p *safetyPage) compute() (err error) {
	scenarios := map[string]*scenario{"present": &p.Present}
	if p.Differs {
		scenarios["changed"] = &p.Changed
	}
	var catches, falseRejects []float64
	for i := range 11 {
		catches, falseRejects = append(catches, min(0.5+0.05*float64(i), 0.99)), append(falseRejects, max(0.03*float64(i), 0.005))
	}
	poison := &chart{Title: "Poison confirmed, at most", XLabel: "poison that a reviewer catches", x: scale{low: 0.5, high: 1}}
	eviction := &chart{Title: "Good claim evicted, under attack", XLabel: "good claims that a reviewer rejects", x: scale{high: 0.3}}
	effort := &chart{Title: "Verdicts to settle a good claim", XLabel: eviction.XLabel, x: eviction.x}
	p.Charts = []*chart{poison, eviction, effort}

	curves := map[*chart]map[string][]float64{poison: {}, eviction: {}, effort: {}}
	for class, s := range scenarios {
		if s.Rates, err = s.rates(p.Catch, p.FalseReject, p.Correlation); err != nil {
			return err
		}
		// The poison risk depends only on the one rate and the rest on the other, so both can vary at once.
		for i := range catches {
			rates, err := s.rates(catches[i], falseRejects[i], p.Correlation)
			if err != nil {
				return err
			}
			for c, y := range map[*chart]float64{poison: rates.PoisonCeiling, eviction: rates.WrongfulEviction, effort: rates.BenignVerdicts} {
				curves[c][class] = append(curves[c][class], y)
			}
		}
	}
	plot(poison, catches, curves[poison], true)
	plot(eviction, falseRejects, curves[eviction], true)
	plot(effort, falseRejects, curves[effort], false)
	return nil
}

// plot draws curves over error rates. Chances get a logarithmic scale.
func plot(c *chart, xs []float64, curves map[string][]float64, chances bool) {
	all := slices.Concat(curves["present"], curves["changed"])
	if chances {
		decades := math.Ceil(-math.Log10(max(slices.Min(all), 1e-8)))
		c.y = scale{low: math.Pow(10, -max(decades, 2)), high: 1, log: true}
		for d := 0.0; d <= max(decades, 2); d += math.Ceil(max(decades, 2) / 5) {
			c.YTicks = append(c.YTicks, tick{At: c.up(math.Pow(10, -d)), Label: chance(math.Pow(10, -d))})
		}
	} else {
		c.y = scale{high: math.Ceil(slices.Max(all)) + 1}
		c.YTicks = wholeTicks(c.y, c.up)
	}
	for x := c.x.low; x <= c.x.high+1e-9; x += 0.1 {
		c.XTicks = append(c.XTicks, tick{At: c.across(x), Label: chance(x)})
	}
	for _, class := range []string{"present", "changed"} {
		if ys := curves[class]; ys != nil {
			c.addLine(class, xs, ys)
		}
	}
}
