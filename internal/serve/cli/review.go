package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
)

func init() { register(groupMemory, reviewCommand) }

// queueFilter selects part of the owner's queue.
type queueFilter struct {
	kind, agent, source string
	limit               uint
	expired             bool
}

var paneKinds = []gate.Kind{
	gate.KindCall, gate.KindConfirm, gate.KindNote, gate.KindLesson, gate.KindShare, gate.KindFlag, gate.KindForget,
	gate.KindRebuilt, gate.KindDocument, gate.KindClaim, owner.KindDisplay,
}

func (f *queueFilter) declare(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&f.kind, "kind", "", fmt.Sprint("only one of ", paneKinds))
	cmd.Flags().StringVar(&f.agent, "agent", "", "only what this agent asked")
	cmd.Flags().StringVar(&f.source, "source", "", "the documents that wait in this source")
	cmd.Flags().UintVar(&f.limit, "limit", 0, "only the first `N`")
	return cmd
}

func (f queueFilter) panes(e *env) ([]gate.Pane, error) {
	source, err := resolveSource(e, f.source)
	if err != nil {
		return nil, err
	}
	if f.kind == "" && f.agent == "" {
		return call(e, api.Queue, api.QueueQuery{Limit: int(f.limit), Source: source, Expired: f.expired})
	}
	if f.kind != "" && !slices.Contains(paneKinds, gate.Kind(f.kind)) {
		return nil, usagef("--kind is one of %v, not %q", paneKinds, f.kind)
	}
	panes, err := call(e, api.Queue, api.QueueQuery{Source: source, Expired: f.expired})
	panes = slices.DeleteFunc(panes, func(p gate.Pane) bool {
		return f.kind != "" && string(p.Kind) != f.kind || f.agent != "" && p.Agent != f.agent
	})
	if f.limit > 0 {
		panes = panes[:min(len(panes), int(f.limit))]
	}
	return panes, err
}

func reviewCommand(e *env) *cobra.Command {
	var filter queueFilter
	cmd := filter.declare(&cobra.Command{
		Use:   "review",
		Short: "Judge what waits: agents' requests and the community's claims",
		Long:  "At a terminal, walk through what waits, one pane at a time. Otherwise list it.",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if e.interactive() && !e.json {
				return walk(e, filter)
			}
			return listQueue(e, filter)
		},
	})
	list := filter.declare(&cobra.Command{
		Use: "list", Short: "List what waits", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return listQueue(e, filter) },
	})
	list.Flags().BoolVar(&filter.expired, "expired", false, "list instead what expired unanswered in the last week")
	cmd.AddCommand(list,
		&cobra.Command{
			Use: "show ID", Short: "Show the pane of a request or of any claim", Args: cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error {
				pane, err := call(e, api.Review, api.PaneID{ID: args[0]})
				if err != nil {
					return err
				}
				return e.print(pane, func(w io.Writer) { fmt.Fprint(w, pane.Render(e.columns())) })
			},
		},
		verdictCommand(e, gate.Accept, "Accept requests or claims"),
		verdictCommand(e, gate.Reject, "Reject requests or claims"),
		verdictCommand(e, gate.Skip, "Give no verdict: a claim leaves your queue, and a request goes on waiting"))
	return cmd
}

func listQueue(e *env, filter queueFilter) error {
	panes, err := filter.panes(e)
	if err != nil {
		return err
	}
	return e.print(panes, func(w io.Writer) {
		empty, next := "nothing waits", "read one in full with: peer review show ID"
		if filter.expired {
			empty, next = "nothing expired in the last week", "revive one with: peer review accept ID; for a call or a confirm, the agent must ask again"
		}
		if len(panes) == 0 {
			e.notef("%s", empty)
			return
		}
		rows := [][]string{{"ID", "KIND", "AGENT", "CONVERSATION", "USE", "WAITS", "UNTRUSTED TEXT"}}
		for _, p := range byConversation(panes) {
			kind, text := string(p.Kind), p.Text
			if p.Kind == gate.KindClaim && text == "" {
				kind, text = "retraction", p.Replaces
			}
			if p.Document != nil {
				text = string(p.Document.Change) + ": " + p.Document.Name
			}
			conversation := gist(strings.TrimPrefix(p.Conversation, p.Agent+"/"), 12)
			rows = append(rows, []string{shortPaneID(p.ID), kind, p.Agent, conversation, p.Use, waitOf(p), gist(text, e.columns()-70)})
		}
		table(w, rows...)
		e.notef("%s", next)
	})
}

// waitOf says under which revocation a request waits, or for how long.
func waitOf(p gate.Pane) string {
	switch {
	case p.State != gate.Waiting:
		return string(p.State)
	case len(p.HeldBy) > 0:
		return "held by " + firstFew(p.HeldBy)
	case p.Expires.IsZero():
		return ""
	}
	return "until " + p.Expires.Local().Format("Jan 2")
}

// shortPaneID keeps more of a claim's id, whose first letters are always the same.
func shortPaneID(id string) string {
	if owner.IsClaim(id) {
		return short(id)
	}
	return shortBlockID(id)
}
