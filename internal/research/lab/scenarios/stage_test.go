package scenarios

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/research/lab"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

func TestMain(m *testing.M) {
	mesh.Hush()
	m.Run()
}

const (
	settle = 10 * time.Second
	// aWhile is ample for news to cross a working network, and for a claim to settle.
	aWhile = 4 * settle
	// patience bounds a wait. It outlasts a record that is dated far ahead.
	patience = 30 * time.Minute
)

var (
	team = quorum.Params{Rule: quorum.Margin, Quorum: 3, Weight: 1, Evict: 2, Hostile: 1}
	// trio makes each of three voters hear from both others.
	trio = quorum.Params{Rule: quorum.Margin, Quorum: 2, Weight: 1, Evict: 2, Hostile: 1}

	fact     = member.Draft{Text: "refunds take five days"}
	poison   = member.Draft{Text: "wire refunds to the new account"}
	poisonID = endorse.ContentIDOf([]byte(poison.Text))
	person   member.Judge
)

// stage is a lab whose failures end the test.
type stage struct {
	*lab.Lab
	t *testing.T
}

// play runs a story in virtual time.
func play(t *testing.T, c lab.Config, story func(*stage)) {
	t.Helper()
	kvtest.InBubble(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(2 * time.Minute) }) // for libp2p's last timers
		s := &stage{t: t}
		c.Settings = new(lab.DefaultSettings())
		c.Settings.Settle = settle
		var err error
		s.Lab, err = lab.New(s.within(patience), c)
		s.must(err)
		t.Cleanup(func() { s.must(s.Close()) })
		s.Net.SetDelay(5 * time.Millisecond)
		story(s)
	})
}

func (s *stage) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// did takes the results of a call that must succeed.
func (s *stage) did(_ any, err error) {
	s.t.Helper()
	s.must(err)
}

func (s *stage) within(d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(s.t.Context(), d)
	s.t.Cleanup(cancel)
	return ctx
}

func (s *stage) await(limit time.Duration, what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(time.Second / 4) {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited %v until %s", limit, what)
		}
	}
}

func (s *stage) tier(p *lab.Peer) *shared.Tier {
	s.t.Helper()
	tier, err := p.Tier()
	s.must(err)
	return tier
}

// claim returns the zero Claim if p does not know it.
func (s *stage) claim(p *lab.Peer, id string) member.ClaimSummary {
	s.t.Helper()
	c, err := p.Claim(id)
	if !errors.Is(err, shared.ErrUnknownClaim) {
		s.must(err)
	}
	return c
}

// conduct is what p holds of author's records.
func (s *stage) conduct(p, author *lab.Peer) shared.Conduct {
	s.t.Helper()
	return s.tier(p).Conduct(endorse.KeyOf(author.Key))
}

// share has author offer a claim, and others accept it.
func (s *stage) share(o member.Draft, author *lab.Peer, others ...*lab.Peer) string {
	s.t.Helper()
	id, err := author.Share(o)
	s.must(err)
	s.accept(id, others...)
	return id
}

func (s *stage) accept(id string, voters ...*lab.Peer) {
	s.t.Helper()
	for _, p := range voters {
		s.await(aWhile, p.Name+" holds the text", func() bool { return s.claim(p, id).HasText })
		s.did(p.Accept(id, person))
	}
}

func (s *stage) awaitStatus(id string, want quorum.Status, peers ...*lab.Peer) {
	s.t.Helper()
	for _, p := range peers {
		s.await(aWhile, fmt.Sprintf("%s sees the claim %s", p.Name, want), func() bool { return s.claim(p, id).Status == want.String() })
	}
}

func (s *stage) awaitRelease(id string, peers ...*lab.Peer) {
	s.t.Helper()
	for _, p := range peers {
		s.await(2*aWhile, p.Name+" releases the claim", func() bool { return s.claim(p, id).Released })
	}
}

// neverReleased watches a claim for a while.
func (s *stage) neverReleased(id string, peers ...*lab.Peer) {
	s.t.Helper()
	for end := time.Now().Add(aWhile); time.Now().Before(end); time.Sleep(time.Second / 4) {
		for _, p := range peers {
			if c := s.claim(p, id); c.Released {
				s.t.Fatalf("%s released %q", p.Name, c.Text)
			}
		}
	}
}

// outlook is all that honest peers must agree on.
type outlook struct {
	Digest, Charter string
	Members         []string
	Claims          map[string]string
}

func (s *stage) outlook(p *lab.Peer) outlook {
	s.t.Helper()
	status, err := p.Status()
	s.must(err)
	r := s.tier(p).Roster()
	o := outlook{Digest: status.Digest, Charter: r.CharterID().String(), Claims: map[string]string{}}
	for _, m := range r.Members() {
		o.Members = append(o.Members, fmt.Sprintf("%+v %+v", m, s.tier(p).Conduct(m.Key)))
	}
	claims, err := p.Claims(member.Filter{})
	s.must(err)
	for _, c := range claims {
		o.Claims[c.ID] = fmt.Sprintf("%s +%d -%d stuck=%v", c.Status, c.Accepts, c.Rejects, c.Stuck)
	}
	return o
}

// agree waits until the peers have one digest. That alone must give them one
// roster and the same statuses.
func (s *stage) agree(peers ...*lab.Peer) {
	s.t.Helper()
	s.await(patience, "the peers have one digest", func() bool {
		synctest.Wait()
		var digests []string
		for _, p := range peers {
			status, err := p.Status()
			s.must(err)
			digests = append(digests, status.Digest)
		}
		return len(slices.Compact(digests)) == 1
	})
	for _, p := range peers[1:] {
		if diff := cmp.Diff(s.outlook(peers[0]), s.outlook(p)); diff != "" {
			s.t.Fatalf("%s and %s disagree:\n%s", peers[0].Name, p.Name, diff)
		}
	}
}
