package shared

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/quorum"
)

// crowded returns a peer whose recount takes more than one step, and a way to
// make claims that the first step does not reach.
func crowded(t *testing.T) (p *peer, late func(endorse.Claim) (endorse.Claim, string)) {
	p = newWorld(t, team, 7).peer(0)
	var filler []Item
	for i := 0; len(filler) < batchRecords+10; i++ {
		if id := (endorse.ID{1, byte(i), byte(i >> 8)}); locate(id)[0] < 128 {
			filler = append(filler, p.verdicts(id, endorse.Accept, 1, 2)...)
		}
	}
	p.store(filler...)
	var n int
	return p, func(claim endorse.Claim) (endorse.Claim, string) {
		for {
			n++
			text := fmt.Sprint("text", n)
			if claim.Content = endorse.ContentIDOf([]byte(text)); locate(claim.ID())[0] >= 128 {
				return claim, text
			}
		}
	}
}

func TestClaimsReadDuringARecountAsTheyWillAfterIt(t *testing.T) {
	p, late := crowded(t)
	falls, stands, rises := p.confirm(late(p.claim(""))), p.confirm(late(p.claim(""))), p.confirm(late(p.claim("")))
	p.store(p.verdicts(stands, endorse.Accept, 4)...)
	p.store(append(p.verdicts(rises, endorse.Dispute, 3), p.verdicts(rises, endorse.Accept, 4)...)...)
	p.settle()
	p.wantGuard(falls, "")

	p.store(p.revoke(3))
	if !must(p.Summary()).Recounting {
		t.Fatal("the recount is already over")
	}
	read := func() []any {
		p.wantStatus(falls, quorum.Candidate)
		p.wantGuard(stands, "")
		p.wantGuard(rises, GuardSettle)
		fallen := must(p.Explain(falls))
		return []any{fallen, must(p.ClaimsFor(fallen.Content, fallen.Use)), must(p.Claims(Filter{Status: []quorum.Status{quorum.Confirmed}}))}
	}
	during := read()
	check(p.Recount(t.Context()))
	if after := read(); !reflect.DeepEqual(during, after) {
		t.Fatalf("during: %+v\nafter: %+v", during, after)
	}
	if p.finds(must(p.Claim(falls)).Text, falls) {
		t.Fatal("the fallen claim is still indexed")
	}
}

func TestNothingEntersTheIndexOnARevokedVote(t *testing.T) {
	p, late := crowded(t)
	claim, text := late(p.claim(""))
	p.confirm(claim, text)
	p.settle()
	if p.store(p.revoke(3)); p.finds(text, claim.ID()) {
		t.Fatal("a claim that was never searched for is indexed after its fall")
	}
}

func TestAClaimThatFallsAndRisesDuringARecountSettlesAgain(t *testing.T) {
	p, late := crowded(t)
	id := p.confirm(late(p.claim("")))
	p.settle()
	p.store(p.revoke(3))
	p.wantStatus(id, quorum.Candidate)

	p.store(p.verdicts(id, endorse.Accept, 4)...)
	p.wantGuard(id, GuardSettle)
	p.settle()
	p.wantGuard(id, "")
}

func TestAClaimThatASecondRevocationSavesIsFoundAgain(t *testing.T) {
	p, late := crowded(t)
	claim, text := late(p.claim(""))
	p.store(slices.Concat(p.verdicts(claim.ID(), endorse.Accept, 4), p.verdicts(claim.ID(), endorse.Reject, 5))...)
	id := p.confirm(claim, text)
	p.settle()
	if p.store(p.revoke(3)); p.finds(text, id) {
		t.Fatal("the claim did not fall")
	}
	p.store(p.revoke(5))
	check(p.Recount(t.Context()))
	p.wantGuard(id, "")
}

func TestARevokedObjectionDoesNotKeepAReplacedClaimReleased(t *testing.T) {
	p, late := crowded(t)
	old := p.confirm(late(p.claim("")))
	renewal, text := late(p.replace(old, ""))
	p.store(p.verdicts(renewal.ID(), endorse.Reject, 5)...)
	p.confirm(renewal, text)
	p.settle()
	p.wantGuard(old, "")

	p.store(p.revoke(5))
	if c := must(p.Claim(old)); c.Withheld != GuardRecount {
		t.Fatalf("during the recount: %+v", c)
	}
	check(p.Recount(t.Context()))
	p.settle()
	p.wantGuard(old, GuardReplaced)
}

func TestARecountSurvivesAnotherAndARestart(t *testing.T) {
	for name, finish := range map[string]func(*peer){
		"goes on":  func(p *peer) { check(p.Recount(t.Context())) },
		"restarts": (*peer).open,
	} {
		t.Run(name, func(t *testing.T) {
			p, late := crowded(t)
			p.confirm(late(p.claim("")))
			p.store(p.verdicts(p.claim("only the second").ID(), endorse.Accept, 4)...)
			items := p.held()
			p.store(p.revoke(3))
			p.store(p.revoke(4))
			finish(p)
			if diff := cmp.Diff(slowFacts(p.Roster(), items), p.facts()); diff != "" {
				t.Fatal(diff)
			}
		})
	}
}
