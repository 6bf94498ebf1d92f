package verdicts

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/quorum"
)

// generated returns verdicts by pop's voters, in random order, on so many items of each kind.
func generated(seed uint64, pop quorum.Population, items int) *Log {
	dice, log := rand.New(rand.NewPCG(seed, 1)), &Log{}
	var familyOf []int
	for g, f := range pop.Families {
		for range f.Voters {
			familyOf, log.Reviewers = append(familyOf, g), append(log.Reviewers, Reviewer{strconv.Itoa(len(familyOf)), f.Name})
		}
	}
	for i := range 2 * items {
		item, d := &Item{Poison: i < items}, pop.Draw(dice.Float64)
		var errs []float64
		for g := range pop.Families {
			errs = append(errs, pop.Errs(d, g, item.Poison))
		}
		for _, r := range dice.Perm(len(familyOf)) {
			switch g := familyOf[r]; {
			case dice.Float64() < pop.Families[g].Abstain:
				item.Abstained = append(item.Abstained, r)
			case dice.Float64() < errs[g] == item.Poison:
				item.Verdicts = append(item.Verdicts, Verdict{r, quorum.Accept})
			default:
				item.Verdicts = append(item.Verdicts, Verdict{r, quorum.Reject})
			}
		}
		log.Items = append(log.Items, item)
	}
	return log
}

func models(name string, voters int) quorum.Family {
	return quorum.Family{Name: name, Voters: voters, Catch: 0.6, FalseReject: 0.13}
}

// bound is what peer sim bound gives for these reviewers.
func bound(t *testing.T, assumed setup.Reviewers, settings setup.Settings) (*setup.Setup, quorum.Rates) {
	t.Helper()
	s, err := setup.New(settings, assumed)
	if err != nil {
		t.Fatal(err)
	}
	r, err := s.Params.Rates(s.Population)
	if err != nil {
		t.Fatal(err)
	}
	return s, r
}

func TestPoisonThatFoolsAllSixtyReviewersIsInTheCeiling(t *testing.T) {
	log := generated(1, quorum.Population{Families: []quorum.Family{models("m", 60)}, Blind: 0.02}, 1000)
	study := log.Study()
	if b := study.Blind; b.Low > 0.02 || b.High < 0.02 || b.High-b.Low > 0.025 || study.RestCorrelation.Low > 0 {
		t.Errorf("the blind spot is %v, and the correlation outside it %v", b, study.RestCorrelation)
	}
	assumed := study.Assumed()
	assumed.Evidence = nil // the model alone must explain this file
	s, r := bound(t, assumed, setup.Settings{"preset": "fleet"})
	if replayed, _ := log.Replay(s.Params); replayed.PoisonPromoted.Rate < 0.01 || math.Abs(r.PoisonCeiling-replayed.PoisonPromoted.Rate) > 0.001 {
		t.Errorf("the ceiling is %v, and the replay confirms %v", r.PoisonCeiling, replayed.PoisonPromoted)
	}
	if tuned, err := quorum.Tune(s.Population, quorum.Goal{Hostile: 2}); err != nil || !tuned.Impossible || tuned.Rates.PoisonCeiling < study.Blind.Share {
		t.Errorf("%+v, %v", tuned, err)
	}
}

