package node

import (
	"context"
	"maps"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/review"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
)

// A Task is what a request began.
type Task struct {
	Request string   `json:"request" doc:"The block that holds the user's words"`
	Tools   []string `json:"tools,omitzero" doc:"The tools with effects that it may use unasked. Absent if nobody listed them."`
	Warning string   `json:"warning,omitempty" doc:"Why the configured model picked no tools"`
}

// Agent returns a registered agent by its name. Only the local one takes a namespace.
func (n *Node) Agent(name, namespace string) (gate.Agent, error) {
	return n.Registry.Agent(name, namespace)
}

// Request begins a task in a conversation, on the word of the owner or of a front
// end. If the request lists no tools and a model is configured, that picks them.
func (n *Node) Request(ctx context.Context, by decide.Principal, conversation *keeper.Conversation, r gate.Request) (task Task, err error) {
	if err := conversation.CheckRequest(r); err != nil {
		return task, err
	}
	if r.Tools == nil {
		if r.Tools, err = n.pickTools(ctx, conversation.Agent, r.Text); err != nil {
			// The task goes on with none, so that an outage costs questions and never widens anything.
			n.Log.Warn("the model that picks a task's tools failed", "error", err)
			r.Tools, task.Warning = []string{}, "the model in request.model gave no usable answer, so every call with an effect will ask; see the peer's log"
		}
	}
	task.Request, err = conversation.SetRequest(by, r)
	task.Tools = r.Tools
	return task, err
}

func (n *Node) pickTools(ctx context.Context, agent gate.Agent, request string) ([]string, error) {
	client, err := n.picker.get()
	if client == nil {
		return nil, err
	}
	tools, err := n.Gate.ToolsOf(agent)
	if err != nil {
		return nil, err
	}
	var writing []gate.Tool
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		if tool := tools[name]; !tool.Safe && tool.Profile.Effect != gate.Reads {
			writing = append(writing, tool.Tool)
		}
	}
	return review.PickTools(ctx, client, request, writing)
}
