package witan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/gate/profile"
	"github.com/witan/witan/internal/peer/registry"
)

// DeclareTools confirms a profile, in TOML, that declares functions of this program
// as tools. It takes the place of any of that name, and is kept in the home.
// Relative paths in it start from the working folder.
func (p *Peer) DeclareTools(ctx context.Context, name, text string) error {
	folder, err := os.Getwd()
	if err == nil {
		_, err = p.owner.AddToolServer(ctx, registry.ToolSource{Name: name, Profile: profile.Spec{Text: text, Project: folder}}, nil)
	}
	return err
}

// Stopped is the error of a guarded function that gives the model no result. Its reply
// is pending, reject or fail if the function did not run. If it ran, the reply
// stands in for an output that the model may not read, as a mediated agent's handle does.
type Stopped struct{ gate.Reply }

func (s *Stopped) Error() string {
	reply, _ := json.Marshal(s.Reply) // it has only plain fields
	return "the gate replies " + string(reply)
}

// Guard puts a function behind the gate, as the declared tool of that name. The gate
// checks In as JSON, so it must encode all that the function acts on. Any error
// of the gate's own means that the function did not run, unless it says that it did.
func Guard[In, Out any](tool string, run func(context.Context, In) (Out, error)) func(context.Context, *Conversation, In) (Out, error) {
	return func(ctx context.Context, c *Conversation, in In) (none Out, _ error) {
		arguments, err := json.Marshal(in)
		if err != nil {
			return none, err
		}
		leave, err := c.kept.Begin(ctx, tool, arguments)
		if err != nil {
			return none, err
		} else if leave.Reply != gate.ReplyAccept {
			return none, &Stopped{leave}
		}
		returned := false
		defer func() {
			if !returned { // the panic goes on, and says more than an error from here could
				_, _ = c.kept.End(keeper.Ending{ID: leave.ID, Tool: tool, Output: "it panicked", Failed: true})
			}
		}()
		out, failure := run(ctx, in)
		returned = true
		reply, err := c.kept.End(keeper.Ending{ID: leave.ID, Tool: tool, Output: textOf(out, failure), Failed: failure != nil})
		if err == nil && reply.Reply == gate.ReplyFail { // as a Stopped, it would say that nothing ran
			err = errors.New(reply.Error)
		}
		if err != nil {
			return none, fmt.Errorf("%s ran, but its output could not be recorded: %w", tool, err)
		} else if reply.Reply != gate.ReplyAck {
			return none, &Stopped{reply}
		}
		return out, failure
	}
}

func textOf(out any, failure error) string {
	if failure != nil {
		return failure.Error()
	}
	if text, ok := out.(string); ok {
		return text
	}
	encoded, err := json.Marshal(out)
	if err != nil {
		return fmt.Sprint(out)
	}
	return string(encoded)
}

// Await returns once the call that gave a pending has had its verdict, or has
// expired. Call the function again then: it runs if the verdict was an accept.
func (c *Conversation) Await(ctx context.Context, pending *Stopped) error {
	if pending.Reply.Reply != gate.ReplyPending || pending.ID == "" {
		return errors.New("no request waits for that call")
	}
	return c.kept.Await(ctx, pending.ID)
}
