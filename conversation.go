package witan

import (
	"context"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
)

// A Conversation is one planner's way to the gate. It is safe for concurrent use.
type Conversation struct{ kept *keeper.Conversation }

// Conversation begins a conversation, or resumes it by its id, also after a
// restart. The caller vouches for the agent.
func (p *Peer) Conversation(agent gate.Agent, session gate.Session) (*Conversation, error) {
	kept, err := p.node.Conversation(agent, session)
	if err != nil {
		return nil, err
	}
	return &Conversation{kept}, nil
}

// Do performs one operation. A planner's mistake is a reply of kind fail. An
// error means that ctx ended or the store failed; its text is for the owner,
// and must not be shown to the planner.
func (c *Conversation) Do(ctx context.Context, op gate.Op) (gate.Reply, error) {
	return c.kept.Do(ctx, op)
}

// SetRequest records what the owner typed to this conversation, which reviewers
// then see as attested. Never pass it text that a planner or a tool wrote.
func (c *Conversation) SetRequest(text string) error { return c.kept.SetRequest(text) }
