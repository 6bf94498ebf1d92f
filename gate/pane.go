package gate

import (
	"time"

	"github.com/witan/witan/tiers"
)

// A Pane is all that a reviewer is shown for one decision, in two zones. Texts
// are exact bytes: whatever shows them must keep them out of the attested zone
// and make hidden characters visible, as [Pane.Render] does.
type Pane struct {
	// The attested zone. Names in it (uses, sources, subjects) are the peer's
	// record of what others called things, so they too are shown as text.

	ID       string `json:"id"`
	Kind     Kind   `json:"kind"`
	State    State  `json:"state"`
	Question string `json:"question"`
	Use      string `json:"use"`
	Agent    string `json:"agent,omitempty"`
	// Conversation is the one that wrote a note or a lesson. Only a person is shown it.
	Conversation string `json:"conversation,omitempty"`
	Namespace    string `json:"namespace,omitempty"`
	Subject      string `json:"subject,omitempty"`
	Tool         string `json:"tool,omitempty"`
	High         bool   `json:"high_impact,omitempty"`
	Shared       bool   `json:"shared,omitempty"` // a plain accept or reject, or for a lesson the text, leaves this peer
	// Shareable means that the text leaves this peer if the accept says to share it.
	Shareable bool `json:"shareable,omitempty"`
	// HeldBy numbers the revocations that hold a note, by their ledger entries.
	HeldBy []uint64 `json:"held_by,omitempty"`
	// Reasons say in fixed words why it waits for a person, or why a batch would leave it out.
	Reasons []string `json:"reasons,omitempty"`
	// Choices are the ways in which a person can accept a call.
	Choices []Choice `json:"choices,omitempty"`
	// Revokes lists the trusted blocks with this very text, which a person's reject revokes.
	Revokes []string  `json:"revokes,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
	// OwnerRequest is what the owner last typed to the conversation.
	OwnerRequest string `json:"owner_request,omitempty"`

	// The untrusted zone.

	// Text is the whole call if there are several values, and otherwise the best candidate.
	Text   string  `json:"text"`
	Values []Value `json:"values"`
	// Document is set if the text is a version of one, or a passage of one.
	Document *Version `json:"document,omitempty"`
	// Call is the whole call as JSON.
	Call string `json:"call,omitempty"`
	// Unasked lists, for a high-impact call, what its conversation has written to on a rule alone. The call may run or send it.
	Unasked []string `json:"unasked,omitempty"`
	// Read names the untrusted sources that a note's conversation had read. A listing leaves it out, and only a person is shown it.
	Read []string `json:"read,omitempty"`
	// Flagged is what a flag is about; the value is then the planner's reason.
	Flagged *Candidate `json:"flagged,omitempty"`
	// Related are the trusted texts nearest to a note, a lesson, a flagged text or a claim. A listing leaves them out.
	Related []Released `json:"related,omitempty"`
	// Cites is what its author says that a lesson or a correction rests on. It is untrusted, whatever its label: the author chose it.
	Cites []Released `json:"cites,omitempty"`
	// Replaces is the text of the claim or the memory that this one would take the place of.
	Replaces string `json:"replaces,omitempty"`
	// Rivals are the claims that would withhold this one, and be withheld by it, if both were confirmed.
	Rivals []string `json:"rivals,omitempty"`
	// Retracts is the claim that this one only takes back.
	Retracts string `json:"retracts,omitempty"`
	// Dispute is the reason that a member gave for disputing a claim. Only a person is shown it.
	Dispute string `json:"dispute,omitempty"`
	// HostRequest is the owner's latest request on the host's word, which the peer cannot attest.
	HostRequest string `json:"host_request,omitempty"`
	// Trouble says why an automatic reviewer gave no verdict.
	Trouble string `json:"trouble,omitempty"`
}

// IsWholeCall reports whether a value stands for the call itself, which the pane's Call already shows.
func (p Pane) IsWholeCall(v Value) bool {
	return p.Kind == KindCall && v.Use == "tool:"+p.Tool && len(v.Candidates) == 1 && v.Candidates[0].Text == p.Call
}

// ShowsDifference reports whether a reviewer is shown how a document changes, in place of its text.
func (p Pane) ShowsDifference() bool { return p.Document != nil && p.Document.Change != NewDocument }

// A Value is one use, with the texts that could fill it. The reviewer picks one.
type Value struct {
	Use string `json:"use"`
	// ByHandle means that the planner has not seen the value: untrusted content chose it.
	ByHandle bool `json:"by_handle,omitempty"`
	// Why says in fixed words why the tool's profile did not pass it.
	Why string `json:"why,omitempty"`
	// Candidates is empty if nothing was found. Then only a reject is possible.
	Candidates []Candidate `json:"candidates"`
}

// A Candidate is one exact text, with what the peer attests of it.
type Candidate struct {
	Block   string      `json:"block"`
	Label   tiers.Label `json:"label"`
	Size    int         `json:"size"`
	Sources []string    `json:"sources"`
	Where   string      `json:"where,omitempty"`
	// Lineage lists the operations that led to it, the first one first.
	Lineage []tiers.Op `json:"lineage"`
	// Warnings are fixed phrases on what a reviewer could overlook.
	Warnings []string `json:"warnings,omitempty"`
	// Agreed names the reviewers that have accepted it. Automatic reviewers are not told.
	Agreed []string `json:"agreed,omitempty"`

	Text string `json:"text"`
	// Origin is where in a longer text the value was found. Only a person is shown it.
	Origin *Origin `json:"origin,omitempty"`
	// Conflicts are more trusted blocks that it contradicts, and Similar one that it nearly repeats.
	Conflicts []Released `json:"conflicts,omitempty"`
	Similar   *Released  `json:"similar,omitempty"`
}

// An Origin is the sentence that a value came from.
type Origin struct {
	Block    string      `json:"block"`
	Label    tiers.Label `json:"label"`
	Source   string      `json:"source"`
	Sentence string      `json:"sentence"`
}

// Kind says what a reviewer is being asked.
type Kind string

// The kinds of question.
const (
	KindConfirm  Kind = "confirm"  // release untrusted content for a use
	KindCall     Kind = "call"     // pass values to a tool
	KindNote     Kind = "note"     // keep a planner's note
	KindLesson   Kind = "lesson"   // keep a lesson, which can also be shared
	KindShare    Kind = "share"    // offer a kept lesson to the community
	KindForget   Kind = "forget"   // drop a note that serves more than the conversation that asks
	KindFlag     Kind = "flag"     // revoke or dispute what a planner reports as wrong
	KindRebuilt  Kind = "rebuilt"  // release what was rebuilt after a revocation
	KindDocument Kind = "document" // serve a new version of a document
	KindClaim    Kind = "claim"    // vote on a member's offer
)

// State is where a request stands.
type State string

// The states of a request.
const (
	Waiting   State = "waiting"
	Accepted  State = "accepted"
	Rejected  State = "rejected"
	Expired   State = "expired"
	Cancelled State = "cancelled" // what it was about is gone or was decided elsewhere
)
