package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
)

func init() {
	explain(gate.ErrDecided, http.StatusConflict, "decided", "see what waits with: peer review list")
	explain(gate.ErrPick, http.StatusConflict, "pick", "read them with: peer review show ID; then accept with --pick BLOCK")
}

// QueueQuery bounds a listing of the owner's queue.
type QueueQuery struct {
	Limit        int    `query:"limit" minimum:"0" doc:"0 is all"`
	Source       string `query:"source" doc:"List instead the documents that wait in this source"`
	Conversation string `query:"conversation" doc:"List instead the notes and lessons of this conversation, as their panes name it"`
	Expired      bool   `query:"expired" doc:"List instead the requests that expired in the last week"`
}

// Queue lists what waits for the owner, the most urgent first.
var Queue = get("list-reviews", "/v1/review", "List the gate requests, displays and claims that wait",
	func(_ context.Context, o *owner.Owner, in QueueQuery) ([]gate.Pane, error) {
		if in.Expired {
			return o.Expired(in.Limit)
		}
		if in.Source != "" {
			return o.DocumentPanes(in.Source, cmp.Or(in.Limit, -1))
		}
		if in.Conversation != "" {
			return o.NotesOf(in.Conversation, cmp.Or(in.Limit, -1))
		}
		return o.Queue(in.Limit)
	})

// PaneID names a request or a claim by any unique prefix of its id.
type PaneID struct {
	ID string `path:"id"`
}

// Review returns one pane.
var Review = get("show-review", "/v1/review/{id}", "The pane of a request or of any claim",
	func(_ context.Context, o *owner.Owner, in PaneID) (gate.Pane, error) { return o.Pane(in.ID) })

// Answer is the owner's verdict on one pane.
type Answer struct {
	ID        string       `json:"id"`
	Verdict   gate.Verdict `json:"verdict" enum:"accept,reject,skip"`
	Picks     []string     `json:"picks,omitempty" doc:"The accepted block, for each value that has several candidates"`
	Text      string       `json:"text,omitempty" doc:"With the accept of a note or a lesson, your own wording to keep in its place"`
	Replaces  string       `json:"replaces,omitempty" doc:"With such an accept, the memory that it corrects"`
	Duplicate string       `json:"duplicate,omitempty" doc:"With the reject of a note, a lesson or a claim, the trusted text that it only repeats"`
	Extent    gate.Extent  `json:"extent,omitempty" enum:"once,task,always" doc:"How far the accept of a call reaches; the pane's choices say what each allows"`
	Share     bool         `json:"share,omitempty" doc:"Also offer an accepted lesson to the community"`
	Batch     bool         `json:"batch,omitempty" doc:"One of many like answers, so it lifts no earlier no, and shares nothing that has a subject or a secret"`
}

// Judge gives the owner's verdict on a request or a claim, or dismisses a display.
var Judge = post("judge", "/v1/review", "Accept, reject or skip",
	func(_ context.Context, o *owner.Owner, in Answer) (owner.Judgement, error) {
		return o.Judge(in.ID, keeper.Answer{
			Verdict: in.Verdict, Picks: in.Picks, Text: in.Text, Replaces: in.Replaces, Duplicate: in.Duplicate,
			Extent: in.Extent, Share: in.Share, Batch: in.Batch,
		})
	})
