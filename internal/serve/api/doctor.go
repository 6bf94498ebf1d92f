package api

import (
	"context"
	"os"

	"github.com/witan/witan/internal/peer/owner"
)

// Doctor checks the peer, and says which promises hold for each agent.
var Doctor = get("doctor", "/v1/doctor", "Check the peer",
	func(ctx context.Context, o *owner.Owner, _ None) (owner.Diagnosis, error) {
		d, held := o.Diagnose(ctx), "no other process holds the home"
		if holder := serverOf(ctx).options.Holder; holder != owner.HeldByCommand {
			held = "the home is held by " + holder.Describe(os.Getpid())
		}
		d.Findings = append(d.Findings, owner.Finding{Check: "holder", Level: owner.Fine, Detail: held})
		return d, nil
	})
