package scenarios

import (
	"crypto/ed25519"
	"slices"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/research/lab"
	"github.com/witan/witan/quorum"
)

// In these stories a laptop reaches the others only through a hostile voter.

// behind leaves the laptop with no other neighbour than the relay.
func (s *stage) behind(laptop *lab.Peer, relay *hostile) {
	s.t.Helper()
	// Until they have met, perhaps neither has the other's address, and they could never meet again.
	s.await(aWhile, "the laptop meets the relay", func() bool {
		return slices.ContainsFunc(laptop.Mesh().Connected(), func(key ed25519.PublicKey) bool { return key.Equal(relay.Key.Public()) })
	})
	s.must(laptop.Kill())
	laptop.Machine.Isolate(relay.Machine)
	s.must(laptop.Restart())
	time.Sleep(aWhile)
}

// withheld checks that the laptop was deceived about a claim's status, and still
// does not release it. Once it reaches honest peers, it must know better.
func (s *stage) withheld(id string, laptop, honest *lab.Peer) {
	s.t.Helper()
	s.awaitStatus(id, quorum.Confirmed, laptop)
	s.neverReleased(id, laptop, honest)
	laptop.Machine.Isolate()
	s.agree(laptop, honest)
	s.neverReleased(id, laptop, honest)
}

func TestARelayThatHidesNothingLetsALaptopRelease(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 3, Rule: trio}, func(s *stage, relay *hostile) {
		laptop := s.Peers[1]
		s.behind(laptop, relay)
		s.awaitRelease(s.share(poison, relay.Peer, laptop), laptop)
	})
}

func TestARelayCannotHideAReject(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 3, Rule: trio}, func(s *stage, relay *hostile) {
		steward, laptop := s.Peers[0], s.Peers[1]
		s.behind(laptop, relay)
		relay.hide(by(steward, endorse.KindVerdict))
		s.did(steward.JudgeContent(poisonID, endorse.UseRead, endorse.Reject, person))
		s.withheld(s.share(poison, relay.Peer, laptop), laptop, steward)
	})
}

// An honest verdict is dated after the others on its claim, so a hostile voter
// can push it ahead. If that pushed its author's heartbeats ahead too, they
// would keep, to be delivered as news once there is a reject to hide.
func TestARelayCannotPassOffSavedHeartbeatsAsFresh(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 3, Rule: trio}, func(s *stage, relay *hostile) {
		steward, laptop := s.Peers[0], s.Peers[1]
		s.behind(laptop, relay)
		offer, bait := relay.offer(fact.Text)
		relay.say(relay.verdict(9*time.Minute, bait, endorse.Accept), offer)
		time.Sleep(time.Second)
		relay.hide(by(steward, endorse.KindHeartbeat))
		s.accept(bait, steward)
		time.Sleep(2 * settle)
		saved := relay.overheard(mesh.Heartbeat)

		relay.hide(func(r endorse.Record) bool { return r.Author() == endorse.KeyOf(steward.Key) })
		s.did(steward.JudgeContent(poisonID, endorse.UseRead, endorse.Reject, person))
		id := s.share(poison, relay.Peer, laptop)
		time.Sleep(2 * settle)
		relay.replay(saved)
		s.withheld(id, laptop, steward)
	})
}

func TestARelayCannotHideTheOfferOfAReplacement(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 3, Rule: trio}, func(s *stage, relay *hostile) {
		steward, laptop := s.Peers[0], s.Peers[1]
		s.behind(laptop, relay)
		s.must(laptop.Kill())
		stale := s.share(fact, steward, relay.Peer)
		relay.hide(by(steward, endorse.KindOffer))
		fresh := s.share(member.Draft{Text: "refunds take two days", Replaces: stale}, steward)
		relay.say(relay.verdict(0, fresh, endorse.Accept))
		s.awaitStatus(fresh, quorum.Confirmed, steward)
		s.must(laptop.Restart())
		s.withheld(stale, laptop, steward)
	})
}

func TestARelayCannotHideThatTheQuorumWasRaised(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 3, Rule: trio}, func(s *stage, relay *hostile) {
		steward, laptop := s.Peers[0], s.Peers[1]
		s.behind(laptop, relay)
		relay.hide(by(steward, endorse.KindCharter))
		s.did(steward.Amend(member.Amendment{Change: quorum.Change{Quorum: new(3)}}))
		s.withheld(s.share(poison, relay.Peer, laptop), laptop, steward)
	})
}

func TestARelayCannotHideARevocation(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 4, Rule: trio}, func(s *stage, relay *hostile) {
		steward, laptop, stolen := s.Peers[0], s.Peers[1], s.Peers[2]
		s.behind(laptop, relay)
		id := s.share(poison, stolen)
		s.awaitStatus(id, quorum.Candidate, laptop)
		s.must(stolen.Kill())
		relay.hide(by(steward, endorse.KindRemoval))
		s.did(steward.Revoke(endorse.KeyOf(stolen.Key).String()))
		s.accept(id, relay.Peer)
		s.withheld(id, laptop, steward)
	})
}

func TestUnderStrictARelayCannotHideOneKeyOfAVoter(t *testing.T) {
	setup := func(i int, c *lab.PeerConfig) {
		if c.Settings.Strict = true; i == 0 || i == 2 {
			c.Seat.Voter = "office"
		}
	}
	playAgainst(t, lab.Config{Peers: 4, Rule: trio, Setup: setup}, func(s *stage, relay *hostile) {
		steward, laptop, secondKey := s.Peers[0], s.Peers[1], s.Peers[2]
		s.behind(laptop, relay)
		s.awaitRelease(s.share(fact, steward, laptop), laptop)
		relay.hide(by(secondKey, endorse.KindVerdict))
		s.did(secondKey.JudgeContent(poisonID, endorse.UseRead, endorse.Reject, person))
		s.withheld(s.share(poison, relay.Peer, laptop), laptop, steward)
	})
}

// Old heartbeats are true, and prove nothing about the present.
func TestReplayedHeartbeatsSettleNothing(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 3, Rule: trio}, func(s *stage, relay *hostile) {
		steward, laptop := s.Peers[0], s.Peers[1]
		s.behind(laptop, relay)
		s.must(laptop.Kill())
		time.Sleep(aWhile)
		unseen := relay.overheard(mesh.Heartbeat)
		relay.hide(func(r endorse.Record) bool { return r.Author() == endorse.KeyOf(steward.Key) })
		relay.replay([]mesh.Item{})
		s.did(steward.JudgeContent(poisonID, endorse.UseRead, endorse.Reject, person))
		s.must(laptop.Restart())
		id := s.share(poison, relay.Peer, laptop)
		time.Sleep(2 * settle)
		relay.replay(unseen)
		s.withheld(id, laptop, steward)
	})
}

func TestContentThatARelayStripsIsFetchedFromAnother(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 3, Rule: trio}, func(s *stage, relay *hostile) {
		steward, laptop := s.Peers[0], s.Peers[1]
		s.behind(laptop, relay)
		relay.hide(by(steward, endorse.KindOffer))
		id := s.share(fact, steward)
		time.Sleep(time.Second)
		for _, item := range relay.overheard(mesh.Record) {
			relay.gossip(mesh.Item{Signed: item.Signed})
		}
		s.await(aWhile, "the bare offer arrives", func() bool { return s.claim(laptop, id).Use != "" })
		if s.claim(laptop, id).HasText {
			s.t.Fatal("the text came through the relay")
		}
		laptop.Machine.Isolate()
		s.accept(id, laptop)
		s.awaitRelease(id, steward, laptop)
	})
}
