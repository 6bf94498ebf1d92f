// Package paper redraws Figures 2 to 5 of "PerMIT: Securing Persistent Memory for LLM Agents via
// Machine-Checked Integrity Theorems and Scalable Community Trust" from our own model, and tests its
// co-scaling claim. Only the paper's abstract and captions were available, so each number is labelled with
// how far it follows from them.
package paper

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/internal/research/studies/chart"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

// Label says how a result relates to the paper's.
type Label string

// The labels.
const (
	Exact           Label = "exact"            // the caption's number follows from the model
	Reconstructed   Label = "reconstructed"    // the same question, under assumptions of ours
	NotReproducible Label = "not reproducible" // it rests on something that the captions do not give
)

// Panel is one picture, and the caption's statements that it bears on.
type Panel struct {
	ID     string  `json:"id"`
	Title  string  `json:"title"`
	Label  Label   `json:"label"`
	SVG    string  `json:"svg"`
	CSV    string  `json:"csv"`
	Method string  `json:"method"`
	Claims []Claim `json:"claims"`

	chart chart.Chart
}

func (p Panel) numbered() bool { return !strings.HasPrefix(p.ID, "coscaling") }

// Heading is the title, after the panel's number in the paper if it has one.
func (p Panel) Heading() string {
	if p.numbered() {
		return p.ID + ". " + p.Title
	}
	return p.Title
}

// Claim sets one of the paper's numbers beside ours.
type Claim struct {
	What  string `json:"what"`
	Paper string `json:"paper"`
	Ours  string `json:"ours"`
	Label Label  `json:"label"`
}

// Options are what a user may choose.
type Options struct {
	sim.Sampling          // Trials is for each sampled point
	Only         []string // prefixes of panels' ids; nil is all
	Version      string
	Drawn        func(p Panel, done, of int) // if set, called after each panel
}

// DefaultTrials resolves rates down to about 4e-6.
const DefaultTrials = 1_000_000

// Report is all that was drawn.
type Report struct {
	Page    string   `json:"page"`
	Panels  []Panel  `json:"panels"`
	Assumes []string `json:"assumes"`
	Trials  int64    `json:"trials"`
	Seed    uint64   `json:"seed"`
	Version string   `json:"version"`
}

type drawing struct {
	id   string
	draw func(*study) Panel
}

var drawings = []drawing{
	{"2a", (*study).ceilingContours}, {"2b", (*study).correlation}, {"2c", (*study).bar},
	{"3a", (*study).routes}, {"3b", (*study).reach},
	{"4a", (*study).strategies}, {"4b", (*study).frontier},
	{"5a", (*study).approvals}, {"5b", (*study).safetyAndEffort},
	{"coscaling-risk", (*study).scalingRisk}, {"coscaling-effort", (*study).scalingEffort},
}

const panelNames = "use 2a to 5b, a figure's number, or coscaling"

func choose(only []string) ([]drawing, error) {
	if only != nil && len(only) == 0 {
		return nil, fmt.Errorf("%w: only names no panel: %s", quorum.ErrImpossible, panelNames)
	}
	for _, prefix := range only {
		if !slices.ContainsFunc(drawings, func(d drawing) bool { return strings.HasPrefix(d.id, prefix) }) {
			return nil, fmt.Errorf("%w: there is no panel %q: %s", quorum.ErrImpossible, prefix, panelNames)
		}
	}
	return slices.DeleteFunc(slices.Clone(drawings), func(d drawing) bool {
		return only != nil && !slices.ContainsFunc(only, func(prefix string) bool { return strings.HasPrefix(d.id, prefix) })
	}), nil
}

//go:embed page.html
var pageText string

