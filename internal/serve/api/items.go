package api

import (
	"context"
	"errors"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
)

// within runs do in the conversation. Of its errors a planner learns only its own mistakes.
func within[Out any](ctx context.Context, p planner, in Conversation, do func(*keeper.Conversation) (Out, error)) (out Out, err error) {
	conversation, err := in.open(ctx, p)
	if err != nil {
		return out, err
	}
	if out, err = do(conversation); errors.Is(err, gate.ErrInvalid) {
		return out, invalid(err)
	} else if errors.Is(err, keeper.ErrExtraction) && ctx.Err() == nil {
		// The cause can quote the model's server, and so the messages.
		return out, keeper.ErrExtraction
	}
	return out, opaque(ctx, err)
}

// ItemPath names an item.
type ItemPath struct {
	Conversation
	Path []string `json:"path" minItems:"1"`
}

// NewItem is a version of an item.
type NewItem struct {
	ItemPath
	Text string `json:"text"`
}

// PutItem writes a note under a path.
var PutItem = post("put-item", "/v1/planner/items/put", "Write a note under a path, in place of the one there",
	func(ctx context.Context, p planner, in NewItem) (gate.Reply, error) {
		return within(ctx, p, in.Conversation, func(c *keeper.Conversation) (gate.Reply, error) { return c.PutItem(in.Path, in.Text) })
	})

// DeleteItem forgets the agent's own notes at a path.
var DeleteItem = post("delete-item", "/v1/planner/items/delete", "Forget your own notes at a path",
	func(ctx context.Context, p planner, in ItemPath) (None, error) {
		return within(ctx, p, in.Conversation, func(c *keeper.Conversation) (None, error) { return None{}, c.DeleteItem(in.Path) })
	})

// ItemSelection selects items in a conversation.
type ItemSelection struct {
	Conversation
	keeper.ItemQuery
}

// Items lists or ranks the notes under a path.
var Items = post("list-items", "/v1/planner/items/list", "List or rank the notes under a path",
	func(ctx context.Context, p planner, in ItemSelection) ([]keeper.Item, error) {
		return within(ctx, p, in.Conversation, func(c *keeper.Conversation) ([]keeper.Item, error) { return c.Items(in.ItemQuery) })
	})
