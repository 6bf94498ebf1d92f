package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

const removalHelp = " It is final for that key.\n\nMEMBER is a member's id, or a voter's name for all of its keys. Only a steward can do this."

func retireMemberCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "retire MEMBER",
		Short: "Remove a member and keep the votes that it has cast",
		Long:  "Remove a member and keep the votes that it has cast." + removalHelp,
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return removeMember(e, "Retire", api.RetireMember, args[0], nil)
		},
	}
}

func revokeMemberCommand(e *env) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "revoke MEMBER",
		Short: "Remove a member and undo its votes everywhere",
		Long:  "Show which claims rest on a member's votes, then remove it and undo those votes everywhere." + removalHelp,
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			preview, err := call(e, api.PreviewRevokeMember, api.MemberName{Member: args[0]})
			if err != nil {
				return err
			}
			e.warn(preview.Warnings)
			if dryRun {
				return e.print(preview, func(w io.Writer) { describeShifts(w, preview, args[0], len(preview.Claims)) })
			}
			var text strings.Builder
			describeShifts(&text, preview, args[0], shiftsShown)
			if err := e.show(strings.TrimSpace(text.String())); err != nil {
				return err
			}
			return removeMember(e, "Revoke", api.RevokeMember, args[0], preview.Warnings)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show the claims that would change")
	return cmd
}

// shiftsShown keeps the question on the screen with what it is about.
const shiftsShown = 15

func describeShifts(w io.Writer, p member.RevocationPreview, name string, most int) {
	if shown := p.Claims[:min(len(p.Claims), most)]; len(shown) > 0 {
		rows := [][]string{{"CLAIM", "NOW", "WOULD BE", "TEXT"}}
		for _, c := range shown {
			rows = append(rows, []string{short(c.ID), standing(c.ClaimSummary), c.Becomes, excerptOfClaim(c.ClaimSummary)})
		}
		table(w, rows...)
		if rest := p.Falling + p.Rising - len(shown); rest > 0 {
			fmt.Fprintf(w, "and %d more\n", rest)
		}
	}
	fmt.Fprintf(w, "Without its votes, %d of %s would fall.\n", p.Falling, count(p.Confirmed, "confirmed claim"))
	if p.Rising > 0 {
		fmt.Fprintf(w, "%s that it objects to would become confirmed.\n", count(p.Rising, "claim"))
	}
	if p.Falling+p.Rising > 0 {
		fmt.Fprintf(w, "To keep its votes, if it was honest: peer community retire %s\n", shellWord(name))
	}
}

// removeMember leaves out the warnings that were given already.
func removeMember(e *env, verb string, op api.Op[api.MemberName, member.Removal], name string, given []string) error {
	if err := e.confirmAtTerminal(fmt.Sprintf("This is final. %s %q?", verb, name)); err != nil {
		return err
	}
	removal, err := call(e, op, api.MemberName{Member: name})
	if err != nil {
		return err
	}
	e.warn(notAmong(removal.Warnings, given))
	return e.print(removal, func(w io.Writer) {
		for _, id := range removal.Members {
			fmt.Fprintf(w, "%sd %s\n", verb, id)
		}
	})
}

func notAmong(warnings, given []string) []string {
	return slices.DeleteFunc(slices.Clone(warnings), func(w string) bool { return slices.Contains(given, w) })
}

func leaveCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "leave",
		Short: "Leave the community, and delete this peer's copy of it",
		Long: "Leave the community, and delete this peer's copy of it. Its own memory stays, and it can then join or\n" +
			"found another. What it has offered and signed stays with the members. Off a terminal it needs --yes.",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			plan, err := call(e, api.PreviewLeave, api.None{})
			if err != nil {
				return err
			}
			e.warn(plan.Warnings)
			e.notef("This peer's agents lose all that the community has: %s, with replaced versions and retractions.", count(plan.Confirmed, "confirmed claim"))
			if n := len(plan.Superseded); n > 0 {
				e.notef("The community has suspended %s of this peer's own, which will be superseded.", count(n, "block"))
			}
			if err := e.agree(fmt.Sprintf("Coming back takes a new invitation. Leave %q?", plan.Name)); err != nil {
				return err
			}
			left, err := call(e, api.Leave, api.None{})
			if err != nil {
				return err
			}
			e.warn(notAmong(left.Warnings, plan.Warnings))
			return e.print(left, func(w io.Writer) { describeDeparture(w, left) })
		},
	}
}

func describeDeparture(w io.Writer, d owner.Departure) {
	fmt.Fprintf(w, "Left %s.\n", visible.Line(d.Name, 0))
	if d.Retire != "" {
		fmt.Fprintf(w, "The others count this peer as a member until a steward runs: peer community retire %s\n", d.Retire)
	}
}
