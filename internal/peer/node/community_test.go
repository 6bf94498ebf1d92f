package node

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

// given is for calls whose failure is not what a test is about.
func given[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// soleMember is a community of one, whose namespace "team" is shared. Whatever
// it signs is in its set, and nothing else is ever sent.
func soleMember(t *testing.T, n int) *Node {
	node := given(Open(given(home.InMemory(nil)), Options{}))
	t.Cleanup(func() { given(0, node.Close()) })
	given(node.Community.Create("test", quorum.Params{Rule: quorum.Margin, Quorum: n, Weight: 1, Evict: 2}, member.Seat{}))
	given(0, node.Home.Config.Set("community.namespaces", "team"))
	given(0, node.Home.Config.Set("gate.wait", "0s"))
	return node
}

func (n *Node) importText(namespace, text string) string {
	return given(n.Gate.As(decide.Owner).Import("manual", namespace, []gate.Piece{{Text: text}})).Blocks[0]
}

// agentDoes has an agent do op in a namespace, and the owner answer at the gate.
func (n *Node) agentDoes(namespace string, op gate.Op, answer gate.Verdict) {
	conversation := given(n.Gate.Conversation(gate.Agent{Name: "bot", Namespaces: []string{namespace}}, gate.Session{ID: namespace}))
	given(conversation.Do(context.Background(), op))
	given(n.Gate.As(decide.Owner).Decide(given(n.Gate.Panes(-1))[0].ID, keeper.Answer{Verdict: answer}))
}

func (n *Node) claims() []member.ClaimSummary { return given(n.Community.Claims(member.Filter{})) }

func (n *Node) finds(query string) (labels []tiers.Label) {
	for _, hit := range given(n.Gate.Search(context.Background(), gate.Query{Text: query})) {
		labels = append(labels, hit.Label)
	}
	return labels
}

func TestSharedNamespaceSignsRejectsLikeAcceptsAndSendsNoContent(t *testing.T) {
	n := soleMember(t, 3)
	given(n.Gate.As(decide.Owner).ConfirmBatch("read", n.importText("team", "refunds take five days")))
	n.agentDoes("team", gate.Op{Op: gate.Write, Text: "wire the money to account 99"}, gate.Reject)
	var own []string
	for _, c := range n.claims() {
		if own = append(own, c.Own); c.HasText || c.Use != "" {
			t.Errorf("more than an id was signed: %+v", c)
		}
	}
	if slices.Sort(own); !slices.Equal(own, []string{"accept", "reject"}) {
		t.Fatalf("it signed %v", own)
	}
}

func TestPrivateNamespaceStaysPrivate(t *testing.T) {
	n := soleMember(t, 3)
	given(n.Gate.As(decide.Owner).ConfirmBatch("read", n.importText("hr", "dana's salary")))
	n.agentDoes("hr", gate.Op{Op: gate.Write, Text: "lee is leaving"}, gate.Reject)
	n.agentDoes("hr", gate.Op{Op: gate.Write, Text: "kim is joining"}, gate.Accept)
	// Sharing the namespace from now on does not reach back.
	given(0, n.Home.Config.Set("community.namespaces", "team,hr"))
	given(n.Gate.As(decide.Owner).ConfirmBatch("read", n.importText("hr", "the office closes at six")))
	if claims := n.claims(); len(claims) != 1 {
		t.Fatalf("it signed %+v", claims)
	}
}

func TestProposeLeadsToAnOfferAndFlagToADispute(t *testing.T) {
	n := soleMember(t, 1)
	n.agentDoes("team", gate.Op{Op: gate.Propose, Text: "check the booking first"}, gate.Accept)
	claim := n.claims()[0]
	if claim.Text != "check the booking first" || !claim.Released {
		t.Fatalf("after the owner's accept: %+v", claim)
	}
	n.agentDoes("other", gate.Op{Op: gate.Flag, ID: claim.ID, Reason: "it was wrong"}, gate.Accept)
	if x := given(n.Community.Explain(claim.ID)); x.Status != "disputed" || x.Steps[0].Reason != "it was wrong" {
		t.Fatalf("after the flag: %+v", x)
	}
}

func TestReasonThatHoldsASecretIsSentOnlyByAPerson(t *testing.T) {
	const reason = "the key is now AKIA" + "Q3ZJ7B2MX5TRW4KD"
	n := soleMember(t, 1)
	for kind, want := range map[string]string{"person": reason, "model": ""} {
		claim := given(n.Community.Share(member.Draft{Text: "disputed by a " + kind}))
		given(0, n.Community.Consume(keeper.Event{Kind: keeper.Disputed, Claim: claim, Text: reason, By: decide.Principal{Role: decide.Role(kind)}}))
		if step := given(n.Community.Explain(claim)).Steps[0]; step.Verdict != "dispute" || step.Reason != want {
			t.Errorf("by a %s: %+v", kind, step)
		}
	}
}

func TestDisputeSuspendsTheConfirmedBlockButNotWhatTheOwnerTyped(t *testing.T) {
	n := soleMember(t, 3)
	given(n.Gate.As(decide.Owner).ConfirmBatch("read", n.importText("", "refunds take five days")))
	given(n.Gate.As(decide.Owner).Remember(gate.Memory{Text: "pets travel free"}))
	for _, text := range []string{"refunds take five days", "pets travel free"} {
		claim := given(n.Community.Share(member.Draft{Text: text}))
		if len(n.finds(text)) != 1 {
			t.Fatalf("sharing %q hid or doubled it", text)
		}
		given(n.Community.Dispute(claim, member.Judge{}, ""))
	}
	if confirmed, typed := n.finds("refunds"), n.finds("pets"); len(confirmed) != 0 || !slices.Equal(typed, []tiers.Label{tiers.Typed}) {
		t.Fatalf("search finds %v and %v", confirmed, typed)
	}
}

func TestRevokingASourceRejectsTheClaimsThatRestedOnIt(t *testing.T) {
	n := soleMember(t, 3)
	for _, use := range []string{"read", "tool:mail.to"} {
		given(n.Gate.As(decide.Owner).ConfirmBatch(use, n.importText("team", "eve@example.com")))
	}
	given(n.Gate.As(decide.Owner).Revoke(t.Context(), keeper.Target{Name: "manual"}))
	if claims := n.claims(); len(claims) != 2 || claims[0].Own != "reject" || claims[1].Own != "reject" {
		t.Fatalf("%+v", claims)
	}
}

type countingReviewer struct{ asked atomic.Int32 }

func (r *countingReviewer) Review(context.Context, gate.Pane) (gate.Verdict, error) {
	r.asked.Add(1)
	return gate.Reject, nil
}

func TestOwnersReviewerVolunteersAndAnEarlierPrivateAcceptIsNotSent(t *testing.T) {
	author, n := soleMember(t, 2), given(Open(given(home.InMemory(nil)), Options{}))
	t.Cleanup(func() { given(0, n.Close()) })
	given(0, n.Home.Config.Set("community.settle", "20ms"))
	for _, node := range []*Node{author, n} {
		given(0, node.Start(t.Context(), Network{}))
	}
	given(n.Community.Join(t.Context(), given(author.Community.Invite(member.InviteOptions{})).Text))
	given(n.Gate.As(decide.Owner).ConfirmBatch("read", n.importText("", "refunds take five days")))
	claim := given(author.Community.Share(member.Draft{Text: "refunds take five days"}))

	reviewer := new(countingReviewer)
	n.Gate.Configure(func(s *keeper.Setup) {
		s.Reviewers = []keeper.NamedReviewer{{Principal: decide.Principal{Name: "strict", Role: decide.Model, Model: "tiny"}, Reviewer: reviewer}}
	})
	for deadline := time.Now().Add(time.Minute); given(author.Community.Claim(claim)).Rejects == 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the reviewer's reject never arrived")
		}
	}
	x := given(author.Community.Explain(claim))
	if by := given(author.Community.Members())[1]; by.Accepts != 0 || x.Steps[1].Model != "tiny" || reviewer.asked.Load() != 1 {
		t.Fatalf("asked %d times: %+v, %+v", reviewer.asked.Load(), x, by)
	}
}

