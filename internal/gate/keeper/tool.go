package keeper

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/reader"
	"github.com/witan/witan/tiers"
)

// A Tool is one that planners can call. With neither Run nor Relay it is a
// declared one: a function that the agent's own process runs.
type Tool struct {
	gate.Tool
	// Server is the name under which the owner added it, if any.
	Server string
	// Relay calls a wrapped server, in place of Run. Its result is the server's own answer, if there was one.
	Relay func(ctx context.Context, arguments json.RawMessage) (text string, result json.RawMessage, err error)
}

// IsDeclared reports whether the tool runs in the agent's own process.
func (t Tool) IsDeclared() bool { return t.Run == nil && t.Relay == nil }

func (t Tool) isHigh() bool { return t.High || t.Profile.Effect == gate.HighImpact }

// ToolsOf returns, by name, the tools that an agent could call in some conversation.
func (g *Gate) ToolsOf(agent gate.Agent) (map[string]Tool, error) {
	if len(agent.Namespaces) == 0 {
		agent.Namespaces = []string{DefaultNamespace}
	}
	return read(g, func(t *txn) (map[string]Tool, error) {
		tools := map[string]Tool{}
		for name, tool := range t.Tools {
			permitted := func(namespace string) bool {
				facts := decide.CallFacts(agent, tiers.Scope{Namespace: namespace}, name, tool.isHigh(), tool.Profile.Effect)
				return t.Shadow || t.policy.MayEverCall(facts)
			}
			if decide.MayUse(agent, name, tool.Server) && slices.ContainsFunc(agent.Namespaces, permitted) {
				tools[name] = tool
			}
		}
		return tools, nil
	})
}

// CheckTool refuses a tool that cannot be called, or whose rules are unsafe.
func CheckTool(tool gate.Tool) error {
	err := checkPlain("tool", tool.Name)
	if tool.Run == nil || tool.Safe && tool.High {
		err = errors.Join(err, invalid("tool %.80q needs a Run function, and cannot be both safe and high-impact", tool.Name))
	}
	if tool.Profile.Effect != "" && (tool.Safe || tool.High) {
		err = errors.Join(err, invalid("tool %.80q has a profile, whose effect takes the place of Safe and High", tool.Name))
	}
	for _, rule := range tool.Trust {
		err = errors.Join(err, CheckOutputRule(rule))
	}
	return err
}

// CheckOutputRule refuses a rule that would trust free text.
func CheckOutputRule(r gate.OutputRule) error {
	for part := range strings.SplitSeq(r.Path, ".") {
		if err := checkPlain("output field", part); err != nil {
			return err
		}
	}
	if listed := len(r.Values) > 0; listed && r.Kind == "" || !listed && slices.Contains([]string{"number", "bool", "date", "amount"}, r.Kind) {
		return nil
	}
	return invalid("output field %s needs a list of values, or the kind number, bool, date or amount", r.Path)
}

func admits(r gate.OutputRule, leaf *tree) bool {
	if CheckOutputRule(r) != nil || !slices.Equal(leaf.path, strings.Split(r.Path, ".")) {
		return false
	}
	if r.Kind == "" {
		return slices.Contains(r.Values, leaf.text)
	}
	return len(leaf.text) <= maxTrustedField && reader.Is(r.Kind, leaf.text)
}

func toolSource(name string) string { return "tool:" + name }

// isNarrowOutput reports whether b is a value that the owner's rule for a tool's
// output trusts. It looks the value up in that output, and takes no reader's word.
func (t *txn) isNarrowOutput(b tiers.Block) bool {
	if b.Derivation.Op != tiers.ByFill || len(b.Derivation.Parents) != 1 {
		return false
	}
	output, _ := t.Block(b.Derivation.Parents[0])
	rules := t.Tools[output.Derivation.Where].Trust
	if output.Derivation.Op != tiers.ByCall || output.Type != typeOutput || len(rules) == 0 {
		return false
	}
	_, leaves, _ := parseTree([]byte(output.Text), maxOutput)
	return slices.ContainsFunc(leaves, func(leaf *tree) bool {
		return leaf.text == b.Text && slices.ContainsFunc(rules, func(rule gate.OutputRule) bool { return admits(rule, leaf) })
	})
}
