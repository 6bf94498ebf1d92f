// Package decide holds every rule of the gate. It reads no store and no clock.
//
// The keeper loads what is known of an action, calls [Step], and applies the
// effects that it returns, all in one transaction. No block becomes trusted,
// and no text or verdict leaves the peer, except by one of those effects.
//
// A question about one text is settled by the first of these that speaks:
//
//  1. Policy. Nobody can override its denial.
//  2. A person's no in a scope that covers the text. Only a person lifts it.
//  3. Authority from the owner's request, lists or rules, or a precedent: the
//     same bytes are already trusted for the same use.
//  4. An automatic reviewer's no. It comes after precedent because it must
//     never take trust away, and before review so that each text gets one look.
//  5. Reviewers: a person, or all the automatic ones where policy says that they suffice.
//
// ask.go has the steps that agents take, review.go those that reviewers take,
// and rules.go the tests that they share. task.go has the rules on which a call
// runs unasked, extent.go how far an accept of one reaches, and replace.go what a note may correct.
package decide

import (
	"encoding/json"
	"fmt"
	"math/big"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/tiers"
)

// Step says what comes of one action. It changes none of its arguments.
func Step(who Principal, action Action, values []Value, facts Facts) (Answer, []Effect) {
	s := &step{who: who, Action: action, values: values, Facts: facts}
	switch verb := action.Verb; {
	case verb == Ask && (who.Role == Agent || who == Gate):
		s.ask()
	case verb == Advance && who == Gate:
		s.advance()
	case verb == Repeat && (who.IsPerson() || who.IsAutomatic()):
		s.dropRepeat()
	case verb == Type && who.IsPerson():
		s.typeIn()
	case verb == Accept && who.IsPerson():
		s.acceptAsPerson()
	case verb == Reject && who.IsPerson():
		s.rejectAsPerson()
	case (verb == Accept || verb == Reject) && who.IsAutomatic():
		s.answerAsReviewer()
	default:
		s.answer.Err = fmt.Errorf("%w: %s %s may not %s", gate.ErrDenied, who.Role, who.Name, verb)
	}
	return s.answer, s.effects
}

// A Verb is what a principal does about a request.
type Verb string

// The verbs.
const (
	Ask     Verb = "ask"     // an agent makes a request, or the gate does for it
	Advance Verb = "advance" // the gate finds what a waiting request needs next
	Accept  Verb = "accept"
	Reject  Verb = "reject"
	Repeat  Verb = "repeat" // a reviewer finds that a note only repeats a trusted text
	Type    Verb = "type"   // a person enters a text
)

// An Action is a verb, and the request that it is about.
type Action struct {
	Verb Verb
	Kind gate.Kind
	// For is the agent that asked, and Scope where its conversation stands.
	For   gate.Agent
	Scope tiers.Scope
	// Tool is the one that is called, or that a use is for.
	Tool string
	High bool
	// Server is the one that the called tool belongs to, if any.
	Server string
	// Profile is the called tool's, and Harmless means that the owner marked all of it safe.
	Profile  gate.Profile
	Harmless bool
	// Doubts are why a waiting call needs review as a whole.
	Doubts []Reason
	// Target is the trusted text that a flag or a forget would remove.
	Target tiers.Block
	// Replaced is the one that a note or a lesson would take the place of.
	Replaced tiers.Block
	// Original is the one that it would only repeat.
	Original string

	// Seen is the one candidate that an automatic reviewer was shown.
	Seen Ref
	// Picked means that a person chose among several candidates.
	Picked bool
	// Extent is how far a person's accept of a call reaches, if they said.
	Extent gate.Extent
	// Share means that a person's accept says to share the text too.
	Share bool
	// Batch means that a person answers many requests at once, and may not have read this one.
	Batch bool
}

// A Value is one use in a request, with the texts that could fill it, the best first.
type Value struct {
	Use string
	// ByHandle means that untrusted content chose it.
	ByHandle bool
	// Odd means that Use is not well-formed, so it is always reviewed and never shared.
	Odd bool
	// Target means that it says who or what a call affects, and Link that it is a link in the call's content.
	Target, Link bool
	// Sources lists where the authority of either may come from.
	Sources []string
	// Lack is why a value in a waiting call did not pass.
	Lack       Reason
	Candidates []Candidate
}

