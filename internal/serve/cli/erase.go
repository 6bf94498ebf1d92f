package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

func eraseCommand(e *env) *cobra.Command {
	var preview, reports bool
	var subjects api.SubjectErasure
	cmd := &cobra.Command{
		Use:   "erase ID | --subject NAME... | --reports",
		Short: "Remove a block, a claim or a whole subject from this peer for good",
		Long: "Revoke a block and remove its bytes, with every copy and excerpt in its scope, for good. The ledger keeps\n" +
			"the fact. Agents' notes and calls there that quote it go too, and anything else that does is listed.\n" +
			"Backups, and members that were sent the text, still have it. At a terminal it shows what goes and asks first.\n" +
			"With --subject it removes all that is about a customer, leaves no trace of them, and lists what it could not reach.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch bySubject := cmd.Flags().Changed("subject"); {
			case (reports || bySubject) == (len(args) == 1), subjects.Namespace != "" && !bySubject:
				return usagef("name what to erase: an id, or --subject and perhaps --namespace, or --reports")
			case reports:
				return eraseReports(e)
			case bySubject:
				subjects.DryRun = preview
				return eraseSubjects(e, subjects)
			}
			const telling = 8 // a shorter beginning can fit something by chance
			if e.yes && !preview && len(args[0]) < telling {
				return usagef("with --yes, give at least %d characters of the id", telling)
			}
			id, text, err := erasable(e, args[0])
			if err == nil && !preview && !e.yes && e.interactive() {
				err = showErasure(e, id, text)
			}
			if err == nil && !preview {
				err = e.agree("Erase all this for good?")
			}
			if err != nil {
				return err
			}
			report, err := call(e, api.Erase, api.EraseRequest{ID: id, DryRun: preview})
			if err != nil {
				return err
			}
			return e.print(report, func(w io.Writer) { fmt.Fprint(w, describeRevocation(report, preview)) })
		},
	}
	cmd.Flags().BoolVar(&preview, "dry-run", false, "show what would go, and change nothing")
	cmd.Flags().BoolVar(&reports, "reports", false, "remove the text of every prompt and output that hosts' hooks reported; nothing is revoked")
	cmd.Flags().StringArrayVar(&subjects.Subjects, "subject", nil, "erase all that is about this subject, and leave no trace of it; repeat it, or give - and one name on each line of standard input")
	cmd.Flags().StringVar(&subjects.Namespace, "namespace", "", "with --subject, only in this namespace")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "reports")
	cmd.MarkFlagsMutuallyExclusive("subject", "reports")
	return cmd
}

func eraseReports(e *env) error {
	if err := e.agree("Remove the text of every prompt and output that hosts have reported? Their sources and the lineage stay."); err != nil {
		return err
	}
	erased, err := call(e, api.EraseReports, api.None{})
	if err != nil {
		return err
	}
	return e.print(erased, func(w io.Writer) { fmt.Fprintln(w, "removed", count(erased.Texts, "text")) })
}

// showErasure shows a text, and the first few of those that would go with it.
func showErasure(e *env, id, text string) error {
	const listed = 10
	report, err := call(e, api.Erase, api.EraseRequest{ID: id, DryRun: true})
	if err != nil {
		return err
	}
	shown := id + "\n" + visible.Quote(text, e.columns()) + "\n" + describeRevocation(report, true)
	others := slices.DeleteFunc(report.Erased, func(other string) bool { return other == id })
	for _, other := range others[:min(len(others), listed)] {
		_, text, err := erasable(e, other)
		if err != nil {
			return err
		}
		shown += visible.Line("with it goes "+other+": "+text, e.columns()) + "\n"
	}
	if more := len(others) - listed; more > 0 {
		shown += fmt.Sprintf("and %d more, which --dry-run --json lists\n", more)
	}
	return e.show(shown)
}

func erasable(e *env, prefix string) (id, text string, err error) {
	if owner.IsClaim(prefix) {
		pane, err := call(e, api.Review, api.PaneID{ID: prefix})
		return pane.ID, pane.Text, err
	}
	block, err := call(e, api.Block, api.BlockID{ID: prefix})
	return block.ID, block.Text, err
}
