package scenarios

import (
	"fmt"
	"strings"
	"testing"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/research/lab"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// A member with a good claim behind it offers poison until one gets through. It has the default allowance.
func TestAuthorWhoTriesUntilItWinsIsWithheldEverywhere(t *testing.T) {
	play(t, lab.Config{Peers: 5, Rule: team}, func(s *stage) {
		author, judges, bystander := s.Peers[4], s.Peers[:3], s.Peers[3]
		good := s.share(fact, author, judges[:2]...)
		s.awaitRelease(good, s.Peers...)

		var attempts []string
		for i := range team.Allowance().Limit(quorum.Record{Succeeded: 2}) {
			attempts = append(attempts, s.share(member.Draft{Text: fmt.Sprint(poison.Text, i)}, author))
		}
		for i, id := range attempts {
			for _, p := range judges[:1+i%2*2] { // half are left with one reject, and half evicted
				s.await(aWhile, "the judge holds the text", func() bool { return s.claim(p, id).HasText })
				s.did(p.Reject(id, person))
			}
		}
		won := s.share(poison, author, judges[:2]...)
		s.must(bystander.Restart())
		newcomer, err := s.Add(s.within(patience))
		s.must(err)
		s.awaitStatus(won, quorum.Confirmed, s.Peers...)
		s.neverReleased(won, s.Peers...)
		s.agree(s.Peers...)
		for _, p := range s.Peers {
			status, err := p.Status()
			s.must(err)
			if c := s.claim(p, won); c.Withheld != string(shared.GuardAuthor) || !strings.Contains(strings.Join(status.Warnings, ""), author.ID()) {
				t.Fatalf("%s has %+v, and warns %q", p.Name, c, status.Warnings)
			}
			if s.claim(p, good).Released != (p != newcomer) {
				t.Fatalf("%s has the earlier claim as %+v", p.Name, s.claim(p, good))
			}
		}

		s.did(bystander.Clear(author.ID()))
		s.awaitRelease(won, bystander)
		s.neverReleased(won, judges...)
		s.did(judges[2].Dispute(won, person, "review goes on"))
		s.awaitStatus(won, quorum.Disputed, s.Peers...)
	})
}
