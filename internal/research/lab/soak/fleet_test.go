package soak

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// A seat holds one whole peer, with a home on disk.
type seat struct {
	*node.Node // nil while it is down
	id         string
	dir        home.Dir
	shared     []string // the claims that it offered
}

// A fleet is a community of a fixed size. The first member is the steward.
type fleet struct {
	t       *testing.T
	random  *rand.Rand
	net     *loopback
	members []*seat
	recent  []string       // the claims that are being voted on
	did     map[string]int // how often each thing happened
}

func newFleet(t *testing.T, size int) *fleet {
	f := &fleet{t: t, random: rand.New(rand.NewPCG(1, 2)), net: newLoopback(), members: make([]*seat, size), did: map[string]int{}}
	for i := range size {
		f.admit(i)
	}
	return f
}

func (f *fleet) steward() *member.Member { return f.members[0].Community }

// admit puts a new peer in seat i.
func (f *fleet) admit(i int) {
	f.members[i] = &seat{dir: home.Dir(f.t.TempDir())}
	f.start(i)
	if i == 0 {
		_, err := f.steward().Create("soak", quorum.Params{Rule: quorum.Margin, Quorum: 3, Weight: 1, Evict: 2, Hostile: 1}, member.Seat{})
		must(f.t, err)
		return
	}
	invitation, err := f.steward().Invite(member.InviteOptions{})
	must(f.t, err)
	must(f.t, await(f.t, "the newcomer has joined", func() bool { // on a busy machine it may have to ask again
		_, err = f.members[i].Community.Join(f.t.Context(), invitation.Text)
		return !errors.Is(err, mesh.ErrUnreachable) && !errors.Is(err, mesh.ErrNotCaughtUp)
	}))
	must(f.t, err)
	f.did["joins"]++
}

func (f *fleet) start(i int) {
	m := f.members[i]
	h, err := home.Open(m.dir)
	must(f.t, err)
	m.Node, err = node.Open(h, node.Options{})
	must(f.t, err)
	m.id = m.Community.ID()
	must(f.t, m.Community.Start(f.net.options(i, m.id)))
	m.Wake()
}

func (f *fleet) stop(i int) {
	if m := f.members[i]; m.Node != nil {
		must(f.t, m.Close())
		m.Node = nil
	}
}

func (f *fleet) close() {
	for i := range f.members {
		f.stop(i)
	}
	f.net.conns.Clear()
}

// partition cuts off a random half.
func (f *fleet) partition() {
	var ids []string
	for _, i := range f.random.Perm(len(f.members))[:len(f.members)/2] {
		ids = append(ids, f.members[i].id)
	}
	f.did["connections cut"] += f.net.cut(ids...)
	f.did["partitions"]++
}

// revoke removes the member in seat i, which goes on running and signing.
func (f *fleet) revoke(i int) {
	_, err := f.steward().Revoke(f.members[i].id)
	must(f.t, err)
	f.did["revocations"]++
}

// replace gives seat i to a newcomer.
func (f *fleet) replace(i int) {
	f.stop(i)
	must(f.t, os.RemoveAll(string(f.members[i].dir)))
	f.admit(i)
}

// act has a random member share a claim, or judge a recent one.
func (f *fleet) act() {
	m := f.members[f.random.IntN(len(f.members))]
	if m.Node == nil {
		return
	}
	var what string
	var err error
	if roll := f.random.IntN(10); roll < 2 || len(f.recent) == 0 {
		what, err = "shares", f.share(m)
	} else if claim := f.recent[f.random.IntN(len(f.recent))]; roll == 2 {
		what = "disputes"
		_, err = m.Community.Dispute(claim, member.Judge{}, "it is out of date")
	} else if roll == 3 {
		what = "rejects"
		_, err = m.Community.Reject(claim, member.Judge{})
	} else {
		what = "accepts"
		_, err = m.Community.Accept(claim, member.Judge{})
	}
	expected := []error{shared.ErrUnknownClaim, shared.ErrNoContent, shared.ErrBelowStanding, member.ErrRemoved, roster.ErrExcluded}
	if !slices.ContainsFunc(expected, func(e error) bool { return errors.Is(err, e) }) {
		must(f.t, err)
		f.did[what]++
	}
}

func (f *fleet) share(m *seat) error {
	claim, err := m.Community.Share(member.Draft{Text: fmt.Sprintf("Refunds on route %d take five days.", f.did["shares"])})
	if err == nil {
		m.shared = append(m.shared, claim)
		f.recent = append(f.recent[max(0, len(f.recent)-3):], claim)
	}
	return err
}

// settle waits until all members have one digest and their usual neighbours.
func (f *fleet) settle() {
	const neighbours = 8
	must(f.t, await(f.t, "all members are connected and have one digest", func() bool {
		want := f.status(f.members[0])
		return !slices.ContainsFunc(f.members, func(m *seat) bool {
			got := f.status(m)
			return got.Digest != want.Digest || got.Connected < min(neighbours, len(f.members)-1)
		})
	}))
}

func (f *fleet) status(m *seat) member.Status {
	s, err := m.Community.Status()
	must(f.t, err)
	return s
}

// statuses maps each claim that m lists to its status.
func (f *fleet) statuses(m *seat) map[string]string {
	claims, err := m.Community.Claims(member.Filter{})
	must(f.t, err)
	byClaim := map[string]string{}
	for _, c := range claims {
		byClaim[c.ID] = c.Status
	}
	return byClaim
}
