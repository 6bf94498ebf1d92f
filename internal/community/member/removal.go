package member

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// Removal is the outcome of a revoke or a retire.
type Removal struct {
	Members  []string `json:"members" doc:"The keys that are now removed"`
	Warnings []string `json:"warnings"`
}

// RevocationPreview is what a steward should know before it revokes a member.
type RevocationPreview struct {
	Members   []string `json:"members" doc:"The keys that would be revoked"`
	Confirmed int      `json:"confirmed" doc:"The claims that are confirmed now"`
	Falling   int      `json:"falling" doc:"Those of them that would not be without the member's votes"`
	Rising    int      `json:"rising" doc:"The claims that only its objections keep from being confirmed"`
	Claims    []Shift  `json:"claims" doc:"The first of those that would rise, and of those that would fall"`
	Warnings  []string `json:"warnings"`
}

// A Shift is a claim as it is, and the status that it would have.
type Shift struct {
	ClaimSummary
	Becomes string `json:"becomes" enum:"candidate,confirmed,disputed,evicted"`
}

// PreviewRevoke returns what [Member.Revoke] would do to the claims. It reads every record, and signs nothing.
func (m *Member) PreviewRevoke(name string) (RevocationPreview, error) {
	tier, err := m.Tier()
	if err != nil {
		return RevocationPreview{}, err
	}
	r := tier.Roster()
	if !r.IsSteward(m.self) {
		return RevocationPreview{}, roster.ErrNotSteward
	}
	members, err := findMembers(r, name)
	if err != nil {
		return RevocationPreview{}, err
	}
	keys := keysOf(members)
	shifts, err := tier.Foresee(keys)
	if err != nil {
		return RevocationPreview{}, err
	}
	summary, err := tier.Summary()
	if err != nil {
		return RevocationPreview{}, err
	}
	p := RevocationPreview{Members: texts(keys), Confirmed: summary.Claims[quorum.Confirmed], Warnings: warningsWithout(r, keys)}
	returning, err := returningAfter(tier, shifts)
	if err != nil {
		return RevocationPreview{}, err
	}
	if len(returning) > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("replaced or retracted text would be served again, since what took its place would fall: %s (%d in all); "+
			"have other members accept those replacements first", strings.Join(returning[:min(len(returning), maxReturning)], ", "), len(returning)))
	}
	for _, s := range shifts {
		n := &p.Falling
		if s.To == quorum.Confirmed {
			n = &p.Rising
		}
		if *n++; *n > maxShifts {
			continue
		}
		c, err := tier.Claim(s.Claim)
		if err != nil {
			return RevocationPreview{}, err
		}
		p.Claims = append(p.Claims, Shift{summarize(c), s.To.String()})
	}
	return p, nil
}

// returningAfter returns the confirmed claims that are hidden only by claims which would fall.
func returningAfter(tier *shared.Tier, shifts []shared.Shift) (ids []string, _ error) {
	falls := map[endorse.ID]bool{}
	for _, s := range shifts {
		falls[s.Claim] = s.To == quorum.Candidate
	}
	for _, s := range shifts {
		c, err := tier.Standing(s.Claim)
		if err == nil && falls[c.ID] && !c.Replaced() {
			for err == nil && falls[c.ID] && !c.Replaces.IsZero() {
				c, err = tier.Standing(c.Replaces)
			}
			if err == nil && !falls[c.ID] && c.Status == quorum.Confirmed && !c.Content.IsEmpty() {
				ids = append(ids, c.ID.String())
			}
		}
		if err != nil && !errors.Is(err, shared.ErrUnknownClaim) {
			return nil, err
		}
	}
	return ids, nil
}

func keysOf(members []roster.Member) (keys []endorse.Key) {
	for _, member := range members {
		keys = append(keys, member.Key)
	}
	return keys
}

// warningsWithout says what is amiss in r once some keys are removed.
func warningsWithout(r *roster.Roster, removed []endorse.Key) []string {
	voters := map[string]string{}
	for _, member := range r.Members() {
		if member.State == roster.Active && member.Voter != "" && !slices.Contains(removed, member.Key) {
			voters[member.Voter] = member.Family
		}
	}
	warnings := r.Rule().Warnings(voters)
	if i := slices.IndexFunc(removed, r.IsSteward); i >= 0 {
		warnings = append(warnings,
			"it is still a steward, and can admit and remove members, until: peer community amend --remove-steward "+removed[i].String())
	}
	return warnings
}

// Revoke removes a key, or every key of a voter, and undoes its votes everywhere. It is final.
func (m *Member) Revoke(member string) (Removal, error) { return m.remove(member, 0) }

// Retire removes a key, or every key of a voter. Its records until now still count. It is final.
func (m *Member) Retire(member string) (Removal, error) { return m.remove(member, m.time()) }

func (m *Member) remove(name string, cutoff endorse.Time) (Removal, error) {
	var removed []endorse.Key
	err := m.act(func(d *delivery) error {
		if !d.roster.IsSteward(m.self) {
			return roster.ErrNotSteward
		}
		members, err := findMembers(d.roster, name)
		if err != nil {
			return err
		}
		removed = keysOf(members)
		for _, member := range members {
			if member.State == roster.Revoked || member.State == roster.Retired && cutoff != 0 {
				continue
			}
			if err := d.sign(m.time(), endorse.Removal{Member: member.Key, Cutoff: cutoff}, nil); err != nil {
				return err
			}
		}
		if cutoff == 0 {
			return m.cancelInvitationsOf(removed)
		}
		return nil
	})
	if err != nil {
		return Removal{}, err
	}
	return Removal{Members: texts(removed), Warnings: warningsWithout(m.roster(), removed)}, nil
}
