package keeper

import (
	"context"
	"errors"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
)

// The results under which the ledger records a call.
const (
	CallRan         = "run"
	CallFailed      = "failed"
	CallTimedOut    = "timed-out"
	CallNeverSent   = "never-sent"
	CallInterrupted = "interrupted" // the agent or the peer went away first, so it may or may not have run
)

// sending holds the ledger entry of each call that is under way. It is on disk
// before the call is sent, so that no crash hides a call, and it joins the
// ledger afterwards, so that the ledger says how the call ended.
const sending kv.Table[local.Entry] = "sending" // seq

func endingOf(err error) string {
	switch {
	case err == nil:
		return CallRan
	case errors.Is(err, gate.ErrNotSent):
		return CallNeverSent
	case errors.Is(err, context.DeadlineExceeded):
		return CallTimedOut
	case errors.Is(err, context.Canceled):
		return CallInterrupted
	}
	return CallFailed
}

func (t *txn) logCall(key kv.Key, ending string) {
	if e, ok := sending.Get(t.rows, key); ok {
		sending.Delete(t.rows, key)
		e.Result = ending
		t.Log(e) // under the policy that let it through
	}
}

func (g *Gate) logInterruptedCalls() error {
	return g.update(func(t *txn) error {
		for key := range sending.Under(t.rows) {
			t.logCall(key, CallInterrupted)
		}
		return nil
	})
}
