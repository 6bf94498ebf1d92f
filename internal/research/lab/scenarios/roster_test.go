package scenarios

import (
	"slices"
	"testing"
	"time"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/research/lab"
	"github.com/witan/witan/quorum"
)

// withThreeStewards makes stewards of the first three peers.
func (s *stage) withThreeStewards() (a, b, c *lab.Peer) {
	s.t.Helper()
	a, b, c = s.Peers[0], s.Peers[1], s.Peers[2]
	s.did(a.Amend(member.Amendment{AddStewards: []string{b.ID(), c.ID()}}))
	s.agree(s.Peers...)
	return a, b, c
}

// pass has a majority of the stewards sign an amendment.
func (s *stage) pass(a member.Amendment, proposer, seconder *lab.Peer) {
	s.t.Helper()
	proposed, err := proposer.Amend(a)
	s.must(err)
	s.await(aWhile, "the amendment is seconded", func() bool {
		_, err := seconder.Approve(proposed.ID)
		return err == nil
	})
}

func TestRosterChangesOnBothSidesOfAPartitionMerge(t *testing.T) {
	play(t, lab.Config{Peers: 6, Rule: team}, func(s *stage) {
		a, b, c := s.withThreeStewards()
		revoked, retired, voter := s.Peers[3], s.Peers[4], s.Peers[5]
		kept := s.share(fact, retired, a, b, c)
		s.agree(s.Peers...)
		s.Partition([]*lab.Peer{c, revoked, voter})

		// Each side removes a member of the other, and confirms a claim with that other's victim.
		s.did(a.Revoke(revoked.ID()))
		s.did(c.Retire(retired.ID()))
		time.Sleep(time.Second)
		newcomer, err := s.Add(s.within(aWhile))
		s.must(err)
		s.pass(member.Amendment{Change: quorum.Change{Quorum: new(4)}}, a, b)
		left := s.share(member.Draft{Text: "transfers take a day"}, a, b, retired, newcomer)
		right := s.share(poison, revoked, c, voter)
		s.awaitRelease(left, a, newcomer)
		s.awaitRelease(right, c, voter)

		s.Heal()
		honest := []*lab.Peer{a, b, c, voter, newcomer}
		s.agree(honest...)
		for id, want := range map[string]int{kept: 4, left: 3, right: 2} {
			if got := s.claim(voter, id); got.Accepts != want || (got.Status == "confirmed") != (want == 4) {
				s.t.Errorf("%q is %s with %d accepts, want %d", got.Text, got.Status, got.Accepts, want)
			}
		}
		s.accept(left, voter)
		s.awaitRelease(left, honest...)
	})
}

// The stewards who drop another cannot list what they have not seen.
func TestWhatADroppedStewardDidInAPartitionIsUndone(t *testing.T) {
	play(t, lab.Config{Peers: 5, Rule: team}, func(s *stage) {
		a, b, dropped := s.withThreeStewards()
		victim, witness := s.Peers[3], s.Peers[4]
		id := s.share(fact, victim, a, b)
		s.agree(s.Peers...)
		s.Partition([]*lab.Peer{dropped, witness})

		s.did(dropped.Revoke(victim.ID()))
		s.await(aWhile, "the revocation undoes a vote", func() bool { return s.claim(witness, id).Accepts == 2 })
		s.pass(member.Amendment{RemoveStewards: []string{dropped.ID()}}, a, b)

		s.Heal()
		s.agree(s.Peers...)
		s.awaitRelease(id, s.Peers...)
	})
}

func TestLaptopsThatAreNeverAwakeTogetherAgreeThroughAHub(t *testing.T) {
	seats := func(i int, c *lab.PeerConfig) { c.Seat.Hub = i == 0 }
	play(t, lab.Config{Peers: 4, Rule: team, Setup: seats}, func(s *stage) {
		hub, laptops := s.Peers[0], s.Peers[1:]
		for _, p := range laptops {
			p.Machine.Isolate(hub.Machine)
			s.must(p.Kill())
		}
		shift := func(p *lab.Peer, work func()) {
			p.Machine.Move()
			s.must(p.Restart())
			work()
			time.Sleep(aWhile)
			s.agree(p, hub)
			s.must(p.Kill())
		}
		var id string
		shift(laptops[0], func() { id = s.share(fact, laptops[0]) })
		shift(laptops[1], func() { s.accept(id, laptops[1]) })
		last := laptops[2]
		shift(last, func() {
			s.accept(id, last)
			s.neverReleased(id, last) // the others may have objections that they have not sent
		})
		for _, p := range laptops[:2] {
			shift(p, func() {})
		}
		shift(last, func() { s.awaitRelease(id, last) })
	})
}

func TestMembersThatMovedDuringAPartitionAreFoundAgain(t *testing.T) {
	play(t, lab.Config{Peers: 4, Rule: team}, func(s *stage) {
		fixed, movers := s.Peers[0], s.Peers[1:]
		time.Sleep(aWhile)
		s.Partition(s.Peers[:2])
		for _, p := range movers {
			s.must(p.Kill())
			p.Machine.Move()
			s.must(p.Restart())
		}
		time.Sleep(aWhile)
		s.Heal()
		s.await(2*aWhile, "all are connected to all", func() bool {
			return !slices.ContainsFunc(s.Peers, func(p *lab.Peer) bool { return len(p.Mesh().Connected()) < len(movers) })
		})
		s.must(fixed.Kill())
		s.awaitRelease(s.share(fact, movers[0], movers[1:]...), movers...)
	})
}
