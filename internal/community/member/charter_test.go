package member

import (
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/quorum"
)

func quorumOf(n int) quorum.Params {
	rule := team
	rule.Quorum = n
	return rule
}

func warns(p *peer, about string) bool {
	return slices.ContainsFunc(must(p.Status()).Warnings, func(w string) bool { return strings.Contains(w, about) })
}

func TestAmendmentNeedsAMajorityOfTheStewards(t *testing.T) {
	w := newWorld(t, 4, team)
	a, b, c, d := w.peers[0], w.peers[1], w.peers[2], w.peers[3]
	claim := w.offer(Draft{Text: "three is enough"}, 3)
	if !must(a.Amend(Amendment{AddStewards: []string{b.ID(), c.ID()[:20]}})).Adopted {
		t.Fatal("a sole steward is not a majority")
	}
	proposal := must(a.Amend(Amendment{Change: quorum.Change{Quorum: new(4)}}))
	w.sync()
	if proposal.Adopted || proposal.Needed != 2 || d.claim(claim).Status != "confirmed" {
		t.Fatalf("one of three stewards changed the rule: %+v", proposal)
	}
	if !warns(b, "amendment waits") || warns(a, "amendment waits") || warns(d, "amendment waits") {
		t.Error("exactly the stewards who have not signed should be told")
	}
	wantError(a.Amend(Amendment{Change: quorum.Change{Quorum: new(2)}}))(t, roster.ErrAlreadySigned)
	wantError(d.Approve(proposal.ID))(t, roster.ErrNotSteward)
	wantError(b.Approve(""))(t, roster.ErrNoProposal)

	adopted := must(b.Approve(proposal.ID[:20]))
	w.sync()
	if !adopted.Adopted || d.claim(claim).Status != "candidate" || warns(c, "amendment waits") {
		t.Fatalf("a majority did not send the claim back for a fourth accept: %+v", adopted)
	}
}

func TestTwoStewardsAreToldThatNeitherCanDropTheOther(t *testing.T) {
	w := newWorld(t, 4, team)
	a, b := w.peers[0], w.peers[1]
	if two := must(a.Amend(Amendment{AddStewards: []string{b.ID()}})); len(two.Warnings) != 1 {
		t.Fatalf("two stewards: %q", two.Warnings)
	}
	must(a.Revoke(b.ID()))
	if w.sync(); !warns(b, "still a steward") || warns(b, "no news") {
		t.Errorf("a revoked steward is told %q", must(b.Status()).Warnings)
	}
	if three := must(a.Amend(Amendment{AddStewards: []string{w.peers[2].ID()}})); len(three.Warnings) != 0 {
		t.Fatalf("three stewards: %q", three.Warnings)
	}
}

func TestHubTunesItsCommunityBeforeAnyVoterJoins(t *testing.T) {
	hub := newWorld(t, 1, team).stranger()
	wantError(hub.Tune(TuneOptions{}))(t, ErrNoCommunity)
	rule := quorumOf(4)
	rule.Hostile = 2
	must(hub.Create("fleet", rule, Seat{Hub: true}))
	wantError(hub.Tune(TuneOptions{}))(t, ErrRefused)
	if tuning := must(hub.Tune(TuneOptions{Voters: 6})); tuning.Current == nil || tuning.Params.Hostile != rule.Hostile {
		t.Fatalf("it ignored the charter: %+v", tuning)
	}
}

func TestSenselessCharterIsRefused(t *testing.T) {
	w := newWorld(t, 2, team)
	steward, newcomer := w.peers[0], w.stranger()
	wantError(newcomer.Create("x", quorumOf(1), Seat{}))(t, quorum.ErrImpossible)
	wantError(newcomer.Create("", team, Seat{}))(t, ErrRefused)
	wantError(steward.Create("again", team, Seat{}))(t, ErrOtherCommunity)
	wantError(steward.Amend(Amendment{Change: quorum.Change{Hostile: new(3)}}))(t, quorum.ErrImpossible)
	wantError(steward.Amend(Amendment{}))(t, ErrRefused)
	wantError(steward.Amend(Amendment{RemoveStewards: []string{steward.ID()}}))(t, ErrRefused)
	wantError(steward.Amend(Amendment{AddStewards: []string{newcomer.ID()}}))(t, ErrUnknownMember)
	if unmet := must(steward.Amend(Amendment{Change: quorum.Change{Quorum: new(9)}})); !unmet.Adopted || len(unmet.Warnings) == 0 {
		t.Fatalf("a quorum above the voters should pass with a warning: %+v", unmet)
	}
}

func TestRevokingUndoesVotesAndRetiringKeepsThem(t *testing.T) {
	w := newWorld(t, 4, team)
	steward, leaver, watcher := w.peers[0], w.peers[2], w.peers[3]
	claim := w.offer(Draft{Text: "accepted by three"}, 3)
	wantError(watcher.Revoke(leaver.ID()))(t, roster.ErrNotSteward)
	wantError(steward.Revoke("12D3"))(t, ErrRefused)

	must(steward.Retire(leaver.ID()))
	w.sync()
	if c := watcher.claim(claim); c.Status != "confirmed" {
		t.Fatalf("after a retirement: %+v", c)
	}
	wantError(leaver.Dispute(claim, Judge{}, ""))(t, ErrRemoved)
	wantError(leaver.Share(Draft{Text: "a last word"}))(t, ErrRemoved)

	must(steward.Revoke(leaver.ID()))
	w.sync()
	if c := watcher.claim(claim); c.Status != "candidate" || must(watcher.Status()).Members != 3 || !warns(leaver, "removed") {
		t.Fatalf("after a revocation: %+v", c)
	}
}

func TestKeysOfOneVoterShareOneVoteAndAHubHasNone(t *testing.T) {
	w := newWorld(t, 1, team)
	laptop, desktop := w.admit(w.stranger(), Seat{Voter: "dana"}), w.admit(w.stranger(), Seat{Voter: "dana"})
	hub := w.admit(w.stranger(), Seat{Hub: true})
	claim := must(hub.Share(Draft{Text: "from the hub"}))
	w.sync()
	must(laptop.Accept(claim, Judge{}))
	must(desktop.Accept(claim, Judge{}))
	wantError(hub.Accept(claim, Judge{}))(t, ErrNoVote)
	w.sync()
	if c := hub.claim(claim); c.Accepts != 1 || len(must(hub.Queue(0))) != 0 || must(hub.Status()).Waiting != 0 {
		t.Fatalf("on the hub: %+v", c)
	}
	if removal := must(w.peers[0].Revoke("dana")); len(removal.Members) != 2 {
		t.Fatalf("revoking a voter removed %v", removal.Members)
	}
}

func TestCeilingIsNeverOnlyAVacuousZero(t *testing.T) {
	risks := must(newWorld(t, 1, team).peers[0].Risks(team, Reviewers{}))
	if !slices.ContainsFunc(risks, func(r Risk) bool { return r.Voters == 0 && r.PoisonCeiling > 0 }) {
		t.Fatalf("a new community is told only %+v", risks)
	}
	for _, r := range must(newWorld(t, 5, team).peers[0].Risks(team, Reviewers{})) {
		want := map[string]float64{"people": 0.012, "models": 0.24}[r.Reviewers]
		if r.Voters != 5 || r.PoisonCeiling < 0.95*want || r.PoisonCeiling > 1.05*want || len(r.Assumes) == 0 {
			t.Errorf("five voters: %+v", r)
		}
	}
}
