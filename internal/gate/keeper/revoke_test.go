package keeper

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

// trustsManual confirms a source that takes several parts to revoke, and returns the confirmed blocks.
func (w *world) trustsManual() (confirmed []string) {
	texts := make([]string, 3*revokedAtOnce/2)
	for i := range texts {
		texts[i] = fmt.Sprintf("Article %d of the manual.", i)
	}
	for _, outcome := range must(w.ConfirmBatch("", w.imports("manual", texts...)...)) {
		confirmed = append(confirmed, outcome.Blocks...)
	}
	return confirmed
}

// betweenParts is a community that takes a revocation's rejects, which are sent
// after each part is written and before the next.
type betweenParts struct {
	*fakeCommunity
	do func()
}

func (c betweenParts) Consume(Event) error {
	c.do()
	return nil
}

// afterEachPart runs do whenever a part with some of the given blocks has been revoked.
func (w *world) afterEachPart(blocks []string, do func()) {
	c := w.joins()
	for _, id := range blocks {
		c.has("claim-"+id, tiers.Read, w.block(id).Text, shared.Claim{Own: quorum.Accept})
	}
	w.Configure(func(s *Setup) { s.Listener = betweenParts{c, do} })
}

// An agent is answered in the middle of a revocation, and all that it makes of
// what has yet to fall is unavailable too by the end.
func TestAgentsAreServedDuringARevocationAndTheirNotesFall(t *testing.T) {
	w := newWorld(t)
	confirmed := w.trustsManual()
	lastToFall, bystander := slices.Max(confirmed), w.talk(mediatedAgent)
	var tainted, clean []string
	w.afterEachPart([]string{slices.Min(confirmed)}, func() {
		first, second := w.talk(mediatedAgent), w.talk(mediatedAgent)
		first.expect(gate.ReplyBlocks, gate.Op{Op: gate.Recall, ID: lastToFall})
		tainted = append(tainted, first.writes("A lesson from an article."))
		second.expect(gate.ReplyBlocks, gate.Op{Op: gate.Recall, ID: tainted[0]})
		tainted = append(tainted, second.writes("A lesson from that lesson."))
		w.trusts("manual", "A late article.")
		clean = append(clean, bystander.writes("A lesson of my own."))
	})
	report := w.revokes("manual")

	if len(clean) != 1 {
		t.Fatalf("agents were served %d times between the parts", len(clean))
	}
	equal(t, "held", report.Quarantined, tainted...)
	equal(t, "left", w.talk(mediatedAgent).finds("article lesson"), "A lesson of my own.")
	var logged []string
	for _, e := range must(w.Audit(AuditFilter{Event: local.EventRevoke}, -1)) {
		if logged = append(logged, e.Blocks...); len(e.Blocks) > revokedAtOnce {
			t.Errorf("one entry lists %d blocks", len(e.Blocks))
		}
	}
	equal(t, "in the ledger", sortedSet(logged), sortedSet(slices.Concat(report.Invalidated, tainted))...)
}

// failingClaims fails once a revocation has written a part.
type failingClaims struct {
	*fakeCommunity
	asked *int
}

func (c failingClaims) ClaimsFor(endorse.ContentID, ...string) ([]shared.Claim, error) {
	if *c.asked++; *c.asked > 2*revokedAtOnce {
		return nil, errors.New("broken")
	}
	return nil, nil
}

func TestARevocationCutShortEndsBeforeAnyAgentIsServed(t *testing.T) {
	for name, after := range map[string]func(*world){"a restart": (*world).restart, "a failure": func(w *world) { w.joins() }} {
		w := newWorld(t)
		confirmed := w.trustsManual()
		w.talk(mediatedAgent).finds("article")
		community := failingClaims{w.joins(), new(int)}
		w.Configure(func(s *Setup) { s.Claims = community })
		if _, err := w.Revoke(t.Context(), Target{Name: "manual"}); err == nil {
			t.Fatal("the revocation was not cut short")
		}
		after(w)
		if w.block(confirmed[0]).Status != tiers.Active {
			t.Fatal("the revocation had gone too far to tell")
		}
		equal(t, "found after "+name, w.talk(mediatedAgent).finds("article"))
	}
}

// The gate reads its clock inside each transaction, which lets an agent in at that point.
func TestAgentsAreServedWhileTheLedgerIsVerified(t *testing.T) {
	var meanwhile func()
	w := newWorld(t)
	w.Gate = must(Open(w.db, func() time.Time {
		if do := meanwhile; do != nil {
			meanwhile = nil
			do()
		}
		return time.Now()
	}))
	p := w.talk(mediatedAgent)
	p.writes("Before")
	meanwhile = func() { p.writes("During") }
	during, after := must(w.VerifyLedger()), must(w.VerifyLedger())
	equal(t, "entries", []uint64{during.Entries, after.Entries}, 1, 2)
}
