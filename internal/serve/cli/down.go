package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/peer/attach"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupPeer, downCommand) }

func downCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "down",
		Short: "Stop whatever holds the home",
		Long: "Stop whatever holds the home, even if it is suspended: a background peer, the service, peer up, a\n" +
			"command or a program. It may finish the requests that have begun, and is killed if it does not end.\n" +
			"An agent's next call or hook starts a background peer again.",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			dir, err := e.dir()
			if err != nil {
				return err
			}
			ended, err := attach.Down(e.ctx, dir)
			if err != nil {
				return err
			}
			return e.print(ended, func(w io.Writer) {
				if len(ended) == 0 {
					fmt.Fprintf(w, "Nothing holds %s.\n", visible.Line(string(dir), 0))
				}
				for _, one := range ended {
					describeEnded(w, one)
				}
			})
		},
	}
}

func describeEnded(w io.Writer, one attach.Ended) {
	switch who := one.Holder.Describe(one.Process); {
	case one.Killed:
		fmt.Fprintf(w, "Killed %s, which did not end when it was asked to.\n", who)
	case one.Suspended:
		fmt.Fprintf(w, "Stopped %s, which was suspended.\n", who)
	default:
		fmt.Fprintf(w, "Stopped %s.\n", who)
	}
	if one.Holder == owner.HeldByService {
		fmt.Fprintln(w, "It starts again when you next log in, or with: peer service install")
	}
}
