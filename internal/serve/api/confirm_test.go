package api

import (
	"errors"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/peer/owner"
)

// ok returns what an operation gives, which must succeed.
func ok[In, Out any](t *testing.T, c *Client, op Op[In, Out], in In) Out {
	t.Helper()
	out, err := op.Call(t.Context(), c, in)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestANoIsLiftedOnlyOnRequestAndForOneBlock(t *testing.T) {
	_, c := serve(t)
	ids := ok(t, c, Import, ImportRequest{Source: "forum", Pieces: []gate.Piece{{Text: "one"}, {Text: "two"}}}).Blocks
	ok(t, c, Revoke, RevokeRequest{Target: "forum"})
	if got := ok(t, c, Confirm, ConfirmRequest{IDs: ids[:1]})[0]; !got.Skipped {
		t.Errorf("a batch of one: %+v", got)
	}
	if _, err := Confirm.Call(t.Context(), c, ConfirmRequest{IDs: ids, Lift: true}); !errors.Is(err, ErrInvalid) {
		t.Errorf("lifting two: %v", err)
	}
	if got := ok(t, c, Confirm, ConfirmRequest{IDs: ids[:1], Lift: true})[0]; got.State != gate.Accepted {
		t.Errorf("lifting one: %+v", got)
	}
	ok(t, c, Erase, EraseRequest{ID: ids[0]})
	if _, err := Remember.Call(t.Context(), c, gate.Memory{Text: "one"}); err == nil || Explain(err).Code != "erased" {
		t.Errorf("typing it again: %v", err)
	}
}

func TestASubjectsBlockIsSharedOnlyOnRequest(t *testing.T) {
	_, c := serve(t)
	ok(t, c, CreateCommunity, NewCommunity{Name: "team"})
	share := owner.ShareRequest{Block: ok(t, c, Remember, gate.Memory{Text: "Flies on Mondays", Subject: "ana"}).ID}
	if _, err := Share.Call(t.Context(), c, share); !errors.Is(err, owner.ErrSubject) {
		t.Errorf("unasked: %v", err)
	}
	share.AllowSubject = true
	ok(t, c, Share, share)
	if got := ok(t, c, Revoke, RevokeRequest{Target: share.Block}); len(got.Claims) != 1 {
		t.Errorf("revoking the block leaves its claim: %+v", got)
	}
}
