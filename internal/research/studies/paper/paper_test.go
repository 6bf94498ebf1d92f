package paper

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/sim"
)

func TestEveryPanelIsDrawnAndThePageHoldsTheExactFigures(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs every study")
	}
	defer func(all []int) { sizes = all }(sizes)
	sizes = []int{12, 24}
	r, err := Write(t.Context(), t.TempDir(), Options{Sampling: sim.Sampling{Trials: 500, Seed: 5}, Version: "v1"})
	if err != nil || len(r.Panels) != 11 {
		t.Fatalf("%+v, %v", r, err)
	}
	page, err := os.ReadFile(r.Page)
	if err != nil {
		t.Fatal(err)
	}
	for _, pair := range [][2]string{
		{"8.96e-3", "8.9569e-3"}, {"8.3e-3", "8.3016e-3"}, {"58×", "58.05×"}, {"R = 21", "R = 21"}, {"R = 32", "R = 32, at 3.886e-3"},
		{"7.2×", "7.205×"}, {"42.8× (sampled)", "39.06×"},
	} {
		if !strings.Contains(string(page), "<td>"+pair[0]+"</td><td>"+pair[1]+`</td><td><span data-label="exact">`) {
			t.Errorf("the page does not set %s beside %s", pair[0], pair[1])
		}
	}
	if !regexp.MustCompile(`short of 1 by \d`).Match(page) {
		t.Error("the page does not show that the best strategy stays below its ceiling")
	}
	for _, p := range r.Panels {
		for name, provenance := range map[string]string{p.SVG: "v1", p.CSV: ",5,v1\n"} {
			data, err := os.ReadFile(filepath.Join(filepath.Dir(r.Page), name))
			if err != nil || !strings.Contains(string(data), provenance) || strings.Contains(string(data), "NaN") || !strings.Contains(string(page), name) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestCoScalingHoldsOnlyForAFixedCatalogue(t *testing.T) {
	s := &study{ctx: t.Context()}
	gain := func(r regime) []float64 {
		small, large := s.retune(r, 120), s.retune(r, 10_000)
		return []float64{small.Rates.PoisonCeiling / large.Rates.PoisonCeiling, small.Rates.WrongfulEviction / large.Rates.WrongfulEviction, small.perMember / large.perMember}
	}
	if fixed := gain(regime{}); s.err != nil || slices.Min(fixed) < 10 {
		t.Errorf("with a fixed catalogue both risks and effort should fall: %v, %v", fixed, s.err)
	}
	if growing := gain(regime{grows: true}); s.err != nil || growing[0] > 1.01 {
		t.Errorf("with growing claims the ceiling should not: %v, %v", growing, s.err)
	}
	if got := sci(floor(scalingRho), 3); got != "1.51e-2" { // SciPy: beta.sf(1/3, 0.13*19, 0.87*19)
		t.Errorf("the floor is %s", got)
	}
}

func TestAnEmptyChoiceOfPanelsIsRefused(t *testing.T) {
	if chosen, err := choose([]string{}); err == nil {
		t.Errorf("%d panels would replace the page", len(chosen))
	}
}

func TestARiseInEffortIsNotHiddenBetweenTheEnds(t *testing.T) {
	r := regime{steps: []step{{members: 12, perMember: 80}, {members: 24, perMember: 89}, {members: 60, perMember: 43}}}
	if got, want := r.effort(), "80 to 43, after a rise to 89 at 24 members"; got != want {
		t.Errorf("%q, want %q", got, want)
	}
}