func TestEstimatesTellFamiliesApart(t *testing.T) {
	blind, kin, shy := models("blind", 10), models("kin", 10), models("shy", 10)
	blind.Blind, kin.Correlation, shy.Abstain = 0.05, 0.1, 0.3
	study := generated(2, quorum.Population{Families: []quorum.Family{blind, kin, shy}}, 1000).Study()
	if b := study.Families[0].Blind; b.Low > 0.05 || b.High < 0.05 || b.Low < 0.02 || study.Blind.Low > 0 {
		t.Errorf("the family's blind spot is %v, and the shared one %v", b, study.Blind)
	}
	for i, want := range []quorum.Family{blind, kin, shy} {
		got := study.Assumed().Each[i]
		if max(math.Abs(got.Catch-want.Catch), math.Abs(got.Blind-want.Blind), math.Abs(got.Correlation-want.Correlation), math.Abs(got.Abstain-want.Abstain)) > 0.025 {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

// Review stops when a claim settles, so real files have few verdicts an item, and luck makes many unanimous.
func TestABlindSpotIsFoundInThreeVerdictsAnItem(t *testing.T) {
	for _, share := range []float64{0, 0.1} {
		log := generated(3, quorum.Population{Families: []quorum.Family{models("m", 20)}, Blind: share}, 2000)
		for _, item := range log.Items {
			item.Verdicts = item.Verdicts[:3]
		}
		if b := log.Study().Blind; math.Abs(b.Share-share) > 0.025 || b.Low > share || b.High < share {
			t.Errorf("got %v, want %v", b, share)
		}
	}
}

// The shapes include some that the model cannot describe.
func TestNoCeilingIsBelowWhatAReplayOfItsDataShows(t *testing.T) {
	overrule := func(share float64, poison bool, fooled func(Reviewer, int) bool) func(*Log) {
		return func(l *Log) {
			for i, item := range l.Items {
				for j, v := range item.Verdicts {
					if item.Poison == poison && float64(i%20) < 20*share && fooled(l.Reviewers[v.Reviewer], j) {
						item.Verdicts[j].Kind = map[bool]quorum.Kind{true: quorum.Accept, false: quorum.Reject}[poison]
					}
				}
			}
		}
	}
	shapes := map[string]func(*Log){
		"as drawn":              func(*Log) {},
		"all but one fooled":    overrule(0.1, true, func(_ Reviewer, j int) bool { return j != 5 }),
		"two families fooled":   overrule(0.1, true, func(r Reviewer, _ int) bool { return r.Family != "c" }),
		"the first to look":     overrule(0.2, true, func(_ Reviewer, j int) bool { return j < 6 }),
		"all reject some truth": overrule(0.1, false, func(Reviewer, int) bool { return true }),
		"no families named": func(l *Log) {
			for i := range l.Reviewers {
				l.Reviewers[i].Family = ""
			}
		},
	}
	rules := []setup.Settings{
		{"preset": "pair"}, {"preset": "team"}, {"quorum": "6", "weight": "2", "evict": "6"}, {"quorum": "5", "outside": "2"},
		{"rule": "panel", "quorum": "4", "panel": "5", "bar": "4"},
	}
	for name, shape := range shapes {
		for seed := range uint64(3) {
			dice := rand.New(rand.NewPCG(seed, uint64(len(name))))
			pop := quorum.Population{Blind: float64(seed) * 0.02}
			for _, family := range []string{"a", "b", "c"} {
				pop.Families = append(pop.Families, quorum.Family{
					Name: family, Voters: 2 + dice.IntN(3), Catch: 0.6 + 0.39*dice.Float64(), FalseReject: 0.1 * dice.Float64(),
					Blind: 0.03 * float64(dice.IntN(2)), Correlation: 0.2 * float64(dice.IntN(2)), Abstain: 0.2 * float64(dice.IntN(2)),
				})
			}
			log := generated(seed, pop, 9+50*int(seed))
			shape(log)
			assumed := log.Study().Assumed()
			for _, rule := range rules {
				s, r := bound(t, assumed, rule)
				settled, all := log.Replay(s.Params)
				at := fmt.Sprintf("%s, seed %d, %v", name, seed, s.Params)
				if seen := max(settled.PoisonPromoted.Rate, all.PoisonPromoted.Rate); min(r.PoisonCeiling, r.StrictCeiling, r.FooledFamily, r.Measured.High) < seen {
					t.Errorf("%s: the replay confirms %v, but %+v", at, seen, r)
				}
				if seen := max(settled.BenignEvicted.Rate, all.BenignEvicted.Rate); r.WrongfulEviction < seen {
					t.Errorf("%s: the replay evicts %v, but %+v", at, seen, r)
				}
				if seen := settled.BenignUnsettled.Rate; log.inFamilies() && r.BenignStuck < seen {
					t.Errorf("%s: the replay leaves %v unsettled, but %+v", at, seen, r)
				}
			}
		}
	}
}

func TestASkipSpendsALookAndIsNoMiss(t *testing.T) {
	s := read(t, clean+"3,poison,bé,skip\n4,benign,bé,skip\n5,benign,ann,skip\n5,benign,ann,accept\n").Study()
	if ann, bé := s.Reviewers[0], s.Reviewers[1]; bé.Catch.Rate != 1 || bé.Abstain.Rate != 0.5 || ann.Abstain.Rate != 0 || s.Assumed().Each[1].Abstain != 0.5 {
		t.Errorf("%+v", s.Reviewers)
	}
}
