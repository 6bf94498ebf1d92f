package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupPeer, doctorCommand) }

func doctorCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the peer, and say which promises hold for each agent",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := e.needPeer(); err != nil {
				return err
			}
			d, err := call(e, api.Doctor, api.None{})
			if err == nil {
				err = e.print(d, func(w io.Writer) { describeDiagnosis(w, d) })
			}
			if err == nil && !d.Healthy {
				err = errors.New("a check failed")
			}
			return err
		},
	}
}

var reaches = map[owner.Reach]string{
	owner.Holds: "holds", owner.ThroughPeer: "only through the peer", owner.NotApplicable: "not needed", owner.GivenUp: "given up",
	owner.Void: "VOID (shadow mode)",
}

func describeDiagnosis(w io.Writer, d owner.Diagnosis) {
	for _, f := range d.Findings {
		level := string(f.Level)
		if f.Level != owner.Fine {
			level = strings.ToUpper(level)
		}
		fmt.Fprintf(w, "%-8s %-10s %s\n", level, f.Check, visible.Line(f.Detail, 0))
	}
	rows := [][]string{{"AGENT", "KIND", "ACTION INTEGRITY", "REASONING INTEGRITY", "NOTHING PERSISTS UNREVIEWED"}}
	for _, p := range d.Agents {
		rows = append(rows, []string{p.Agent, agentKind(p.Mediated, p.Guarded), reaches[p.Action], reaches[p.Reasoning], reaches[p.Reviewed]})
	}
	fmt.Fprintln(w)
	table(w, rows...)
	fmt.Fprintf(w, "\n%q is \"peer mcp\" with no token. That an agent is mediated or guarded is your word: the peer cannot see its other tools.\n", registry.LocalAgent)
}
