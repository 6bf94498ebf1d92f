package keeper

import (
	"errors"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/reader"
	"github.com/witan/witan/tiers"
)

// CheckTool refuses a tool that cannot be called, or whose rules are unsafe.
func CheckTool(tool gate.Tool) error {
	err := checkPlain("tool", tool.Name)
	if tool.Run == nil || tool.Safe && tool.High {
		err = errors.Join(err, invalid("tool %.80q needs a Run function, and cannot be both safe and high-impact", tool.Name))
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

func isSensitive(tool gate.Tool, path []string) bool {
	return !tool.Safe && !slices.ContainsFunc(tool.SafeParams, func(param string) bool {
		safe := strings.Split(param, ".")
		return len(safe) <= len(path) && slices.Equal(safe, path[:len(safe)])
	})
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
