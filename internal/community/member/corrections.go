package member

// Corrections returns up to limit unsettled claims that are offered in place of one.
func (m *Member) Corrections(claim string, limit int) (pending []ClaimSummary, _ error) {
	tier, err := m.Tier()
	if err != nil {
		return nil, err
	}
	id, err := tier.Resolve(claim)
	if err != nil {
		return nil, err
	}
	found, err := tier.Corrections(id, limit)
	for _, c := range found {
		pending = append(pending, summarize(c))
	}
	return pending, err
}
