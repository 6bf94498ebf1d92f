package api

import (
	"context"
	"net/http"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
)

func init() {
	explain(keeper.ErrExtraction, http.StatusBadGateway, "model_failed", "add them again, or without infer; the peer's owner can check the model with: peer doctor")
}

// NewMemories is something to remember about a conversation's subject.
type NewMemories struct {
	Conversation
	keeper.Addition
}

// AddMemories takes facts through the gate, and waits a while for automatic reviewers.
var AddMemories = post("add-memories", "/v1/planner/memories/add", "Add or correct facts about the conversation's subject",
	func(ctx context.Context, p planner, in NewMemories) ([]keeper.Change, error) {
		return within(ctx, p, in.Conversation, func(c *keeper.Conversation) ([]keeper.Change, error) { return c.AddMemories(ctx, in.Addition) })
	})

// ofKnownSubject is [within] for what reads or deletes. It begins no conversation about a
// subject of whom nothing is stored, so checking that someone was erased leaves no trace at all.
func ofKnownSubject[T any](ctx context.Context, p planner, in Conversation, do func(*keeper.Conversation) ([]T, error)) ([]T, error) {
	if p.node.IsStranger(p.agent, in.session()) {
		return []T{}, nil
	}
	return within(ctx, p, in, do)
}

// MemorySelection selects memories of a conversation's subject.
type MemorySelection struct {
	Conversation
	keeper.MemoryQuery
}

// Memories lists or ranks them.
var Memories = post("list-memories", "/v1/planner/memories/list", "Get, list or rank the facts about the conversation's subject",
	func(ctx context.Context, p planner, in MemorySelection) ([]keeper.Memory, error) {
		return ofKnownSubject(ctx, p, in.Conversation, func(c *keeper.Conversation) ([]keeper.Memory, error) { return c.Memories(ctx, in.MemoryQuery) })
	})

// MemoryID names one memory of a conversation's subject.
type MemoryID struct {
	Conversation
	ID string `json:"id" minLength:"1"`
}

// DeleteMemory stops serving one.
var DeleteMemory = post("delete-memory", "/v1/planner/memories/delete", "Delete a fact about the conversation's subject; it stays in the history",
	func(ctx context.Context, p planner, in MemoryID) ([]keeper.Change, error) {
		return ofKnownSubject(ctx, p, in.Conversation, func(c *keeper.Conversation) ([]keeper.Change, error) {
			return c.DeleteMemories(in.ID, keeper.Occasion{})
		})
	})

// MemoriesOfOccasion names all of a subject's memories, or those of one run or agent.
type MemoriesOfOccasion struct {
	Conversation
	keeper.Occasion
}

// DeleteMemories stops serving them all.
var DeleteMemories = post("delete-memories", "/v1/planner/memories/delete-all", "Delete every fact about the conversation's subject; they stay in the history",
	func(ctx context.Context, p planner, in MemoriesOfOccasion) ([]keeper.Change, error) {
		return ofKnownSubject(ctx, p, in.Conversation, func(c *keeper.Conversation) ([]keeper.Change, error) { return c.DeleteMemories("", in.Occasion) })
	})

// MemoryHistory lists the versions of one.
var MemoryHistory = post("memory-history", "/v1/planner/memories/history", "List the versions that a fact has had",
	func(ctx context.Context, p planner, in MemoryID) ([]keeper.Change, error) {
		return ofKnownSubject(ctx, p, in.Conversation, func(c *keeper.Conversation) ([]keeper.Change, error) { return c.History(in.ID) })
	})

// SubjectErasure names those of whom nothing is to be left.
type SubjectErasure struct {
	Subjects  []string `json:"subjects" minItems:"1" maxItems:"10000"`
	Namespace string   `json:"namespace,omitempty" doc:"By default, every one"`
	DryRun    bool     `json:"dry_run,omitempty"`
}

// EraseSubjects removes all that is about some subjects from the store and its files.
var EraseSubjects = post("erase-subjects", "/v1/erase/subjects", "Erase all that is about some subjects",
	func(ctx context.Context, o *owner.Owner, in SubjectErasure) (keeper.ErasedSubjects, error) {
		return o.EraseSubjects(ctx, in.Subjects, in.Namespace, in.DryRun)
	})