// Write draws the panels into dir, each as SVG and CSV, with one page that shows them all.
func Write(ctx context.Context, dir string, o Options) (*Report, error) {
	chosen, err := choose(o.Only)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	s := &study{ctx: ctx, sampling: o.Sampling, runs: map[string]sim.Result{}, loads: map[string]sim.WorkloadResult{}}
	r := &Report{Page: filepath.Join(dir, "index.html"), Trials: o.Trials, Seed: o.Seed, Version: o.Version}
	r.Assumes = s.rates(deployed, crowd(catch, 0)).Assumes
	for i, d := range chosen {
		p := d.draw(s)
		if s.err != nil {
			return nil, s.err
		}
		name := d.id
		if p.ID = d.id; p.numbered() {
			name = "fig" + d.id
		}
		p.SVG, p.CSV = name+".svg", name+".csv"
		p.chart.Title, p.chart.Seed, p.chart.Version = p.Heading(), strconv.FormatUint(o.Seed, 10), o.Version
		if err := cmp.Or(os.WriteFile(filepath.Join(dir, p.SVG), p.chart.SVG(), 0o666), os.WriteFile(filepath.Join(dir, p.CSV), p.chart.CSV(), 0o666)); err != nil {
			return nil, err
		}
		if r.Panels = append(r.Panels, p); o.Drawn != nil {
			o.Drawn(p, i+1, len(chosen))
		}
	}
	var page strings.Builder
	if err := template.Must(template.New("page").Parse(pageText)).Execute(&page, r); err != nil {
		return nil, err
	}
	return r, os.WriteFile(r.Page, []byte(page.String()), 0o666)
}

// The paper's setting.
var deployed = quorum.Params{Rule: quorum.Panel, Quorum: 10, Panel: 31, Bar: 20, Hostile: 2}

const (
	catch       = 0.6
	falseReject = 0.13
	setting     = "Rule panel: N = 10, f = 2, k = 31, m = 20, one hostile seat, unlimited voters, q = 0.6, 13% false rejects, unless varied"
)

func crowd(catch, rho float64) quorum.Population {
	return quorum.Population{Families: []quorum.Family{{Catch: catch, FalseReject: falseReject}}, Correlation: rho, Seats: new(1)}
}

// A study computes for the panels. After an error it returns zeros, so that they need not check each call.
type study struct {
	ctx      context.Context
	sampling sim.Sampling
	err      error

	// Several panels share these.
	runs   map[string]sim.Result
	loads  map[string]sim.WorkloadResult
	scaled []regime
}

func compute[T any](s *study, f func() (T, error)) (value T) {
	if s.err = cmp.Or(s.err, s.ctx.Err()); s.err == nil {
		value, s.err = f()
	}
	return value
}

func (s *study) rates(p quorum.Params, pop quorum.Population) quorum.Rates {
	return compute(s, func() (quorum.Rates, error) { return p.Rates(pop) })
}

func attack(strategy string, catch float64, reach int) sim.Experiment {
	return sim.Experiment{Params: deployed, Population: crowd(catch, 0), Strategy: strategy, Reach: reach}
}

func (s *study) sample(strategy string, catch float64, reach int) sim.Result {
	key := fmt.Sprint(strategy, catch, reach)
	if _, ok := s.runs[key]; !ok {
		s.runs[key] = compute(s, func() (sim.Result, error) { return sim.Run(s.ctx, attack(strategy, catch, reach), s.sampling) })
	}
	return s.runs[key]
}

// solve returns an experiment's exact chance of promoting poison, and its exposure.
func (s *study) solve(e sim.Experiment) (promoted, exposure float64) {
	r := compute(s, func() (sim.Result, error) { return sim.Solve(s.ctx, e) })
	if r.PoisonPromoted.Exact == nil {
		s.err = cmp.Or(s.err, quorum.ErrTooLarge)
		return 0, 0
	}
	return *r.PoisonPromoted.Exact, *r.ExactExposure
}

func (s *study) sampledSetting() string {
	return fmt.Sprintf("%s; %d trials a point, with 95%% intervals; a hollow point had no event and stands at its upper bound", setting, s.sampling.Trials)
}

// sci writes 8.96e-3.
func sci(x float64, digits int) string {
	return strings.NewReplacer("e-0", "e-", "e+00", "").Replace(strconv.FormatFloat(x, 'e', digits-1, 64))
}

func level(name string, style chart.Style, y, from, to float64) chart.Series {
	return chart.Series{Name: name, Style: style, Colour: chart.Grey, Points: []chart.Point{{X: from, Y: y}, {X: to, Y: y}}}
}

func add(s *chart.Series, x, y float64) { s.Points = append(s.Points, chart.Point{X: x, Y: y}) }
