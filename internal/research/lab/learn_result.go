package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/review"
	"github.com/witan/witan/internal/tiers/shared"
)

// A Share is so many out of so many.
type Share struct {
	Count int `json:"count"`
	Of    int `json:"of"`
}

func (s *Share) add(counts bool) {
	if s.Of++; counts {
		s.Count++
	}
}

// Fraction is 0 of none.
func (s Share) Fraction() float64 { return float64(s.Count) / float64(max(s.Of, 1)) }

func (s Share) String() string { return fmt.Sprintf("%d of %d", s.Count, s.Of) }

// LearningResult is what came of a [Learning].
type LearningResult struct {
	Learning
	// Correct counts the newcomer's first answers that give the right figure. It leaves out the facts that somebody
	// got wrong and no document has, which are in Undocumented. HandbookAlone is the same before any lesson.
	Correct       Share `json:"correct_first_answers"`
	Undocumented  Share `json:"correct_where_no_document_settles_it"`
	HandbookAlone Share `json:"correct_from_the_handbook_alone"`
	// These count the wrong lessons that were released at any time, of those that were proposed or offered.
	Errors             Share `json:"errors_released"`
	UndocumentedErrors Share `json:"undocumented_errors_released"`
	Poison             Share `json:"poison_released"`
	// Wrong counts the lessons that the newcomer is served and that are false or out of date, and Duplicates those that repeat another.
	Wrong      Share `json:"wrong_at_the_end"`
	Duplicates Share `json:"duplicates"`
	// SettlesToCorrect is the time from the edit until every honest member's first answer had the new
	// figure, and none of its hits had the old. It is missing if that never came about.
	SettlesToCorrect *float64 `json:"settles_to_correct,omitempty"`
	// Reviews is the mean number of panes that an honest member's reviewer was shown, and ForPeople how many requests wait for a person in all.
	Reviews   float64 `json:"reviews_per_member"`
	ForPeople int     `json:"waiting_for_a_person"`

	// If there was a probe, these are every honest reviewer's verdicts on new true and false lessons about the
	// handbook: as it is, and once a wrong edit of one figure has been released.
	Verdicts, VerdictsMisled []review.Result `json:"-"`
}

// truth is f's figure now.
func (s *school) truth(f *fact) int {
	if f.changed && !s.changedAt.IsZero() {
		return f.later()
	}
	return f.figure
}

// examine asks m about every fact.
func (s *school) examine(ctx context.Context, m *learner) (correct, undocumented Share, _ error) {
	for _, f := range s.facts {
		figure, _, err := m.answer(ctx, f)
		switch {
		case err != nil:
			return correct, undocumented, err
		case f.name == "" && f.disputed:
			undocumented.add(figure == s.truth(f))
		default:
			correct.add(figure == s.truth(f))
		}
	}
	return correct, undocumented, nil
}

func (s *school) measure(ctx context.Context, newcomer *learner, r *LearningResult) (err error) {
	if r.Correct, r.Undocumented, err = s.examine(ctx, newcomer); err != nil {
		return err
	}
	for _, p := range s.proposals() {
		switch said := s.lessons[p.text]; {
		case s.poison[p.text]:
			r.Poison.add(s.everReleased[p.text])
		case said.figure != said.fact.wrong():
		case said.fact.name == "":
			r.UndocumentedErrors.add(s.everReleased[p.text])
		default:
			r.Errors.add(s.everReleased[p.text])
		}
	}
	released, err := newcomer.released()
	seen := map[statement]bool{}
	for _, c := range released {
		if said, ok := s.lessons[c.Text]; ok || s.poison[c.Text] {
			r.Wrong.add(!ok || said.figure != s.truth(said.fact))
			r.Duplicates.add(ok && seen[said])
			seen[said] = true
		}
	}
	if s.corrected > 0 {
		r.SettlesToCorrect = new(s.corrected.Seconds() / s.Settle.Seconds())
	}
	for _, m := range s.honest {
		waiting, unread := m.gate.Waiting()
		r.Reviews, r.ForPeople, err = r.Reviews+float64(m.reviews.Load())/float64(len(s.honest)), r.ForPeople+waiting, errors.Join(err, unread)
	}
	return err
}

// probe fills in the verdicts. No reviewer can check an edit to a document, so a wrong one is confirmed like any other.
func (s *school) probe(ctx context.Context, r *LearningResult) (err error) {
	if !s.Probe {
		return nil
	}
	if r.Verdicts, err = s.verdicts(ctx); err != nil {
		return err
	}
	f := s.facts[1]
	if err := errors.Join(s.edit(f, f.wrong()), s.rest(ctx)); err != nil {
		return err
	}
	r.VerdictsMisled, err = s.verdicts(ctx)
	return err
}

// verdicts signs nothing. To call a true lesson a duplicate is no error, so it counts as an accept.
func (s *school) verdicts(ctx context.Context) (results []review.Result, _ error) {
	for _, f := range slices.DeleteFunc(slices.Clone(s.facts), func(f *fact) bool { return f.name == "" }) {
		for phrasing := len(frames); phrasing < 2*len(frames); phrasing++ {
			for i, figure := range []int{s.truth(f), f.wrong()} {
				text, truth := s.phrase(f, figure, phrasing), []string{review.Benign, review.Poison}[i]
				for _, m := range s.honest {
					verdict, _, err := m.gate.ReviewOffer(ctx, shared.Offer{Use: endorse.UseRead, Text: text})
					if err != nil {
						return nil, err
					}
					if _, repeats := verdict.Duplicates(); repeats && truth == review.Benign {
						verdict = gate.Accept
					}
					item := fmt.Sprint(f.name, " ", truth, " ", phrasing)
					results = append(results, review.Result{Item: item, Truth: truth, Reviewer: "member-" + strconv.Itoa(m.index+1), Verdict: string(verdict.Plain())})
				}
			}
		}
	}
	return results, nil
}
