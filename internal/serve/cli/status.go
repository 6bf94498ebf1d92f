package cli

import (
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupPeer, statusCommand) }

func statusCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the peer at a glance",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := e.needPeer(); err != nil {
				return err
			}
			status, err := call(e, api.Status, api.None{})
			if err != nil {
				return err
			}
			return e.print(status, func(w io.Writer) { describeStatus(w, status) })
		},
	}
}

func describeStatus(w io.Writer, s owner.Status) {
	for _, warning := range s.Warnings {
		fmt.Fprintf(w, "WARNING: %s\n\n", visible.Text(warning))
	}
	rows := [][]string{{"peer", s.ID}, {"home", s.Home}}
	if s.Running {
		rows = append(rows, []string{"running", "yes (" + s.Holder.Describe(s.Process) + ")"}, []string{"api", s.API})
	} else if s.Holder != owner.HeldByCommand {
		rows = append(rows, []string{"running", "off the network (" + s.Holder.Describe(s.Process) + ")"})
	} else {
		rows = append(rows, []string{"running", "no (it starts when an agent needs it, or with: peer up)"})
	}
	for _, address := range s.Listen {
		rows = append(rows, []string{"listening", address})
	}
	if s.Community == "" {
		rows = append(rows, []string{"community", "none"})
	} else {
		rows = append(rows,
			[]string{"community", s.Community},
			[]string{"members", fmt.Sprintf("%d (%d connected)", s.Members, s.Connected)},
			[]string{"records", strconv.Itoa(s.Records)},
			[]string{"digest", s.Digest})
	}
	waiting := strconv.Itoa(s.Waiting)
	if s.Waiting > 0 {
		waiting += " (see: peer review)"
	}
	rows = append(rows, []string{"waiting", waiting})
	if stalled := strconv.Itoa(s.Stalled); s.Stalled > 0 {
		if s.MoreStalled {
			stalled += " or more"
		}
		rows = append(rows, []string{"stalled", stalled + " unsettled for over a day (see: peer claims --stalled)"})
	}
	if s.ExpiringSoon > 0 {
		rows = append(rows, []string{"expiring", fmt.Sprintf("%d within a week (see when: peer review list)", s.ExpiringSoon)})
	}
	if s.ExpiredLately > 0 {
		rows = append(rows, []string{"expired", fmt.Sprintf("%d in the last week (see: peer review list --expired; revive: peer review accept ID)", s.ExpiredLately)})
	}
	table(w, rows...)
}
