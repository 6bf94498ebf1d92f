package gate

import (
	"context"
	"slices"
	"strings"
)

// Verdict is a reviewer's answer.
type Verdict string

// The three answers.
const (
	Accept Verdict = "accept"
	Reject Verdict = "reject"
	Skip   Verdict = "skip" // not mine to judge, or nothing to check it against; no verdict
)

const replaces, duplicate = "replaces ", "duplicate "

// Replacing accepts a note as the correction of one of its pane's Related texts.
func Replacing(id string) Verdict { return Verdict(replaces + id) }

// Replaces returns the id that a verdict made by [Replacing] names.
func (v Verdict) Replaces() (id string, ok bool) { return strings.CutPrefix(string(v), replaces) }

// Duplicating says that a text only repeats one of its pane's Related texts. The gate then
// keeps nothing new, and on a member's offer it signs a reject.
func Duplicating(id string) Verdict { return Verdict(duplicate + id) }

// Duplicates returns the id that a verdict made by [Duplicating] names.
func (v Verdict) Duplicates() (id string, ok bool) { return strings.CutPrefix(string(v), duplicate) }

// Plain returns what a verdict that names a text comes to: Accept or Reject. It returns any other as it is.
func (v Verdict) Plain() Verdict {
	if _, ok := v.Replaces(); ok {
		return Accept
	} else if _, ok := v.Duplicates(); ok {
		return Reject
	}
	return v
}

// Allows reports whether v is an answer to the pane: one of the three, or one that names a Related text.
func (p Pane) Allows(v Verdict) bool {
	return v == Accept || v == Reject || v == Skip ||
		slices.ContainsFunc(p.Related, func(r Released) bool { return v == Replacing(r.ID) || v == Duplicating(r.ID) })
}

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
