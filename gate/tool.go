package gate

import (
	"context"
	"encoding/json"
	"errors"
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
	// Profile lets calls pass on the owner's request, lists and rules.
	Profile Profile
	// Trust lists the output fields that a planner may read without a reviewer.
	Trust []OutputRule
	// Run calls the tool. Its output and its error are both untrusted. The ledger
	// tells an error that wraps [ErrNotSent] or [context.DeadlineExceeded] from a failure.
	Run func(ctx context.Context, arguments json.RawMessage) ([]byte, error)
}

// ErrNotSent means that a call never reached its tool, and so had no effect.
var ErrNotSent = errors.New("the call was not sent")

// An OutputRule trusts one field of a tool's JSON output, as long as its value
// is too narrow to carry an instruction.
type OutputRule struct {
	// Path is the keys down to the field, joined by dots.
	Path string `json:"path"`
	// Kind is number, bool, date or amount. If it is empty, the value must be one of Values.
	Kind   string   `json:"kind,omitempty"`
	Values []string `json:"values,omitempty"`
}
