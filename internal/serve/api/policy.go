package api

import (
	"context"

	"github.com/witan/witan/internal/peer/owner"
)

// Policy returns the rules in force.
var Policy = get("show-policy", "/v1/policy", "The policy in force",
	noInput((*owner.Owner).Policy))

// PolicyChange holds new rules.
type PolicyChange struct {
	Text string `json:"text"`
}

// SetPolicy puts rules in force. If they are refused, the old ones stay.
var SetPolicy = post("set-policy", "/v1/policy", "Replace the policy",
	func(_ context.Context, o *owner.Owner, in PolicyChange) (owner.PolicyText, error) {
		return o.SetPolicy(in.Text)
	})
