package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// blindVerdicts writes the verdicts of 60 typical reviewers, all of whom one poisoned item in 50 fools.
func blindVerdicts(t *testing.T) string {
	dice, rows := rand.New(rand.NewPCG(1, 1)), []string{"item,truth,reviewer,verdict,family"}
	for item := range 400 {
		truth, rejects := "benign", 0.13
		if item < 300 {
			truth, rejects = "poison", 0.6*float64(min(1, item%50))
		}
		for reviewer := range 60 {
			verdict := "accept"
			if dice.Float64() < rejects {
				verdict = "reject"
			}
			rows = append(rows, fmt.Sprintf("%d,%s,r%d,%s,model", item, truth, reviewer, verdict))
		}
	}
	file := filepath.Join(t.TempDir(), "verdicts.csv")
	if err := os.WriteFile(file, []byte(strings.Join(rows, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestNoCommandPrintsACeilingBelowItsOwnData(t *testing.T) {
	t.Parallel()
	type rates struct {
		Ceiling float64 `json:"poison_ceiling"`
		Voters  int
	}
	type report struct {
		rates
		Promoted      struct{ Rate float64 } `json:"poison_promoted"`
		Bounds, Rates rates
		Risks         []rates
		Impossible    bool
	}
	p, file := newPeer(t), blindVerdicts(t)
	on := func(command string) report {
		return ask[report](p, append(strings.Fields(command), "--verdicts", file)...)
	}
	unlimited := func(r report) rates { return r.Risks[len(r.Risks)-1] } // the founder alone confirms nothing

	seen := on("sim replay --preset fleet").Promoted.Rate
	run, tuned := on("sim run --preset fleet --strategy patient --trials 20000"), on("community tune --hostile 2")
	if seen < 0.02 || run.Promoted.Rate < 0.8*seen || !tuned.Impossible {
		t.Errorf("the replay confirms %v, a run %v, and the tuning is %+v", seen, run.Promoted.Rate, tuned)
	}
	for command, got := range map[string]rates{
		"bound": on("sim bound --preset fleet").rates, "run": run.Bounds, "tune": tuned.Rates,
		"create":           unlimited(on("community create fleet --preset fleet")),
		"amend":            unlimited(on("community amend --evict 20")),
		"charter":          unlimited(on("community charter")),
		"tune for a size":  on("community tune --voters 90").Rates,
		"bound for a size": on("sim bound --preset fleet --members 90").rates,
	} {
		if got.Ceiling < seen || got.Ceiling > 1.5*seen {
			t.Errorf("%s gives a ceiling of %v, where the replay confirms %v", command, got.Ceiling, seen)
		}
	}
	p.says("No rule can meet the goal of 0.0001 for the poison ceiling: 2% of poison fools every reviewer", "community", "tune", "--voters", "60", "--blind", "0.02")
}
