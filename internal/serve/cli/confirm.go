package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/tiers"
)

func init() { register(groupMemory, confirmCommand) }

// confirmedAtOnce is the blocks in one write, and so what an agent may wait for.
const confirmedAtOnce = 100

// A confirmation is what "peer confirm" is about to do, and at the end its report.
type confirmation struct {
	// ID is the new block, when one was confirmed.
	ID     string   `json:"id,omitempty"`
	Blocks []string `json:"blocks"`
	// Waiting lists the requests for which policy wants other reviewers too.
	Waiting []string `json:"waiting"`
	// Skipped counts the blocks that stay out because of an earlier no, and Superseded those that are out of date.
	Skipped    int `json:"skipped"`
	Superseded int `json:"superseded,omitempty"`
	// Documents counts the versions that were accepted.
	Documents keeper.Changes `json:"documents"`
	// StillHeld numbers the other revocations that hold notes.
	StillHeld []uint64 `json:"still_held,omitempty"`

	use      string
	ids      []string
	versions []keeper.Waiting
	// alone is the pane of a block that was named by itself. Only its accept lifts a no.
	alone *gate.Pane
	// liftable is one of the skipped blocks, and advice what else is left to do.
	liftable string
	advice   []string
}

func confirmCommand(e *env) *cobra.Command {
	var (
		c            = confirmation{use: tiers.Read}
		source, list string
		scope        tiers.Scope
		held         bool
		revocation   uint64
	)
	cmd := &cobra.Command{
		Use:   "confirm ID... | --source NAME | --held",
		Short: "Accept blocks at the gate, so that agents may use them",
		Long: "Accept blocks at the gate. Each gets a confirmed copy, trusted for one use on this peer. No content leaves the peer.\n" +
			"Text that was rejected, revoked or superseded is skipped, unless you name that one block alone.\n" +
			"--held restores the notes that one revocation sent back to quarantine.",
		Example: "  peer confirm m4fz2\n  peer confirm --source manual.md\n  peer confirm m7qq --use tool:send_email.to\n  peer confirm --held --revocation 42",
		RunE: func(_ *cobra.Command, ids []string) (err error) {
			if list != "" {
				c.use = keeper.ListUse(list)
			}
			switch held = held || revocation != 0; {
			case len(ids) > 0 && source == "" && !held && scope == tiers.Scope{}:
				err = c.selectNamed(e, ids)
			case len(ids) == 0 && held:
				err = c.selectHeld(e, revocation, source, scope)
			case len(ids) == 0 && source != "":
				err = c.selectSource(e, source, scope)
			default:
				return usagef("name blocks by their ids, or by --source or --held, which --namespace and --subject can narrow")
			}
			if err == nil && len(c.ids)+len(c.versions) > 0 {
				err = e.agree(c.question())
			}
			if err == nil {
				err = c.carryOut(e)
			}
			if err != nil {
				return err
			}
			if list != "" {
				noteUnusedList(e, list)
			}
			return e.print(c, c.describe)
		},
	}
	flags := cmd.Flags()
	flags.Var(&oneUse{use: &c.use}, "use", "what to trust them for: read, or tool:NAME.PATH")
	flags.StringVar(&list, "list", "", "add each to the list of this `NAME`")
	cmd.MarkFlagsMutuallyExclusive("use", "list")
	flags.StringVar(&source, "source", "", "every block of this source")
	flags.StringVar(&scope.Namespace, "namespace", "", "only those in this namespace")
	flags.StringVar(&scope.Subject, "subject", "", "only those about this subject")
	flags.BoolVar(&held, "held", false, "the notes that one revocation holds")
	flags.Uint64Var(&revocation, "revocation", 0, "the `NUMBER` of that revocation (default: the latest that holds a note)")
	return cmd
}

