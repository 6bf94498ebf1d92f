package decide

import (
	"math/big"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

// An Effect is a change that the keeper must make, in the order given.
type Effect interface{ effect() }

// Record writes a decision in the ledger.
type Record struct {
	Ref
	Result    string
	Reason    Reason
	By        Principal
	Reviewers []string
	// Basis is the block or claim on which a value passed.
	Basis  string
	Checks []Check
}

// The results of a [Record]. The last two are shadow mode's.
const (
	Accepted    = "accept"
	Rejected    = "reject"
	WouldReject = "would-reject"
	WouldAsk    = "would-ask"
)

// Trust records an accept, and makes the confirmed copy of its candidate.
type Trust struct {
	Record
	Scope     tiers.Scope
	Uses      []string
	SingleUse bool
}

// Store keeps the text that an agent wrote or a person typed. With Uses, it is trusted at once.
type Store struct {
	Uses   []string
	Checks []Check
}

// Queue makes the request wait. For each value it lists the candidates that
// reviewers must see, or nil if they need not see that value.
type Queue struct {
	Candidates [][]int
	// Precedents are the blocks and claims on which the other values passed.
	Precedents []string
	// Lacks says, for each value, why the tool's profile did not pass it.
	Lacks []Reason
	// Doubts are about a call as a whole. With Whole, reviewers must see it as one more value.
	Doubts []Reason
	Whole  bool
}

// Count sets the total that has been sent for a use in this task.
type Count struct {
	Use   string
	Total *big.Rat
}

// Permit lets a candidate that was just trusted fill its use for the rest of the task.
type Permit struct{ Ref }

// Waive puts doubts about the called tool aside for the rest of the task.
type Waive struct{ Doubts []Reason }

// Agree notes that a reviewer accepted a candidate.
type Agree struct {
	Ref
	By Principal
}

// Drop takes a rejected candidate out of its request.
type Drop struct{ Ref }

// Close ends a request.
type Close struct {
	State gate.State
	By    Principal
}

// Spend uses up an earlier attempt's accept, which passes one retry.
type Spend struct{}

// Refuse makes a no stand for a candidate's text, or for the whole of a call.
type Refuse struct {
	Ref
	Refusal
}

// Lift ends the noes to a candidate's text, or to the whole of a call, in one scope.
type Lift struct {
	Ref
	Scope tiers.Scope
	Uses  []string
}

// Revoke takes back trusted blocks, and all that rests on them.
type Revoke struct{ Blocks []string }

// Supersede puts the text that was just trusted in the place of the one that it replaces.
type Supersede struct{ By Principal }

// Uphold removes the target of a flag or a forget. If that is a claim, it is
// disputed, and WithReason sends the agent's own words along.
type Uphold struct {
	By         Principal
	WithReason bool
}

// Sign sends the community a verdict on a candidate, without its text.
type Sign struct {
	Ref
	Verdict gate.Verdict
	By      Principal
}

// Offer sends the community a kept lesson's text.
type Offer struct {
	Ref
	By Principal
}

// AskToShare queues the second question about a kept lesson.
type AskToShare struct{ Ref }

func (Record) effect()     {}
func (Store) effect()      {}
func (Queue) effect()      {}
func (Count) effect()      {}
func (Permit) effect()     {}
func (Waive) effect()      {}
func (Agree) effect()      {}
func (Drop) effect()       {}
func (Close) effect()      {}
func (Spend) effect()      {}
func (Refuse) effect()     {}
func (Lift) effect()       {}
func (Revoke) effect()     {}
func (Supersede) effect()  {}
func (Uphold) effect()     {}
func (Sign) effect()       {}
func (Offer) effect()      {}
func (AskToShare) effect() {}
