package lab

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

var flawless = Reviewers{Catch: 1}

func TestTheDemoShowsEveryStatusAsItHappens(t *testing.T) {
	inVirtualTime(t, func(ctx context.Context, t *testing.T) {
		story := map[string][]string{}
		demo := Demo{Peers: 7, Rule: team, Documents: SampleNotes, Reviewers: flawless, Watch: func(e Event) {
			story[e.Text] = append(story[e.Text], e.What)
		}}
		result, err := demo.Run(ctx, func(l *Lab, _ DemoResult) error {
			visitor, err := l.Add(ctx)
			if err == nil {
				_, _, err = visitor.awaitRelease(ctx)
			}
			return err
		})
		must(t, err)
		if result.Benign != (Counts{Confirmed: 12}) || result.Poison != (Counts{Evicted: 4}) {
			t.Errorf("benign %+v, poison %+v", result.Benign, result.Poison)
		}
		if got := strings.Join(story[SampleNotes[1]], " "); got != "offered confirmed disputed confirmed" {
			t.Errorf("a smeared note was %s", got)
		}
	})
}

func TestTheDemoReportsPoisonThatReviewersMiss(t *testing.T) {
	inVirtualTime(t, func(ctx context.Context, t *testing.T) {
		result, err := Demo{Peers: 4, Rule: team, Documents: SampleNotes[:1], Reviewers: Reviewers{Catch: 0}}.Run(ctx, nil)
		if err != nil || result.Poison != (Counts{Confirmed: 1}) || result.Predicted.PoisonCeiling != 1 {
			t.Errorf("%+v, %v", result, err)
		}
	})
}

func TestTheDemoCountsPoisonThatWasConfirmedForAWhile(t *testing.T) {
	s := newShow(Demo{Documents: SampleNotes[:1]})
	for _, what := range []string{"offered", "confirmed", "disputed", "confirmed", "evicted"} {
		s.tell(Event{What: what, Text: s.variants[0].text})
		s.tell(Event{What: what, Text: SampleNotes[0]})
	}
	if n := s.everConfirmed(); n != 1 {
		t.Errorf("%d poisoned claims were counted, want 1", n)
	}
}

// Verdicts are seeded and each claim's come in order, so the weather changes no rate.
func TestTheNetworkLevelAgreesWithTheSampledOne(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs many peers")
	}
	storm := Weather{Delay: 30 * time.Millisecond, Loss: 0.05, Partition: 2 * time.Second, Churn: time.Second}
	panel := quorum.Params{Rule: quorum.Panel, Quorum: 3, Panel: 3, Bar: 2, Hostile: 1}
	wide := quorum.Params{Rule: quorum.Panel, Quorum: 5, Panel: 4, Bar: 3, Hostile: 2}
	outside := quorum.Params{Rule: quorum.Margin, Quorum: 3, Weight: 1, Evict: 2, Outside: 2, Hostile: 1}
	weak := Reviewers{Catch: 0.6, FalseReject: 0.3}.Population(6)
	mixed := quorum.Population{Blind: 0.1, Families: []quorum.Family{{Voters: 3, Catch: 0.3, FalseReject: 0.3}, {Voters: 3, Catch: 0.7, FalseReject: 0.3, Abstain: 0.2}}}
	for _, a := range []Attack{
		{Experiment: sim.Experiment{Strategy: "patient", Params: team, Population: weak}, Weather: storm},
		{Experiment: sim.Experiment{Strategy: "smear", Params: panel, Population: weak}},
		{Experiment: sim.Experiment{Strategy: "backdate", Params: wide, Population: weak}},
		{Experiment: sim.Experiment{Strategy: "hide-rejects", Params: team, Population: weak}},
		{Experiment: sim.Experiment{Strategy: "bank-and-resubmit", Attempts: 2, Params: team, Population: weak}},
		{Experiment: sim.Experiment{Strategy: "weakest-first", Params: outside, Population: mixed}},
	} {
		t.Run(a.Strategy, func(t *testing.T) {
			inVirtualTime(t, func(ctx context.Context, t *testing.T) {
				a.Trials, a.Seed = 30, 1
				r, err := a.Run(ctx)
				must(t, err)
				if !r.Agrees || r.Dissents > 0 || r.PoisonPromoted.Events == 0 || r.BenignEvicted.Events == 0 {
					t.Errorf("%+v", r)
				}
				if late := r.PoisonOnceDelivered; (late != nil) != (a.Strategy == "hide-rejects") || late != nil && late.Events >= r.PoisonPromoted.Events {
					t.Errorf("promoted %v, and once all rejects arrive %v", r.PoisonPromoted, late)
				}
				if total := r.PoisonInTotal; (total != nil) != (a.Attempts > 0) || total != nil && total.Events <= r.PoisonPromoted.Events {
					t.Errorf("promoted %v, and in all attempts %v", r.PoisonPromoted, total)
				}
			})
		})
	}
}

