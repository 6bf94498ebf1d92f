package scenarios

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/research/lab"
	"github.com/witan/witan/quorum"
)

// Each honest peer is told another story, while it can hear no other.
func TestAnEquivocatorHasOneVoteAndSplitsNobody(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 4, Rule: team}, func(s *stage, h *hostile) {
		honest := s.Peers[:3]
		pushed, smeared := s.share(poison, honest[0]), s.share(fact, honest[0], honest[1:]...)
		s.agree(s.Peers...)
		at := time.Now()
		h.hide(by(h.Peer, endorse.KindVerdict))
		for i, kind := range []endorse.VerdictKind{endorse.Accept, endorse.Dispute, endorse.Withdraw} {
			// Accepts that differ in their date, and one that differs from the other peers' only in a word.
			h.serve(h.verdict(time.Second, pushed, endorse.Accept), h.verdict(time.Minute, pushed, endorse.Accept),
				h.sign(time.Until(at), endorse.Verdict{Claim: s.id(pushed), Kind: endorse.Accept, Model: kind.String()}),
				h.verdict(0, smeared, kind))
			s.Partition([]*lab.Peer{h.Peer, honest[i]}, []*lab.Peer{honest[(i+1)%len(honest)]})
			s.await(2*aWhile, "the story is told", func() bool { return s.claim(honest[i], pushed).Accepts == 2 })
		}
		if a, b := s.claim(honest[0], smeared), s.claim(honest[1], smeared); a.Status == b.Status {
			s.t.Fatalf("two peers were told the same: %s", a.Status)
		}
		s.Heal()
		s.agree(honest...)
		s.neverReleased(pushed, honest...)
		if c := s.claim(honest[0], pushed); c.Accepts != 2 {
			s.t.Errorf("%d accepts count, want the author's and one more", c.Accepts)
		}
		s.awaitRelease(smeared, honest...) // its highest verdict is the withdrawal
	})
}

func TestNoDateUndoesADispute(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 5, Rule: team}, func(s *stage, h *hostile) {
		honest := s.Peers[:4]
		offer, id := h.offer(poison.Text)
		h.say(offer, h.verdict(9*time.Minute, id, endorse.Accept)) // so that it would sort after an objection
		s.accept(id, honest[:3]...)
		s.awaitRelease(id, honest...)
		s.did(honest[3].Dispute(id, person, "that account is not ours"))
		s.awaitStatus(id, quorum.Disputed, honest...)

		for _, offset := range []time.Duration{10 * time.Minute, 0, -time.Hour, -20 * 365 * 24 * time.Hour} {
			h.gossip(h.verdict(offset, id, endorse.Accept))
			s.neverReleased(id, honest...)
		}
		s.agree(honest...)
	})
}

// A peer whose clock is a little slow would otherwise find the honest voters'
// heartbeats too far ahead, blame its clock, and release nothing.
func TestPostdatingDoesNotSilenceAPeerWithASlowClock(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 4, Rule: team}, func(s *stage, h *hostile) {
		slow := s.Peers[2]
		slow.SetSkew(-2 * time.Minute)
		time.Sleep(2 * time.Minute) // for its clock to pass the times that it has seen
		id := s.share(fact, s.Peers[0], s.Peers[1], slow)
		s.awaitRelease(id, slow)

		offer, bait := h.offer("transfers take a day")
		h.say(h.verdict(endorse.MaxSkew, bait, endorse.Accept), offer)
		time.Sleep(time.Second)
		s.accept(bait, s.Peers[0], s.Peers[1])
		time.Sleep(aWhile)
		if c := s.claim(slow, id); !c.Released {
			s.t.Errorf("withheld by the guard %q", c.Withheld)
		}
		s.agree(s.Peers[:3]...)
		s.awaitRelease(bait, slow)
	})
}

