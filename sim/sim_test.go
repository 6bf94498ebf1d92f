package sim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/quorum"
)

var (
	paper = quorum.Params{Rule: quorum.Panel, Quorum: 10, Panel: 31, Bar: 20, Hostile: 2}
	fleet = quorum.Params{Rule: quorum.Margin, Quorum: 14, Weight: 2, Evict: 14, Hostile: 2}
	// Small rules err often enough for a short run to tell.
	smallMargin = quorum.Params{Rule: quorum.Margin, Quorum: 5, Weight: 2, Evict: 6, Hostile: 2}
	smallPanel  = quorum.Params{Rule: quorum.Panel, Quorum: 5, Panel: 7, Bar: 5, Hostile: 2}
)

func alike(voters int, catch, rho float64) quorum.Population {
	return quorum.Population{Families: []quorum.Family{{Voters: voters, Catch: catch, FalseReject: 0.13}}, Correlation: rho}
}

func oneSeat(pop quorum.Population) quorum.Population { pop.Seats = new(1); return pop }

func mixed(rho float64) quorum.Population {
	return quorum.Population{Correlation: rho, Families: []quorum.Family{
		{Name: "people", Voters: 5, Catch: 0.9, FalseReject: 0.05},
		{Name: "small", Voters: 6, Catch: 0.4, FalseReject: 0.25},
		{Name: "large", Voters: 9, Catch: 0.6, FalseReject: 0.13},
	}}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func run(e Experiment, trials int64) Result {
	return must(Run(context.Background(), e, Sampling{Trials: trials, Seed: 1}))
}

func exact(e Experiment) Result { return must(Solve(context.Background(), e)) }

// far reports whether a rate is over 4.5 standard errors from p, which chance all but never does.
func far(r Rate, p float64) bool {
	n := float64(r.Trials)
	return math.Abs(r.Rate-p) > 4.5*math.Sqrt(p*(1-p)/n)+2/n
}

// grid is every strategy against both rules and several kinds of population.
func grid() (all []Experiment) {
	supported := smallMargin
	supported.Outside = 4
	for _, p := range []quorum.Params{smallMargin, smallPanel, supported} {
		for _, pop := range []quorum.Population{alike(0, 0.6, 0), oneSeat(alike(12, 0.5, 0)), alike(30, 0.7, 0.1), mixed(0)} {
			for _, s := range Strategies() {
				e := Experiment{Params: p, Population: pop, Strategy: s.Name}
				if pop.Voters() == 0 {
					e.Reach = 40
				}
				if p.Outside == 0 || len(pop.Families) > 1 {
					all = append(all, e)
				}
			}
		}
	}
	return all
}

func describe(e Experiment) string {
	return fmt.Sprint(e.Strategy, " on ", e.Params, e.Population.Families)
}

func TestSampledIntervalsCoverTheExactValues(t *testing.T) {
	var intervals, covered float64
	for i, e := range grid() {
		r := must(Run(t.Context(), e, Sampling{Trials: 10_000, Seed: uint64(i)}))
		for _, rate := range []*Rate{&r.PoisonPromoted, &r.BenignPromoted, &r.BenignEvicted, r.PoisonInTotal} {
			if rate == nil || rate.Exact == nil {
				continue
			}
			if intervals++; rate.Low <= *rate.Exact && *rate.Exact <= rate.High {
				covered++
			}
			if far(*rate, *rate.Exact) {
				t.Errorf("%s: %v, exactly %v", describe(e), rate, *rate.Exact)
			}
		}
	}
	if intervals < 200 || covered/intervals < 0.92 {
		t.Errorf("%v of %v intervals cover", covered, intervals)
	}
}

func TestNoStrategyExceedsItsCeilingWhileItsAssumptionsHold(t *testing.T) {
	for _, e := range grid() {
		e.Strict = true
		bounds, r := must(e.Params.Rates(e.Population)), run(e, 10_000)
		ceiling := bounds.PoisonCeiling
		if e.Strategy == "hide-rejects" {
			ceiling = bounds.StrictCeiling
		} else if e.Strategy == "backdate" && e.Params.Rule == quorum.Panel {
			continue
		}
		for rate, bound := range map[*Rate]float64{&r.PoisonPromoted: ceiling, &r.BenignEvicted: bounds.WrongfulEviction} {
			if rate.Exact != nil && *rate.Exact > bound*1.001 || rate.Rate > bound && far(*rate, bound) {
				t.Errorf("%s: %v is above %v", describe(e), rate, bound)
			}
		}
	}
}

func TestTheBestAttacksAttainTheBounds(t *testing.T) {
	for _, pop := range []quorum.Population{alike(0, 0.6, 0), alike(40, 0.6, 0), alike(60, 0.6, 0.05)} {
		for _, c := range []struct {
			params   quorum.Params
			strategy string
			within   float64
		}{{fleet, "patient", 1e-4}, {fleet, "smear", 1e-4}, {paper, "smear", 1e-4}, {paper, "target-and-stop+panel-reserved", 0.03}} {
			e := Experiment{Params: c.params, Population: oneSeat(pop), Strategy: c.strategy}
			bounds, r := must(e.Params.Rates(e.Population)), exact(e)
			got, want := *r.PoisonPromoted.Exact, bounds.PoisonCeiling
			if c.strategy == "smear" {
				got, want = *r.BenignEvicted.Exact, bounds.WrongfulEviction
			}
			if math.Abs(got/want-1) > c.within {
				t.Errorf("%s: %v, but the bound is %v", describe(e), got, want)
			}
		}
	}
	e := Experiment{Params: smallMargin, Population: mixed(0), Strategy: "weakest-first"}
	if got, want := *exact(e).PoisonPromoted.Exact, must(e.Params.Rates(e.Population)).PoisonCeiling; math.Abs(got/want-1) > 1e-6 {
		t.Errorf("weakest-first: %v, but the ceiling is %v", got, want)
	}
	e.Population = mixed(0.1)
	if got, want := run(e, 10_000).PoisonPromoted, must(e.Params.Rates(e.Population)).PoisonCeiling; far(got, want) {
		t.Errorf("weakest-first under correlation: %v, but the ceiling is %v", got, want)
	}
}

// lateSmear keeps its one vote until it evicts, or else disputes a claim that has got far away.
type lateSmear struct{ quorum.Params }

func (l lateSmear) Move(v View) Move {
	switch score := int(v.State.Score); {
	case evicted(v):
		return Move{Do: Stop}
	case v.Votes > 0 && (score-l.Weight <= -l.Evict || score >= l.Quorum+10):
		return Move{Do: Dispute}
	}
	return Move{Do: Look}
}

func TestALateDisputeAddsLittleToWrongfulEviction(t *testing.T) {
	team, pop := must(quorum.Preset("team")), alike(0, 0.6, 0)
	late := exact(Experiment{Params: team, Population: pop, Attacker: lateSmear{team}, Smears: true, Reach: 60})
	got := fmt.Sprintf("%.4f against %.4f", *late.BenignEvicted.Exact, must(team.Rates(pop)).WrongfulEviction)
	if want := "0.1498 against 0.1494"; got != want {
		t.Errorf("%s, want %s", got, want)
	}
}

func TestHidingRejectsBreaksTheCeilingUnlessPeersAreStrict(t *testing.T) {
	e := Experiment{Params: fleet, Population: alike(0, 0.6, 0), Strategy: "hide-rejects"}
	if got := *exact(e).PoisonPromoted.Exact; got < 0.999 {
		t.Errorf("lax peers: %v", got)
	}
	e.Strict = true
	if got, bounds := *exact(e).PoisonPromoted.Exact, must(fleet.Rates(e.Population)); got > bounds.StrictCeiling || got < bounds.PoisonCeiling {
		t.Errorf("strict peers: %v against %+v", got, bounds)
	}
}

func TestBackdatingBreaksThePanelsCeilingAndNotTheMargins(t *testing.T) {
	e := Experiment{Params: paper, Population: oneSeat(alike(0, 0.6, 0)), Strategy: "backdate"}
	if got, ceiling := run(e, 400_000).PoisonPromoted, must(paper.Rates(e.Population)).PoisonCeiling; got.Low <= ceiling {
		t.Errorf("panel: %v does not break %v", got, ceiling)
	}
	e.Params, e.Reach = smallMargin, 60
	if got, ceiling := run(e, 50_000).PoisonPromoted, must(smallMargin.Rates(e.Population)).PoisonCeiling; far(got, ceiling) {
		t.Errorf("margin: %v does not match %v", got, ceiling)
	}
}

func TestAFooledFamilyWinsUnlessThereIsOutsideSupport(t *testing.T) {
	pop := quorum.Population{Families: []quorum.Family{{Name: "fooled"}, {Name: "other", Catch: 0.6}}}
	e := Experiment{Params: smallMargin, Population: pop, Strategy: "weakest-first", Reach: 150}
	if got := run(e, 100).PoisonPromoted; got.Rate != 1 {
		t.Errorf("plain margin: %v", got)
	}
	e.Params.Outside = 5
	if got, ceiling := run(e, 10_000).PoisonPromoted, must(e.Params.Rates(pop)).PoisonCeiling; ceiling > 0.1 || far(got, ceiling) {
		t.Errorf("outside support: %v against %v", got, ceiling)
	}
}

func TestPublishedFiguresOfTheAttacks(t *testing.T) {
	at := func(strategy string, reach int) Result {
		return exact(Experiment{Params: paper, Population: oneSeat(alike(0, 0.6, 0)), Strategy: strategy, Reach: reach})
	}
	opens, peak, highest := 0, 0, 0.0
	for reach := 8; reach <= 80; reach++ {
		p := *at("blast", reach).PoisonPromoted.Exact
		if opens == 0 && p > 1.001*math.Pow(0.4, float64(reach)) {
			opens = reach
		}
		if p > highest {
			peak, highest = reach, p
		}
	}
	blast, reactive := at("blast", 12), at("stop-on-reject", 12)
	got := fmt.Sprintf("opens %d, peaks %d at %.3e, exposure %.3f, success %.2f", opens, peak, highest,
		*blast.ExactExposure / *reactive.ExactExposure, *reactive.PoisonPromoted.Exact / *blast.PoisonPromoted.Exact)
	if want := "opens 21, peaks 32 at 3.886e-03, exposure 7.205, success 39.06"; got != want {
		t.Errorf("%s, want %s", got, want)
	}
}

// recalling makes any attacker a Historian, which forces the referee to play every trial.
type recalling struct{ Attacker }

func (r recalling) Recall(v View, _ History) Move { return r.Move(v) }

func TestTheTreeAndTheRefereeAgreeTrialByTrial(t *testing.T) {
	for _, e := range grid() {
		_, _, g := e.games()
		if _, recalls := g.attacker.(Historian); recalls {
			continue
		}
		plain := *g
		plain.attacker = recalling{g.attacker}
		play := func(g *game) (ends []outcome) {
			must(spread(t.Context(), Sampling{Trials: 200, Workers: 1}, 1, func(d *dice) *player { return newPlayer(g, d) }, func(p *player, _ int64) error {
				p.newItem()
				ends = append(ends, must(p.play()))
				return nil
			}))
			return ends
		}
		if fmt.Sprint(play(g)) != fmt.Sprint(play(&plain)) {
			t.Errorf("%s differs", describe(e))
		}
	}
}

func TestTheResultDependsOnTheSeedAndNotOnTheCores(t *testing.T) {
	for _, e := range []Experiment{
		{Params: smallPanel, Population: mixed(0), Strategy: "backdate"},
		{Params: smallMargin, Population: alike(20, 0.6, 0.1), Strategy: "bank-and-resubmit"},
	} {
		with := func(seed uint64, workers int) Result {
			return must(Run(t.Context(), e, Sampling{Trials: 9_000, Seed: seed, Workers: workers}))
		}
		if diff := cmp.Diff(with(7, 1), with(7, 5)); diff != "" {
			t.Error(diff)
		}
		if cmp.Equal(with(7, 1), with(8, 1)) {
			t.Error("the seed changes nothing")
		}
	}
}

func TestMemoryDoesNotGrowWithTrials(t *testing.T) {
	e := Experiment{Params: smallMargin, Population: alike(12, 0.6, 0), Strategy: "patient"}
	allocations := func(trials int64) float64 {
		return testing.AllocsPerRun(1, func() { must(Run(t.Context(), e, Sampling{Trials: trials, Workers: 1})) })
	}
	if few, many := allocations(20_000), allocations(1_000_000); many > few+20 {
		t.Errorf("%v allocations grow to %v", few, many)
	}
}

func TestIntervalsAreClopperPearson(t *testing.T) {
	// The limits are SciPy's beta.ppf.
	for _, c := range []struct {
		events, trials int64
		low, high      float64
	}{
		{0, 10, 0, 0.308497107819},
		{5, 10, 0.187086028447, 0.812913971553},
		{10, 10, 0.691502892181, 1},
		{84, 1000000, 6.70022257111e-05, 0.000103996675897},
		{90000, 1000000, 0.0894397820567, 0.0905625940773},
		{400000, 1000000, 0.399039608433, 0.400960970828},
		{0, 1000000000, 0, 3.68887944731e-09},
		{30, 1000000000, 2.02408741101e-08, 4.28268650388e-08},
		{90000, 100000000000, 8.9412958792e-07, 9.05899387737e-07},
		{40000000000, 100000000000, 0.399996963635, 0.400003036371},
	} {
		r := Estimate(c.events, c.trials)
		if tolerance := 1e-4 * (c.high - c.low); math.Abs(r.Low-c.low) > tolerance || math.Abs(r.High-c.high) > tolerance {
			t.Errorf("%d of %d: %v to %v, want %v to %v", c.events, c.trials, r.Low, r.High, c.low, c.high)
		}
	}
	if got := Estimate(0, 1000).String(); got != "0 (at most 0.00368)" {
		t.Error(got)
	}
}

type always Move

func (a always) Move(View) Move { return Move(a) }

func TestBadExperimentsAreRefusedByName(t *testing.T) {
	for want, change := range map[string]func(*Experiment){
		`unknown strategy "rush"`: func(e *Experiment) { e.Strategy = "rush" },
		"catch is 2":              func(e *Experiment) { e.Population = alike(0, 2, 0) },
		"bar 32 is above":         func(e *Experiment) { e.Params.Bar = 32 },
		"reach is -1":             func(e *Experiment) { e.Reach = -1 },
		"some member is honest":   func(e *Experiment) { e.Population = alike(2, 0.6, 0) },
		"no vote left":            func(e *Experiment) { e.Attacker = always{Do: Accept} },
		"more panel seats":        func(e *Experiment) { e.Attacker, e.Population.Seats = always{Do: Reject}, new(0) },
		"who is 2":                func(e *Experiment) { e.Attacker = always{Do: Look, Who: 2} },
	} {
		e := Experiment{Params: paper, Population: alike(40, 0.6, 0), Strategy: "blast"}
		change(&e)
		if _, err := Run(t.Context(), e, Sampling{Trials: 10}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARunStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	e := Experiment{Params: paper, Population: alike(0, 0.6, 0), Strategy: "stop-on-reject"}
	if _, err := Run(ctx, e, Sampling{Trials: maxTrials, Progress: func(int64) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestAWorkloadCostsWhatItsDemandImplies(t *testing.T) {
	flawless := quorum.Population{Families: []quorum.Family{{Voters: 52, Catch: 1}}}
	w := Workload{Params: smallMargin, Population: flawless, Items: 1, Tasks: 3}
	sampling := Sampling{Trials: 300, Seed: 1}
	if r := must(RunWorkload(t.Context(), w, sampling)); r.Approvals != 5.0/50 || r.Unshared != 1 || r.BenignPromoted.Rate != 1 {
		t.Errorf("one item that all need takes N reviews: %+v", r)
	}

	w = Workload{Params: smallMargin, Population: alike(52, 0.6, 0), Items: 40, Tasks: 6, Overlap: 0.5, Poison: 0.2}
	low := must(RunWorkload(t.Context(), w, sampling))
	w.Overlap = 1.5
	high := must(RunWorkload(t.Context(), w, sampling))
	if math.Abs(low.Unshared-low.Distinct) > 0.03 || high.Approvals/high.Unshared >= low.Approvals/low.Unshared {
		t.Errorf("more overlap should save more: %+v, %+v", low, high)
	}
	if ceiling := must(w.Params.Rates(w.Population)).PoisonCeiling; low.PoisonPromoted.Events == 0 || low.PoisonPromoted.Low > ceiling {
		t.Errorf("poison %v against the ceiling %v", low.PoisonPromoted, ceiling)
	}
	sampling.Workers = 3
	if again := must(RunWorkload(t.Context(), w, sampling)); again != high {
		t.Errorf("the cores matter: %+v, %+v", high, again)
	}
}

func TestSamplesAgreeWithTheCeilingUnderBlindSpots(t *testing.T) {
	rule := quorum.Params{Rule: quorum.Margin, Quorum: 5, Weight: 1, Evict: 3, Hostile: 1}
	family := quorum.Family{Voters: 6, Catch: 0.8, FalseReject: 0.1}
	blind, kin, shy := family, family, family
	blind.Blind, kin.Correlation, shy.Abstain = 0.05, 0.2, 0.3
	for name, c := range map[string]struct {
		pop      quorum.Population
		attained bool
	}{
		"shared":         {quorum.Population{Families: []quorum.Family{family}, Blind: 0.02, Correlation: 0.05}, true},
		"by family":      {quorum.Population{Families: []quorum.Family{blind, family}}, true},
		"one's own":      {quorum.Population{Families: []quorum.Family{kin}}, true},
		"each one's own": {quorum.Population{Families: []quorum.Family{kin, kin}}, false},
		"abstention":     {quorum.Population{Families: []quorum.Family{shy}}, false},
	} {
		r, err := Run(t.Context(), Experiment{Params: rule, Population: c.pop, Strategy: "weakest-first"}, Sampling{Trials: 20_000, Seed: 1})
		bounds, errBounds := rule.Rates(c.pop)
		if err != nil || errBounds != nil {
			t.Fatal(err, errBounds)
		}
		p, slack := r.PoisonPromoted, r.PoisonPromoted.High-r.PoisonPromoted.Low
		if p.Rate > bounds.PoisonCeiling+slack || c.attained && p.Rate < bounds.PoisonCeiling-slack || p.Exact != nil && math.Abs(*p.Exact-p.Rate) > slack {
			t.Errorf("%s: sampled %v (exactly %v), but the ceiling is %v", name, p, p.Exact, bounds.PoisonCeiling)
		}
		if stuck := 1 - r.BenignPromoted.Rate - r.BenignEvicted.Rate; math.Abs(stuck-bounds.BenignStuck) > 0.015 {
			t.Errorf("%s: %v are stuck, against %v", name, stuck, bounds.BenignStuck)
		}
	}
}

func TestATraceHoldsTheVerdictsThatGiveEachStatus(t *testing.T) {
	panel := quorum.Params{Rule: quorum.Panel, Quorum: 5, Panel: 4, Bar: 3, Hostile: 2}
	for _, s := range Strategies() {
		trials, err := Trace(t.Context(), Experiment{Params: panel, Population: alike(9, 0.5, 0), Strategy: s.Name}, Sampling{Trials: 50, Seed: 1})
		if err != nil || len(trials) != 50 {
			t.Fatalf("%s: %d trials, %v", s.Name, len(trials), err)
		}
		for _, trial := range trials {
			for _, c := range append(trial.Poison, trial.Benign) {
				var kinds []quorum.Kind
				for _, act := range c.Acts {
					if !act.Hidden {
						kinds = slices.Insert(kinds, max(0, len(kinds)-act.Back), act.Kind)
					}
				}
				tally := panel.Tally()
				for _, k := range kinds {
					tally.Add(k, 0)
				}
				if got := tally.State().Status; got != c.Status {
					t.Fatalf("%s: %+v counts as %v", s.Name, c, got)
				}
			}
		}
	}
}