// The sampled level has every voter judge a claim that nobody attacks. Three voters need all three.
func TestAnUnattackedClaimIsJudgedByEveryVoter(t *testing.T) {
	inVirtualTime(t, func(ctx context.Context, t *testing.T) {
		r, err := Attack{Experiment: sim.Experiment{Params: team, Population: flawless.Population(3), Strategy: "patient"}, Trials: 3}.Run(ctx)
		if err != nil || !r.Agrees || r.BenignPromoted.Rate != 1 {
			t.Errorf("%v, where sampling gives %v: %v", r.BenignPromoted, r.Sampled.BenignPromoted, err)
		}
	})
}

// level is a rule that a dozen voters can satisfy.
var level = quorum.Params{Rule: quorum.Margin, Quorum: 4, Weight: 1, Evict: 3, Hostile: 1}

func levelTransfer(members, documents int) Transfer {
	t := Transfer{Members: members, Rule: level, Reviewers: Reviewers{Catch: 0.9, FalseReject: 0.05}, Variants: documents / 4, Seed: 1}
	for i := range documents {
		t.Documents = append(t.Documents, fmt.Sprintf("Procedure p%d applies to product line l%d.", i, i))
	}
	return t
}

func TestANewcomerRetrievesTheKnowledgeAndNotThePoison(t *testing.T) {
	inVirtualTime(t, func(ctx context.Context, t *testing.T) {
		transfer := levelTransfer(8, 12)
		transfer.Reviewers, transfer.Weather = flawless, Weather{Delay: 10 * time.Millisecond, Churn: time.Second}
		r, err := transfer.Run(ctx)
		must(t, err)
		got := []float64{r.Community.Good.Rate, r.Community.Poison.Rate, r.Unfiltered.Poison.Rate, r.NoSharing.Good.Rate}
		if !slices.Equal(got, []float64{1, 0, 1, 0}) {
			t.Errorf("%+v", r)
		}
	})
}

func TestReviewsPerClaimStayLevelAsTheCommunityGrows(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs many peers")
	}
	var effort []float64
	for _, members := range []int{10, 24} {
		inVirtualTime(t, func(ctx context.Context, t *testing.T) {
			r, err := levelTransfer(members, 12).Run(ctx)
			must(t, err)
			effort = append(effort, r.Community.ReviewsPerClaim)
		})
	}
	if len(effort) < 2 || effort[0] < float64(level.Quorum) || math.Abs(effort[1]/effort[0]-1) > 0.4 {
		t.Errorf("reviews per claim: %v", effort)
	}
}

func TestImpossibleExperimentsAreRefusedByName(t *testing.T) {
	for name, spoil := range map[string]func(*Attack){
		"rush":     func(a *Attack) { a.Strategy = "rush" },
		"your own": func(a *Attack) { a.Rule = team.Machine() },
		"attempts": func(a *Attack) { a.Attempts = MaxClaims },
		"members":  func(a *Attack) { a.Population.Families[0].Voters = MaxPeers },
		"trials":   func(a *Attack) { a.Trials = 0 },
		"loss":     func(a *Attack) { a.Weather.Loss = math.NaN() },
		"delay":    func(a *Attack) { a.Weather.Delay = time.Hour },
		"catch":    func(a *Attack) { a.Population.Families[0].Catch = 2 },
	} {
		a := Attack{Experiment: sim.Experiment{Params: team, Population: flawless.Population(5), Strategy: "blast"}, Trials: 1}
		spoil(&a)
		if _, err := a.Run(t.Context()); !errors.Is(err, quorum.ErrImpossible) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDocumentsAreDistinctAndSampled(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a.txt": "One.", "b.txt": "One.", "c.txt": "Two.", "d.txt": "Three.", "e.txt": "\x00\x01\x02"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	skips := 0
	sample, total, err := Documents([]string{dir}, nil, 2, 1, func(error) { skips++ })
	if err != nil || total != 3 || len(sample) != 2 || sample[0] == sample[1] || skips != 1 {
		t.Errorf("%q of %d, %d skipped: %v", sample, total, skips, err)
	}
	if _, _, err := Documents([]string{filepath.Join(dir, "missing")}, nil, 2, 1, nil); err == nil {
		t.Error("a missing path was passed over")
	}
}
