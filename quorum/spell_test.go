package quorum

import (
	"math/rand/v2"
	"testing"
)

func TestLastSpellAgreesWithCountingEachPrefixAfresh(t *testing.T) {
	rng, spells := rand.New(rand.NewPCG(1, 1)), 0
	for _, p := range []Params{{Rule: Margin, Quorum: 2, Weight: 1, Evict: 2, Outside: 1}, {Rule: Panel, Quorum: 2, Panel: 3, Bar: 2}} {
		for range 500 {
			var (
				verdicts []Verdict
				want     Spell
			)
			for at := int64(1); at <= 12; at++ {
				voter, kind := rng.IntN(6), []Kind{Accept, Accept, Accept, Accept, Reject, Dispute, Withdraw}[rng.IntN(7)]
				verdicts = append(verdicts, Verdict{Time: at, Voter: string(rune('a' + voter)), Family: string(rune('x' + voter%2)), Kind: kind})
				was, is := want.From != 0 && want.Until == 0, p.Status(verdicts) == Confirmed
				if is && !was {
					want = Spell{From: at}
				} else if was && !is {
					want.Until, spells = at, spells+1
				}
			}
			rng.Shuffle(len(verdicts), func(i, j int) { verdicts[i], verdicts[j] = verdicts[j], verdicts[i] })
			if got, ok := p.LastSpell(verdicts); got != want || ok != (want != Spell{}) {
				t.Fatalf("%v of %+v: got %+v, want %+v", p, verdicts, got, want)
			}
		}
	}
	if spells < 100 {
		t.Fatalf("only %d spells ended", spells)
	}
}
