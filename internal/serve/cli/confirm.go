package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/tiers"
)

func init() { register(groupMemory, confirmCommand) }

// confirmedAtOnce is the blocks in one write, and so what an agent may wait for.
const confirmedAtOnce = 100

type confirmation struct {
	// ID is the new block, when one was confirmed.
	ID     string   `json:"id,omitempty"`
	Blocks []string `json:"blocks"`
	// Waiting lists the requests for which policy wants other reviewers too.
	Waiting []string `json:"waiting"`
}

func confirmCommand(e *env) *cobra.Command {
	var (
		use    = tiers.Read
		source string
		held   bool
	)
	cmd := &cobra.Command{
		Use:   "confirm ID... | --source NAME | --held",
		Short: "Accept blocks at the gate, so that agents may use them",
		Long: "Accept blocks at the gate. Each gets a confirmed copy, trusted for one use on this peer.\n" +
			"No content leaves the peer. --held restores the notes that a revocation sent back to quarantine.",
		Example: "  peer confirm m4fz2\n  peer confirm --source manual.md\n  peer confirm m7qq --use tool:send_email.to",
		RunE: func(_ *cobra.Command, ids []string) (err error) {
			switch {
			case len(ids) > 0 && source == "" && !held:
				err = showConfirmPanes(e, ids, use)
			case len(ids) == 0 && held:
				ids, err = showHeld(e, source)
			case len(ids) == 0 && source != "":
				ids, err = showSource(e, source)
			default:
				return usagef("name blocks by their ids, or by --source or --held")
			}
			if err == nil && len(ids) > 0 {
				err = e.agree(fmt.Sprintf("Trust %s for %s?", count(len(ids), "block"), visible.Line(use, 0)))
			}
			if err != nil {
				return err
			}
			return confirmBlocks(e, ids, use)
		},
	}
	cmd.Flags().Var(&oneUse{use: &use}, "use", "what to trust them for: read, or tool:NAME.PATH")
	cmd.Flags().StringVar(&source, "source", "", "every block of this source")
	cmd.Flags().BoolVar(&held, "held", false, "every held note")
	return cmd
}

// showConfirmPanes also puts each block's whole id in ids, so that what is
// confirmed is what was shown.
func showConfirmPanes(e *env, ids []string, use string) error {
	for i, id := range ids {
		pane, err := call(e, api.ConfirmPane, api.PaneQuery{ID: id, Use: use})
		if err != nil {
			return err
		}
		ids[i] = pane.Values[0].Candidates[0].Block
		if !e.yes {
			if err := e.show(pane.Render(e.columns())); err != nil {
				return err
			}
		}
	}
	return nil
}

func showSource(e *env, name string) (ids []string, _ error) {
	source, err := resolveSource(e, name)
	if err != nil {
		return nil, err
	}
	covered, err := call(e, api.ConfirmPreview, api.SourceQuery{Source: source})
	if err = cmp.Or(err, e.release()); err != nil {
		return nil, err
	}
	for _, b := range covered {
		if ids = append(ids, b.ID); len(b.Warnings) > 0 {
			e.notef("WARNING %s: %s", shortBlockID(b.ID), strings.Join(b.Warnings, "; "))
		}
	}
	if !e.yes {
		e.notef("%s came from this source. To read them first: peer list --source %s", count(len(ids), "block"), shellWord(source))
	}
	return ids, nil
}

func showHeld(e *env, source string) (ids []string, err error) {
	if source, err = resolveSource(e, source); err != nil {
		return nil, err
	}
	notes, err := gather(blockPages(e, api.BlockQuery{Held: true, Source: source}, 0))
	if err != nil {
		return nil, err
	}
	for _, note := range notes {
		if !note.Sound(time.Now()) {
			continue
		}
		if ids = append(ids, note.ID); !e.yes {
			if err := e.show(note.ID + "\n" + visible.Quote(note.Text, e.columns())); err != nil {
				return nil, err
			}
		}
	}
	return ids, nil
}

func confirmBlocks(e *env, ids []string, use string) error {
	var result confirmation
	progress := e.progress("confirming")
	for batch := range slices.Chunk(ids, confirmedAtOnce) {
		outcomes, err := call(e, api.Confirm, api.ConfirmRequest{IDs: batch, Use: use})
		if err != nil {
			progress.done()
			if len(result.Blocks) > 0 {
				e.notef("%s were confirmed before this", count(len(result.Blocks), "block"))
			}
			return err
		}
		for _, outcome := range outcomes {
			if result.Blocks = append(result.Blocks, outcome.Blocks...); outcome.State == gate.Waiting {
				result.Waiting = append(result.Waiting, outcome.Request)
			}
		}
		if len(ids) > confirmedAtOnce {
			progress.set(fmt.Sprintf("%d of %d", len(result.Blocks), len(ids)))
		}
	}
	progress.done()
	if len(result.Blocks) == 1 {
		result.ID = result.Blocks[0]
	}
	return e.print(result, func(w io.Writer) {
		if result.ID != "" {
			fmt.Fprintln(w, "Confirmed as", result.ID)
		} else {
			fmt.Fprintf(w, "Confirmed %s.\n", count(len(result.Blocks), "block"))
		}
		if len(result.Waiting) > 0 {
			fmt.Fprintf(w, "Still waiting, because policy wants other reviewers too: %d. See: peer review list\n", len(result.Waiting))
		}
	})
}
