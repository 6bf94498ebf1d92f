package cli

import (
	"cmp"
	"io"
	"strconv"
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
		membersCommand(e), revokeMemberCommand(e), retireMemberCommand(e))
}

func membersCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "members",
		Short: "List the members, each with its record",
		Long: "List everyone who was ever admitted. EVICTED counts a member's accepts of claims that are now\n" +
			"evicted, and LOST its disputes of claims that are now confirmed. Neither enters the rule.",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			members, err := call(e, api.Members, api.None{})
			if err != nil {
				return err
			}
			return e.print(members, func(w io.Writer) {
				rows := [][]string{{"MEMBER", "VOTER", "FAMILY", "ROLE", "HEARD", "OFFERS", "ACCEPTS", "REJECTS", "DISPUTES", "EVICTED", "LOST"}}
				for _, m := range members {
					row := []string{short(m.ID), "-", cmp.Or(m.Family, "-"), role(m), heard(m)}
					if m.Voter != "" && m.Voter != m.ID {
						row[1] = m.Voter
					}
					for _, n := range []int{m.Offers, m.Accepts, m.Rejects, m.Disputes, m.AcceptedEvicted, m.DisputesLost} {
						row = append(row, strconv.Itoa(n))
					}
					rows = append(rows, row)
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
