package owner

import (
	"context"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
)

// Supersede stops serving a source or a text that is out of date. What was made from it stays.
func (o *Owner) Supersede(ctx context.Context, target keeper.Target) (gate.Revocation, error) {
	return o.withClaimsThatQuote(o.gate().Supersede(ctx, target))
}

// PreviewSupersede returns what [Owner.Supersede] would, and changes nothing.
func (o *Owner) PreviewSupersede(target keeper.Target) (gate.Revocation, error) {
	return o.withClaimsThatQuote(o.gate().PreviewSupersede(target))
}

// Revoke makes a source or a text, and all that descends from it, unavailable.
func (o *Owner) Revoke(ctx context.Context, target keeper.Target) (gate.Revocation, error) {
	return o.withClaimsThatQuote(o.withUnsent(o.gate().Revoke(ctx, target)))
}

// PreviewRevoke returns what [Owner.Revoke] would, and changes nothing.
func (o *Owner) PreviewRevoke(target keeper.Target) (gate.Revocation, error) {
	return o.withClaimsThatQuote(o.withUnsent(o.gate().PreviewRevoke(target)))
}

// withUnsent marks the calls in a report whose tool never got the text.
func (o *Owner) withUnsent(report gate.Revocation, err error) (gate.Revocation, error) {
	if err != nil {
		return report, err
	}
	for _, call := range report.Calls {
		entries, err := o.Audit(keeper.AuditFilter{Before: call + 1}, 1)
		if err != nil {
			return report, err
		}
		if len(entries) == 1 && entries[0].Result == keeper.CallNeverSent {
			report.Unsent = append(report.Unsent, call)
		}
	}
	return report, nil
}

// withClaimsThatQuote adds to a report the released claims that hold a taken text
// among other text, as a shared file holds each section that was imported from it.
// They are other bytes, so nothing takes them back, and agents go on reading them.
func (o *Owner) withClaimsThatQuote(report gate.Revocation, err error) (gate.Revocation, error) {
	if err != nil {
		return report, err
	}
	taken := slices.Concat(report.Superseded, report.Invalidated)
	quoting, err := o.gate().ClaimsQuoting(taken)
	for _, id := range quoting {
		known := slices.ContainsFunc(report.StillServed, func(s gate.Served) bool { return s.ID == id })
		if !known && !slices.Contains(report.Claims, id) {
			report.StillServed = append(report.StillServed, gate.Served{ID: id, Sources: []string{"community"}})
		}
	}
	return report, err
}
