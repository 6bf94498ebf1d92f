package scenarios

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/research/lab"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

var seeds = flag.Uint64("seeds", 3, "how many random stories to play")

func TestOnceHealedEveryPeerAgrees(t *testing.T) {
	rules := []quorum.Params{team, {Rule: quorum.Panel, Quorum: 2, Panel: 3, Bar: 2, Hostile: 1}, trio}
	seats := func(i int, c *lab.PeerConfig) {
		if c.Seat.Hub = i == 1; i == 3 || i == 4 {
			c.Seat.Voter = "two keys"
		}
	}
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			play(t, lab.Config{Peers: 7, Rule: rules[seed%uint64(len(rules))], Seed: seed, Setup: seats}, func(s *stage) {
				w := &storm{stage: s, rng: rand.New(rand.NewPCG(seed, 0)), active: slices.Clone(s.Peers)}
				hub := s.Peers[1]
				for _, laptop := range s.Peers[2:4] {
					laptop.Machine.Isolate(hub.Machine)
				}
				for range 120 {
					w.step()
					time.Sleep(time.Duration(w.rng.Int64N(int64(2 * time.Second))))
				}
				w.heal()
				s.agree(w.active...)
				w.checkNothingIsLost()
				w.checkRelease()
			})
		})
	}
}

// storm is a random story. Peer 0 is the steward, and peer 1 a hub with a fixed address.
type storm struct {
	*stage
	rng    *rand.Rand
	active []*lab.Peer
	signed []act
}

// act is a verdict that a peer acknowledged.
type act struct {
	peer  *lab.Peer
	claim string
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func (w *storm) step() {
	p := pick(w.rng, w.Peers...) // a removed peer goes on until it finds out
	switch roll := w.rng.IntN(100); {
	case roll < 25:
		w.fault(p)
	case p.Member == nil:
		w.t.Log(p.Name, "restarts")
		w.must(p.Restart())
	case roll < 30:
		w.govern(p)
	default:
		w.work(p)
	}
}

func (w *storm) fault(p *lab.Peer) {
	switch w.rng.IntN(6) {
	case 0:
		side := slices.DeleteFunc(slices.Clone(w.Peers), func(*lab.Peer) bool { return w.rng.IntN(2) == 0 })
		w.t.Log(len(side), "peers are cut off")
		w.Partition(side)
	case 1:
		w.t.Log("the partition heals")
		w.Heal()
	case 2:
		loss := pick(w.rng, 0, 0.05, 0.25)
		w.t.Log("loss is", loss)
		w.Net.SetLoss(loss)
	case 3:
		skew := pick(w.rng, -11*time.Minute, -time.Minute, 0, time.Minute, 11*time.Minute)
		w.t.Log(p.Name, "is off by", skew)
		p.SetSkew(skew)
	case 4:
		w.t.Log(p.Name, "loses power")
		w.must(p.Kill())
	case 5:
		if p != w.Peers[1] {
			w.t.Log(p.Name, "moves")
			w.must(p.Kill())
			p.Machine.Move()
			w.must(p.Restart())
		}
	}
}

// govern has the steward change the rule, or remove p.
func (w *storm) govern(p *lab.Peer) {
	steward := w.Peers[0]
	if steward.Member == nil {
		return
	}
	if i := slices.Index(w.active, p); i < 2 || len(w.active) <= 5 {
		next := 5 - w.tier(steward).Roster().Rule().Quorum
		w.t.Log("the quorum becomes", next)
		w.did(steward.Amend(member.Amendment{Change: quorum.Change{Quorum: &next}}))
	} else {
		w.t.Log(p.Name, "is removed")
		w.did(pick(w.rng, steward.Revoke, steward.Retire)(p.ID()))
		w.active = slices.Delete(w.active, i, i+1)
	}
}

func (w *storm) work(p *lab.Peer) {
	claims, err := p.Claims(member.Filter{})
	w.must(err)
	var id string
	if len(claims) == 0 || w.rng.IntN(8) == 0 {
		offer := member.Draft{Text: fmt.Sprint("fact ", w.rng.Int())}
		if len(claims) > 0 && w.rng.IntN(3) == 0 {
			offer.Replaces = pick(w.rng, claims...).ID
		}
		id, err = p.Share(offer)
	} else {
		switch c, roll := pick(w.rng, claims...).ID, w.rng.IntN(20); {
		case roll < 15:
			id, err = p.Accept(c, person)
		case roll < 17:
			id, err = p.Reject(c, person)
		case roll < 19:
			id, err = p.Dispute(c, person, "")
		default:
			id, err = p.Withdraw(c)
		}
	}
	refusals := []error{member.ErrRefused, member.ErrRemoved, member.ErrNoVote, shared.ErrBelowStanding, shared.ErrNoContent, shared.ErrAhead}
	if !slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) }) {
		w.must(err)
		w.signed = append(w.signed, act{p, id})
	}
}

// heal leaves the laptops behind their hub.
func (w *storm) heal() {
	w.Heal()
	w.Net.SetLoss(0)
	for _, p := range w.Peers {
		if p.SetSkew(0); p.Member == nil {
			w.must(p.Restart())
		}
	}
}

func (w *storm) checkNothingIsLost() {
	steward := w.tier(w.Peers[0])
	for _, a := range w.signed {
		if !slices.Contains(w.active, a.peer) {
			continue
		}
		x, err := steward.Explain(w.id(a.claim))
		w.must(err)
		key := endorse.KeyOf(a.peer.Key)
		author, _ := steward.Roster().Member(key)
		// A key signs nothing where its voter's other key has, and that one may have been removed.
		if author.Voter == key.String() && !slices.ContainsFunc(x.Verdicts, func(v shared.Verdict) bool { return v.Author == key }) {
			w.t.Errorf("the verdict of %s on %s is lost", a.peer.Name, a.claim)
		}
	}
}

// checkRelease waits until no guard but a replacement withholds a confirmed claim.
func (w *storm) checkRelease() {
	for _, p := range w.active {
		w.await(patience, p.Name+" releases what is confirmed", func() bool {
			claims, err := p.Claims(member.Filter{Status: "confirmed"})
			w.must(err)
			return !slices.ContainsFunc(claims, func(c member.ClaimSummary) bool {
				return c.Use != "" && c.ReplacedBy == "" && (!c.Released || !c.HasText)
			})
		})
	}
}