func (c *confirmation) question() string {
	if len(c.versions) == 0 {
		return fmt.Sprintf("Trust %s for %s?", count(len(c.ids), "block"), visible.Line(c.use, 0))
	}
	var changes keeper.Changes
	for _, v := range c.versions {
		changes.Count(v.Change)
	}
	return fmt.Sprintf("Accept %s (%s), and trust the source for %s?", count(len(c.versions), "document"), countChanges(changes), visible.Line(c.use, 0))
}

func restoreAdvice(revocation uint64) string {
	return fmt.Sprintf("peer confirm --held --revocation %d", revocation)
}

// selectNamed keeps each block's whole id, so that what is confirmed is what was shown.
func (c *confirmation) selectNamed(e *env, ids []string) error {
	signed := 0
	for _, id := range ids {
		pane, err := call(e, api.ConfirmPane, api.PaneQuery{ID: id, Use: c.use})
		if err != nil {
			return err
		}
		if c.ids = append(c.ids, pane.Values[0].Candidates[0].Block); len(ids) == 1 {
			c.alone = new(pane)
		}
		if pane.Shared {
			signed++
		}
		// Even --yes lifts no earlier no unseen.
		if !e.yes || c.alone != nil && len(pane.Reasons) > 0 {
			pane.Revokes = nil // there is no reject to give here
			if err := e.show(pane.Render(e.columns())); err != nil {
				return err
			}
		}
	}
	noteSigned(e, signed)
	return nil
}

func (c *confirmation) selectSource(e *env, name string, scope tiers.Scope) error {
	source, err := resolveSource(e, name)
	if err != nil {
		return err
	}
	covered, err := call(e, api.ConfirmPreview, api.SourceQuery{Source: source, Namespace: scope.Namespace, Subject: scope.Subject})
	if err = cmp.Or(err, e.release()); err != nil {
		return err
	}
	for _, b := range covered.Blocks {
		c.ids = append(c.ids, b.ID)
		for _, warning := range b.Warnings {
			e.notef("WARNING %s: %s", shortBlockID(b.ID), warning)
		}
	}
	c.selectVersions(e, source, covered.Documents)
	c.Skipped, c.liftable, c.Superseded = covered.Refused, covered.Liftable, covered.Superseded
	if c.Superseded > 0 {
		c.advise("Left out %s that you superseded. A new import brings back what the source still says, unless it was corrected or deleted. Or confirm one by its id: "+
			"peer list --source %s --status superseded", count(c.Superseded, "block"), shellWord(source))
	} else if len(c.ids)+c.Skipped+len(covered.Documents) == 0 {
		c.advise("The source has nothing to confirm in %s. See: peer list --source %s", scope, shellWord(source))
	}
	if !e.yes && len(c.ids) > 0 && len(c.versions) == 0 {
		e.notef("%s came from this source. To read them first: peer list --source %s", count(len(c.ids), "block"), shellWord(source))
	}
	if covered.Unreviewed > 0 && len(c.versions) > 0 {
		e.notef("warning: this also trusts %s that no document shows. To read them: peer list --source %s --status quarantined", count(covered.Unreviewed, "block"), shellWord(source))
	}
	noteSigned(e, covered.Signed)
	return nil
}

