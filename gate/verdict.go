package gate

import (
	"context"
	"strings"
)

// Verdict is a reviewer's answer.
type Verdict string

// The three answers.
const (
	Accept Verdict = "accept"
	Reject Verdict = "reject"
	Skip   Verdict = "skip" // not mine to judge; no verdict
)

const replaces = "replaces "

// Replacing accepts a note as the correction of one of its pane's Related texts.
func Replacing(id string) Verdict { return Verdict(replaces + id) }

// Replaces returns the id that a verdict made by [Replacing] names.
func (v Verdict) Replaces() (id string, ok bool) { return strings.CutPrefix(string(v), replaces) }

// A Reviewer answers automatically. It is shown one text at a time: the pane's
// Text, for the pane's Use. An error is an outage, and no verdict.
type Reviewer interface {
	Review(ctx context.Context, pane Pane) (Verdict, error)
}

// An Outcome is where a request stands after the owner's answer.
type Outcome struct {
	Request string `json:"request"`
	// State is still Waiting after an accept if policy wants other reviewers too.
	// It is Rejected where a batch skipped a text because an earlier no stands.
	State State `json:"state"`
	// Blocks are the confirmed blocks that an accept made.
	Blocks []string `json:"blocks"`
	// Skipped means that a batch left it out, and so recorded no accept.
	Skipped bool `json:"skipped,omitempty"`
	// Shared means that the text was offered to the community.
	Shared bool `json:"shared,omitempty"`
	// Revoked lists the blocks that a reject, or an upheld flag, took with it.
	Revoked []string `json:"revoked,omitempty"`
	// Superseded lists those that a document's new version took the place of, and Refused its passages against which a no stands.
	Superseded []string `json:"superseded,omitempty"`
	Refused    []string `json:"refused,omitempty"`
	// Reason says in words why less was done than was asked.
	Reason string `json:"reason,omitempty"`
}
