package quorum

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func alike(voters int, catch, rho float64) Population {
	return Population{Families: []Family{{Voters: voters, Catch: catch, FalseReject: 0.13}}, Correlation: rho}
}

func rates(t testing.TB, p Params, pop Population) Rates {
	t.Helper()
	r, err := p.Rates(pop)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// Each figure is held to the digits with which it is published.
func TestPublishedFigures(t *testing.T) {
	margin := func(rho float64) Rates {
		return rates(t, Params{Rule: Margin, Quorum: 14, Weight: 2, Evict: 14, Hostile: 2}, alike(0, 0.6, rho))
	}
	paper := func(rho float64) Rates {
		pop := alike(0, 0.6, rho)
		pop.Seats = new(1)
		return rates(t, preset("paper"), pop)
	}
	for _, c := range []struct {
		name string
		got  float64
		want string
	}{
		{"team of five people", rates(t, preset("team"), alike(5, 0.9, 0)).PoisonCeiling, "1.2e-02"},
		{"team of five models", rates(t, preset("team"), alike(5, 0.6, 0)).PoisonCeiling, "2.4e-01"},
		{"fleet", rates(t, preset("fleet"), alike(0, 0.6, 0)).PoisonCeiling, "8.4e-05"},
		{"panel-leak floor", paper(0).PanelFloor, "8.3016e-03"},
		{"panel ceiling", paper(0).PoisonCeiling, "8.9569e-03"},
		{"panel eviction", paper(0).WrongfulEviction, "9.00e-04"},
		{"panel effort", paper(0).BenignVerdicts, "2.31e+01"},
		{"panel at 0.01", paper(0.01).PoisonCeiling, "1.9e-02"},
		{"panel at 0.05", paper(0.05).PoisonCeiling, "7.0e-02"},
		{"margin ceiling", margin(0).PoisonCeiling, "8.392e-05"},
		{"margin strict", margin(0).StrictCeiling, "1.9e-03"},
		{"margin eviction", margin(0).WrongfulEviction, "4.01e-04"},
		{"margin effort", margin(0).BenignVerdicts, "2.29e+01"},
		{"margin at 0.01", margin(0.01).PoisonCeiling, "4.2e-04"},
		{"a large quorum at 0.05", rates(t, Params{Rule: Margin, Quorum: 170, Weight: 1, Evict: 60, Hostile: 2}, alike(300, 0.6, 0.05)).PoisonCeiling, "3.1e-04"},
		{"margin at 0.05", margin(0.05).PoisonCeiling, "2.1e-02"},
	} {
		if got := fmt.Sprintf("%.*e", strings.Index(c.want, "e")-2, c.got); got != c.want {
			t.Errorf("%s is %.6g, want %s", c.name, c.got, c.want)
		}
	}
}

func near(a, b, relative float64) bool { return math.Abs(a-b) <= relative*max(a, b)+1e-12 }

// everyHistory is the slow twin of a walk: it tries each verdict of each voter, on Params.Status.
func everyHistory(p Params, verdicts []Verdict, voters []Family, accepts func(Family) float64, ends []Status, visit func(Status, int, float64)) {
	var try func(verdicts []Verdict, i int, chance float64)
	try = func(verdicts []Verdict, i int, chance float64) {
		if s := p.Status(verdicts); slices.Contains(ends, s) || i == len(voters) {
			visit(s, i, chance)
			return
		}
		v := Verdict{int64(i + 1), fmt.Sprint(i), voters[i].Name, Accept}
		try(append(slices.Clip(verdicts), v), i+1, chance*accepts(voters[i]))
		v.Kind = Reject
		try(append(slices.Clip(verdicts), v), i+1, chance*(1-accepts(voters[i])))
	}
	try(verdicts, 0, 1)
}

func TestRatesAgreeWithTryingEveryHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, _ := drawClaim(t)
		p.Hostile = rapid.IntRange(0, min(1, p.Quorum-1)).Draw(t, "hostile")
		var pop Population
		for _, name := range []string{"a", "b", "c"} {
			rate := rapid.Float64Range(0.01, 0.99)
			pop.Families = append(pop.Families, Family{Name: name, Voters: rapid.IntRange(1, 3).Draw(t, "voters"), Catch: rate.Draw(t, "catch"), FalseReject: rate.Draw(t, "false")})
		}
		r, err := p.Rates(pop)
		if err != nil {
			t.Skip(err)
		}
		line := func(l lineup) (voters []Family) {
			for _, g := range l.order {
				voters = append(voters, pop.Families[g])
			}
			return voters
		}
		passes := func(f Family) float64 { return 1 - f.FalseReject }
		var looks, stuck, promoted, evicted float64
		everyHistory(p, nil, line(pop.inTurn(falseRejects)), passes, []Status{Confirmed, Evicted}, func(s Status, n int, chance float64) {
			if looks += chance * float64(n); !s.Settled() {
				stuck += chance
			}
		})
		if !near(looks, r.BenignVerdicts, 1e-6) || math.Abs(stuck-r.BenignStuck) > 1e-6 {
			t.Fatalf("%v looks and %v stuck, but %+v", looks, stuck, r)
		}
		all := line(pop.worstFirst(misses, 0, -1))
		surest := all[len(all)-1].Name // the hostile voter stands in for one of these
		count := func(want Status, sum *float64) func(Status, int, float64) {
			return func(s Status, _ int, chance float64) {
				if s == want {
					*sum += chance
				}
			}
		}
		everyHistory(p, story(surest + "9+")[:p.Hostile], line(pop.worstFirst(misses, p.Hostile, -1)), misses, []Status{Confirmed}, count(Confirmed, &promoted))
		everyHistory(p, story("z1-")[:p.Hostile], line(pop.worstFirst(falseRejects, p.Hostile, -1)), passes, []Status{Evicted}, count(Evicted, &evicted))
		if promoted > r.PoisonCeiling+1e-8 || p.Rule == Margin && p.Outside == 0 && !near(promoted, r.PoisonCeiling, 1e-6) {
			t.Fatalf("promoted %v, but the ceiling is %v", promoted, r.PoisonCeiling)
		}
		if p.Rule == Margin && !near(evicted, r.WrongfulEviction, 1e-6) {
			t.Fatalf("evicted %v, but %v", evicted, r.WrongfulEviction)
		}
	})
}

