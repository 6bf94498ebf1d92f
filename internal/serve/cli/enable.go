package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/serve/api"
)

func enableAgentsCommand(e *env) *cobra.Command {
	cmd := enableCommand("NAME", func(name string, all bool) error {
		enabled, err := call(e, api.EnableAgents, api.AgentSelection{Name: name, All: all})
		if err != nil {
			return err
		}
		return e.print(enabled, func(w io.Writer) {
			if len(enabled) == 0 {
				fmt.Fprintln(w, "No token is suspended.")
			}
			for _, a := range enabled {
				fmt.Fprintf(w, "Enabled the token of %s that was issued at %s.\n", a.Name, localTime(a.Issued))
			}
		})
	})
	cmd.Short = "Enable a token that a restore suspended"
	cmd.Long = "Enable the token that an agent had when the backup was made. If you have revoked or rotated it\n" +
		"since, do that again instead."
	return cmd
}

func enableInvitationsCommand(e *env) *cobra.Command {
	cmd := enableCommand("ID", func(id string, all bool) error {
		enabled, err := call(e, api.EnableInvitations, api.InvitationSelection{ID: id, All: all})
		if err != nil {
			return err
		}
		return e.print(enabled, func(w io.Writer) {
			if len(enabled) == 0 {
				fmt.Fprintln(w, "No invitation is suspended.")
			}
			for _, i := range enabled {
				fmt.Fprintf(w, "Enabled %s. It admits %s until %s.\n", i.ID, count(i.Left, "key"), localTime(i.Expires))
			}
		})
	})
	cmd.Short = "Enable an invitation that a restore suspended"
	cmd.Long = "Enable an invitation, with the uses that it had left when the backup was made. If it has been\n" +
		"used or cancelled since, cancel it instead, and issue another."
	return cmd
}

// enableCommand takes either one argument or --all.
func enableCommand(argument string, enable func(name string, all bool) error) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "enable [" + argument + "]", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if all == (len(args) == 1) {
				return usagef("give either one %s or --all", argument)
			}
			return enable(strings.Join(args, ""), all)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "every one that is suspended")
	return cmd
}

// suspension fills a listing's STATE column.
func suspension(suspended bool) string {
	if suspended {
		return "suspended"
	}
	return "enabled"
}
