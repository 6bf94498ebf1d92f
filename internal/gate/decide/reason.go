package decide

import "github.com/witan/witan/internal/gate/policy"

// A Reason is the code under which the ledger keeps a decision. Those not
// listed here are the ids of policy rules.
type Reason string

// The gate's own reasons.
const (
	TypedByOwner     Reason = "typed-by-owner"
	AcceptedBefore   Reason = "accepted-before"
	AcceptedForThis  Reason = "accepted-for-this-request"
	ByOutputRule     Reason = "output-rule"
	NotSensitive     Reason = "not-sensitive"
	Shadowed         Reason = "shadow"
	ByReviewer       Reason = "reviewer"
	NeedsReview      Reason = "needs-review"
	NothingToAccept  Reason = "nothing-to-accept"
	RejectedBefore   Reason = "rejected-before"
	RefusedElsewhere Reason = "refused-elsewhere"
	ErasedElsewhere  Reason = "erased-elsewhere"
	Objected         Reason = "objected"
	RemovesWider     Reason = "removes-wider"
	TrustedWider     Reason = "trusted-wider"
	Held             Reason = "held"
	HasSubject       Reason = "has-subject"
	HoldsSecret      Reason = "holds-secret"
	FoundSound       Reason = "found-sound"
)

var words = map[Reason]string{
	TypedByOwner:          "the owner typed it for this use",
	AcceptedBefore:        "it was accepted for this use before",
	AcceptedForThis:       "reviewers accepted it for this request",
	ByOutputRule:          "the owner's rule trusts this field of the tool's output",
	NotSensitive:          "the parameter is not sensitive",
	Shadowed:              "shadow mode let it through",
	ByReviewer:            "a reviewer said so",
	NeedsReview:           "it needs review",
	NothingToAccept:       "nothing was left to accept",
	RejectedBefore:        "this text was rejected or revoked here before; only a person's accept of it alone lifts that",
	RefusedElsewhere:      "this text was refused in another scope, so only a person may let it reach further",
	ErasedElsewhere:       "this text was erased in another scope, so only a person may let it reach further; if that scope lies within this one, it is read there again",
	Objected:              "this peer's objection to it stands in the community; to take that back, run peer withdraw on its claim",
	RemovesWider:          "an accept removes the text for more than the conversation that asks, so it is answered alone",
	TrustedWider:          "a wider scope trusts the same text, and goes on serving it here",
	policy.ReasonNoPermit: "no rule of the policy permits it; by default a high-impact tool, or going against typed text, takes a person",
	Held:                  "its conversation read something that has since been revoked or evicted, so only a person may restore it",
	HasSubject:            "it is about one subject, so it leaves this peer only if a person shares it alone",
	HoldsSecret:           "it seems to hold a secret, so it leaves this peer only if a person shares it alone",
	FoundSound:            "an automatic reviewer found nothing wrong with the text, so only a person may remove it",
}

// Words says the reason as the pane and the owner's tools print it.
func (r Reason) Words() string {
	if said, ok := words[r]; ok {
		return said
	}
	return "policy rule " + string(r)
}
