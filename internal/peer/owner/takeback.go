package owner

import (
	"context"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
)

// Supersede stops serving a source or a text that is out of date. What was made from it stays.
func (o *Owner) Supersede(ctx context.Context, target keeper.Target) (gate.Revocation, error) {
	return o.gate().Supersede(ctx, target)
}

// PreviewSupersede returns what [Owner.Supersede] would, and changes nothing.
func (o *Owner) PreviewSupersede(target keeper.Target) (gate.Revocation, error) {
	return o.gate().PreviewSupersede(target)
}

// Revoke makes a source or a text, and all that descends from it, unavailable.
func (o *Owner) Revoke(ctx context.Context, target keeper.Target) (gate.Revocation, error) {
	return o.withUnsent(o.gate().Revoke(ctx, target))
}

// PreviewRevoke returns what [Owner.Revoke] would, and changes nothing.
func (o *Owner) PreviewRevoke(target keeper.Target) (gate.Revocation, error) {
	return o.withUnsent(o.gate().PreviewRevoke(target))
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
