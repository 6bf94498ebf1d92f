package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

func seatFlags(flags *pflag.FlagSet, seat *member.Seat) {
	flags.StringVar(&seat.Voter, "voter", "", "the voter's `NAME`; keys with one name share one vote")
	flags.StringVar(&seat.Family, "family", "", "a `NAME` for voters that err together, such as their model")
	flags.BoolVar(&seat.Hub, "hub", false, "a hub, which passes records on and has no vote")
}

func inviteCommand(e *env) *cobra.Command {
	var in owner.InviteRequest
	cmd := &cobra.Command{
		Use:     "invite",
		Short:   "Print an invitation",
		Long:    "Print an invitation. Whoever holds it can join while this peer runs, so pass it on like a password.",
		Example: "  peer community invite --voter dana\n  peer community invite --uses 60 --family qwen --expires 1h > invitation.txt",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if in.Uses < 1 {
				return usagef("--uses is at least 1")
			}
			invitation, err := call(e, api.Invite, in)
			if err != nil {
				return err
			}
			e.warn(invitation.Warnings)
			e.notef("It admits %s until %s, with: peer community join INVITATION", count(invitation.Uses, "key"), localTime(invitation.Expires))
			return e.print(invitation, func(w io.Writer) { fmt.Fprintln(w, invitation.Text) })
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&in.Uses, "uses", 1, "how many keys it admits")
	flags.StringVar(&in.Expires, "expires", "7d", "how long it lasts, as a `DURATION`")
	check(flags.Lookup("expires"), isLifetime)
	flags.StringSliceVar(&in.Addresses, "address", nil, "the `MULTIADDR` at which to reach this peer (default: where it listens, or last did)")
	seatFlags(flags, &in.Seat)
	return cmd
}

func invitationsCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "invitations",
		Short: "List the invitations that are neither spent, expired nor cancelled",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			open, err := call(e, api.Invitations, api.None{})
			if err != nil {
				return err
			}
			return e.print(open, func(w io.Writer) {
				rows := [][]string{{"ID", "LEFT", "EXPIRES", "VOTER", "FAMILY", "HUB", "STATE"}}
				for _, i := range open {
					rows = append(rows, []string{
						i.ID, fmt.Sprintf("%d of %d", i.Left, i.Uses), localTime(i.Expires), cmp.Or(i.Voter, "-"), cmp.Or(i.Family, "-"), strconv.FormatBool(i.Hub),
						suspension(i.Suspended),
					})
				}
				table(w, rows...)
			})
		},
	}
	cmd.AddCommand(enableInvitationsCommand(e), &cobra.Command{
		Use:   "cancel ID",
		Short: "Keep an invitation from admitting anybody else",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			cancelled, err := call(e, api.CancelInvitation, api.InvitationID{ID: args[0]})
			if err != nil {
				return err
			}
			return e.print(cancelled, func(w io.Writer) { fmt.Fprintln(w, "Cancelled. Those whom it has admitted stay members.") })
		},
	})
	return cmd
}

func joinCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "join INVITATION",
		Short: "Join a community",
		Long: "Join a community, and return once this peer has caught up. Both this peer and the steward that\n" +
			"issued the invitation must be running. It is safe to repeat.\n\nWith - it reads the invitation from standard input, which keeps it out of the shell's history.",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			invitation := args[0]
			if invitation == "-" {
				text, err := e.readFile("-", member.MaxInvitation)
				if err != nil {
					return err
				}
				invitation = string(text)
			}
			charter, err := call(e, api.Join, api.JoinRequest{Invitation: invitation})
			if err != nil {
				return err
			}
			e.warn(charter.Warnings)
			return e.print(charter, func(w io.Writer) {
				fmt.Fprintf(w, "Joined %s (%s).\nSee what waits for you with: peer review\n", visible.Line(charter.Name, 0), charter.Community)
			})
		},
	}
}

// joinRetry spaces out the attempts of --join-file.
const joinRetry = 2 * time.Second

// joinFromFile joins the community whose invitation is in a file, unless the peer
// is a member already. It waits for the file and for the steward, since a fleet
// starts in any order. A bad or refused invitation is final.
func joinFromFile(ctx context.Context, n *node.Node, path string) error {
	o, err := owner.As(n, decide.Owner)
	if err != nil {
		return err
	}
	if joined, err := o.Joined(); err != nil || joined {
		return err
	}
	for reported := ""; ; {
		invitation, err := readInvitation(path)
		if err == nil {
			_, err = o.Join(ctx, invitation)
		}
		if err == nil {
			return nil
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errEmptyFile) && !errors.Is(err, mesh.ErrUnreachable) && !errors.Is(err, mesh.ErrNotCaughtUp) {
			return fmt.Errorf("--join-file %s: %w", path, err)
		}
		if err.Error() != reported {
			reported = err.Error()
			n.Log.Warn("waiting to join", "file", path, "reason", reported)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(joinRetry):
		}
	}
}

// errEmptyFile may only mean that a shell has made the file and not yet filled it.
var errEmptyFile = errors.New("the file is empty")

func readInvitation(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, member.MaxInvitation+1))
	if err == nil && len(text) == 0 {
		err = errEmptyFile
	}
	return string(text), err
}
