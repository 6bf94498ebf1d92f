package member

import (
	"cmp"
	"fmt"

	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// Status is a Member at a glance. It holds nothing that another member wrote.
type Status struct {
	ID        string
	Listen    []string
	Community string // empty if there is none
	Members   int    // present ones, this peer included
	Connected int
	Waiting   int // the length of [Member.Queue]
	Records   int
	Digest    string
	Claims    map[quorum.Status]int
	// Disputed holds the claims that this peer accepted and that are now disputed.
	Disputed []string
	// HeldBack counts the confirmed claims that wait because their authors are barred.
	HeldBack int
	// Stalled counts the claims that nobody has settled for long. With MoreStalled it counts only the latest.
	Stalled     int
	MoreStalled bool
	Warnings    []string
}

// Status costs no more with many records than with few.
func (m *Member) Status() (Status, error) {
	s := Status{ID: m.ID()}
	if net := m.mesh.Load(); net != nil {
		s.Listen, s.Connected = net.Addrs(), net.Stats().Connected
	}
	tier := m.tier.Load()
	if tier == nil {
		return s, nil
	}
	summary, err := tier.Summary()
	if err != nil {
		return Status{}, err
	}
	r := tier.Roster()
	s.Community, s.Records, s.Digest, s.Claims = r.Community().String(), summary.Records, summary.Digest, summary.Claims
	s.Stalled, s.MoreStalled, s.HeldBack = summary.Stalled, summary.MoreStalled, summary.HeldBack
	for _, member := range r.Members() {
		if member.State == roster.Active {
			s.Members++
		}
	}
	if m.voting() != nil {
		skipped, err := m.marked(tier, skippedSet, waits)
		if err != nil {
			return Status{}, err
		}
		s.Waiting = max(0, summary.Waiting-len(skipped))
	}
	disputed, err := m.marked(tier, disputedSet, func(c shared.Claim) bool {
		return c.Status == quorum.Disputed && c.Own == quorum.Accept && c.ReplacedBy.IsZero()
	})
	if err != nil {
		return Status{}, err
	}
	for _, c := range disputed {
		s.Disputed = append(s.Disputed, c.ID.String())
	}
	again, err := m.confirmedAgain(tier)
	s.Warnings = m.warnings(r, summary, s.Disputed, again)
	if summary.Barred > 0 {
		s.Warnings = append(s.Warnings, barredWarnings(tier, summary.HeldBack)...)
	}
	rivalled, unknown := tier.Rivalled(summary.Claims[quorum.Confirmed] <= quicklyIndexed)
	if len(rivalled) > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%d confirmed claims are rivals, so none of them is served: peer claims show %s", len(rivalled), rivalled[0]))
	}
	pairs, unread := m.contradictions(tier)
	if len(pairs) > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("released claims seem to contradict each other (pairs: %d), such as %s and %s: read them with peer claims show, and dispute the wrong one", len(pairs), pairs[0][0], pairs[0][1]))
	}
	return s, cmp.Or(err, unknown, unread)
}

const retractAdvice = "other members' agents can read such a claim until those members dispute it or accept its retraction"

func (m *Member) warnings(r *roster.Roster, summary shared.Summary, disputed, confirmedAgain []string) (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	switch me, _ := r.Member(m.self); {
	case me.State != roster.Active && me.Steward:
		warn("%v: its offers and verdicts do not count, but it is still a steward until an amendment drops it", ErrRemoved)
	case me.State != roster.Active:
		warn("%v: it hears no news, and what it signs does not count; to return, join from a new home; peer community leave frees this one for another community", ErrRemoved)
	case me.Conflict:
		warn("%v; ask a steward to retire it, and join from a new home", mayVote(me))
	}
	if m.twin.running(m.now()) {
		warn(twinWarning)
	}
	// Silence withholds nothing worth a warning until something is confirmed.
	if guard := summary.Withheld; guard != "" && (guard != shared.GuardSilence && guard != shared.GuardCatchUp || summary.Claims[quorum.Confirmed] > 0) {
		warn("no claim is released: %s", guard.Advice())
	}
	if summary.Recounting {
		warn("the roster or the rule has changed: claims already read as they should, but the totals and the digest are still being counted")
	}
	for _, rival := range r.Rivals() {
		warn("the stewards also passed a rival charter, %s, which other peers may follow: tell them", rival.ID)
	}
	for _, p := range r.Proposals() {
		if r.IsSteward(m.self) && !p.SignedBy(m.self) {
			warn("an amendment waits for this steward: read it with peer community charter")
			break
		}
	}
	switch len(disputed) {
	case 0:
	case 1:
		warn("a claim that this peer accepted is disputed: peer claims show %s", disputed[0])
	default:
		warn("%d claims that this peer accepted are disputed: peer claims --status disputed", len(disputed))
	}
	switch len(confirmedAgain) {
	case 0:
	case 1:
		warn("a claim that this peer offered and took back is confirmed: peer claims show %s; %s", confirmedAgain[0], retractAdvice)
	default:
		warn("%d claims that this peer offered and took back are confirmed, such as %s; %s", len(confirmedAgain), confirmedAgain[0], retractAdvice)
	}
	return warnings
}