// A Candidate is one exact text, which carries its own origin and scope, and what the peer knows of it.
type Candidate struct {
	tiers.Block
	// Conflict means that accepting it would go against a more trusted block.
	Conflict bool
	// Trusted holds the blocks and claims with the same bytes that the
	// conversation may rely on for this use, the most trusted first.
	Trusted []tiers.Block
	// Known is the memory that a new note would only repeat.
	Known tiers.Block
	// Listed holds the entries with the same bytes in the lists that its target names.
	Listed []tiers.Block
	// Permitted is the block made when a person accepted it for this use and this task.
	Permitted tiers.Block
	Place
	// Refusals holds every one of this text in a scope that covers it, and some from elsewhere if there are any.
	Refusals []Refusal
	// Objection is the claim on which this peer has signed its objection to the text.
	Objection string
	// Narrow means that the owner's rule trusts this field of a tool's output.
	Narrow bool
	// Long means that a member's offer gives a reviewer more than a passage to read.
	Long bool
	// Skipped means that an automatic reviewer has already had its look at this note, and gave no verdict.
	Skipped bool
	// Agreed lists those who have accepted it in this request.
	Agreed []Principal
	// Granted is the block made when reviewers accepted it in an earlier attempt at this same request.
	Granted tiers.Block
}

// A Ref names a candidate by its place among the values.
type Ref struct{ Value, Candidate int }

// Whole stands for the request itself, and no one candidate in it.
var Whole = Ref{-1, -1}

// Facts are what holds for an action as a whole.
type Facts struct {
	Now time.Time
	// Policy answers one question. Its answer depends on nothing else.
	Policy func(policy.Action, policy.Facts) Check
	// Reviewers are the automatic ones, which must all agree.
	Reviewers []Principal
	// Joined means that the peer is in a community, and Shares that a namespace is a shared one.
	Joined bool
	Shares func(namespace string) bool

	// Exposed means that the conversation may have read unreviewed text, now or ever.
	Exposed bool
	// Tainted means that it read something that has since been revoked.
	Tainted bool
	// Earlier is the state of the last attempt at this same request, if any.
	Earlier gate.State
	// EarlierDoubts are those that its pane showed.
	EarlierDoubts []Reason
	// CallGranted is the block made when reviewers accepted that attempt as a whole.
	CallGranted tiers.Block
	Task        Task
	// CallRefusals holds the refusals of this very call.
	CallRefusals []Refusal
	// QueueFull means that no more of the agent's requests may wait.
	QueueFull bool
}

// A Check is one question put to policy, with all that is needed to ask it again.
type Check struct {
	Action string
	Facts  json.RawMessage
	Allow  bool
	Reason string
}

// An Answer is what the principal is told, and why.
type Answer struct {
	// Reply is for an agent.
	Reply gate.ReplyKind
	// Err says why the action cannot be taken. There are then no effects.
	Err error
	// Passes holds, if an agent may go ahead, one pass for each value.
	Passes []Pass
	// Doubts are those about a call as a whole, which reviewers must answer or have answered.
	Doubts []Reason
	// Checks are those that let a call as a whole go ahead.
	Checks []Check
	// Next is what an automatic reviewer must see next, if anything.
	Next *Question
	// Reasons say why a request waits for a person, or why less was done than was asked.
	Reasons []Reason
}

// A Pass is the gate's leave to use one candidate. Its place is -1 where shadow mode passes a value that has none.
type Pass struct {
	Candidate int
	// Basis vouches for the bytes. It is empty if a rule, or a [Trust] effect of this same step, does.
	Basis  tiers.Block
	Reason Reason
	Checks []Check
	// Source is the one in the tool's profile that gave it authority, if any.
	Source string
}

// A Question is one candidate for one automatic reviewer.
type Question struct {
	Ref
	Reviewer Principal
}

// step is one call of [Step].
type step struct {
	who Principal
	Action
	values []Value
	Facts

	totals  map[string]*big.Rat
	answer  Answer
	effects []Effect
}

func (s *step) do(effects ...Effect) { s.effects = append(s.effects, effects...) }

func (s *step) at(ref Ref) (Value, Candidate) {
	v := s.values[ref.Value]
	return v, v.Candidates[ref.Candidate]
}