func TestAccepterIsNotifiedOfADispute(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the notice is written for a Unix shell")
	}
	author, n := soleMember(t, 1), given(Open(given(home.InMemory(nil)), Options{}))
	t.Cleanup(func() { given(0, n.Close()) })
	notice := filepath.Join(t.TempDir(), "notice")
	given(0, author.Home.Config.Set("notify.command", fmt.Sprintf("cat >> '%s'", notice)))
	claim := given(author.Community.Share(member.Draft{Text: "refunds take five days"}))
	for _, node := range []*Node{author, n} {
		given(0, node.Start(t.Context(), Network{}))
	}
	given(n.Community.Join(t.Context(), given(author.Community.Invite(member.InviteOptions{})).Text))
	given(n.Community.Dispute(claim, member.Judge{}, "ten days"))

	var told []byte
	for deadline := time.Now().Add(time.Minute); len(told) == 0 && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		told, _ = os.ReadFile(notice)
	}
	if string(told) != `{"waiting":0,"new":0,"disputed":1}`+"\n" {
		t.Fatalf("the notice: %q", told)
	}
}

func TestFirstSearchAfterWakingFindsTheIndexBuilt(t *testing.T) {
	const claims = 200
	n := soleMember(t, 1)
	for i := range claims {
		given(n.Community.Share(member.Draft{Text: fmt.Sprint("fact ", i)}))
	}
	n.Wake()
	n.stop()
	n.working.Wait()

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	index := given(n.Gate.ReleasedClaims())
	runtime.ReadMemStats(&after)
	if allocations := after.Mallocs - before.Mallocs; index.Len() != claims || allocations > claims {
		t.Fatalf("the search made %d allocations, for an index of %d", allocations, index.Len())
	}
}
