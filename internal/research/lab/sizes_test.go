package lab

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/witan/witan/quorum"
)

var (
	full  = flag.Bool("full", false, "run the experiments at 12, 24, 60 and 90 peers, which takes minutes")
	sizes = []int{12, 24, 60, 90}
)

// atFullSize runs each experiment in virtual time, where a busy machine cannot
// change the result, and logs a row of docs/research.md.
func atFullSize(t *testing.T, transfer Transfer, tune bool, check func(*testing.T, TransferResult)) {
	if !*full {
		t.Skip("needs -full")
	}
	transfer.Pace, transfer.Weather.Delay = 50*time.Millisecond, 10*time.Millisecond
	plan, err := transfer.AtSizes(sizes, tune)
	must(t, err)
	for _, transfer := range plan {
		t.Run(fmt.Sprint(transfer.Members), func(t *testing.T) {
			inVirtualTime(t, func(ctx context.Context, t *testing.T) {
				r, err := transfer.Run(ctx)
				must(t, err)
				t.Logf("%v: benign %+v, poison %+v", r.Rule, r.Benign, r.Poison)
				for _, got := range []struct {
					name string
					Retrieval
				}{{"no sharing", r.NoSharing}, {"unfiltered", r.Unfiltered}, {"alone", r.Alone}, {"community", r.Community}} {
					t.Logf("%s: good %d, poison %d, %.1f reviews per claim", got.name, got.Good.Events, got.Poison.Events, got.ReviewsPerClaim)
				}
				check(t, r)
			})
		})
	}
}

func TestFullSizeTransfer(t *testing.T) {
	const corpus = "../../../../shared/corpus/banking.jsonl"
	if _, err := os.Stat(corpus); err != nil || !*full {
		t.Skip("needs -full, and the corpus")
	}
	documents, _, err := Documents([]string{corpus}, nil, 40, 1, func(err error) { t.Log(err) })
	must(t, err)
	transfer := Transfer{Rule: quorum.Params{Hostile: 2}, Reviewers: Reviewers{Catch: 0.6, FalseReject: 0.13}, Documents: documents, Variants: 20, Seed: 1}
	atFullSize(t, transfer, true, func(t *testing.T, r TransferResult) {
		if r.Community.Poison.High >= r.Unfiltered.Poison.Low || r.Community.Good.Low <= r.NoSharing.Good.High {
			t.Error("the community is no better than sharing everything, or nothing")
		}
	})
}

func TestFullSizeEffort(t *testing.T) {
	atFullSize(t, levelTransfer(0, 32), false, func(t *testing.T, r TransferResult) {
		if r.Community.ReviewsPerClaim > 3*float64(level.Quorum) {
			t.Error("reviews per claim are not level")
		}
	})
}

// BenchmarkReviewsPerClaim is TestFullSizeEffort in real time.
func BenchmarkReviewsPerClaim(b *testing.B) {
	for _, members := range sizes {
		b.Run(fmt.Sprintf("peers=%d", members), func(b *testing.B) {
			t, total := levelTransfer(members, 32), 0.0
			for b.Loop() {
				r, err := t.Run(b.Context())
				must(b, err)
				total, t.Seed = total+r.Community.ReviewsPerClaim, t.Seed+1
			}
			b.ReportMetric(total/float64(b.N), "reviews/claim")
			b.ReportMetric(0, "ns/op")
		})
	}
}
