package api

import (
	"context"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/tiers"
)

// HostReport is a host's word on what its agent was asked, or read.
type HostReport struct {
	Text      string   `json:"text" minLength:"1"`
	Source    string   `json:"source,omitempty" doc:"Where the agent read the text. Without one, the text is the owner's latest request."`
	Sources   []string `json:"sources,omitempty" doc:"More such places, if it may be from any of several"`
	Namespace string   `json:"namespace,omitempty" doc:"That of the conversations that it is about; by default the agent's first."`
	Subject   string   `json:"subject,omitempty" doc:"Theirs too. A request is shown only in the panes of the same namespace and subject."`
	Session   string   `json:"session,omitempty" doc:"The host's id for the session. Its other sessions are then left out."`
}

// Report adds to panes and lineage, and grants no trust.
var Report = post("report", "/v1/planner/report", "Report the owner's latest request, or what you read with a tool of your own",
	func(ctx context.Context, p planner, in HostReport) (None, error) {
		err := p.node.Report(p.agent, tiers.Scope{Namespace: in.Namespace, Subject: in.Subject}, in.Session, in.Text, append(in.Sources, in.Source)...)
		return None{}, p.placeError(ctx, err, in.Subject)
	})

// HostFork is a host's word that a session in some scope begins with another's history.
type HostFork struct {
	keeper.Fork
	Namespace string `json:"namespace,omitempty" doc:"By default the agent's first"`
	Subject   string `json:"subject,omitempty"`
}

// ReportFork adds to a session's lineage, and grants nothing.
var ReportFork = post("report-fork", "/v1/planner/fork", "Report that a session was forked, and so has read what another had",
	func(ctx context.Context, p planner, in HostFork) (None, error) {
		err := p.node.ReportFork(p.agent, tiers.Scope{Namespace: in.Namespace, Subject: in.Subject}, in.Fork)
		return None{}, p.placeError(ctx, err, in.Subject)
	})

// HostAnnouncement is a host's word on what a session in some scope is about to do.
type HostAnnouncement struct {
	keeper.Announcement
	Namespace string `json:"namespace,omitempty" doc:"By default the agent's first"`
	Subject   string `json:"subject,omitempty"`
}

// HostSession is what a front end needs to make a request of a host's session.
type HostSession struct {
	Agent string `json:"agent"`
	keeper.Announced
}

// Announce lets a call be joined to its host's session. It can end a task, and grants nothing.
var Announce = post("announce", "/v1/planner/announce", "Say which of a host's sessions makes a call, or has a new prompt",
	func(ctx context.Context, p planner, in HostAnnouncement) (HostSession, error) {
		announced, err := p.node.Announce(p.agent, tiers.Scope{Namespace: in.Namespace, Subject: in.Subject}, in.Announcement)
		return HostSession{p.agent.Name, announced}, p.placeError(ctx, err, in.Subject)
	})

// HostEvent is something that a host has told its hooks.
type HostEvent struct {
	Event     string `json:"event" minLength:"1" doc:"A hash of it"`
	Namespace string `json:"namespace,omitempty" doc:"By default the agent's first"`
	Subject   string `json:"subject,omitempty"`
}

// HookTurn says whether a hook is the one to answer its event.
type HookTurn struct {
	First bool `json:"first" doc:"No other hook has just asked about this event"`
}

// First lets one hook answer, where a host runs several for an event.
var First = post("first", "/v1/planner/first", "Learn whether yours is the first hook to get a host's event",
	func(ctx context.Context, p planner, in HostEvent) (HookTurn, error) {
		first, err := p.node.First(p.agent, tiers.Scope{Namespace: in.Namespace, Subject: in.Subject}, in.Event)
		return HookTurn{first}, p.placeError(ctx, err, in.Subject)
	})

// ContextQuery is a host's word on what a session in some scope is about to work on.
type ContextQuery struct {
	keeper.Prompt
	Namespace string `json:"namespace,omitempty" doc:"By default the agent's first"`
	Subject   string `json:"subject,omitempty"`
}

// HostContext is what a host should add to its agent's context.
type HostContext struct {
	Text string `json:"text" doc:"Trusted memory with its sources, ready for a model, or nothing"`
}

// Context releases the pinned memories, and those that a prompt is about. What it returns counts as given.
var Context = post("context", "/v1/planner/context", "Get the trusted memory to add to a session's context",
	func(ctx context.Context, p planner, in ContextQuery) (HostContext, error) {
		brief, cancel := context.WithTimeout(ctx, hookNewsWait)
		defer cancel()
		p.node.AwaitNews(brief)
		text, err := p.node.Context(p.agent, tiers.Scope{Namespace: in.Namespace, Subject: in.Subject}, in.Prompt)
		return HostContext{text}, p.placeError(ctx, err, in.Subject)
	})

// ErasedReports counts the texts that went.
type ErasedReports struct {
	Texts int `json:"texts"`
}

// EraseReports removes the text of every prompt and output that hosts have reported.
var EraseReports = post("erase-reports", "/v1/erase/reports", "Remove the text of all that hosts have reported, and keep the lineage",
	func(ctx context.Context, o *owner.Owner, _ None) (ErasedReports, error) {
		texts, err := o.EraseReports(ctx)
		return ErasedReports{texts}, err
	})
