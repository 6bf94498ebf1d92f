package member

import (
	"fmt"
	"strings"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/tiers/shared"
)

// Peer describes one admitted key, with its record. The record never enters the rule.
type Peer struct {
	ID        string    `json:"id"`
	Voter     string    `json:"voter" doc:"The vote that its verdicts count under; empty if it has none"`
	Family    string    `json:"family"`
	Hub       bool      `json:"hub"`
	Steward   bool      `json:"steward"`
	State     string    `json:"state" enum:"active,retired,revoked"`
	Self      bool      `json:"self"`
	Connected bool      `json:"connected"`
	Since     time.Time `json:"since"`
	HeardAt   time.Time `json:"heard_at,omitzero" doc:"This peer is sure to hold all its verdicts up to then"`
	shared.Conduct
	// The record of its voter's offers, or of its own if it has no vote.
	Failed int  `json:"failed" doc:"Offers that are evicted, or were objected to and never confirmed, since the owner last cleared them"`
	Limit  int  `json:"limit" doc:"The failed offers that bar it"`
	Barred bool `json:"barred" doc:"This peer releases nothing new that it has offered"`
}

// Members lists everyone who was ever admitted, longest-standing first.
func (m *Member) Members() (peers []Peer, err error) {
	tier, err := m.Tier()
	if err != nil {
		return nil, err
	}
	activity, err := tier.Activity()
	if err != nil {
		return nil, err
	}
	connected := map[endorse.Key]bool{}
	if net := m.mesh.Load(); net != nil {
		for _, key := range net.Connected() {
			connected[endorse.Key(key)] = true
		}
	}
	authors := tier.Authors()
	for _, member := range tier.Roster().Members() {
		a, author := activity[member.Key], authors[member.Key]
		peers = append(peers, Peer{
			ID: member.Key.String(), Voter: member.Voter, Family: member.Family, Hub: member.Hub, Steward: member.Steward,
			State: string(member.State), Self: member.Key == m.self, Connected: connected[member.Key],
			Since: member.Since.Time(), HeardAt: a.HeardAt.Time(), Conduct: a.Conduct,
			Failed: author.Failed, Limit: author.Limit, Barred: author.Barred,
		})
	}
	return peers, nil
}

// findMembers returns the key with this id, or else all keys of the voter with
// this name, or else the one key whose id starts so.
func findMembers(r *roster.Roster, name string) ([]roster.Member, error) {
	var voter, prefixed []roster.Member
	for _, member := range r.Members() {
		switch id := member.Key.String(); {
		case name == "":
		case id == name:
			return []roster.Member{member}, nil
		case member.Voter == name:
			voter = append(voter, member)
		case strings.HasPrefix(id, name):
			prefixed = append(prefixed, member)
		}
	}
	switch {
	case len(voter) > 0:
		return voter, nil
	case len(prefixed) > 1:
		return nil, fmt.Errorf("%w: more than one member has an id that starts with %q: give more of it", ErrRefused, name)
	case len(prefixed) == 0:
		return nil, fmt.Errorf("%w: %.80q", ErrUnknownMember, name)
	}
	return prefixed, nil
}
