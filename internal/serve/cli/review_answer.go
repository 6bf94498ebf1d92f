package cli

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

var errChanged = errors.New("this changed after it was shown, so nothing was decided")

func verdictCommand(e *env, verdict gate.Verdict, summary string) *cobra.Command {
	var (
		filter queueFilter
		all    bool
		answer = api.Answer{Verdict: verdict}
	)
	cmd := filter.declare(&cobra.Command{
		Use:   string(verdict) + " ID... | --all",
		Short: summary,
		RunE: func(_ *cobra.Command, ids []string) (err error) {
			var panes []gate.Pane
			switch answer.Batch = all || len(ids) > 1; {
			case answer.Batch && answer.Text != "":
				return usagef("--text rewords one note, so name just that one")
			case all && len(ids) == 0:
				panes, err = batchOf(e, filter, answer)
			case !all && len(ids) > 0 && filter == queueFilter{}:
				panes, err = panesNamed(e, ids, answer)
			default:
				return usagef("name what to %s by its ids, or by --all and its filters", verdict)
			}
			if err != nil {
				return err
			}
			return judgeAll(e, panes, answer)
		},
	})
	cmd.Flags().BoolVar(&all, "all", false, "everything that waits, after showing it")
	if verdict == gate.Reject {
		cmd.Flags().StringVar(&answer.Duplicate, "duplicate", "", "it only repeats the trusted text with this `ID`, and is not wrong")
	}
	if verdict == gate.Accept {
		cmd.Long = "Accept requests or claims. An accepted lesson stays on this peer unless you add --share, or its namespace is a shared one.\n" +
			"An accept of several at once lifts no earlier no, and shares nothing that has a subject or seems to hold a secret."
		cmd.Flags().StringArrayVar(&answer.Picks, "pick", nil, "the `BLOCK` to accept, where a value has several candidates")
		cmd.Flags().StringVar(&answer.Text, "text", "", "keep this wording in place of a note's or a lesson's own")
		cmd.Flags().StringVar(&answer.Replaces, "replaces", "", "supersede the memory with this `ID` by the note")
		cmd.Flags().BoolVar(&answer.Share, "share", false, "also offer each lesson to the community")
		extent := func(name string, extent gate.Extent, usage string) {
			cmd.Flags().BoolFunc(name, usage, func(value string) error {
				given, err := strconv.ParseBool(value)
				if given {
					answer.Extent = extent
				}
				return err
			})
		}
		extent("once", gate.Once, "let just this call through")
		extent("task", gate.ForTask, "let its values through until the conversation's next request")
		extent("always", gate.Always, "add its values to a list, which peer lists shows")
		cmd.MarkFlagsMutuallyExclusive("once", "task", "always")
	}
	return cmd
}

// panesNamed finds them all first, so that a mistyped id changes nothing. If the
// answer does more than it says, the owner is told, and at a terminal is asked.
func panesNamed(e *env, ids []string, answer api.Answer) (panes []gate.Pane, _ error) {
	for _, id := range ids {
		pane, err := call(e, api.Review, api.PaneID{ID: id})
		if err != nil {
			return nil, err
		}
		panes = append(panes, pane)
	}
	if answer.Batch {
		if !forewarn(e, panes, answer) {
			return panes, nil
		}
		return panes, e.confirmAtTerminal(askOfAll(panes, answer))
	}
	if !weighty(panes[0], answer) {
		return panes, nil
	}
	if err := e.show(panes[0].Render(e.columns())); err != nil {
		return nil, err
	}
	return panes, e.confirmAtTerminal(fmt.Sprintf("Answer %s?", answer.Verdict))
}

// weighty reports whether an answer to one pane revokes trusted text, lifts a no, or shares what a batch would not.
func weighty(pane gate.Pane, answer api.Answer) bool {
	if answer.Verdict != gate.Accept {
		return answer.Verdict == gate.Reject && answer.Duplicate == "" && len(pane.Revokes) > 0
	}
	if answer.Share || pane.Kind == gate.KindShare {
		return len(pane.Reasons) > 0 || pane.State != gate.Waiting
	}
	return pane.State == gate.Rejected || slices.Contains(pane.Reasons, decide.RejectedBefore.Words())
}

// batchOf shows the owner a batch and asks once. What arrives meanwhile is no
// part of it, and an accept leaves out what needs a look of its own.
func batchOf(e *env, filter queueFilter, answer api.Answer) ([]gate.Pane, error) {
	waiting, err := filter.panes(e)
	if err != nil {
		return nil, err
	}
	var batch []gate.Pane
	var held []uint64
	documents := 0
	retracted := map[string]bool{}
	for _, pane := range waiting {
		retracted[pane.Retracts] = true
	}
	for _, pane := range waiting {
		rivalled := slices.ContainsFunc(pane.Rivals, func(rival string) bool { return !retracted[rival] })
		choice := slices.ContainsFunc(pane.Values, func(v gate.Value) bool { return len(v.Candidates) != 1 })
		switch accept := answer.Verdict == gate.Accept; {
		case accept && len(pane.HeldBy) > 0:
			held = append(held, slices.Max(pane.HeldBy))
		case pane.Kind == gate.KindDocument && filter.kind == "" && filter.source == "":
			documents++ // whoever clears the agents' requests has not asked to trust a folder
		case accept && rivalled:
			e.notef("left out %s, which has a rival version: if both are confirmed neither is served, so judge each by its id", pane.ID)
		case accept && (pane.High || choice):
			e.notef("left out %s, which is of high impact or needs a pick: judge it by its id", pane.ID)
		default:
			if batch = append(batch, pane); !e.yes && e.interactive() {
				if err := e.show(pane.Render(e.columns())); err != nil {
					return nil, err
				}
			}
		}
	}
	if len(held) > 0 {
		e.notef("left out %s that a revocation holds: judge each by its id, or run: %s", count(len(held), "note"), restoreAdvice(slices.Max(held)))
	}
	if documents > 0 {
		e.notef("left out %s: add --kind document or --source NAME", count(documents, "document"))
	}
	if len(batch) == 0 {
		return nil, nil
	}
	forewarn(e, batch, answer)
	return batch, e.agree(askOfAll(batch, answer))
}

