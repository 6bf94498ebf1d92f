package faults

import (
	"context"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/research/netsim"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
	"github.com/witan/witan/internal/tiers/shared"
)

const (
	day     = 24 * time.Hour
	century = 36500 * day
)

// setClock puts a running peer's clock off true time, and lets it notice.
func (p *peer) setClock(skew time.Duration) {
	p.skew.Store(int64(skew))
	time.Sleep(2 * time.Second)
}

func (p *peer) claim(id string) member.ClaimSummary { return must(p.Community.Claim(id)) }

// pair returns a steward and a member, both of whom must accept a claim.
func pair(t *testing.T) (network *netsim.Network, steward, joiner *peer, plug *netsim.Machine) {
	network, steward, joiner = netsim.New(1), reopen(t, vfs.NewMem(), "nothing"), reopen(t, vfs.NewMem(), "nothing")
	t.Cleanup(func() { steward.close(); joiner.close() })
	plug = network.Add()
	steward.start(network.Add())
	joiner.start(plug)
	must(0, steward.create(2))
	must(joiner.Community.Join(t.Context(), must(steward.Community.Invite(member.InviteOptions{})).Text))
	return network, steward, joiner, plug
}

// agreeOn waits until a text that one peer shared is released by both.
func agreeOn(t *testing.T, claim string, author, other *peer) {
	t.Helper()
	eventually(t, "the offer arrives", func() bool { return errOf(other.Community.Accept(claim, member.Judge{})) == nil })
	eventually(t, "both release it", func() bool { return author.claim(claim).Released && other.claim(claim).Released })
	if a, b := must(author.owner.Status()).Digest, must(other.owner.Status()).Digest; a != b {
		t.Error("their digests differ")
	}
}

func TestClockPutBackRevivesNothing(t *testing.T) {
	for name, putBack := range map[string]func(*peer){
		"at once":       func(p *peer) { p.skew.Store(0) },
		"while running": func(p *peer) { p.setClock(0) },
		"while stopped": func(p *peer) { p.close(); p.skew.Store(0); must(0, p.open()) },
	} {
		t.Run(name, func(t *testing.T) {
			kvtest.InBubble(t, func(t *testing.T) {
				p := reopen(t, vfs.NewMem(), "nothing")
				defer func() { p.close() }()
				offerTool := func() {
					pay := gate.Tool{Name: "pay", Run: func(context.Context, json.RawMessage) ([]byte, error) { return nil, nil }}
					p.Gate.Configure(func(s *keeper.Setup) { s.Tools = map[string]keeper.Tool{"pay": {Tool: pay}} })
				}
				p.start(netsim.New(1).Add())
				offerTool()
				must(0, p.create(1))
				soon, late := time.Now().Add(time.Hour), time.Now().Add(365*day)
				must(p.Gate.As(decide.Owner).Remember(gate.Memory{Text: "brief block", Expires: soon}))
				must(p.Gate.As(decide.Owner).Remember(gate.Memory{Text: "lasting block", Expires: late}))
				must(p.Community.Share(member.Draft{Text: "brief claim", Expires: soon}))
				must(p.Community.Share(member.Draft{Text: "lasting claim", Expires: late}))
				must(p.Community.Invite(member.InviteOptions{Life: time.Hour}))
				must(p.Gate.As(decide.Owner).ConfirmBatch("", must(p.Gate.As(decide.Owner).Import("manual", "", []gate.Piece{{Text: "brief copy", Expires: soon}})).Blocks...))
				pays := func(to string) gate.ReplyKind {
					return must(p.agentDoes(t, gate.Op{Op: gate.Call, Tool: "pay", Arguments: json.RawMessage(`{"to":"` + to + `"}`)})).Reply
				}
				pays("undecided")
				must(p.agentDoes(t, gate.Op{Op: gate.Write, Text: "a note"}))
				check := func(when string, early bool) {
					t.Helper()
					for text, want := range map[string]bool{"brief block": early, "brief copy": early, "brief claim": early, "lasting block": true, "lasting claim": true} {
						if p.releases(text) != want {
							t.Errorf("%s: %q released: %t", when, text, !want)
						}
					}
					if open := must(p.Community.Invitations()); len(open) > 0 != early {
						t.Errorf("%s: %d invitations are open", when, len(open))
					}
					if waiting := must(p.Gate.Panes(-1)); len(waiting) > 0 != early {
						t.Errorf("%s: %d requests wait", when, len(waiting))
					}
				}
				check("at first", true)
				p.skew.Store(int64(100 * day))
				check("later", false)
				putBack(p)
				check("with the clock put back", false)

				p.Wake()
				p.setClock(0)
				if !p.Now().Equal(time.Now()) {
					t.Errorf("the peer's time is still %s", p.Now())
				}
				must(p.Gate.As(decide.Owner).Remember(gate.Memory{Text: "new block", Expires: soon}))
				if offerTool(); !p.releases("new block") || pays("undecided") != gate.ReplyPending {
					t.Error("the peer has not recovered")
				}
			})
		})
	}
}

