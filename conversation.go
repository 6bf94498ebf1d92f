package witan

import (
	"context"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/node"
)

// A Conversation is one planner's way to the gate. It is safe for concurrent use.
type Conversation struct {
	kept *keeper.Conversation
	node *node.Node
}

// Conversation begins a conversation, or resumes it by its id, also after a
// restart. The caller vouches for the agent.
func (p *Peer) Conversation(agent gate.Agent, session gate.Session) (*Conversation, error) {
	kept, err := p.node.Conversation(agent, session)
	if err != nil {
		return nil, err
	}
	return &Conversation{kept, p.node}, nil
}

// Do performs one operation. A planner's mistake is a reply of kind fail. An
// error means that ctx ended or the store failed; its text is for the owner,
// and must not be shown to the planner.
func (c *Conversation) Do(ctx context.Context, op gate.Op) (gate.Reply, error) {
	return c.kept.Do(ctx, op)
}

// Request begins a task: until the next request, a target that its text names needs no
// review in this conversation. Never pass it text that a planner or a tool wrote.
func (c *Conversation) Request(ctx context.Context, r gate.Request) error {
	_, err := c.node.Request(ctx, decide.Owner, c.kept, r)
	return err
}

// SetRequest is [Conversation.Request] for the owner's words alone.
func (c *Conversation) SetRequest(text string) error {
	return c.Request(context.Background(), gate.Request{Text: text})
}