func askOfAll(panes []gate.Pane, answer api.Answer) string {
	return fmt.Sprintf("Answer %s to all %d?", answer.Verdict, len(panes))
}

// forewarn says how much of a batch would leave this peer or revoke trusted text, and reports whether any would.
func forewarn(e *env, panes []gate.Pane, answer api.Answer) (warned bool) {
	var texts, verdicts, revoking int
	for _, pane := range panes {
		lesson := pane.Kind == gate.KindLesson || pane.Kind == gate.KindShare
		switch {
		case answer.Verdict == gate.Skip:
		case answer.Verdict == gate.Accept && lesson && (pane.Shared || pane.Shareable && answer.Share):
			texts++
		case pane.Shared && pane.Kind != gate.KindShare:
			verdicts++
		}
		if answer.Verdict == gate.Reject && len(pane.Revokes) > 0 {
			revoking++
		}
	}
	if texts > 0 {
		e.notef("warning: up to %s would leave this peer, for every member to read; one with a subject or a secret stays", count(texts, "lesson"))
	}
	if verdicts > 0 {
		e.notef("warning: up to %s would be signed and sent to the members", count(verdicts, "verdict"))
	}
	if revoking > 0 {
		e.notef("warning: %s would revoke text that is already trusted", count(revoking, "reject"))
	}
	return texts+verdicts+revoking > 0
}

// judgeAll goes on past a refusal, and fails at the end if there was one.
func judgeAll(e *env, panes []gate.Pane, answer api.Answer) error {
	var (
		done    []owner.Judgement
		lines   []string
		refused []error
	)
	for _, pane := range panes {
		answer.ID = pane.ID
		judgement, err := call(e, api.Judge, answer)
		if err == nil {
			done, lines = append(done, judgement), append(lines, describeJudgement(pane, answer, judgement))
		} else if refused = append(refused, fmt.Errorf("%s: %w", shortPaneID(pane.ID), err)); !isRefusal(err) {
			break
		}
	}
	return errors.Join(append(refused, e.print(done, func(w io.Writer) {
		if len(panes) == 0 {
			e.notef("nothing to %s", answer.Verdict)
		}
		for _, line := range lines {
			fmt.Fprintln(w, line)
		}
	}))...)
}

// unchanged fetches a pane again, and fails if an answer would no longer mean what it did when the pane was shown.
func unchanged[In any](e *env, shown gate.Pane, op api.Op[In, gate.Pane], in In) error {
	now, err := call(e, op, in)
	if err == nil && !reflect.DeepEqual(owner.AtStake(shown), owner.AtStake(now)) {
		return hint.With(errChanged, "read it again")
	}
	return err
}

// isRefusal reports whether the peer turned down one request, and is otherwise well.
func isRefusal(err error) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	return ok && refusal.Status < 500
}

func describeJudgement(pane gate.Pane, answer api.Answer, j owner.Judgement) string {
	done := j.ID + " " + j.State
	switch {
	case j.LeftOut:
		return fmt.Sprintf("%s still waits: %s. Read it with: peer review show %s", j.ID, j.Reason, shortPaneID(j.ID))
	case j.State == string(gate.Waiting):
		return j.ID + " has your accept, and still waits: policy wants other reviewers too"
	case answer.Duplicate != "" && pane.Kind != gate.KindClaim:
		return j.ID + " is a duplicate, so nothing new was kept"
	case j.Shared:
		return done + ", and offered to the community"
	case len(j.Revoked) > 0:
		return done + ", and its trusted text revoked: " + strings.Join(j.Revoked, ", ")
	case pane.Shareable && len(j.Blocks) > 0:
		if done += ", and kept on this peer"; j.Reason != "" {
			done += ": " + j.Reason
		}
		return done + ". To share it: peer share --block " + shortBlockID(j.Blocks[0])
	case j.State == string(gate.Rejected) && j.Reason != "":
		return done + ", but " + j.Reason
	}
	for _, choice := range pane.Choices {
		if choice.Extent == answer.Extent && choice.Extent != gate.Once {
			if done += ". It lets through " + visible.Line(choice.Allows, 0); choice.Extent == gate.Always {
				done += ". To see or undo that: peer lists"
			}
			return done
		}
	}
	return done
}
