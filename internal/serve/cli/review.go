package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
)

func init() { register(groupMemory, reviewCommand) }

// queueFilter selects part of the owner's queue.
type queueFilter struct {
	kind, agent string
	limit       uint
}

var paneKinds = []gate.Kind{
	gate.KindCall, gate.KindConfirm, gate.KindNote, gate.KindLesson, gate.KindFlag, gate.KindRebuilt, gate.KindClaim, owner.KindDisplay,
}

func (f *queueFilter) declare(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&f.kind, "kind", "", fmt.Sprint("only one of ", paneKinds))
	cmd.Flags().StringVar(&f.agent, "agent", "", "only what this agent asked")
	cmd.Flags().UintVar(&f.limit, "limit", 0, "only the first `N`")
	return cmd
}

func (f queueFilter) panes(e *env) ([]gate.Pane, error) {
	if f.kind == "" && f.agent == "" {
		return call(e, api.Queue, api.QueueQuery{Limit: int(f.limit)})
	}
	if f.kind != "" && !slices.Contains(paneKinds, gate.Kind(f.kind)) {
		return nil, usagef("--kind is one of %v, not %q", paneKinds, f.kind)
	}
	panes, err := call(e, api.Queue, api.QueueQuery{})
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
	cmd.AddCommand(
		filter.declare(&cobra.Command{
			Use: "list", Short: "List what waits", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error { return listQueue(e, filter) },
		}),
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
		if len(panes) == 0 {
			e.notef("nothing waits")
			return
		}
		rows := [][]string{{"ID", "KIND", "AGENT", "USE", "UNTRUSTED TEXT"}}
		for _, p := range panes {
			kind, text := string(p.Kind), p.Text
			if p.Kind == gate.KindClaim && text == "" {
				kind, text = "retraction", p.Replaces
			}
			rows = append(rows, []string{shortPaneID(p.ID), kind, p.Agent, p.Use, gist(text, e.columns()-60)})
		}
		table(w, rows...)
		e.notef("read one in full with: peer review show ID")
	})
}

// shortPaneID keeps more of a claim's id, whose first letters are always the same.
func shortPaneID(id string) string {
	if owner.IsClaim(id) {
		return short(id)
	}
	return shortBlockID(id)
}

func verdictCommand(e *env, verdict gate.Verdict, summary string) *cobra.Command {
	var (
		filter queueFilter
		all    bool
		picks  []string
	)
	cmd := filter.declare(&cobra.Command{
		Use:   string(verdict) + " ID... | --all",
		Short: summary,
		RunE: func(_ *cobra.Command, ids []string) (err error) {
			var panes []gate.Pane
			switch {
			case all && len(ids) == 0:
				panes, err = batchOf(e, filter, verdict)
			case !all && len(ids) > 0 && filter == queueFilter{}:
				panes, err = panesNamed(e, ids)
			default:
				return usagef("name what to %s by its ids, or by --all and its filters", verdict)
			}
			if err != nil {
				return err
			}
			return judgeAll(e, panes, verdict, picks)
		},
	})
	cmd.Flags().BoolVar(&all, "all", false, "everything that waits, after showing it")
	if verdict == gate.Accept {
		cmd.Flags().StringArrayVar(&picks, "pick", nil, "the `BLOCK` to accept, where a value has several candidates")
	}
	return cmd
}

// panesNamed finds them all first, so that a mistyped id changes nothing.
func panesNamed(e *env, ids []string) (panes []gate.Pane, _ error) {
	for _, id := range ids {
		pane, err := call(e, api.Review, api.PaneID{ID: id})
		if err != nil {
			return nil, err
		}
		panes = append(panes, pane)
	}
	return panes, nil
}

// batchOf shows the owner a batch and asks once. What arrives meanwhile is no
// part of it, and an accept leaves out what needs a look of its own.
func batchOf(e *env, filter queueFilter, verdict gate.Verdict) ([]gate.Pane, error) {
	waiting, err := filter.panes(e)
	if err != nil {
		return nil, err
	}
	var batch []gate.Pane
	for _, pane := range waiting {
		choice := slices.ContainsFunc(pane.Values, func(v gate.Value) bool { return len(v.Candidates) != 1 })
		if verdict == gate.Accept && (pane.High || choice) {
			e.notef("left out %s, which is of high impact or needs a pick: judge it by its id", pane.ID)
			continue
		}
		if batch = append(batch, pane); !e.yes && e.interactive() {
			if err := e.show(pane.Render(e.columns())); err != nil {
				return nil, err
			}
		}
	}
	if len(batch) == 0 {
		return nil, nil
	}
	return batch, e.agree(fmt.Sprintf("Answer %s to all %d?", verdict, len(batch)))
}

// judgeAll goes on past a refusal, and fails at the end if there was one.
func judgeAll(e *env, panes []gate.Pane, verdict gate.Verdict, picks []string) error {
	var (
		done    []owner.Judgement
		refused []error
	)
	for _, pane := range panes {
		judgement, err := call(e, api.Judge, api.Answer{ID: pane.ID, Verdict: verdict, Picks: picks})
		if err == nil {
			done = append(done, judgement)
		} else if refused = append(refused, fmt.Errorf("%s: %w", shortPaneID(pane.ID), err)); !isRefusal(err) {
			break
		}
	}
	return errors.Join(append(refused, e.print(done, func(w io.Writer) {
		if len(panes) == 0 {
			e.notef("nothing to %s", verdict)
		}
		for _, judgement := range done {
			fmt.Fprintln(w, describeJudgement(judgement))
		}
	}))...)
}

// isRefusal reports whether the peer turned down one request, and is otherwise well.
func isRefusal(err error) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	return ok && refusal.Status < 500
}

func describeJudgement(j owner.Judgement) string {
	if j.State == string(gate.Waiting) {
		return j.ID + " has your accept, and still waits: policy wants other reviewers too"
	}
	return j.ID + " " + j.State
}
