package member

import (
	"fmt"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/shared"
)

// ContentOf returns the id of a claim's content, and its text if that is here.
func (m *Member) ContentOf(claim string) (content, text string, err error) {
	tier, err := m.Tier()
	if err != nil {
		return "", "", err
	}
	c, err := find(tier, claim)
	if err == nil && (!c.Offered || c.Content.IsEmpty()) {
		err = fmt.Errorf("%w of %s", shared.ErrNoContent, c.ID)
	}
	return c.Content.String(), c.Text, err
}

// ClaimsWhoseText returns the claims whose text passes a test. It reads them all.
func (m *Member) ClaimsWhoseText(passes func(string) bool) (ids []string, err error) {
	tier := m.tier.Load()
	if tier == nil {
		return nil, nil
	}
	for c, err := range pages(func(after endorse.ID) ([]shared.Claim, error) {
		return tier.Claims(shared.Filter{After: after, Limit: page})
	}) {
		if err != nil {
			return nil, err
		}
		if passes(c.Text) {
			ids = append(ids, c.ID.String())
		}
	}
	return ids, nil
}

// Erase deletes contents from this peer, and returns the claims on them, whose records it keeps.
func (m *Member) Erase(contents ...string) (claims []string, err error) {
	tier := m.tier.Load()
	if tier == nil {
		return nil, nil
	}
	var ids []endorse.ContentID
	for _, content := range slices.Compact(slices.Sorted(slices.Values(contents))) {
		id, err := endorse.ParseContentID(content)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	erased, err := tier.Erase(ids...)
	for _, id := range erased {
		m.inbox.post([]shared.Change{{Claim: id}})
		claims = append(claims, id.String())
	}
	return claims, err
}
