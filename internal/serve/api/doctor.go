package api

import (
	"context"

	"github.com/witan/witan/internal/peer/owner"
)

// Doctor checks the peer, and says which promises hold for each agent.
var Doctor = get("doctor", "/v1/doctor", "Check the peer",
	func(ctx context.Context, o *owner.Owner, _ None) (owner.Diagnosis, error) {
		return o.Diagnose(ctx), nil
	})
