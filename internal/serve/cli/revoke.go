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
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupMemory, supersedeCommand, revokeCommand, eraseCommand) }

func supersedeCommand(e *env) *cobra.Command {
	return takeBackCommand(e, api.Supersede, "Supersede %s?", &cobra.Command{
		Use:   "supersede SOURCE-OR-ID",
		Short: "Stop serving a source or a block that is out of date",
		Long: "Stop serving a source or a block that is out of date. It stays in the history, and so does all that was made\n" +
			"from it. At a terminal it shows what goes and asks first. For text that was never to be trusted, use \"peer revoke\".",
		Example: "  peer supersede prices-2025.md\n  peer supersede crm --subject ana",
	})
}

func revokeCommand(e *env) *cobra.Command {
	return takeBackCommand(e, api.Revoke, "Revoke %s? All that came of it falls too.", &cobra.Command{
		Use:   "revoke SOURCE-OR-ID",
		Short: "Make a source or a block, and all that came of it, unavailable",
		Long: "Make a source or a block, and all that came of it, unavailable. Its text stays out however it arrives again,\n" +
			"until you confirm that one block. Notes that agents wrote after reading it are held, and \"peer confirm --held\"\n" +
			"restores them. At a terminal it shows what falls and asks first.",
		Example: "  peer revoke forum.md\n  peer revoke crm --namespace support --subject ana",
	})
}

// takeBackCommand completes a command that previews op, asks, and performs it.
func takeBackCommand(e *env, op api.Op[api.RevokeRequest, gate.Revocation], question string, cmd *cobra.Command) *cobra.Command {
	var in api.RevokeRequest
	askFirst := func(preview api.RevokeRequest) error {
		preview.DryRun = true
		report, err := call(e, op, preview)
		if err == nil {
			err = e.show(describeRevocation(report, true))
		}
		if err != nil {
			return err
		}
		return e.agree(fmt.Sprintf(question, shellWord(in.Target)))
	}
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if in.Target, err = resolveSource(e, args[0]); err == nil && e.interactive() && !e.yes && !in.DryRun {
			err = askFirst(in)
		}
		if err != nil {
			return err
		}
		report, err := call(e, op, in)
		if err != nil {
			return err
		}
		return e.print(report, func(w io.Writer) { fmt.Fprint(w, describeRevocation(report, in.DryRun)) })
	}
	cmd.Flags().BoolVar(&in.DryRun, "dry-run", false, "show what would go, and change nothing")
	cmd.Flags().StringVar(&in.Namespace, "namespace", "", "only what the source has in this namespace")
	cmd.Flags().StringVar(&in.Subject, "subject", "", "only what the source has about this subject")
	return cmd
}

// describeRevocation reports on any of the three ways to take text back.
func describeRevocation(r gate.Revocation, preview bool) string {
	var w strings.Builder
	if preview {
		w.WriteString("Nothing has changed yet. It would have this effect:\n")
	}
	if len(r.Scopes)+len(r.Erased) == 0 {
		w.WriteString("nothing to take back: it is out of use already\n")
	}
	restore := ""
	if !preview {
		restore = "; restore them with: " + restoreAdvice(r.Number)
	}
	sent := slices.DeleteFunc(slices.Clone(r.Calls), func(call uint64) bool { return slices.Contains(r.Unsent, call) })
	sample(&w, "erased", r.Erased, "")
	sample(&w, "blocks superseded", r.Superseded, "")
	sample(&w, "blocks invalidated", r.Invalidated, "")
	sample(&w, "notes held", r.Quarantined, restore)
	listSome(&w, r.Scopes, func(taken gate.Taken) string { return count(taken.Blocks, "block") + " in " + taken.String() })
	sample(&w, "rebuilt from the other evidence", r.Rebuilt, "")
	sample(&w, "claims that this peer takes back", r.Claims, "")
	sample(&w, "tool calls that had used it", sent, "; see how one ended with: peer why CALL")
	sample(&w, "tool calls that would have used it, and were never sent", r.Unsent, "")
	if len(r.StillServed) > 0 {
		w.WriteString("STILL SERVED, with the same text:\n")
		listSome(&w, r.StillServed, describeServed)
	}
	if len(r.Quoting) > 0 {
		fmt.Fprintf(&w, "STILL QUOTED in these, which you can erase too:\n  %s\n", strings.Join(r.Quoting, "\n  "))
	}
	sample(&w, "OUT OF REACH: other peers keep their own copies of claims", r.OutOfReach, "; ask each owner to run: peer erase CLAIM")
	return w.String()
}

func describeServed(s gate.Served) string {
	if owner.IsClaim(s.ID) {
		return s.ID + " from the community; to take it back: peer share --retract " + short(s.ID) + ", or peer dispute " + short(s.ID)
	}
	return fmt.Sprintf("%s in %s, from %s", s.ID, s.Scope, strings.Join(s.Sources, ", "))
}

// sample writes a count and the first few of some ids, if there are any.
func sample[ID any](w io.Writer, what string, ids []ID, advice string) {
	if len(ids) > 0 {
		fmt.Fprintf(w, "%s: %d (%s%s)\n", what, len(ids), firstFew(ids), advice)
	}
}

func firstFew[ID any](ids []ID) string {
	const listed = 3
	var words []string
	for _, id := range ids[:min(len(ids), listed)] {
		words = append(words, fmt.Sprint(id))
	}
	if len(ids) > listed {
		words = append(words, "…")
	}
	return strings.Join(words, ", ")
}

// listSome writes an indented line, made safe, for each of the first items.
func listSome[T any](w io.Writer, items []T, describe func(T) string) {
	const listed = 10
	for _, item := range items[:min(len(items), listed)] {
		fmt.Fprintf(w, "  %s\n", visible.Line(describe(item), 0))
	}
	if more := len(items) - listed; more > 0 {
		fmt.Fprintf(w, "  and %d more, which --json lists\n", more)
	}
}
