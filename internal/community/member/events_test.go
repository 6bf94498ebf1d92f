package member

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
)

var model = decide.Principal{Role: decide.Model, Name: "strict", Model: "dice"}

func (p *peer) warnsOfReturn() bool {
	return slices.ContainsFunc(must(p.Status()).Warnings, func(w string) bool { return strings.Contains(w, "took back") })
}

// retractionOf returns the zero summary if p holds none.
func (p *peer) retractionOf(claim string) (retraction ClaimSummary) {
	for _, c := range must(p.Claims(Filter{})) {
		if c.Replaces == claim && c.Text == "" {
			retraction = c
		}
	}
	return retraction
}

func TestEventIsSignedOnlyIntoItsOwnCommunity(t *testing.T) {
	p := newWorld(t, 1, team).peers[0]
	for community, signed := range map[string]bool{must(p.Status()).Community: true, "": true, endorse.ID{1}.String(): false} {
		before := len(p.records())
		check(t, p.Consume(keeper.Event{Kind: keeper.Offered, Community: community, Text: "for " + community, Use: "read", By: decide.Owner}))
		if got := len(p.records()) > before; got != signed {
			t.Errorf("an event for %q was signed: %t", community, got)
		}
	}
}

func TestRevocationIsSignedOnceInItsReviewersNameAndHiddenFromModels(t *testing.T) {
	w := newWorld(t, 5, team)
	author, volunteer := w.peers[0], w.peers[3]
	claim := w.offer(Draft{Text: "poison"}, 3)
	revoked := keeper.Event{Kind: keeper.Revoked, Claim: claim, By: model}
	must(author.Dispute(claim, judgeOf(model), revokedReason)) // and then the power failed
	author.restart()
	check(t, author.Consume(revoked))
	records := len(author.records())
	check(t, author.Consume(revoked))
	retraction := must(author.Explain(author.retractionOf(claim).ID))
	if len(author.records()) != records || retraction.Steps[0].Model != "dice" {
		t.Fatalf("%d records became %d, and the retraction is %+v", records, len(author.records()), retraction)
	}

	w.sync()
	volunteer.answer = always(gate.Skip)
	w.volunteer(volunteer)
	if shown := fmt.Sprint(volunteer.asked); len(volunteer.asked) != 2 || strings.Contains(shown, "take it back") || strings.Contains(shown, "dispute") {
		t.Errorf("a model was shown %s", shown)
	}
	if person := must(volunteer.Present(claim)); len(person.Warnings) != 1 || !slices.Equal(person.Reasons, []string{revokedReason}) {
		t.Errorf("a person was shown %+v", person)
	}
}

func TestAnotherMembersDisputeDoesNotPassForTheOfferers(t *testing.T) {
	w := newWorld(t, 3, team)
	claim := w.offer(Draft{Text: "sound"}, 1)
	must(w.peers[1].Dispute(claim, Judge{}, revokedReason))
	w.sync()
	if shown := must(w.peers[2].Present(claim)); shown.Warnings != nil {
		t.Fatalf("a person was told %q", shown.Warnings)
	}
}

func TestReplacedClaimIsDisputedButNotRetracted(t *testing.T) {
	w := newWorld(t, 3, team)
	author, old := w.peers[0], w.offer(Draft{Text: "old"}, 3)
	w.offer(Draft{Text: "new", Replaces: old}, 3)
	for _, kind := range []keeper.EventKind{keeper.Superseded, keeper.Revoked} {
		check(t, author.Consume(keeper.Event{Kind: kind, Claim: old, By: decide.Owner}))
	}
	if own, retraction := author.claim(old).Own, author.retractionOf(old).ID; own != "dispute" || retraction != "" {
		t.Fatalf("it signed a %s, and the retraction %q", own, retraction)
	}
}

func TestOffererAloneIsWarnedWhenAnEvictedClaimReturns(t *testing.T) {
	w := newWorld(t, 9, team)
	author, critic := w.peers[0], w.peers[1]
	claim := w.offer(Draft{Text: "poison"}, 1)
	check(t, author.Consume(keeper.Event{Kind: keeper.Revoked, Claim: claim, By: decide.Owner}))
	must(critic.Dispute(claim, Judge{}, ""))
	if w.sync(); author.claim(claim).Status != "evicted" || author.warnsOfReturn() {
		t.Fatalf("after two disputes: %+v", author.claim(claim))
	}
	for _, p := range w.peers[2:] {
		must(p.Accept(claim, Judge{}))
	}
	w.sync()
	if author.restart(); !author.warnsOfReturn() || critic.warnsOfReturn() {
		t.Fatalf("the author is told %q, and the critic %q", must(author.Status()).Warnings, must(critic.Status()).Warnings)
	}
	if must(author.Withdraw(claim)); author.warnsOfReturn() {
		t.Fatal("a withdrawal does not end the warning")
	}
}

func TestOnlyAPersonSharesARetractedTextAgain(t *testing.T) {
	p := newWorld(t, 1, team).peers[0]
	claim := must(p.Share(Draft{Text: "lesson"}))
	check(t, p.Consume(keeper.Event{Kind: keeper.Superseded, Claim: claim, By: decide.Owner}))
	for _, c := range []struct {
		by     decide.Principal
		claims int
	}{{model, 2}, {decide.Owner, 3}, {decide.Owner, 3}} {
		check(t, p.Consume(keeper.Event{Kind: keeper.Offered, Text: "lesson", Use: "read", By: c.by}))
		if got := must(p.Claims(Filter{})); len(got) != c.claims {
			t.Fatalf("after a share by a %s: %+v", c.by.Role, got)
		}
	}
}

func TestSharingAWithdrawnTextAppealsIt(t *testing.T) {
	p := newWorld(t, 1, team).peers[0]
	claim := must(p.Withdraw(must(p.Share(Draft{Text: "lesson"}))))
	check(t, p.Consume(keeper.Event{Kind: keeper.Offered, Text: "lesson", Use: "read", By: decide.Owner}))
	if claims := must(p.Claims(Filter{})); !slices.ContainsFunc(claims, func(c ClaimSummary) bool { return c.Replaces == claim && c.Own == "accept" }) {
		t.Fatalf("it holds %+v", claims)
	}
}

func TestEvictedRetractionLeavesTheDisputeAndCanBeAskedAfresh(t *testing.T) {
	w := newWorld(t, 4, team)
	author, claim := w.peers[0], w.offer(Draft{Text: "poison"}, 3)
	check(t, author.Consume(keeper.Event{Kind: keeper.Revoked, Claim: claim, By: decide.Owner}))
	retraction := author.retractionOf(claim).ID
	w.sync()
	for _, p := range w.peers[1:] {
		must(p.Reject(retraction, Judge{}))
	}
	if w.sync(); author.claim(retraction).Status != "evicted" || author.claim(claim).Status != "disputed" {
		t.Fatalf("the retraction is %s, and the claim %s", author.claim(retraction).Status, author.claim(claim).Status)
	}
	if w.offer(Draft{Replaces: retraction}, 3); author.claim(claim).ReplacedBy == "" {
		t.Fatal("a second retraction does not hide the claim")
	}
}
