package keeper

import (
	"context"
	"errors"
	"time"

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
const sending kv.Table[local.Entry] = "sending" // id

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

func (t *txn) logCall(id, ending string) {
	key := kv.Key{id}
	if e, ok := sending.Get(t.rows, key); ok {
		sending.Delete(t.rows, key)
		e.Result = ending
		t.Log(e) // under the policy that let it through
	}
}

// logInterruptedCalls ends the calls that began before some time, or all if that is zero. Nothing is left to say how they went.
func (g *Gate) logInterruptedCalls(before time.Time) error {
	lost, err := read(g, func(t *txn) (ids []string, _ error) {
		for key, e := range sending.Under(t.rows) {
			if before.IsZero() || e.Time.Before(before) {
				ids = append(ids, key[0])
			}
		}
		return ids, nil
	})
	if len(lost) == 0 {
		return err
	}
	return g.update(func(t *txn) error {
		for _, id := range lost {
			t.logCall(id, CallInterrupted)
		}
		return nil
	})
}

// abandonCalls gives up, from time to time, on the functions whose processes never said how they ended.
func (g *Gate) abandonCalls(ctx context.Context) error {
	for tick := time.Tick(retryAfter); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
			if err := g.logInterruptedCalls(g.now().Add(-longestCall)); err != nil {
				return err
			}
		}
	}
}
