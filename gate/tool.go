package gate

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/witan/witan/internal/reader"
	"github.com/witan/witan/tiers/local"
)

// A Tool is something that a planner can call. Every one of its arguments is
// sensitive unless the owner says otherwise here.
type Tool struct {
	// Name, Description and Schema reach the planner, so the owner must have confirmed them.
	Name        string
	Description string
	Schema      json.RawMessage
	// Safe means that no argument is sensitive.
	Safe bool
	// SafeParams lists the parameters that are not, each as keys joined by dots, with all below them.
	SafeParams []string
	// High puts the tool in the high-impact class: payments, credentials, permissions.
	High bool
	// Trust lists the output fields that a planner may read without a reviewer.
	Trust []OutputRule
	// Run calls the tool. Its output and its error are both untrusted.
	Run func(ctx context.Context, arguments json.RawMessage) ([]byte, error)
}

// Validate refuses a tool that cannot be called, or whose rules are unsafe.
func (tool Tool) Validate() error {
	err := checkPlain("tool", tool.Name)
	if tool.Run == nil || tool.Safe && tool.High {
		err = errors.Join(err, invalid("tool %.80q needs a Run function, and cannot be both safe and high-impact", tool.Name))
	}
	for _, rule := range tool.Trust {
		err = errors.Join(err, rule.Validate())
	}
	return err
}

// An OutputRule trusts one field of a tool's JSON output, as long as its value
// is too narrow to carry an instruction.
type OutputRule struct {
	// Path is the keys down to the field, joined by dots.
	Path string `json:"path"`
	// Kind is number, bool, date or amount. If it is empty, the value must be one of Values.
	Kind   string   `json:"kind,omitempty"`
	Values []string `json:"values,omitempty"`
}

// maxTrustedField keeps a number from being long enough to spell a message.
const maxTrustedField = 40

// Validate refuses a rule that would trust free text.
func (r OutputRule) Validate() error {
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

func (r OutputRule) admits(leaf *tree) bool {
	if r.Validate() != nil || !slices.Equal(leaf.path, strings.Split(r.Path, ".")) {
		return false
	}
	if r.Kind == "" {
		return slices.Contains(r.Values, leaf.text)
	}
	return len(leaf.text) <= maxTrustedField && reader.Is(r.Kind, leaf.text)
}

func (tool Tool) sensitive(path []string) bool {
	return !tool.Safe && !slices.ContainsFunc(tool.SafeParams, func(param string) bool {
		safe := strings.Split(param, ".")
		return len(safe) <= len(path) && slices.Equal(safe, path[:len(safe)])
	})
}

func toolSource(name string) string { return "tool:" + name }

// aim notes which tool a use is for, since policy asks about its impact.
func (t *txn) aim(r *request, use string) {
	if path, ok := strings.CutPrefix(use, "tool:"); ok {
		r.Tool, _, _ = strings.Cut(path, ".")
		r.High = t.Tools[r.Tool].High
	}
}

// applyOutputRule lets a planner read a value that the owner's rule trusts. It
// looks the value up in the tool's own output, and takes no reader's word.
func (t *txn) applyOutputRule(verdict *ruling, r *request, v value, b local.Block) {
	if r.Kind != KindConfirm || v.Use != local.Read || b.Derivation.Op != local.ByFill || len(b.Derivation.Parents) != 1 {
		return
	}
	output, _ := t.Block(b.Derivation.Parents[0])
	if output.Derivation.Op != local.ByCall || output.Type != typeOutput {
		return
	}
	rules := t.Tools[output.Derivation.Where].Trust
	if len(rules) == 0 {
		return
	}
	_, leaves, _ := parseTree([]byte(output.Text), maxOutput)
	if !slices.ContainsFunc(leaves, func(leaf *tree) bool {
		return leaf.text == b.Text && slices.ContainsFunc(rules, func(rule OutputRule) bool { return rule.admits(leaf) })
	}) {
		return
	}
	e := r.decision(v, b, string(Accept))
	e.Reason, e.Checks = reasonOutputRule, verdict.checks
	verdict.outcome, verdict.reason, verdict.basis = passes, reasonOutputRule, t.leaveQuarantine(r, v, b, e, false)
}
