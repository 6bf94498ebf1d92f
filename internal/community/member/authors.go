package member

import (
	"fmt"

	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/tiers/shared"
)

// A Clearance is what forgiving an author's failed offers does on this peer.
type Clearance struct {
	Member string         `json:"member" doc:"One of the author's keys"`
	Failed int            `json:"failed" doc:"The offers that are forgiven"`
	Limit  int            `json:"limit" doc:"The further failures that bar it again"`
	Claims []ClaimSummary `json:"claims" doc:"The confirmed claims that were withheld for it"`
}

// PreviewClear returns what [Member.Clear] would, and changes nothing.
func (m *Member) PreviewClear(name string) (Clearance, error) { return m.clear(name, false) }

// Clear forgives, on this peer alone, the offers of a member that have failed so far,
// and those of its voter's other keys. Their confirmed claims are then released.
func (m *Member) Clear(name string) (Clearance, error) { return m.clear(name, true) }

func (m *Member) clear(name string, apply bool) (Clearance, error) {
	tier, err := m.Tier()
	if err != nil {
		return Clearance{}, err
	}
	members, err := findMembers(tier.Roster(), name)
	if err != nil {
		return Clearance{}, err
	}
	key := members[0].Key
	held, err := tier.HeldBackFor(key)
	if err != nil {
		return Clearance{}, err
	}
	author := tier.Authors()[key]
	c := Clearance{Member: key.String(), Failed: author.Failed, Limit: author.Limit}
	for _, claim := range held {
		c.Claims = append(c.Claims, summarize(claim))
	}
	if apply {
		err = tier.Clear(key)
	}
	return c, err
}

// barredWarnings names an author by its key, since a voter's name is a steward's word. Removing it
// is the other way to end the warning.
func barredWarnings(tier *shared.Tier, heldBack int) []string {
	authors := tier.Authors()
	for _, member := range tier.Roster().Members() {
		if a := authors[member.Key]; a.Barred && member.State == roster.Active {
			return []string{fmt.Sprintf("a member is barred after %d failed offers, so this peer releases nothing new from it (confirmed claims held back: %d); "+
				"see who with peer community members, and what waits with: peer community clear %s --dry-run", a.Failed, heldBack, member.Key)}
		}
	}
	return nil
}
