package api

import (
	"context"
	"encoding/json"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/tiers"
)

// NewRequest is a user's request to one conversation of an agent.
type NewRequest struct {
	Agent string `json:"agent"`
	Conversation
	gate.Request
}

// Request gives the user's words authority in one conversation, until its next request.
var Request = post("request", "/v1/request", "Tell the peer what the user has asked of an agent",
	func(ctx context.Context, f frontEnd, in NewRequest) (node.Task, error) {
		if err := f.CheckServes(in.Agent); err != nil {
			return node.Task{}, err
		}
		agent, err := f.node.Agent(in.Agent, in.Namespace)
		if err != nil {
			return node.Task{}, err
		}
		conversation, err := f.node.Conversation(agent, in.session())
		if err != nil {
			return node.Task{}, err
		}
		return f.node.Request(ctx, f.who, conversation, in.Request)
	}, largeBody)

// NewFrontEnd describes a front end to add.
type NewFrontEnd struct {
	Name   string   `json:"name"`
	Agents []string `json:"agents,omitempty" doc:"Those that it may make requests of; by default all"`
}

// AddFrontEnd registers a front end. Its token is rotated and revoked as an agent's is.
var AddFrontEnd = post("add-front-end", "/v1/front-ends", "Register a front end and issue its token",
	func(_ context.Context, o *owner.Owner, in NewFrontEnd) (registry.Credential, error) {
		return o.AddFrontEnd(in.Name, in.Agents)
	})

// FrontEnds lists the front ends.
var FrontEnds = get("list-front-ends", "/v1/front-ends", "List the front ends", noInput((*owner.Owner).FrontEnds))

// GuardedCall asks for leave to run a function or, with an id, says how it ended.
type GuardedCall struct {
	Conversation
	Tool      string          `json:"tool" doc:"A function that a profile declares"`
	Arguments json.RawMessage `json:"arguments,omitempty" doc:"Exactly what it will be run with"`
	Defaults  [][]string      `json:"defaults,omitempty" doc:"The paths of the arguments that equal the function's own defaults. They need no review, unless they could be targets."`
	Foresee   bool            `json:"foresee,omitempty" doc:"Only find out whether it would wait. An accept then has no id, and gives no leave to run."`
	ID        string          `json:"id,omitempty" doc:"That of the accept, once the function has run"`
	Output    string          `json:"output,omitempty" doc:"What it returned, or its error"`
	Failed    bool            `json:"failed,omitempty"`
	Unrun     bool            `json:"unrun,omitempty" doc:"It was not run after all"`
}

// Guard is the one route for a tool that is a function in the agent's own process.
var Guard = post("guard", "/v1/planner/guard",
	"Ask whether a function may run: accept with an id, pending or reject. Then send that id with its output: "+
		"an ack means that the model may be given it, and any other reply is to be given in its place.",
	func(ctx context.Context, p planner, in GuardedCall) (reply gate.Reply, err error) {
		conversation, err := in.open(ctx, p)
		switch {
		case err != nil:
			return reply, err
		case in.Foresee:
			reply, err = conversation.Foresee(ctx, in.Tool, in.Arguments, in.Defaults...)
		case in.ID == "":
			reply, err = conversation.Begin(ctx, in.Tool, in.Arguments, in.Defaults...)
		default:
			reply, err = conversation.End(keeper.Ending{ID: in.ID, Tool: in.Tool, Output: in.Output, Failed: in.Failed, Unrun: in.Unrun})
		}
		return reply, opaque(ctx, err)
	}, largeBody)

// ListQuery names a list, or none for all.
type ListQuery struct {
	Name string `query:"name" doc:"A list's name, or TOOL.PARAM for the values that are trusted for one parameter"`
}

// Lists returns lists with their entries.
var Lists = get("list-lists", "/v1/lists", "The lists, and the values that pass for a parameter",
	func(_ context.Context, o *owner.Owner, in ListQuery) ([]keeper.List, error) { return o.Lists(in.Name) })

// ListEntry names a value in a list.
type ListEntry struct {
	Name string `json:"name"`
	Text string `json:"text"`
	tiers.Scope
}

// Unlist takes a value out of a list.
var Unlist = post("unlist", "/v1/lists/remove", "Take a value out of a list, in every scope unless one is named",
	func(_ context.Context, o *owner.Owner, in ListEntry) (gate.Revocation, error) {
		return o.Unlist(in.Name, in.Text, in.Scope)
	})
