package owner

import "github.com/witan/witan/internal/gate/keeper"

var endings = map[string]string{
	keeper.CallRan:         "It ran.",
	keeper.CallFailed:      "It was sent, and failed.",
	keeper.CallTimedOut:    "It was sent, and timed out, so it may or may not have run.",
	keeper.CallNeverSent:   "It was never sent, so it did not run.",
	keeper.CallInterrupted: "It was interrupted, so it may or may not have run.",
}

// Ending says in a sentence what became of a call, given the result in its ledger entry.
func Ending(result string) string { return endings[result] }
