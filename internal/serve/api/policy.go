package api

import (
	"context"

	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/node"
)

// PolicyText is the gate's Cedar rules.
type PolicyText struct {
	Text    string `json:"text"`
	Version string `json:"version"`
	Default bool   `json:"default" doc:"Whether these are the rules that a new peer starts with"`
}

// Policy returns the rules in force.
var Policy = get("show-policy", "/v1/policy", "The policy in force",
	func(_ context.Context, n *node.Node, _ None) (PolicyText, error) { return policyOf(n) })

// PolicyChange holds new rules.
type PolicyChange struct {
	Text string `json:"text"`
}

// SetPolicy puts rules in force. If they are refused, the old ones stay.
var SetPolicy = post("set-policy", "/v1/policy", "Replace the policy",
	func(_ context.Context, n *node.Node, in PolicyChange) (PolicyText, error) {
		version, err := n.Gate.SetPolicy(in.Text)
		if err != nil {
			return PolicyText{}, hint.With(err, "the old policy stays in force; try a draft with: peer policy check FILE")
		}
		n.Log.Info("policy changed", "version", version)
		return policyOf(n)
	})

func policyOf(n *node.Node) (PolicyText, error) {
	text, version, err := n.Gate.Policy()
	return PolicyText{text, version, version == policy.Default().Version()}, err
}
