package keeper

import (
	"context"
	"fmt"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

// The types of what a tool returns.
const (
	typeOutput = "output"
	typeError  = "error"
)

// run calls the tool. It returns the output as a block, the same as a guarded
// agent is given it, and how the call ended. A failure is output like any other.
func (c *call) run(ctx context.Context, p caller) (tiers.Block, gate.Reply, string) {
	var (
		text  string
		reply = gate.Reply{Reply: gate.ReplyOutput}
		err   error
	)
	switch {
	case c.hollow:
		err = fmt.Errorf("%w: nothing was found for one of its handles", gate.ErrNotSent)
	case ctx.Err() != nil:
		err = fmt.Errorf("%w: %w", gate.ErrNotSent, ctx.Err())
	case c.tool.Relay != nil:
		text, reply.Result, err = c.tool.Relay(ctx, c.arguments.json())
	default:
		var output []byte
		output, err = c.tool.Run(ctx, c.arguments.json())
		text = string(output)
	}
	if reply.Failed = err != nil; reply.Failed {
		text = strings.TrimSpace(err.Error() + "\n" + text)
	}
	b, ending := p.outputOf(c.tool, text, reply.Failed), endingOf(err)
	if reply.Text = b.Text; reply.Failed && c.tool.Relay != nil && reply.Result == nil {
		reply.Text = failures[ending] // the cause can quote the server's log, which is for the owner
	}
	return b, reply, ending
}

var failures = map[string]string{
	CallNeverSent:   "The call was not sent. The owner can see why with: peer tool list",
	CallTimedOut:    "The tool's server did not answer in time. The call may or may not have run.",
	CallInterrupted: "The call was interrupted. It may or may not have run.",
	CallFailed:      "The tool's server failed, and the call may or may not have run. The owner can see why with: peer tool list",
}

func (p caller) outputOf(tool Tool, text string, failed bool) tiers.Block {
	kind := typeOutput
	if failed {
		kind = typeError
	}
	b := p.block(tiers.Untrusted, tiers.ByCall, kind, clip(text, maxOutput), toolSource(tool.Name))
	b.Derivation.Where, b.Derivation.Partial = tool.Name, len(text) > maxOutput
	return b
}

// withheld takes the place of an output that a person has said no to.
var withheld = gate.Reply{Reply: gate.ReplyOutput, Text: "The tool ran. Its output is withheld, because the owner has revoked, rejected or erased that text."}

// show quarantines a tool's output, and counts it as read in p's conversation: whatever
// the planner goes on to compose depends on it. It reports false if a no keeps it out.
func (t *txn) show(p caller, output tiers.Block) bool {
	output = t.quarantine(p, output)
	if no, refused := t.standing(output); refused && no.IsFirm() && !t.Shadow {
		return false
	}
	t.SeeNew(p.Conversation, output)
	t.notePrivate(p, output.Sources...)
	return true
}
