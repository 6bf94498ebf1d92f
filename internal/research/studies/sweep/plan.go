// Package sweep runs the simulator over a grid of parameters. A point's row depends on its parameters
// alone, so a sweep can be interrupted, resumed, split into shards and merged, and give the same bytes.
package sweep

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/quorum"
)

// Axis is one parameter and the values that it takes.
type Axis struct {
	Name   string
	Values []string
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", quorum.ErrImpossible, fmt.Sprintf(format, args...))
}

// ParseAxis reads NAME=VALUES. Values are separated by commas, and each may be a range with both ends:
// FROM..TO or FROM:TO, with an optional :STEP.
func ParseAxis(text string) (Axis, error) {
	name, values, ok := strings.Cut(text, "=")
	a := Axis{Name: strings.ReplaceAll(strings.TrimLeft(strings.TrimSpace(name), "-"), "_", "-")}
	if !ok {
		return a, invalid("vary is %q: write NAME=VALUES, such as quorum=3,5,8 or catch=0.5..0.9:0.1", text)
	}
	var names []string
	for _, p := range setup.Parameters {
		names = append(names, p.Name)
	}
	if !slices.Contains(names, a.Name) {
		return a, invalid("cannot vary %q: use one of %s", name, strings.Join(names, ", "))
	}
	for value := range strings.SplitSeq(values, ",") {
		expanded, err := expand(a.Name, strings.TrimSpace(value))
		if err != nil {
			return a, err
		}
		if a.Values = append(a.Values, expanded...); len(a.Values) > maxPoints {
			return a, invalid("%s takes over %d values", a.Name, maxPoints)
		}
	}
	return a, nil
}

func expand(name, value string) ([]string, error) {
	parts := strings.Split(strings.ReplaceAll(value, "..", ":"), ":")
	if value == "" {
		return nil, invalid("%s has an empty value", name)
	} else if len(parts) == 1 || name == "strategy" || name == "rule" || name == "family" {
		return []string{value}, nil
	}
	bounds := []float64{0, 0, 1}
	for i, part := range parts {
		x, err := strconv.ParseFloat(part, 64)
		if err != nil || i > 2 || math.IsInf(x, 0) {
			return nil, invalid("%s has the range %q: write FROM..TO or FROM..TO:STEP", name, value)
		}
		bounds[i] = x
	}
	from, to, step := bounds[0], bounds[1], bounds[2]
	steps := math.Floor((to-from)/step + 1e-9)
	if len(parts) == 2 && (from != math.Trunc(from) || to != math.Trunc(to)) {
		return nil, invalid("%s has the range %q, which needs a step, such as %s:0.1", name, value, value)
	} else if !(step > 0 && steps >= 0 && steps < maxPoints) {
		return nil, invalid("%s has the range %q: it must rise, by a positive step, through at most %d values", name, value, maxPoints)
	}
	values := make([]string, int(steps)+1)
	for i := range values {
		values[i] = strconv.FormatFloat(from+float64(i)*step, 'g', 12, 64) // 0.3, not 0.30000000000000004
	}
	return values, nil
}

// Request is what a user asked to sweep.
type Request struct {
	Fixed          setup.Settings
	Axes           []Axis // the first varies slowest
	Reviewers      setup.Reviewers
	SkipImpossible bool // leave out points that no community could run, and do not refuse them
	Workers        int
	Version        string
	// Watch, if set, returns what follows the trials of one point.
	Watch func(point int) func(done, of int64)
}

// Plan is every point of a sweep, checked.
type Plan struct {
	Request
	Skipped int
	points  []*setup.Setup
	id      string // differs between sweeps that could differ in any row
}

// NewPlan checks every point, so that a mistake costs no hours.
func NewPlan(r Request) (*Plan, error) {
	size, p := 1, &Plan{Request: r}
	for i, a := range r.Axes {
		if size *= len(a.Values); size > maxPoints {
			return nil, invalid("the sweep has over %d points: vary fewer values", maxPoints)
		}
		if slices.Contains(p.varied()[:i], a.Name) {
			return nil, invalid("%s is varied twice", a.Name)
		}
	}
	if err := p.checkAxes(); err != nil {
		return nil, err
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q\n", r.Version, p.varied())
	if r.Reviewers.Evidence != nil {
		fmt.Fprintln(hash, *r.Reviewers.Evidence)
	}
	var refusal error
	for i := range size {
		settings, varied := p.settings(i)
		s, err := setup.New(settings, r.Reviewers)
		if err != nil {
			if refusal = fmt.Errorf("at %v: %w", varied, err); !r.SkipImpossible {
				return nil, refusal
			}
			p.Skipped++
			continue
		}
		s.Workers = r.Workers
		p.points = append(p.points, s)
		fmt.Fprintf(hash, "%q %q\n", s.Preset, s.Values())
	}
	if len(p.points) == 0 {
		return nil, errors.Join(errors.New("no point is possible"), refusal)
	}
	p.id = fmt.Sprintf("sweep-%x", hash.Sum(nil)[:6])
	return p, nil
}

// checkAxes refuses a parameter that no row would depend on: its flat curve would pass for a finding.
func (p *Plan) checkAxes() error {
	all, varied := p.settings(0)
	for _, parameter := range setup.Parameters {
		switch {
		case varied[parameter.Name] == "", all["strategy"] != "":
		case parameter.Group == setup.Attack:
			return invalid("varying %s needs an attacker: add --strategy NAME", parameter.Name)
		case parameter.Group == setup.Sampling && !all.Has(setup.Demand):
			return invalid("varying %s needs something to sample: add --strategy NAME", parameter.Name)
		}
	}
	return nil
}

func (p *Plan) varied() (names []string) {
	for _, a := range p.Axes {
		names = append(names, a.Name)
	}
	return names
}

// settings returns all the settings of a point of the grid, and those of them that are varied.
func (p *Plan) settings(point int) (all, varied setup.Settings) {
	all, varied = setup.Settings{}, setup.Settings{}
	for _, a := range slices.Backward(p.Axes) {
		varied[a.Name], point = a.Values[point%len(a.Values)], point/len(a.Values)
	}
	maps.Copy(all, p.Fixed)
	maps.Copy(all, varied)
	// To compare the rules, both rules' parameters are given, and each takes its own.
	for _, name := range map[string][]string{quorum.Margin: {"panel", "bar"}, quorum.Panel: {"weight", "evict", "outside"}}[varied["rule"]] {
		delete(all, name)
	}
	return all, varied
}

// Shard is one of several parts of a sweep. The zero Shard is the whole.
type Shard struct{ Index, Count int }

// ParseShard reads I/N. Schedulers count from 0 or from 1, so N/N is the same shard as 0/N.
func ParseShard(text string) (Shard, error) {
	index, count, _ := strings.Cut(text, "/")
	i, badIndex := strconv.Atoi(index)
	n, badCount := strconv.Atoi(count)
	if badIndex != nil || badCount != nil || n < 1 || i < 0 || i > n {
		return Shard{}, invalid("shard is %q: write I/N, with I from 0 to N-1 or from 1 to N", text)
	}
	return Shard{i % n, n}, nil
}

// has deals points out in turn, which spreads the slow ones.
func (s Shard) has(point int) bool { return s.Count == 0 || point%s.Count == s.Index }
