package keeper

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
)

// A function in an agent's own process cannot be run from here. That process asks
// for leave with [Conversation.Begin], runs it, and brings its output to
// [Conversation.End]. The process is trusted to ask; the model in it is not.

// Begin asks whether a call of a declared tool may run. An accept holds the id that
// [Conversation.End] takes, and a pending the id of the request that waits, if one does.
// Each of defaults is the path of a value that the function's author wrote, which needs
// no review unless it could be a target. Its errors are as for [Conversation.Do].
func (c *Conversation) Begin(ctx context.Context, tool string, arguments json.RawMessage, defaults ...[]string) (gate.Reply, error) {
	return asReply(c.begin(ctx, tool, arguments, defaults, false))
}

// Foresee is [Conversation.Begin] for a framework that settles approvals before it runs anything.
// A call that must wait is queued. An accept gives no leave, has no id, and spends nothing.
func (c *Conversation) Foresee(ctx context.Context, tool string, arguments json.RawMessage, defaults ...[]string) (gate.Reply, error) {
	reply, err := c.begin(ctx, tool, arguments, defaults, true)
	if errors.Is(err, errWouldPass) {
		return gate.Reply{Reply: gate.ReplyAccept}, nil
	}
	return asReply(reply, err)
}

// errWouldPass undoes the write that let a foreseen call pass.
var errWouldPass = errors.New("the call would pass")

func (c *Conversation) begin(ctx context.Context, name string, arguments json.RawMessage, defaults [][]string, foresee bool) (gate.Reply, error) {
	tool, err := c.declared(name)
	if err = cmp.Or(err, c.gate.upkeep()); err != nil {
		return gate.Reply{}, err
	}
	made, err := newCall(tool, arguments, defaults...)
	if err != nil {
		return gate.Reply{}, misuse{err}
	}
	if slices.ContainsFunc(made.literals, func(leaf tree) bool { return leaf.isHandle() }) {
		return gate.Reply{}, misuse{errors.New("a handle cannot be passed to a function in the agent's own process; ask to read it first")}
	}
	granted := made.authorize
	if foresee {
		granted = func(t *txn, _ *decision, _ decide.Answer) { t.Fail(errWouldPass) }
	}
	reply, waitingOn, err := c.attempt(ctx, func(t *txn) (*decision, error) { return made.draft(t, c.caller) }, granted)
	switch reply {
	case gate.ReplyAccept:
		return gate.Reply{Reply: reply, ID: made.id}, err
	case gate.ReplyPending:
		return gate.Reply{Reply: reply, ID: waitingOn}, err
	}
	return gate.Reply{Reply: reply}, err
}

// An Ending is what came of a call that [Conversation.Begin] accepted.
type Ending struct {
	ID, Tool string
	// Output is what the function returned, or its error if it Failed.
	Output string
	Failed bool
	// Unrun means that it was not run after all.
	Unrun bool
}

// End records how a call ended. The reply is an ack if the planner may be given
// the output, and otherwise what it must be given in its place. A call that a
// restart has already recorded as interrupted still has its output taken.
func (c *Conversation) End(e Ending) (gate.Reply, error) {
	tool, err := c.declared(e.Tool)
	if err != nil {
		return asReply(gate.Reply{}, err)
	}
	return write(c.gate, func(t *txn) (gate.Reply, error) {
		ending := CallRan
		if e.Unrun {
			ending = CallNeverSent
		} else if e.Failed {
			ending = CallFailed
		}
		if checkPlain("id", e.ID) == nil {
			if begun, ok := sending.Get(t.rows, kv.Key{e.ID}); ok && begun.Conversation == c.Conversation && begun.Tool == e.Tool {
				t.logCall(e.ID, ending)
			}
		}
		if e.Unrun {
			return gate.Reply{Reply: gate.ReplyAck}, nil
		}
		output := c.outputOf(tool, e.Output, e.Failed)
		if c.Agent.Mediated {
			return t.newHandle(c.caller, t.quarantine(c.caller, output).ID), nil
		}
		if !t.show(c.caller, output) {
			return withheld, nil
		}
		return gate.Reply{Reply: gate.ReplyAck}, nil
	})
}

// declared refuses a tool that the peer runs itself, or an agent could make up its output.
func (c *Conversation) declared(name string) (Tool, error) {
	tool, ok := c.gate.Setup().Tools[name]
	if !ok || !tool.IsDeclared() {
		return tool, misuse{errors.New("no function of that name is declared; the owner declares it with: peer tool add NAME --profile FILE")}
	}
	return tool, nil
}

// Await returns once a request that [Conversation.Begin] named no longer waits.
func (c *Conversation) Await(ctx context.Context, id string) error {
	for {
		decided := c.gate.decided.Next()
		waits, err := read(c.gate, func(t *txn) (bool, error) {
			r, ok := t.request(id)
			return ok && r.For.Agent.Name == c.Agent.Name && t.waits(r), nil
		})
		if !waits {
			return err
		}
		select {
		case <-decided:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