func (c *confirmation) selectHeld(e *env, revocation uint64, source string, scope tiers.Scope) (err error) {
	if source, err = resolveSource(e, source); err != nil {
		return err
	}
	held, err := call(e, api.Held, api.HeldQuery{Revocation: revocation})
	if err != nil {
		return err
	}
	for _, note := range held.Notes {
		if source != "" && !slices.Contains(note.Sources, source) || !scope.Covers(note.Scope()) {
			continue
		}
		if c.ids = append(c.ids, note.ID); !e.yes {
			if err := e.show(visible.Line(note.ID+" in "+note.Scope().String(), 0) + "\n" + visible.Quote(note.Text, e.columns())); err != nil {
				return err
			}
		}
	}
	switch left := len(held.Notes) - len(c.ids); {
	case held.Revocation == 0:
		c.advise("No note is held.")
	case len(held.Notes)+held.AlsoHeld == 0:
		c.advise("Revocation %d holds no note.", held.Revocation)
	case left > 0:
		c.advise("Revocation %d still holds %s: %s", held.Revocation, count(left, "other note"), restoreAdvice(held.Revocation))
	}
	if held.AlsoHeld > 0 {
		c.advise("Still held, by another revocation too: %s. Answer each with: peer review", count(held.AlsoHeld, "note"))
	}
	if c.StillHeld = held.Others; len(held.Others) > 0 {
		c.advise("Other revocations still hold notes: %s. For the latest: %s", firstFew(held.Others), restoreAdvice(slices.Max(held.Others)))
	}
	if len(c.ids) > 0 {
		e.notef("Revocation %d holds %s to restore.", held.Revocation, count(len(c.ids), "note"))
	}
	noteSigned(e, min(held.Signed, len(c.ids)))
	return nil
}

func noteSigned(e *env, blocks int) {
	if blocks > 0 {
		e.notef("In a shared namespace: %s. Your accepts are signed and sent to the members, without the text.", count(blocks, "block"))
	}
}

func (c *confirmation) advise(format string, args ...any) {
	c.advice = append(c.advice, fmt.Sprintf(format, args...))
}

func (c *confirmation) carryOut(e *env) error {
	if c.alone != nil && !e.yes {
		if err := unchanged(e, *c.alone, api.ConfirmPane, api.PaneQuery{ID: c.ids[0], Use: c.use}); err != nil {
			return err
		}
	}
	progress := e.progress("confirming")
	if err := c.acceptVersions(e, progress); err != nil {
		progress.done()
		return err
	}
	for batch := range slices.Chunk(c.ids, confirmedAtOnce) {
		outcomes, err := call(e, api.Confirm, api.ConfirmRequest{IDs: batch, Use: c.use, Lift: c.alone != nil})
		if err != nil {
			progress.done()
			if len(c.Blocks) > 0 {
				e.notef("%s were confirmed before this", count(len(c.Blocks), "block"))
			}
			return err
		}
		for i, outcome := range outcomes {
			if c.Blocks = append(c.Blocks, outcome.Blocks...); outcome.Skipped {
				c.Skipped, c.liftable = c.Skipped+1, cmp.Or(c.liftable, batch[i])
			} else if outcome.State == gate.Waiting {
				c.Waiting = append(c.Waiting, outcome.Request)
			}
		}
		if len(c.ids) > confirmedAtOnce {
			progress.set(fmt.Sprintf("%d of %d", len(c.Blocks), len(c.ids)))
		}
	}
	progress.done()
	if len(c.Blocks) == 1 {
		c.ID = c.Blocks[0]
	}
	return nil
}

func (c *confirmation) describe(w io.Writer) {
	if c.ID != "" {
		fmt.Fprintln(w, "Confirmed as", c.ID)
	} else {
		fmt.Fprintf(w, "Confirmed %s.\n", count(len(c.Blocks), "block"))
	}
	if c.Documents != (keeper.Changes{}) {
		fmt.Fprintf(w, "Documents: %s.\n", countChanges(c.Documents))
	}
	if len(c.Waiting) > 0 {
		fmt.Fprintf(w, "Still waiting, because policy wants other reviewers too: %d. See: peer review list\n", len(c.Waiting))
	}
	if c.liftable != "" && c.Skipped > 0 {
		fmt.Fprintf(w, "Skipped %s whose text was rejected or taken back. To lift that, confirm one alone: peer confirm %s\n", count(c.Skipped, "block"), shortBlockID(c.liftable))
	} else if c.Skipped > 0 {
		fmt.Fprintf(w, "Skipped %s whose text was erased or taken back. Nothing lifts an erasure.\n", count(c.Skipped, "block"))
	}
	for _, line := range c.advice {
		fmt.Fprintln(w, visible.Line(line, 0))
	}
}
