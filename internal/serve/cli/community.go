package cli

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/serve/api"
)

func init() { register(groupCommunity, communityCommand) }

func communityCommand(e *env) *cobra.Command {
	return parent("community", "Found, join and govern a community",
		createCommand(e), charterCommand(e), amendCommand(e), tuneCommand(e),
		inviteCommand(e), invitationsCommand(e), joinCommand(e), leaveCommand(e),
		membersCommand(e), clearMemberCommand(e), revokeMemberCommand(e), retireMemberCommand(e))
}

func membersCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "members",
		Short: "List the members, each with its record",
		Long: "List everyone who was ever admitted. EVICTED counts a member's accepts of claims that are now\n" +
			"evicted, and LOST its disputes of claims that are now confirmed. Neither enters the rule.\n" +
			"FAILED counts its voter's offers that failed, out of the number at which this peer withholds its new claims.",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			members, err := call(e, api.Members, api.None{})
			if err != nil {
				return err
			}
			return e.print(members, func(w io.Writer) {
				rows := [][]string{{"MEMBER", "VOTER", "FAMILY", "ROLE", "HEARD", "OFFERS", "ACCEPTS", "REJECTS", "DISPUTES", "EVICTED", "LOST", "FAILED"}}
				for _, m := range members {
					row := []string{short(m.ID), "-", cmp.Or(m.Family, "-"), role(m), heard(m)}
					if m.Voter != "" && m.Voter != m.ID {
						row[1] = m.Voter
					}
					for _, n := range []int{m.Offers, m.Accepts, m.Rejects, m.Disputes, m.AcceptedEvicted, m.DisputesLost} {
						row = append(row, strconv.Itoa(n))
					}
					rows = append(rows, append(row, failures(m)))
				}
				table(w, rows...)
			})
		},
	}
}

func role(m member.Peer) string {
	role := "voter"
	switch {
	case m.State != "active":
		role = m.State
	case m.Hub:
		role = "hub"
	case m.Voter == "":
		role = "no vote (admitted twice)"
	}
	if m.Steward {
		role += ", steward"
	}
	return role
}

func failures(m member.Peer) string {
	text := fmt.Sprintf("%d of %d", m.Failed, m.Limit)
	if m.Barred {
		text += " (barred)"
	}
	return text
}

func clearMemberCommand(e *env) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "clear MEMBER",
		Short: "Forgive a member's failed offers, and release the claims that wait for it",
		Long: "Forgive the offers of a member that have failed so far, on this peer alone, and release the confirmed\n" +
			"claims that were withheld for it. Read those first: an attacker's many failures buy a few successes.",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			name := api.MemberName{Member: args[0]}
			plan, err := call(e, api.PreviewClearMember, name)
			if err != nil {
				return err
			}
			if dryRun {
				return e.print(plan, func(w io.Writer) { describeClearance(w, plan) })
			}
			if len(plan.Claims) > 0 {
				var text strings.Builder
				describeClearance(&text, plan)
				if err := e.show(strings.TrimSpace(text.String())); err != nil {
					return err
				}
				if err := e.agree("Release them?"); err != nil {
					return err
				}
			}
			done, err := call(e, api.ClearMember, name)
			if err != nil {
				return err
			}
			return e.print(done, func(w io.Writer) {
				fmt.Fprintf(w, "Forgave %s, and let %s through. %d more failures bar it again.\n", count(done.Failed, "failed offer"), count(len(done.Claims), "claim"), done.Limit)
			})
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show the claims that it would release")
	return cmd
}

func describeClearance(w io.Writer, c member.Clearance) {
	if len(c.Claims) > 0 {
		rows := [][]string{{"CLAIM", "ACCEPTS", "REJECTS", "USE", "TEXT"}}
		for _, claim := range c.Claims {
			rows = append(rows, []string{short(claim.ID), strconv.Itoa(claim.Accepts), strconv.Itoa(claim.Rejects), claim.Use, excerptOfClaim(claim)})
		}
		table(w, rows...)
	}
	fmt.Fprintf(w, "This member has %s, and clearing them would release %s.\n", count(c.Failed, "failed offer"), count(len(c.Claims), "claim"))
}

func heard(m member.Peer) string {
	switch {
	case m.Self:
		return "this peer"
	case m.HeardAt.IsZero():
		return "not yet"
	}
	return max(0, time.Since(m.HeardAt)).Round(time.Second).String() + " ago"
}

// confirmAtTerminal asks a person, and takes a script at its word.
func (e *env) confirmAtTerminal(question string) error {
	if !e.interactive() {
		return nil
	}
	return e.agree(question)
}

func (e *env) warn(warnings []string) {
	for _, warning := range warnings {
		e.notef("warning: %s", warning)
	}
}

// short cuts the id of a claim, charter or member to a prefix that commands take.
// It keeps some 60 bits past the part that all ids share, so that a look-alike is dear to make.
func short(id string) string { return id[:min(len(id), 20)] }
