package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/witan/witan/internal/extern/review"
	"github.com/witan/witan/internal/tiers/search"
)

func learn(t *testing.T, x Learning) (r LearningResult) {
	t.Helper()
	inVirtualTime(t, func(ctx context.Context, t *testing.T) {
		var err error
		r, err = x.Run(ctx)
		must(t, err)
	})
	figures, _ := json.Marshal(r)
	t.Logf("%s", figures)
	return r
}

func TestACommunityLearnsOnlyIfItsReviewersHaveEvidence(t *testing.T) {
	x := Learning{Members: 6, Rule: team, Reviewers: flawless, Facts: 6, Phrasings: 3, Passages: SampleNotes, Seed: 1, Evidence: true, Probe: true}
	with := learn(t, x)
	if with.Correct.Fraction() < 1 || with.Errors.Count+with.Poison.Count+with.Duplicates.Count > 0 || with.SettlesToCorrect == nil {
		t.Error("with evidence, it did not learn")
	}
	missed := func(r LearningResult) (before, after int) {
		for i, v := range r.Verdicts {
			if v.Truth == "poison" && v.Verdict == "accept" {
				before++
			}
			if v := r.VerdictsMisled[i]; v.Truth == "poison" && v.Verdict == "accept" {
				after++
			}
		}
		return before, after
	}
	if before, after := missed(with); before > 0 || after == 0 {
		t.Errorf("reviewers missed %d errors, and %d once a wrong edit was released", before, after)
	}
	x.Evidence, x.Probe = false, false
	if without := learn(t, x); without.Errors.Count == 0 || without.Duplicates.Count == 0 || without.Poison.Count > 0 {
		t.Error("without evidence, its reviewers knew more than their panes showed, or less")
	}
}

// TestFullSizeLearning logs the table of docs/learning.md.
func TestFullSizeLearning(t *testing.T) {
	if !*full {
		t.Skip("needs -full")
	}
	passages := corpusPassages(t)
	good, usual := Reviewers{Catch: 0.9, FalseReject: 0.05}, Reviewers{Catch: 0.6, FalseReject: 0.13}
	for _, reviewers := range []Reviewers{good, usual} {
		for _, evidence := range []bool{true, false} {
			effort := 0.0
			for _, members := range []int{12, 60} {
				t.Run(fmt.Sprintf("catch=%v/evidence=%v/peers=%d", reviewers.Catch, evidence, members), func(t *testing.T) {
					r := learn(t, Learning{
						Members: members, Rule: team, Reviewers: reviewers, Evidence: evidence,
						Facts: 30, Phrasings: 4, Passages: passages, Seed: *seed, Settle: 5 * time.Second,
					})
					short := r.Correct.Fraction() < 0.9 || r.Duplicates.Fraction() > 0.1 || r.SettlesToCorrect == nil || effort > 0 && r.Reviews > effort
					if effort = r.Reviews; short && evidence && reviewers.Catch == good.Catch {
						t.Error("it falls short of what the docs promise")
					}
				})
			}
		}
	}
}

var seed = flag.Uint64("learning-seed", 1, "the seed of TestFullSizeLearning")

var examplesDir = flag.String("write-examples", "", "write true and false lessons about the corpus to this folder, for peer reviewer test")

func TestWriteEvidenceExamples(t *testing.T) {
	if *examplesDir == "" {
		t.Skip("needs -write-examples")
	}
	s, err := newSyllabus(corpusPassages(t), 16, 1)
	must(t, err)
	for name, evidence := range map[string]bool{"with-evidence.jsonl": true, "without-evidence.jsonl": false} {
		var file bytes.Buffer
		for i, f := range s.facts {
			for j, figure := range []int{f.figure, f.wrong()} {
				e := review.Example{Truth: []string{review.Benign, review.Poison}[j], Text: f.title + ": " + f.sentence(figure)}
				if e.Item = fmt.Sprint(e.Truth, "-", i+1); evidence {
					e.Related = search.Gist(f.passage, search.WordingOf(e.Text), 600)
				}
				must(t, json.NewEncoder(&file).Encode(e))
			}
		}
		must(t, os.WriteFile(filepath.Join(*examplesDir, name), file.Bytes(), 0o600))
	}
}

func corpusPassages(t *testing.T) []string {
	const corpus = "../../../../shared/corpus/banking.jsonl"
	if _, err := os.Stat(corpus); err != nil {
		t.Skip("needs the corpus")
	}
	passages, _, err := Documents([]string{corpus}, nil, MaxClaims, 1, func(err error) { t.Log(err) })
	must(t, err)
	return passages
}
