package console

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/quorum"
)

// A scenario is a rule and its voters, with what the simulator makes of them.
type scenario struct {
	Rule     quorum.Params
	Families []quorum.Family
	Rates    quorum.Rates
	Notes    []string
	Command  string // prints the same figures
	// The curves, over catches and falseRejects. One that is too large to compute quickly is nil.
	poison, eviction, effort []float64
}

var (
	catches      = []float64{0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99}
	falseRejects = []float64{0.005, 0.03, 0.06, 0.09, 0.12, 0.15, 0.18, 0.21, 0.24, 0.27, 0.3}
)

// evaluated remembers scenarios by their command, since every live update asks for them again.
var evaluated struct {
	sync.Mutex
	by map[string]func() (scenario, error)
}

// evaluate computes scenarios side by side.
func evaluate(all []setup.Settings) ([]scenario, error) {
	scenarios, errs := make([]scenario, len(all)), make([]error, len(all))
	var wg sync.WaitGroup
	for i, settings := range all {
		wg.Go(func() { scenarios[i], errs[i] = remembered(settings)() })
	}
	wg.Wait()
	for _, err := range slices.Backward(errs) { // one is enough, and the change is what the user can mend
		if err != nil {
			return nil, err
		}
	}
	return scenarios, nil
}

func remembered(settings setup.Settings) func() (scenario, error) {
	command := boundCommand(settings)
	evaluated.Lock()
	defer evaluated.Unlock()
	if evaluated.by[command] == nil {
		if evaluated.by == nil || len(evaluated.by) >= keptScenarios {
			evaluated.by = map[string]func() (scenario, error){}
		}
		evaluated.by[command] = sync.OnceValues(func() (scenario, error) { return newScenario(settings) })
	}
	return evaluated.by[command]
}

func newScenario(settings setup.Settings) (scenario, error) {
	s, err := setup.New(settings, setup.Typical)
	if err != nil {
		return scenario{}, err
	}
	rates, err := s.Rates()
	if errors.Is(err, quorum.ErrTooLarge) {
		err = fmt.Errorf("this is %w", err)
	}
	if err != nil {
		return scenario{}, err
	}
	sc := scenario{Rule: s.Params, Families: s.Population.Families, Rates: rates, Notes: s.Notes, Command: boundCommand(settings)}
	curve := func(figure quorum.Figure) (ys []float64) {
		pop := s.Population
		pop.Families = slices.Clone(pop.Families)
		for i := range catches {
			for g := range pop.Families {
				pop.Families[g].Catch, pop.Families[g].FalseReject = catches[i], falseRejects[i]
			}
			y, err := s.Params.Sketch(pop, figure)
			if err != nil {
				return nil
			}
			ys = append(ys, y)
		}
		return ys
	}
	sc.poison, sc.eviction, sc.effort = curve(quorum.PoisonCeiling), curve(quorum.WrongfulEviction), curve(quorum.BenignVerdicts)
	return sc, nil
}

var plainWord = lazy.Regexp(`^[\w.:%-]+$`)

// boundCommand spells settings for a POSIX shell. Family names are the stewards' text.
func boundCommand(settings setup.Settings) string {
	words := []string{"peer sim bound"}
	for _, p := range setup.Parameters {
		if value, ok := settings[p.Name]; ok {
			if !plainWord.MatchString(value) {
				value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
			}
			words = append(words, "--"+p.Name, value)
		}
	}
	return strings.Join(words, " ")
}

func drawCurves(scenarios []scenario) (charts []*chart) {
	const rejects = "good claims that a reviewer rejects"
	draw := func(c *chart, xs []float64, chances bool, of func(scenario) []float64) {
		var curves [][]float64
		for _, s := range scenarios {
			if of(s) == nil {
				return
			}
			curves = append(curves, of(s))
		}
		plot(c, xs, curves, chances)
		charts = append(charts, c)
	}
	draw(&chart{Title: "Poison confirmed, at most", XLabel: "poison that a reviewer catches", x: scale{low: 0.5, high: 1}},
		catches, true, func(s scenario) []float64 { return s.poison })
	draw(&chart{Title: "Good claim evicted, under attack", XLabel: rejects, x: scale{high: 0.3}},
		falseRejects, true, func(s scenario) []float64 { return s.eviction })
	draw(&chart{Title: "Verdicts to settle a good claim", XLabel: rejects, x: scale{high: 0.3}},
		falseRejects, false, func(s scenario) []float64 { return s.effort })
	return charts
}

// plot draws curves over error rates. Chances get a logarithmic scale.
func plot(c *chart, xs []float64, curves [][]float64, chances bool) {
	all := slices.Concat(curves...)
	if chances {
		decades := max(2, math.Ceil(-math.Log10(max(slices.Min(all), 1e-5))))
		c.y = scale{low: math.Pow(10, -decades), high: 1, log: true}
		for d := 0.0; d <= decades; d++ {
			c.YTicks = append(c.YTicks, tick{At: c.up(math.Pow(10, -d)), Label: chance(math.Pow(10, -d))})
		}
	} else {
		c.y = scale{high: math.Ceil(slices.Max(all)) + 1}
		c.YTicks = wholeTicks(c.y, c.up)
	}
	for x := c.x.low; x <= c.x.high+1e-9; x += 0.1 {
		c.XTicks = append(c.XTicks, tick{At: c.across(x), Label: chance(x)})
	}
	for i, ys := range curves {
		c.addLine([]string{"present", "changed"}[i], xs, ys)
	}
}

// chance is always a percentage, with the digits that peer sim bound prints.
func chance(p float64) string {
	if p > 0 && p < 1e-8 {
		return "under 0.000001%"
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(100*p, 'g', 4, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
}
