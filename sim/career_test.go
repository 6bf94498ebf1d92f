package sim

import (
	"errors"
	"math"
	"testing"

	"github.com/witan/witan/quorum"
)

func careerOf(t *testing.T, author string, change func(*Career)) (CareerResult, CareerBound) {
	t.Helper()
	c := Career{
		Params:     quorum.Params{Rule: quorum.Margin, Quorum: 6, Weight: 1, Evict: 3, Hostile: 1},
		Population: quorum.Population{Families: []quorum.Family{{Voters: 20, Catch: 0.75, FalseReject: 0.13}}},
		Allowance:  quorum.Allowance{Base: 5, Most: 20}, Offers: 600,
	}
	var err error
	c.Author, err = AuthorNamed(author)
	change(&c)
	r, runErr := RunCareer(t.Context(), c, Sampling{Trials: 300, Seed: 1})
	bound, boundErr := c.Bound()
	if err := errors.Join(err, runErr, boundErr); err != nil {
		t.Fatal(err)
	}
	return r, bound
}

func TestNoAuthorBeatsTheLifetimeBound(t *testing.T) {
	for _, a := range Authors() {
		for _, turnover := range []float64{0, 0.5} {
			r, bound := careerOf(t, a.Name, func(c *Career) { c.Turnover, c.Away = turnover, turnover })
			if r.PoisonReleased.Low > bound.Lifetime || bound.Lifetime > bound.Unguarded/5 || (r.PoisonReleased.Events > 0) != (a.Poisons != nil) {
				t.Errorf("%s, turnover %v: %v, with %+v", a.Name, turnover, r.PoisonReleased, bound)
			}
		}
	}
}

func TestLaxerRulesAreBeaten(t *testing.T) {
	_, bound := careerOf(t, "flood", func(*Career) {})
	for author, lax := range map[string]func(*Career){
		"abandon":   func(c *Career) { c.EvictedOnly = true },
		"alternate": func(c *Career) { c.Allowance.Most = c.Offers },
	} {
		if r, _ := careerOf(t, author, lax); r.PoisonReleased.Low < 2*bound.Lifetime {
			t.Errorf("%s achieves only %v, and the bound is %v", author, r.PoisonReleased, bound.Lifetime)
		}
	}
}

func TestHonestAuthorOfHundredsIsSeldomBarredUnderAnyPreset(t *testing.T) {
	for preset, voters := range map[string]int{"pair": 2, "team": 4, "fleet": 60, "paper": 60} {
		r, _ := careerOf(t, "honest", func(c *Career) {
			c.Params, _ = quorum.Preset(preset)
			c.Population.Families[0].Voters, c.Allowance, c.Offers = voters, c.Params.Allowance(), 900
		})
		// Of two voters, the other must accept.
		if r.Barred.Rate > 0.02 || preset == "pair" && math.Abs(r.Failed-0.13*900) > 2 {
			t.Errorf("%s: %+v", preset, r)
		}
	}
}

func TestNewcomersSettleWhatWasStuck(t *testing.T) {
	few := func(c *Career) { c.Population.Families[0].Voters, c.Offers = 7, 50 }
	fixed, _ := careerOf(t, "honest", few)
	changing, _ := careerOf(t, "honest", func(c *Career) { few(c); c.Turnover = 1 })
	if changing.Failed > fixed.Failed/4 {
		t.Errorf("%v offers fail, and %v with newcomers", fixed.Failed, changing.Failed)
	}
}

func TestFramersDelayABurstButDoNotKeepItBack(t *testing.T) {
	r, _ := careerOf(t, "framed", func(c *Career) { c.Offers, c.Burst = 50, 50 })
	if r.Barred.Rate != 1 || r.BarredAtEnd.Rate > 0.01 {
		t.Errorf("%+v", r)
	}
}

func TestACareerFollowsARuleOfTheCallersOwn(t *testing.T) {
	lax := quorum.Params{Rule: quorum.Margin, Quorum: 4, Weight: 1, Evict: 2, Hostile: 1}
	want, _ := careerOf(t, "abandon", func(c *Career) { c.Params = lax })
	got, bound := careerOf(t, "abandon", func(c *Career) { c.Params.Rule, c.Rule = "mine", lax.Machine() })
	if got != want || bound.Lifetime != 1 {
		t.Errorf("got %+v with %+v, want %+v", got, bound, want)
	}
}
