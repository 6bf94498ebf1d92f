package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/serve/api"
)

func init() { register(groupMemory, revokeCommand, eraseCommand) }

func revokeCommand(e *env) *cobra.Command {
	var preview bool
	cmd := &cobra.Command{
		Use:   "revoke SOURCE-OR-ID",
		Short: "Make a source or a block, and all that came of it, unavailable",
		Long: "Make a source or a block, and all that came of it, unavailable for good. Notes that agents wrote after\n" +
			"reading it are held, and \"peer confirm --held\" restores them. At a terminal it shows what falls and asks first.",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			target, err := resolveSource(e, args[0])
			if err != nil {
				return err
			}
			if e.interactive() && !e.yes && !preview {
				if err := askToRevoke(e, target); err != nil {
					return err
				}
			}
			report, err := call(e, api.Revoke, api.RevokeRequest{Target: target, DryRun: preview})
			if err != nil {
				return err
			}
			return e.print(report, func(w io.Writer) { fmt.Fprint(w, describeRevocation(report, preview)) })
		},
	}
	cmd.Flags().BoolVar(&preview, "dry-run", false, "show what would fall, and change nothing")
	return cmd
}

func askToRevoke(e *env, target string) error {
	report, err := call(e, api.Revoke, api.RevokeRequest{Target: target, DryRun: true})
	if err != nil {
		return err
	}
	if err := e.show(describeRevocation(report, true)); err != nil {
		return err
	}
	return e.agree("Revoke " + shellWord(target) + "? This cannot be undone.")
}

func describeRevocation(r gate.Revocation, preview bool) string {
	var w strings.Builder
	if preview {
		w.WriteString("Nothing has changed yet. It would have this effect:\n")
	}
	line := func(what string, ids []string, advice string) {
		const listed = 3
		if len(ids) > listed {
			advice = ", …" + advice
		}
		if len(ids) > 0 {
			fmt.Fprintf(&w, "%s: %d (%s%s)\n", what, len(ids), strings.Join(ids[:min(len(ids), listed)], ", "), advice)
		}
	}
	if len(r.Invalidated)+len(r.Erased) == 0 {
		w.WriteString("blocks invalidated: 0\n")
	}
	line("erased", r.Erased, "")
	line("blocks invalidated", r.Invalidated, "")
	line("notes held", r.Quarantined, "; restore them with: peer confirm --held")
	line("rebuilt from the other evidence", r.Rebuilt, "")
	line("claims whose accept becomes a reject", r.Claims, "")
	line("tool calls that had used it", strings.Fields(strings.Trim(fmt.Sprint(r.Calls), "[]")), "; trace one with: peer why CALL")
	if len(r.Quoting) > 0 {
		fmt.Fprintf(&w, "STILL QUOTED in these, which you can erase too:\n  %s\n", strings.Join(r.Quoting, "\n  "))
	}
	return w.String()
}
