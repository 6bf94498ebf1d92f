package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/serve/api"
)

func init() { register(groupAgents, agentCommand) }

func agentCommand(e *env) *cobra.Command {
	var in api.NewAgent
	add := &cobra.Command{
		Use: "add NAME", Short: "Register an agent and print its token", Args: cobra.ExactArgs(1),
		Example: "  peer agent add assistant --guarded\n  peer agent add support-bot --mediated --namespace support --namespace default",
		RunE: func(_ *cobra.Command, args []string) error {
			in.Name = args[0]
			return issueToken(e, api.AddAgent, in)
		},
	}
	add.Flags().BoolVar(&in.Mediated, "mediated", false, "every tool that it has goes through this peer, so its notes need no review")
	add.Flags().BoolVar(&in.Guarded, "guarded", false, "every tool that it has goes through this peer, and it reads their output at once")
	add.Flags().StringSliceVar(&in.Tools, "tool", nil, "a tool, or a whole server, that it may call (default: all that policy allows)")
	add.MarkFlagsMutuallyExclusive("mediated", "guarded")
	add.Flags().BoolVar(&in.RequireSubject, "require-subject", false, "refuse any conversation that does not say whom it is about")
	add.Flags().StringSliceVar(&in.Namespaces, "namespace", nil, "a namespace that it can reach; it writes to the first (default: default)")
	return parent("agent", "Issue, list, rotate, revoke and enable agents' tokens", add, enableAgentsCommand(e),
		&cobra.Command{
			Use: "list", Short: "List the agents", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error { return listAgents(e) },
		},
		rotateCommand(e), revokeTokenCommand(e))
}

func rotateCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use: "rotate NAME", Short: "Replace a token; the old one stops working at once", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return issueToken(e, api.RotateAgent, api.Named{Name: args[0]})
		},
	}
}

func revokeTokenCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use: "revoke NAME", Aliases: []string{"remove"}, Short: "End its access", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			a, err := call(e, api.RevokeAgent, api.Named{Name: args[0]})
			if err != nil {
				return err
			}
			return e.print(a, func(w io.Writer) {
				fmt.Fprintf(w, "Revoked %s. What it wrote stays; to withdraw that too: peer revoke %s:%[1]s\n", a.Name, a.Kind())
			})
		},
	}
}

func issueToken[In any](e *env, op api.Op[In, registry.Credential], in In) error {
	c, err := call(e, op, in)
	if err != nil {
		return err
	}
	return e.print(c, func(w io.Writer) {
		use := `Give it to "peer mcp" in WITAN_TOKEN, or send it as a bearer token.`
		if c.FrontEnd {
			use = "Put it in WITAN_FRONT_END_TOKEN, or send it as a bearer token, and keep it from every model and tool."
		}
		e.notef("The token of %s is shown only now. %s", c.Name, use)
		fmt.Fprintln(w, c.Token)
	})
}

func listAgents(e *env) error {
	agents, err := call(e, api.Agents, api.None{})
	if err != nil {
		return err
	}
	return e.print(agents, func(w io.Writer) {
		if len(agents) == 0 {
			e.notef("No agent has a token; \"peer mcp\" works without one. Issue one with: peer agent add NAME")
			return
		}
		rows := [][]string{{"NAME", "KIND", "NAMESPACES", "TOOLS", "SUBJECT", "TOKEN ISSUED", "STATE"}}
		for _, a := range agents {
			subject := "optional"
			if a.RequireSubject {
				subject = "required"
			}
			rows = append(rows, []string{
				a.Name, agentKind(a.Mediated, a.Guarded), strings.Join(a.Namespaces, ", "), cmp.Or(strings.Join(a.Tools, ", "), "all"),
				subject, a.Issued.Local().Format(time.DateTime), suspension(a.Suspended),
			})
		}
		table(w, rows...)
	})
}

func agentKind(mediated, guarded bool) string {
	switch {
	case mediated:
		return "mediated"
	case guarded:
		return "guarded"
	}
	return "open"
}
