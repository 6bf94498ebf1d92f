package api

import (
	"context"

	"github.com/witan/witan/internal/peer/node"
)

// Doctor checks the peer, and says which promises hold for each agent.
var Doctor = get("doctor", "/v1/doctor", "Check the peer",
	func(ctx context.Context, n *node.Node, _ None) (node.Diagnosis, error) { return n.Diagnose(ctx), nil })
