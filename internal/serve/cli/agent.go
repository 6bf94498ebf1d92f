package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/attach"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/serve/hosts"
	"github.com/witan/witan/internal/serve/mcp"
	"github.com/witan/witan/internal/toolname"
)

func init() { register(groupAgents, agentCommand, mcpCommand) }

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

func mcpCommand(e *env) *cobra.Command {
	var (
		in        gate.Session
		url       string
		byProject bool
	)
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve MCP on standard input and output", Args: cobra.NoArgs,
		Long: "Serves MCP to one host, as the agent whose token is in WITAN_TOKEN, or else as the open agent\n" +
			"\"local\". If no peer is running it starts one in the background. Any number can share a home.",
		RunE: func(*cobra.Command, []string) (err error) {
			runtime.GOMAXPROCS(1) // it only passes messages on, and waking another thread for each costs more than that
			if url = orEnv(url, "WITAN_URL"); byProject && url == "" && in.Namespace == "" {
				if in.Namespace, err = projectNamespace(e, hosts.ServerDir()); err != nil {
					return err
				}
			}
			client, err := agentClient(e, url, in.Namespace, true)
			if err != nil {
				return err
			}
			named := in.ID != ""
			in.ID = cmp.Or(in.ID, "mcp-"+rand.Text())
			agent, err := api.Begin.Call(e.ctx, client, api.Conversation{Conversation: in.ID, Namespace: in.Namespace, Subject: in.Subject})
			if errors.Is(err, api.ErrToken) || errors.Is(err, api.ErrRole) {
				return hint.With(errors.New("WITAN_TOKEN is not the token of any agent of this peer"), "issue one with: peer agent add NAME, or peer agent rotate NAME")
			} else if _, unreachable := errors.AsType[*net.OpError](err); unreachable && url != "" {
				return hint.With(fmt.Errorf("no peer answers at %s: %w", url, err), "check that peer up runs there, or leave out --url and WITAN_URL to use this home")
			} else if err != nil {
				return err
			}
			if e.interactive() {
				e.notef("Waiting for an MCP host on standard input. Add \"peer mcp\" to your host's settings, or press Ctrl-C.")
			}
			return mcp.ServeStdio(e.ctx, hostsPeer{api.Planner{Client: client}}, agent, in, named, e.stdin, e.stdout)
		},
	}
	cmd.Flags().StringVar(&in.Namespace, "namespace", "", "where this conversation writes (default: the agent's first namespace)")
	cmd.Flags().BoolVar(&byProject, "by-project", false, "in a Git repository, write to its project's namespace, and read that and the default one")
	cmd.Flags().StringVar(&in.Subject, "subject", "", "whom this conversation is about; what it stores stays with that subject")
	cmd.Flags().StringVar(&in.ID, "conversation", "", "resume the conversation with this id (default: the host's session, or a new one)")
	cmd.Flags().StringVar(&url, "url", "", "use the peer whose API is at this URL, and no home (or $WITAN_URL)")
	return cmd
}

// hostsPeer keeps the watch for changed tools, which goes on while the agent does nothing, from undoing "peer down".
type hostsPeer struct{ api.Planner }

func (p hostsPeer) Tools(ctx context.Context, known string) (mcp.Catalog, error) {
	if known == "" {
		return p.Planner.Tools(ctx, known)
	}
	catalog, err := p.Planner.Tools(attach.Routine(ctx), known)
	if errors.Is(err, attach.ErrDown) {
		return mcp.Catalog{Version: known}, nil
	}
	return catalog, err
}

func (p hostsPeer) Call(ctx context.Context, in mcp.Place, tool string, arguments json.RawMessage) (gate.Reply, error) {
	if op, _ := toolname.Operation(tool); op == gate.Search {
		ctx = attach.Repeatable(ctx)
	}
	return p.Planner.Call(ctx, in, tool, arguments)
}

// agentClient returns a client for the agent in WITAN_TOKEN, or for the local one.
// With no URL it is of the home's peer, which is started in the background if none runs.
// The variables of a host's MCP server prevail there, since that is where a host is told of them.
func agentClient(e *env, url, namespace string, server bool) (*api.Client, error) {
	token := strings.TrimSpace(os.Getenv("WITAN_TOKEN"))
	if url != "" {
		if token == "" {
			return nil, hint.With(errors.New("a peer at a URL needs an agent's token in WITAN_TOKEN"), "its owner issues one with: peer agent add NAME")
		}
		return &api.Client{URL: url, Token: token}, nil
	}
	session, err := e.attachForAgent()
	if err != nil {
		return nil, err
	}
	session.Prevails = server
	if token == "" {
		local, err := call(e, api.LocalToken, api.LocalQuery{Namespace: namespace})
		if err != nil {
			return nil, err
		}
		token = local.Token
	}
	return session.Client(token), nil
}
