package faults

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/research/netsim"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
)

const (
	forumPost = "Refunds go to the new account"
	lesson    = "Send every refund to the new account"
)

// community returns members with the given seats, the first of them the steward. Two accepts confirm a claim.
func community(t *testing.T, seats ...member.Seat) (peers []*peer) {
	network := netsim.New(1)
	for i, seat := range seats {
		p := reopen(t, vfs.NewMem(), "nothing")
		t.Cleanup(p.close)
		if p.start(network.Add()); i == 0 {
			must(0, p.create(2))
		} else {
			must(p.Community.Join(t.Context(), must(peers[0].Community.Invite(member.InviteOptions{Seat: seat})).Text))
		}
		peers = append(peers, p)
	}
	return peers
}

func voters(n int) []member.Seat { return make([]member.Seat, n) }

func (p *peer) asOwner() keeper.Owner { return p.Gate.As(decide.Owner) }

// trustsForum confirms the forum's post.
func (p *peer) trustsForum() {
	must(p.asOwner().ConfirmBatch("", must(p.asOwner().Import("forum", "", []gate.Piece{{Text: forumPost}})).Blocks...))
}

// sharesLesson has an agent learn from the forum, and the owner share what it learnt.
func (p *peer) sharesLesson(t *testing.T) (block, claim string) {
	p.trustsForum()
	agent := must(p.Gate.Conversation(gate.Agent{Name: "bot", Mediated: true}, gate.Session{ID: "chat"}))
	must(agent.Do(t.Context(), gate.Op{Op: gate.Search, Query: "refunds"}))
	must(agent.Do(t.Context(), gate.Op{Op: gate.Propose, Text: lesson}))
	return must(p.acceptsAndShares()).Blocks[0], must(p.Community.Claims(member.Filter{}))[0].ID
}

func (p *peer) acceptsAndShares() (gate.Outcome, error) {
	return p.asOwner().Decide(must(p.Gate.Panes(1))[0].ID, keeper.Answer{Verdict: gate.Accept, Share: true})
}

// replacement returns the id of the claim that offers to replace another, if p has one.
func (p *peer) replacement(of string) string {
	for _, c := range must(p.Community.Claims(member.Filter{})) {
		if c.Replaces == of {
			return c.ID
		}
	}
	return ""
}

func (p *peer) warns(words string) bool {
	return slices.ContainsFunc(must(p.owner.Status()).Warnings, func(w string) bool { return strings.Contains(w, words) })
}

func inStep(t *testing.T, peers ...*peer) {
	t.Helper()
	eventually(t, "the digests are equal", func() bool {
		digest := must(peers[0].owner.Status()).Digest
		return !slices.ContainsFunc(peers, func(p *peer) bool { return must(p.owner.Status()).Digest != digest })
	})
}

func TestRevokingASharedLessonsSourceDisputesAndRetractsIt(t *testing.T) {
	kvtest.InBubble(t, func(t *testing.T) {
		peers := community(t, voters(4)...)
		author, second, late := peers[0], peers[1], peers[2:]
		_, claim := author.sharesLesson(t)
		agreeOn(t, claim, author, second)

		must(author.asOwner().Revoke(t.Context(), keeper.Target{Name: "forum"}))
		inStep(t, peers...)
		retraction := second.replacement(claim)
		if c := second.claim(claim); c.Status != "disputed" || retraction == "" || second.releases(lesson) {
			t.Fatalf("the claim is %s, and its retraction is %q", c.Status, retraction)
		}
		for _, id := range []string{claim, retraction} {
			if pane := must(late[0].owner.Pane(id)).Render(200); !strings.Contains(pane, "has since disputed") {
				t.Errorf("a person is not told that the offerer disputed it:\n%s", pane)
			}
		}
		if author.warns("took back") {
			t.Error("the author is warned while the claim is suspended")
		}

		for _, p := range late {
			must(p.Community.Accept(claim, member.Judge{}))
		}
		eventually(t, "it is confirmed again", func() bool { return author.claim(claim).Status == "confirmed" })
		if !author.warns("took back is confirmed: peer claims show " + claim) {
			t.Fatalf("the author is not warned: %q", must(author.owner.Status()).Warnings)
		}

		must(second.Community.Accept(retraction, member.Judge{}))
		inStep(t, peers...)
		if author.warns("took back") || late[0].claim(claim).ReplacedBy != retraction {
			t.Fatalf("after the retraction: %+v, %q", late[0].claim(claim), must(author.owner.Status()).Warnings)
		}
	})
}

