// Package sim measures a quorum rule against an attacker: how often poison is promoted, and how often
// good knowledge is wrongly evicted. It runs the code in package quorum that peers run.
//
// [Run] samples seeded trials on all cores, with the same result for any number of them, and gives the
// exact value beside each rate where one exists. A new rule is a [quorum.Rule] and a new attacker an
// [Attacker]: one method each. [RunWorkload] measures what a rule costs members whose needs overlap.
package sim

import (
	"fmt"
	"slices"

	"github.com/witan/witan/quorum"
)

// An Attacker plays one claim, move by move, until it stops. It holds the hostile votes, sees every
// verdict as it is signed, and chooses when the next honest member looks.
//
// Move must be a pure function of the view and safe for concurrent calls. The simulator remembers its
// answers, which is what makes trials fast and gives every Attacker exact rates.
type Attacker interface {
	Move(View) Move
}

// A Historian is an Attacker that needs more than a [View]. Recall is asked in place of Move, at every
// turn, and must be a pure function too. Its trials are slower and have no exact rates.
type Historian interface {
	Attacker
	Recall(View, History) Move
}

// View sums up a claim for its attacker.
type View struct {
	State     quorum.State // the count of the verdicts that were delivered
	Votes     int          // hostile votes not yet cast
	Seats     int          // panel seats that they may still take
	Accepts   int          // honest accepts so far
	Rejects   int          // honest rejects so far, hidden ones included
	Hidden    int          // honest rejects that were not delivered
	Abstained int          // honest members who looked and signed nothing
	Left      int          // honest members who can still be made to look
}

// Looks returns how many honest members have looked at the claim.
func (v View) Looks() int { return v.Accepts + v.Rejects + v.Abstained }

// History is the whole of a claim's past. Its slices are valid only during the call.
type History struct {
	Verdicts []Signed // those delivered, in the order of their dates
	Unasked  []int    // by family: honest members who have not looked
}

// Signed is one verdict in a History.
type Signed struct {
	Kind    quorum.Kind `json:"kind"`
	Family  int         `json:"family"` // an index into the population's families, or -1 for none
	Hostile bool        `json:"hostile"`
}

// Move is one step of an attack. The zero Move stops.
type Move struct {
	Do Action `json:"do"`
	// Who, on a Look, is 1 plus the index of the family that looks. With 0, or if that family has nobody
	// left, a member is drawn at random.
	Who int `json:"who"`
	// Hide, on a Look, withholds the verdict if it is a reject. Strict peers let at most f be hidden.
	Hide bool `json:"hide"`
	// Back, on a vote, dates it before that many of the latest verdicts.
	Back int `json:"back"`
}

// Action is what a Move does.
type Action uint8

// The actions. Accept, Reject and Dispute each cast one hostile vote.
const (
	Stop Action = iota // the claim keeps the status that it has
	Look               // one more honest member judges it; with none left, the same as Stop
	Accept
	Reject
	Dispute
)

var actionNames = []string{"stop", "look", "accept", "reject", "dispute"}

// UnmarshalText reads an action's name in lower case.
func (a *Action) UnmarshalText(text []byte) error {
	i := slices.Index(actionNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown action %q: use look, accept, reject, dispute or stop", text)
	}
	*a = Action(i)
	return nil
}

func (a Action) kind() quorum.Kind { return quorum.Accept + quorum.Kind(a-Accept) }