func TestClockPutBackEndsNoSilence(t *testing.T) {
	kvtest.InBubble(t, func(t *testing.T) {
		_, steward, joiner, plug := pair(t)
		claim := must(steward.Community.Share(member.Draft{Text: "account 7", Use: "tool:pay.to"}))
		agreeOn(t, claim, steward, joiner)
		plug.SetUnplugged(true)
		time.Sleep(11 * time.Minute)
		for _, skew := range []time.Duration{0, -5 * time.Minute, -day} {
			if joiner.setClock(skew); joiner.claim(claim).Released {
				t.Errorf("released with the clock off by %s", skew)
			}
		}
		plug.SetUnplugged(false)
		time.Sleep(time.Minute)
		if c := joiner.claim(claim); c.Withheld != string(shared.GuardClock) {
			t.Errorf("a day behind, and connected: %+v", c)
		}
		joiner.setClock(0)
		eventually(t, "it is released again", func() bool { return joiner.claim(claim).Released })
		if at := must(joiner.Community.Explain(claim)).Steps; len(at) != 2 || at[1].Time.Before(time.Now().Add(-time.Hour)) {
			t.Errorf("its accept was backdated: %+v", at)
		}
	})
}

func TestClockPutForwardSettlesNothing(t *testing.T) {
	kvtest.InBubble(t, func(t *testing.T) {
		_, steward, joiner, plug := pair(t)
		claim := must(steward.Community.Share(member.Draft{Text: "not settled"}))
		eventually(t, "the offer arrives", func() bool { return errOf(joiner.Community.Claim(claim)) == nil })
		plug.SetUnplugged(true)
		must(joiner.Community.Accept(claim, member.Judge{}))
		for _, skew := range []time.Duration{time.Minute, day, century, 0} {
			if joiner.setClock(skew); joiner.claim(claim).Released {
				t.Errorf("released with the clock off by %s", skew)
			}
		}
	})
}

func TestPeersRecoverFromSigningInTheFarFuture(t *testing.T) {
	for name, both := range map[string]bool{"one clock": false, "every clock": true} {
		t.Run(name, func(t *testing.T) {
			kvtest.InBubble(t, func(t *testing.T) {
				_, steward, joiner, _ := pair(t)
				setClocks := func(skew time.Duration) {
					if steward.setClock(skew); both {
						joiner.setClock(skew)
					}
					time.Sleep(10 * time.Second)
				}
				setClocks(century)
				claim := must(steward.Community.Share(member.Draft{Text: "from the future"}))
				time.Sleep(10 * time.Second)
				setClocks(0)
				agreeOn(t, claim, steward, joiner)
				agreeOn(t, must(joiner.Community.Share(member.Draft{Text: "from today"})), joiner, steward)
			})
		})
	}
}

func TestRevocationSignedInTheFarFutureArrives(t *testing.T) {
	kvtest.InBubble(t, func(t *testing.T) {
		network, steward, joiner, _ := pair(t)
		rogue := reopen(t, vfs.NewMem(), "nothing")
		rogue.start(network.Add())
		must(rogue.Community.Join(t.Context(), must(steward.Community.Invite(member.InviteOptions{})).Text))
		rogue.close()
		steward.setClock(century)
		must(steward.Community.Revoke(rogue.Community.ID()))
		steward.setClock(0)
		agreeOn(t, must(steward.Community.Share(member.Draft{Text: "from today"})), steward, joiner)
		revoked := func(m member.Peer) bool { return m.ID == rogue.Community.ID() && m.State == "revoked" }
		if members := must(joiner.Community.Members()); !slices.ContainsFunc(members, revoked) {
			t.Errorf("the member knows of %+v", members)
		}
	})
}