// The closed forms for unlimited voters must be the limit of the walk over the rule itself.
func TestALargeCommunityBehavesAsAnUnlimitedOne(t *testing.T) {
	for _, name := range []string{"pair", "team", "fleet", "paper"} {
		large, unlimited := rates(t, preset(name), alike(3000, 0.6, 0)), rates(t, preset(name), alike(0, 0.6, 0))
		if !near(large.PoisonCeiling, unlimited.PoisonCeiling, 1e-6) || !near(large.WrongfulEviction, unlimited.WrongfulEviction, 1e-6) {
			t.Errorf("%s: %+v against %+v", name, large, unlimited)
		}
	}
}

// Two honest voters must both miss, and the chance of that is known: miss² + ρ·miss·(1-miss).
func TestCorrelationIsPairwise(t *testing.T) {
	for _, rho := range []float64{1e-6, 1e-3, 0.05, 0.5, 0.9, 0.99, 1} {
		if got, want := rates(t, preset("pair"), alike(2, 0.6, rho)).PoisonCeiling, 0.16+rho*0.24; !near(got, want, 1e-4) {
			t.Errorf("ρ = %v: %v, want %v", rho, got, want)
		}
	}
}

func TestOutsideSupportSurvivesAFooledFamily(t *testing.T) {
	pop := Population{Families: []Family{{Name: "a", Voters: 0, Catch: 0.6, FalseReject: 0.13}, {Name: "b", Voters: 0, Catch: 0.9, FalseReject: 0.05}, {Name: "c", Voters: 0, Catch: 0.7, FalseReject: 0.1}}}
	p := preset("fleet")
	if r := rates(t, p, pop); r.FooledFamily != 1 {
		t.Errorf("plain margin: %v", r.FooledFamily)
	}
	p.Outside = 8
	if got, want := rates(t, p, pop).FooledFamily, math.Pow(0.457427, 8-2); !near(got, want, 1e-5) {
		t.Errorf("%v, want %v", got, want)
	}
}

func TestBadPopulationsAreRefusedByName(t *testing.T) {
	for want, pop := range map[string]Population{
		"catch is 1.5":       alike(0, 1.5, 0),
		"catch is NaN":       alike(0, math.NaN(), 0),
		"correlation is -1":  alike(0, 0.6, -1),
		"members is -2":      alike(-2, 0.6, 0),
		"no voters":          {},
		"false-reject is 13": {Families: []Family{{FalseReject: 13}}},
		"seats is 2":         {Families: []Family{{}}, Seats: new(2)},
		"every family":       {Families: []Family{{}, {Voters: 3}}},
	} {
		if _, err := preset("team").Rates(pop); !errors.Is(err, ErrImpossible) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWorkPastTheLimitIsRefused(t *testing.T) {
	m := newModel(alike(0, 0.6, 0))
	m.work = maxWork
	if verdicts, _, _ := m.benign(preset("fleet")); verdicts > 1 {
		t.Errorf("the walk went on for %v looks", verdicts)
	}
}

func TestTuneFindsTheLeastEffortThatMeetsTheGoal(t *testing.T) {
	pop := alike(60, 0.6, 0)
	got, err := Tune(pop, Goal{Hostile: 2})
	if err != nil || !got.Met {
		t.Fatalf("%+v, %v", got, err)
	}
	for weight := 1; weight <= 3; weight++ {
		for quorum := 3; quorum <= 20; quorum++ {
			for evict := got.Params.Evict - 2; evict <= got.Params.Evict+2; evict++ {
				p := Params{Rule: Margin, Quorum: quorum, Weight: weight, Evict: evict, Hostile: 2}
				if r := rates(t, p, pop); got.Goal.missed(r) == nil && r.BenignVerdicts < got.Rates.BenignVerdicts {
					t.Errorf("%v beats %v", p, got.Params)
				}
			}
		}
	}
}

func TestTuneSaysWhatASmallTeamCannotHave(t *testing.T) {
	got, err := Tune(Population{Families: []Family{{Name: "", Voters: 5, Catch: 0.9, FalseReject: 0.05}}}, Goal{Hostile: 1})
	if err != nil || got.Met || got.Params.Quorum != 3 || got.Rates.BenignStuck > 0.1 || !strings.Contains(got.Notes[0], "poison ceiling") {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestTuneSuggestsOutsideSupportOnlyWithEnoughOutsiders(t *testing.T) {
	for other, want := range map[Family]bool{{Name: "b", Voters: 35, Catch: 0.6, FalseReject: 0.13}: true, {Name: "b", Voters: 8, Catch: 0.6, FalseReject: 0.13}: false, {Name: "people", Voters: 8, Catch: 0.9, FalseReject: 0.05}: true} {
		got, err := Tune(Population{Families: []Family{{Name: "a", Voters: 60, Catch: 0.6, FalseReject: 0.13}, other}}, Goal{Hostile: 2})
		if err != nil || (got.Params.Outside > 0) != want || got.Params.Validate() != nil {
			t.Errorf("beside %v: %+v, %v", other, got, err)
		}
	}
}
