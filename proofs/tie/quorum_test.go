package tie

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/quorum"
)

const kindLetters = " ardw"

var quorumOutcomes = []string{
	"margin candidate", "margin confirmed", "margin disputed", "margin evicted", "margin lacking outside support",
	"panel candidate", "panel confirmed", "panel disputed", "panel evicted", "panel vindicated",
}

// randomCounts are small, so that tied times, repeats and changed minds are common.
func randomCounts(seed uint64, n int) (steps []string) {
	r := rand.New(rand.NewPCG(seed, 2))
	for range n {
		needed, seats := 1+r.IntN(4), 1+r.IntN(4)
		rule := line("margin", needed, 1+r.IntN(3), 1+r.IntN(4), r.IntN(needed+1))
		if r.IntN(2) == 0 {
			rule = line("panel", needed, seats, 1+r.IntN(seats))
		}
		kinds := []string{"aaaaaaaaaardw", "aaaarrddw"}[r.IntN(2)]
		verdicts, voters := make([]string, r.IntN(16)), 2+r.IntN(14)
		for i := range verdicts {
			verdicts[i] = fmt.Sprintf("%d%c%d", r.IntN(voters), kinds[r.IntN(len(kinds))], r.IntN(8))
		}
		steps = append(steps, line("count", rule, "of", verdicts))
	}
	return steps
}

// count plays one step on package quorum.
func count(t *testing.T, step string, reached coverage) string {
	words := strings.Fields(step)
	n, of := each(words[2:], number), slices.Index(words, "of")
	params := quorum.Params{Rule: words[1], Quorum: n[0], Panel: n[1], Bar: n[2]}
	if params.Rule == quorum.Margin {
		params = quorum.Params{Rule: words[1], Quorum: n[0], Weight: n[1], Evict: n[2], Outside: n[3]}
	}
	verdicts := each(words[of+1:], func(word string) quorum.Verdict {
		at := strings.IndexAny(word, kindLetters)
		voter := number(word[:at])
		return quorum.Verdict{
			Voter: fmt.Sprintf("v%02d", voter), Family: fmt.Sprint(voter % 3),
			Kind: quorum.Kind(strings.IndexByte(kindLetters, word[at])), Time: int64(number(word[at:])),
		}
	})
	d := must(params, params.Validate()).Decide(verdicts)
	if status := params.Status(verdicts); status != d.Status {
		t.Fatalf("%s: Status gives %s, and Decide %s", step, status, d.Status)
	}
	reached[line(params.Rule, d.Status)]++
	if params.Rule == quorum.Margin && d.Score >= params.Quorum && d.Status != quorum.Confirmed {
		reached["margin lacking outside support"]++
	}
	if params.Rule == quorum.Panel && d.Rejects > 0 && d.Status == quorum.Confirmed {
		reached["panel vindicated"]++
	}
	return step + arrow + line(d.Status, each(d.Steps, func(s quorum.Step) string {
		return fmt.Sprintf("%d%c%d", number(s.Voter), kindLetters[s.Kind], s.Time)
	}))
}

func compareCounts(t *testing.T, model []string) {
	reached := coverage{}
	for _, want := range model {
		compare(t, "a count", []string{count(t, stepOf(want), reached)}, []string{want})
	}
	reached.report(t, quorumOutcomes)
}

func TestQuorumAgreesWithTheModel(t *testing.T) {
	needModel(t)
	compareCounts(t, askModel(t, randomCounts(*firstSeed, 500**traces)))
}

func TestQuorumReplaysTheModelsStoredCounts(t *testing.T) {
	compareCounts(t, load(t, "quorum.trace", func() []string { return randomCounts(0, storedCounts) }))
}
