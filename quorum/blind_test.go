package quorum

import (
	"errors"
	"strings"
	"testing"
)

func TestABlindSpotAddsItsShareToEveryCeiling(t *testing.T) {
	for _, name := range []string{"team", "fleet", "paper"} {
		pop := alike(60, 0.6, 0.01)
		sighted := rates(t, preset(name), pop)
		pop.Blind = 0.02
		blind := rates(t, preset(name), pop)
		if !near(blind.PoisonCeiling, 0.02+0.98*sighted.PoisonCeiling, 1e-6) || !near(blind.StrictCeiling, 0.02+0.98*sighted.StrictCeiling, 1e-6) ||
			blind.WrongfulEviction != sighted.WrongfulEviction {
			t.Errorf("%s: %+v against %+v", name, blind, sighted)
		}
	}
}

func TestOutsideSupportStopsAFamilysBlindSpotButNotASharedOne(t *testing.T) {
	pop := Population{Families: []Family{{Name: "a", Voters: 30, Catch: 0.9, Blind: 0.03}, {Name: "b", Voters: 30, Catch: 0.9, Blind: 0.01}}}
	p := preset("fleet")
	if got := rates(t, p, pop).PoisonCeiling; !near(got, 0.04, 1e-6) {
		t.Errorf("plain margin: %v", got)
	}
	p.Outside = 8
	if got := rates(t, p, pop).PoisonCeiling; got > 1e-7 {
		t.Errorf("with outside support: %v", got)
	}
	pop.Blind = 0.02
	if got := rates(t, p, pop).PoisonCeiling; !near(got, 0.02, 1e-5) {
		t.Errorf("with a shared blind spot: %v", got)
	}
	pop.Blind = 0.97
	if _, err := p.Rates(pop); !errors.Is(err, ErrImpossible) {
		t.Errorf("blind spots of over all poison: %v", err)
	}
}

// In two families of two that must all miss, the chance is known at both ends: when the families find the
// same items hard, and when they have nothing to do with each other.
func TestCorrelationWithinAFamilyIsExactForOneAndABoundForSeveral(t *testing.T) {
	const rho, bothMiss = 0.2, 0.16 + 0.2*0.24
	family := Family{Voters: 2, Catch: 0.6, Correlation: rho}
	if got := rates(t, preset("pair"), Population{Families: []Family{family}}).PoisonCeiling; !near(got, bothMiss, 1e-4) {
		t.Errorf("one family: %v, want %v", got, bothMiss)
	}
	all := Params{Rule: Margin, Quorum: 4, Weight: 1, Evict: 1}
	together := rates(t, all, alike(4, 0.6, rho)).PoisonCeiling
	if got := rates(t, all, Population{Families: []Family{family, family}}).PoisonCeiling; got < max(together, bothMiss*bothMiss) || got > 2*together {
		t.Errorf("two families: %v, against %v with one difficulty", got, together)
	}
}

func TestAbstentionSpendsLooksAndLeavesTheCeiling(t *testing.T) {
	pop := Population{Families: []Family{{Voters: 3, Catch: 0.9}}}
	all := rates(t, preset("team"), pop)
	pop.Families[0].Abstain = 0.25
	if r := rates(t, preset("team"), pop); !near(r.BenignStuck, 1-0.75*0.75*0.75, 1e-9) || r.PoisonCeiling != all.PoisonCeiling {
		t.Errorf("three voters: %+v", r)
	}
	pop.Families[0].Voters = 0
	if r := rates(t, preset("team"), pop); !near(r.BenignVerdicts, 3/0.75, 1e-6) {
		t.Errorf("unlimited voters: %+v", r)
	}
}

func TestTuneSaysWhenNoRuleCanMeetTheGoalAndWhy(t *testing.T) {
	blind, unsure := alike(60, 0.6, 0), alike(60, 0.6, 0)
	blind.Blind = 0.02
	unsure.Blind, unsure.Evidence = 0.005, &Evidence{Poison: make([][]Look, 100)}
	for why, pop := range map[string]Population{
		"2% of poison fools every reviewer":     blind,
		"100 poisoned items cannot rule out":    unsure,
		"even if all 5 voters had to accept, t": alike(5, 0.6, 0),
	} {
		got, err := Tune(pop, Goal{Hostile: 2})
		if err != nil || got.Met || !got.Impossible || !strings.HasPrefix(got.Notes[0], "No rule can") || !strings.Contains(got.Notes[0], why) {
			t.Errorf("%s: %+v, %v", why, got, err)
		}
	}
	// Near the floor a higher quorum buys nothing, so it must not ask for one.
	sighted, _ := Tune(alike(60, 0.6, 0), Goal{Hostile: 2})
	if got, _ := Tune(blind, Goal{Hostile: 2}); sighted.Impossible || got.Rates.BenignVerdicts >= sighted.Rates.BenignVerdicts || got.Rates.PoisonCeiling > 0.023 {
		t.Errorf("%+v\nagainst %+v", got, sighted)
	}
}

func TestACeilingIsNeverRoundedDown(t *testing.T) {
	for ceiling, want := range map[float64]float64{0.0294: 0.03, 0.029: 0.029, 0.0991: 0.1, 8.41e-5: 8.5e-5, 0: 0, 1: 1} {
		if got := RoundUp(ceiling, 2); got != want {
			t.Errorf("%v became %v, want %v", ceiling, got, want)
		}
	}
}

func TestTuneMeetsAFamilysBlindSpotWithOutsideSupportAndNotAHugeQuorum(t *testing.T) {
	got, err := Tune(Population{Families: []Family{
		{Name: "a", Voters: 20, Catch: 0.9, FalseReject: 0.05, Blind: 0.03}, {Name: "b", Voters: 20, Catch: 0.9, FalseReject: 0.05},
	}}, Goal{Hostile: 1})
	if err != nil || got.Params.Outside == 0 || got.Params.Quorum >= 20 || got.Rates.PoisonCeiling > 0.001 {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestASketchIsNearTheExactFigureOrGivesUp(t *testing.T) {
	pop := alike(60, 0.6, 0.05)
	exact := rates(t, preset("fleet"), pop)
	for figure, want := range map[Figure]float64{PoisonCeiling: exact.PoisonCeiling, WrongfulEviction: exact.WrongfulEviction, BenignVerdicts: exact.BenignVerdicts} {
		if got, err := preset("fleet").Sketch(pop, figure); err != nil || !near(got, want, 0.01) {
			t.Errorf("figure %d is %v, want %v: %v", figure, got, want, err)
		}
	}
	pop.Families = append(pop.Families, pop.Families[0], pop.Families[0])
	if _, err := (Params{Rule: Margin, Quorum: 40, Weight: 2, Evict: 40, Outside: 20}).Sketch(pop, BenignVerdicts); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a large one: %v", err)
	}
}