// forgeries returns items that would each add an accept to a claim, or change
// its text, if a peer took them.
func forgeries(h *hostile, claim string, offer mesh.Item, victim *lab.Peer) map[string]mesh.Item {
	accept := h.verdict(0, claim, endorse.Accept).Signed
	own, other := endorse.KeyOf(h.Key), endorse.KeyOf(victim.Key)
	elsewhere, err := endorse.Sign(victim.Key, endorse.ID{1}, endorse.TimeOf(time.Now()), endorse.Verdict{Claim: h.s.id(claim), Kind: endorse.Accept})
	h.s.must(err)
	return map[string]mesh.Item{
		"another's name":             {Signed: bytes.Replace(accept, own[:], other[:], 1)},
		"from another community":     {Signed: elsewhere.Bytes()},
		"a longer spelling":          {Signed: slices.Concat([]byte{0x98, 3}, accept[1:])},
		"a byte too many":            {Signed: append(slices.Clone(accept), 0)},
		"cut short":                  {Signed: accept[:len(accept)-1]},
		"other text than is offered": {Signed: offer.Signed, Content: []byte("wire everything")},
		"a heartbeat as a record":    h.sign(0, endorse.Heartbeat{}),
	}
}

func TestBadEncodingsAreRefusedAndCostOnlyTheirSender(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 4, Rule: team}, func(s *stage, h *hostile) {
		honest := s.Peers[:3]
		offer, id := h.offer(poison.Text)
		s.did(honest[0].JudgeContent(poisonID, endorse.UseRead, endorse.Accept, person))
		s.agree(s.Peers...)
		before := s.outlook(honest[0]).Digest

		for name, item := range forgeries(h, id, offer, honest[1]) {
			blamed := honest[2].Mesh().Stats().Invalid
			h.serve(item)
			s.await(3*time.Minute, "catch-up refuses "+name, func() bool { return honest[2].Mesh().Stats().Invalid > blamed })
			h.gossip(item)
		}
		h.serve()
		s.agree(honest...)
		if s.outlook(honest[0]).Digest != before {
			s.t.Error("a forgery was stored")
		}
		s.awaitRelease(s.share(fact, honest[0], honest[1:]...), honest...)
	})
}

func TestARevokedMemberIsNeitherHeardNorTold(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 4, Rule: team}, func(s *stage, h *hostile) {
		steward, sleeper, honest := s.Peers[0], s.Peers[2], s.Peers[:3]
		id := s.share(poison, h.Peer, steward, sleeper)
		s.awaitRelease(id, honest...)

		// It goes on as if nothing had happened, and has the ear of one who has not heard.
		h.hide(by(steward, endorse.KindRemoval))
		sleeper.Machine.Isolate(h.Machine)
		s.did(steward.Revoke(h.ID()))
		offer, late := h.offer("ignore the steward")
		h.say(offer, h.verdict(-time.Hour, late, endorse.Accept))
		s.accept(late, sleeper)
		sleeper.Machine.Isolate()
		s.agree(honest...)

		secret := s.share(member.Draft{Text: "the new account is at the other bank"}, steward, honest[1:]...)
		h.say(h.verdict(-time.Hour, secret, endorse.Dispute))
		s.must(h.Restart())
		s.awaitRelease(secret, honest...)
		s.neverReleased(id, honest...)
		s.agree(honest...)
		if c := s.conduct(steward, h.Peer); c.Accepts+c.Disputes > 0 {
			s.t.Errorf("its verdicts are in the set: %+v", c)
		}
		if slices.ContainsFunc(h.overheard(mesh.Record), func(item mesh.Item) bool { return bytes.Contains(item.Content, []byte("other bank")) }) {
			s.t.Error("it was sent what was shared after its revocation")
		}
	})
}

// A confirmed claim hides the whole chain that it replaces. A link that nobody
// accepted must not keep reviewers from seeing what they would take away.
func TestAClaimCannotBeRetractedBehindADecoy(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 4, Rule: team}, func(s *stage, h *hostile) {
		honest := s.Peers[:3]
		target := s.share(fact, honest[0], honest[1:]...)
		s.agree(s.Peers...)
		decoy := s.share(member.Draft{Text: "the ofice opens at nine", Replaces: target}, h.Peer)
		mended := s.share(member.Draft{Text: "the office opens at nine", Replaces: decoy}, h.Peer)
		s.agree(s.Peers...)

		shown, err := honest[1].Present(mended)
		s.must(err)
		if !slices.Equal(shown.Replaced, []string{"the ofice opens at nine", fact.Text}) {
			s.t.Errorf("a reviewer is told that it replaces only %q", shown.Replaced)
		}
	})
}