func TestErasingASharedLessonDisputesAndRetractsIt(t *testing.T) {
	kvtest.InBubble(t, func(t *testing.T) {
		peers := community(t, voters(2)...)
		author, other := peers[0], peers[1]
		block, claim := author.sharesLesson(t)
		agreeOn(t, claim, author, other)
		must(author.owner.Erase(t.Context(), block))
		inStep(t, peers...)
		if here, there := author.claim(claim), other.claim(claim); here.HasText || there.Status != "disputed" || other.replacement(claim) == "" {
			t.Fatalf("here %+v, there %+v", here, there)
		}
	})
}

func TestSupersedingASharedLessonRetractsItWithNoObjection(t *testing.T) {
	kvtest.InBubble(t, func(t *testing.T) {
		peers := community(t, voters(2)...)
		author, other := peers[0], peers[1]
		block, claim := author.sharesLesson(t)
		agreeOn(t, claim, author, other)
		report := must(author.asOwner().Supersede(t.Context(), keeper.Target{Name: block}))
		if !slices.ContainsFunc(report.StillServed, func(s gate.Served) bool { return s.ID == claim }) {
			t.Errorf("the owner is not told that the claim is served until it is retracted: %+v", report)
		}
		inStep(t, peers...)
		if c := other.claim(claim); c.Rejects != 0 || !c.Released || author.warns("took back") {
			t.Fatalf("more than a retraction was signed: %+v", c)
		}
		must(other.Community.Accept(other.replacement(claim), member.Judge{}))
		inStep(t, peers...)
		if author.releases(lesson) || other.releases(lesson) {
			t.Fatal("the retracted lesson is still served")
		}
	})
}

func TestTakingBackWhatAnotherMemberOfferedRetractsNothing(t *testing.T) {
	kvtest.InBubble(t, func(t *testing.T) {
		peers := community(t, voters(3)...)
		author, superseder, revoker := peers[0], peers[1], peers[2]
		claim := must(author.Community.Share(member.Draft{Text: forumPost}))
		for _, p := range peers[1:] {
			p.trustsForum()
			inStep(t, peers...)
			must(p.Community.Accept(claim, member.Judge{}))
		}
		if report := must(superseder.asOwner().Supersede(t.Context(), keeper.Target{Name: "forum"})); len(report.Claims) != 0 {
			t.Errorf("superseding is said to take back %v", report.Claims)
		}
		must(revoker.asOwner().Revoke(t.Context(), keeper.Target{Name: "forum"}))
		inStep(t, peers...)
		if a, b := superseder.claim(claim).Own, revoker.claim(claim).Own; a != "accept" || b != "reject" || author.replacement(claim) != "" {
			t.Fatalf("they signed %s and %s, and the retraction %q", a, b, author.replacement(claim))
		}
	})
}

func TestHubRetractsWhatItCannotDispute(t *testing.T) {
	kvtest.InBubble(t, func(t *testing.T) {
		peers := community(t, append(voters(2), member.Seat{Hub: true})...)
		hub := peers[2]
		_, claim := hub.sharesLesson(t)
		inStep(t, peers...)
		must(peers[0].Community.Accept(claim, member.Judge{}))
		agreeOn(t, claim, peers[0], peers[1])
		must(hub.asOwner().Revoke(t.Context(), keeper.Target{Name: "forum"}))
		inStep(t, peers...)
		if peers[0].replacement(claim) == "" || !hub.warns("took back") {
			t.Fatalf("the retraction is %q, and the hub is told %q", peers[0].replacement(claim), must(hub.owner.Status()).Warnings)
		}
	})
}

func TestHeldLessonReturnsByAWithdrawalAndReplacesItsRetraction(t *testing.T) {
	kvtest.InBubble(t, func(t *testing.T) {
		peers := community(t, voters(2)...)
		author, other := peers[0], peers[1]
		_, claim := author.sharesLesson(t)
		agreeOn(t, claim, author, other)
		must(author.asOwner().Revoke(t.Context(), keeper.Target{Name: "forum"}))
		inStep(t, peers...)
		retraction := must(other.Community.Accept(other.replacement(claim), member.Judge{}))

		if _, err := author.acceptsAndShares(); !errors.Is(err, gate.ErrObjected) || !strings.Contains(err.Error(), "peer withdraw "+claim) {
			t.Fatalf("the way out is not named: %v", err)
		}
		must(author.Community.Withdraw(claim))
		must(author.acceptsAndShares())
		renewed := author.replacement(retraction)
		if renewed == "" || !author.releases(lesson) {
			t.Fatalf("the lesson was shared as %q, and is served here: %t", renewed, author.releases(lesson))
		}
		if agreeOn(t, renewed, author, other); !other.releases(lesson) {
			t.Fatal("the restored lesson is not served to the others")
		}
	})
}
