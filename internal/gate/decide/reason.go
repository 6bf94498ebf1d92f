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
	AcceptedForTask  Reason = "accepted-for-this-task"
	InRequest        Reason = "in-request"
	InList           Reason = "in-list"
	InDomain         Reason = "in-domain"
	InFolder         Reason = "in-folder"
	WithinTotal      Reason = "within-total"
	NoAuthority      Reason = "no-authority"
	OverTotal        Reason = "over-total"
	OnlyMentioned    Reason = "only-mentioned"
	NotInProfile     Reason = "not-in-profile"
	UnnamedLink      Reason = "unnamed-link"
	ProtectedFile    Reason = "protected-file"
	NotItsTool       Reason = "not-its-tool"
	NotInTask        Reason = "not-in-task"
	NoTarget         Reason = "no-target"
	ReadPrivate      Reason = "read-private"
	AlwaysAsks       Reason = "always-asks"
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
	ReplacesWider    Reason = "replaces-wider"
	TrustedWider     Reason = "trusted-wider"
	Held             Reason = "held"
	HasSubject       Reason = "has-subject"
	HoldsSecret      Reason = "holds-secret"
	FoundSound       Reason = "found-sound"
	TooLong          Reason = "too-long"
	Repeats          Reason = "duplicate"
	SkippedBefore    Reason = "skipped-before"
)

var words = map[Reason]string{
	TypedByOwner:          "the owner typed it for this use",
	AcceptedBefore:        "it was accepted for this use before",
	AcceptedForThis:       "reviewers accepted it for this request",
	AcceptedForTask:       "a person accepted it for this task",
	InRequest:             "the owner's request names it",
	InList:                "it is in a list that the profile allows",
	InDomain:              "it is at a domain that the profile allows",
	InFolder:              "it lies in a folder that the profile allows",
	WithinTotal:           "it keeps this request's total within the profile's maximum",
	NoAuthority:           "this target has authority from none of its sources",
	OverTotal:             "this amount has no authority: with the request's other amounts it is over the profile's maximum, or there is no request",
	OnlyMentioned:         "the request holds this value, but a number or a very short word counts only for a tool that the request lists",
	NotInProfile:          "the profile does not say what this parameter is for",
	UnnamedLink:           "this link is in the call's content, and the request did not name it",
	ProtectedFile:         "this file can run code, steer an agent or belongs to the peer, so it always asks",
	NotItsTool:            "the agent was not given this tool",
	NotInTask:             "the request did not list this tool among those that its task may use",
	NoTarget:              "the call writes and has no target, which to a server may mean all",
	ReadPrivate:           "the conversation has read private output, which this call could carry away",
	AlwaysAsks:            "the profile has a person confirm each call of this tool",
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
	ReplacesWider:         "it would replace more than an agent's note in its own scope, so it needs a person",
	Repeats:               "it only repeats a trusted text, so nothing new was kept",
	SkippedBefore:         "an automatic reviewer has had its one look at this text and skipped it, so it needs a person",
	TooLong:               "one bad line could hide in this much text, so a person judges it unless the policy permits Delegate",
}

// Words says the reason as the pane and the owner's tools print it.
func (r Reason) Words() string {
	if said, ok := words[r]; ok {
		return said
	}
	return "policy rule " + string(r)
}
