package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type claimState struct {
	Claim, Status, Use, Text, Withheld string
	Released, Stuck                    bool
	Accepts, Rejects                   int
}

type labelled struct{ ID, Label, Text string }

func (p *peer) invitation(flags ...string) string {
	p.t.Helper()
	return ask[struct{ Invitation string }](p, append([]string{"community", "invite"}, flags...)...).Invitation
}

func (p *peer) share(args ...string) string {
	p.t.Helper()
	return ask[claimState](p, append([]string{"share"}, args...)...).Claim
}

// claim is zero if the peer has not heard of it.
func (p *peer) claim(id string) (found claimState) {
	p.t.Helper()
	for _, c := range ask[[]claimState](p, "claims") {
		if c.Claim == id {
			found = c
		}
	}
	return found
}

func (p *peer) labelsFound(query string) (labels []string) {
	p.t.Helper()
	for _, hit := range ask[[]labelled](p, "search", query) {
		labels = append(labels, hit.Label)
	}
	return labels
}

// newCommunity runs size peers that settle quickly. The first creates a community and the others join it.
func newCommunity(t *testing.T, size int, createFlags ...string) (peers []*peer) {
	for range size {
		p := newPeer(t)
		p.run("config", "set", "community.settle", "500ms")
		peers = append(peers, p.up())
	}
	id := ask[struct{ ID string }](peers[0], append([]string{"community", "create", "support"}, createFlags...)...).ID
	invitation := peers[0].invitation("--uses", "9")
	for _, p := range peers[1:] {
		if joined := ask[struct{ ID string }](p, "community", "join", invitation).ID; joined != id {
			t.Fatalf("joined %q, not %q", joined, id)
		}
	}
	return peers
}

func onAll(t *testing.T, peers []*peer, what string, holds func(*peer) bool) {
	t.Helper()
	for _, p := range peers {
		eventually(t, what, func() bool { return holds(p) })
	}
}

func digestsAgree(t *testing.T, peers []*peer) {
	t.Helper()
	onAll(t, peers, "the digests are equal", func(p *peer) bool { return p.status().Digest == peers[0].status().Digest })
}

const supportManual = `# Support manual

## Refunds

A refund of more than 500 dollars needs a supervisor's approval.

## Pets

Dogs and cats travel in the hold, in a locked crate.
`

// TestStory follows one block from quarantine to every member's search, and out again.
func TestStory(t *testing.T) {
	// 1. One peer creates a community, and four join with the one string.
	peers := newCommunity(t, 5)
	first, others, sleeper := peers[0], peers[1:], peers[4]
	onAll(t, peers, "everybody knows everybody", func(p *peer) bool { return p.status().Members == 5 })

	// 2. A manual lands in quarantine.
	manual := filepath.Join(t.TempDir(), "manual.md")
	putFile(t, manual, supportManual)
	first.run("import", manual)
	blocks := ask[[]labelled](first, "list", "--label", "untrusted")
	refunds := blocks[slices.IndexFunc(blocks, func(b labelled) bool { return strings.Contains(b.Text, "supervisor") })]
	if found := first.labelsFound("refund supervisor dogs"); found != nil {
		t.Fatalf("search finds quarantined text: %v", found)
	}

	// 3. Its owner confirms one block, for that peer only.
	before := first.status().Digest
	confirmed := ask[labelled](first, "confirm", refunds.ID, "--yes").ID
	if !slices.Equal(first.labelsFound("refund"), []string{"confirmed"}) || first.status().Digest != before {
		t.Fatal("a confirm should be found here, and sign nothing")
	}
	for _, p := range others {
		if p.labelsFound("refund") != nil {
			t.Fatal("a confirm reached another peer")
		}
	}

	// 4. The owner shares it, and two more accept.
	claim := first.share("--block", confirmed)
	onAll(t, others, "it waits for review", func(p *peer) bool {
		return slices.Equal(ask[[]labelled](p, "review", "list"), []labelled{{ID: claim, Text: refunds.Text}})
	})
	peers[1].run("review", "accept", claim)
	onAll(t, peers, "two accepts have arrived", func(p *peer) bool { return p.claim(claim).Accepts == 2 })
	if c := sleeper.claim(claim); c.Status != "candidate" || sleeper.labelsFound("refund") != nil {
		t.Fatalf("below the quorum: %+v", c)
	}
	peers[2].run("review", "accept", claim[:16])
	onAll(t, peers, "it is confirmed and released", func(p *peer) bool { c := p.claim(claim); return c.Status == "confirmed" && c.Released })
	for _, p := range others {
		if found := ask[[]labelled](p, "search", "refund"); !slices.Equal(found, []labelled{{claim, "community", refunds.Text}}) {
			t.Fatalf("search finds %v", found)
		}
	}
	variant := peers[1].share(strings.Replace(refunds.Text, "500", "900", 1), "--yes")
	onAll(t, peers, "the variant is a candidate of its own", func(p *peer) bool { return p.claim(variant).Status == "candidate" })

	// 5. One dispute takes it out of every search, the sharer's included.
	peers[3].run("dispute", claim, "--reason", "the limit has changed")
	onAll(t, peers, "it is disputed", func(p *peer) bool { return p.claim(claim).Status == "disputed" })
	for _, p := range peers {
		if found := p.labelsFound("refund"); found != nil {
			t.Fatalf("search still finds %v", found)
		}
	}
	sleeper.kill()
	peers[1].run("review", "reject", claim)
	peers[2].run("review", "reject", claim)
	onAll(t, peers[:4], "it is evicted", func(p *peer) bool { return p.claim(claim).Status == "evicted" })
	peers[0].says("suspended", "list", "--label", "confirmed")

	// 6. The peer that was killed finds its community again, and catches up.
	if sleeper.claim(claim).Status != "disputed" {
		t.Fatal("the killed peer lost what it knew")
	}
	sleeper.up()
	digestsAgree(t, peers)
	if c := sleeper.claim(claim); c.Status != "evicted" || c.Accepts != 1 || c.Rejects != 3 {
		t.Fatalf("after catching up: %+v", c)
	}
}
