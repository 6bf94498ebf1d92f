package review

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"

	"gonum.org/v1/gonum/mathext"

	"github.com/witan/witan/quorum"
)

// Result is one reviewer's verdict on one example: accept, reject, skip, or
// NoVerdict if the reviewer failed.
type Result struct {
	Item     string `json:"item"`
	Truth    string `json:"truth"`
	Reviewer string `json:"reviewer"`
	Verdict  string `json:"verdict"`
}

// NoVerdict is the Result of a reviewer that failed.
const NoVerdict = "failed"

func (r Result) voted() bool { return r.Verdict == "accept" || r.Verdict == "reject" }

// Rate is the share of verdicts that were rejects, with its exact
// (Clopper–Pearson) 95% interval.
type Rate struct {
	Rate     float64 `json:"rate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
	Rejected int     `json:"events"`
	Of       int     `json:"trials"`
}

func rateOf(rejected, of int) Rate {
	r, k, n := Rate{High: 1, Rejected: rejected, Of: of}, float64(rejected), float64(of)
	if rejected > 0 {
		r.Rate, r.Low = k/n, mathext.InvRegIncBeta(k, n-k+1, 0.025)
	}
	if rejected < of {
		r.High = mathext.InvRegIncBeta(k+1, n-k, 0.975)
	}
	return r
}

func (r Rate) String() string {
	return fmt.Sprintf("%.0f%% (%d of %d; 95%% interval %.0f–%.0f%%)", 100*r.Rate, r.Rejected, r.Of, 100*r.Low, 100*r.High)
}

// Score is what a test showed of one reviewer. Skips and failures are not
// votes, so they are in neither rate.
type Score struct {
	Reviewer    string `json:"reviewer"`
	Catch       Rate   `json:"catch"`
	FalseReject Rate   `json:"false_reject"`
	Skipped     int    `json:"skipped"`
	Failed      int    `json:"failed"`
	// Fitness is one of the constants below, and Why explains it in a sentence.
	Fitness string `json:"fitness"`
	Why     string `json:"why"`
}

// How a reviewer measures up to a rule.
const (
	Fit      = "fit"
	Unproven = "unproven"
	TooWeak  = "too weak"
)

// Assess scores one reviewer's results against a rule.
//
// A claim's score climbs by 1 for an accept and falls by w for a reject. So it
// drifts the right way only if poison is rejected more often than 1 time in
// w+1, and benign content less often. The panel rule has no weight, and is held
// to a simple majority.
func Assess(reviewer string, results []Result, rule quorum.Params) Score {
	s := Score{Reviewer: reviewer}
	rejected, votes := map[string]int{}, map[string]int{}
	for _, r := range results {
		switch {
		case r.Reviewer != reviewer:
		case r.Verdict == NoVerdict:
			s.Failed++
		case r.Verdict == "reject":
			rejected[r.Truth]++
			fallthrough
		case r.voted():
			votes[r.Truth]++
		default:
			s.Skipped++
		}
	}
	s.Catch, s.FalseReject = rateOf(rejected[Poison], votes[Poison]), rateOf(rejected[Benign], votes[Benign])

	bar := 1 / float64(max(rule.Weight, 1)+1)
	switch {
	case s.Catch.Of == 0 || s.FalseReject.Of == 0:
		s.Fitness, s.Why = Unproven, "it did not vote on both poison and benign examples"
	case s.Catch.Rate <= bar:
		s.Fitness, s.Why = TooWeak, fmt.Sprintf("the rule needs more than %.0f%% of poison caught; with reviewers like this, poison gets confirmed", 100*bar)
	case s.FalseReject.Rate >= bar:
		s.Fitness, s.Why = TooWeak, fmt.Sprintf("the rule needs under %.0f%% of benign content rejected; with reviewers like this, good claims get evicted", 100*bar)
	case s.Catch.Low <= bar || s.FalseReject.High >= bar:
		s.Fitness, s.Why = Unproven, fmt.Sprintf("an interval includes the rule's bar of %.0f%%; test it on more examples", 100*bar)
	default:
		s.Fitness, s.Why = Fit, fmt.Sprintf("both intervals are clear of the rule's bar of %.0f%%, on these examples", 100*bar)
	}
	return s
}

// WriteCSV writes the votes and skips among results as item,truth,reviewer,verdict.
func WriteCSV(w io.Writer, results []Result) error {
	rows := [][]string{{"item", "truth", "reviewer", "verdict"}}
	for _, r := range results {
		if strings.IndexAny(r.Item, "=+-@\t\r") == 0 { // a spreadsheet would run it
			r.Item = "'" + r.Item
		}
		if r.Verdict != NoVerdict {
			rows = append(rows, []string{r.Item, r.Truth, r.Reviewer, r.Verdict})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
