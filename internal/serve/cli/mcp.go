package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/attach"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/serve/hosts"
	"github.com/witan/witan/internal/serve/mcp"
	"github.com/witan/witan/internal/toolname"
)

func init() { register(groupAgents, mcpCommand) }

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
			url = orEnv(url, "WITAN_URL")
			dir, _ := e.dir() // agentClient says so, if one is needed
			unsent := unsentAt(hosts.Place{Home: string(dir), Namespace: in.Namespace, Subject: in.Subject, ByProject: byProject}, url, hosts.ServerDir())
			if byProject && url == "" && in.Namespace == "" {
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
			peer := hostsPeer{api.Planner{Client: client}, reporter{client, in.Namespace, in.Subject, unsent}}
			return mcp.ServeStdio(e.ctx, peer, agent, in, named, e.stdin, e.stdout)
		},
	}
	cmd.Flags().StringVar(&in.Namespace, "namespace", "", "where this conversation writes (default: the agent's first namespace)")
	cmd.Flags().BoolVar(&byProject, "by-project", false, "in a Git repository, write to its project's namespace, and read that and the default one")
	cmd.Flags().StringVar(&in.Subject, "subject", "", "whom this conversation is about; what it stores stays with that subject")
	cmd.Flags().StringVar(&in.ID, "conversation", "", "resume the conversation with this id (default: the host's session, or a new one)")
	cmd.Flags().StringVar(&url, "url", "", "use the peer whose API is at this URL, and no home (or $WITAN_URL)")
	return cmd
}

// hostsPeer is the peer as a host's server reaches it.
type hostsPeer struct {
	api.Planner
	hooks reporter
}

// Tools keeps the watch for changed tools, which goes on while the agent does nothing, from undoing "peer down".
func (p hostsPeer) Tools(ctx context.Context, known string) (mcp.Catalog, error) {
	if known == "" {
		return p.Planner.Tools(ctx, known)
	}
	_ = p.hooks.catchUp(attach.Routine(ctx)) // so that the owner can revoke what was read; the next call reports a failure
	catalog, err := p.Planner.Tools(attach.Routine(ctx), known)
	if errors.Is(err, attach.ErrDown) {
		return mcp.Catalog{Version: known}, nil
	}
	return catalog, err
}

func (p hostsPeer) Call(ctx context.Context, in mcp.Place, tool string, arguments json.RawMessage) (gate.Reply, error) {
	if err := p.hooks.catchUp(ctx); err != nil {
		return gate.Reply{}, err
	}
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
