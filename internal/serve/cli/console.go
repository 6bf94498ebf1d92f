package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/peer/attach"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/serve/api"
)

func init() { register(groupPeer, consoleCommand) }

func consoleCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "console",
		Short: "Print a link that signs a browser in to the web console",
		Long:  "Print a link to the running peer's web console. It works once, within ten minutes, and signs\none browser in as the owner, until it signs out or is unused for 30 days. For colleagues, see: peer people",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			link, err := call(e, api.SignIn, api.None{})
			if err != nil {
				return err
			}
			return e.print(link, func(w io.Writer) { fmt.Fprintln(w, link.URL) })
		},
	}
}

// visit joins a community with a throwaway peer, and serves that peer's console until the command is interrupted.
func visit(e *env, invitation string, opened func(url string)) (err error) {
	h, err := home.InMemory(nil)
	if err != nil {
		return err
	}
	if err := h.Config.Override("community.settle", "2s"); err != nil {
		return errors.Join(err, h.Close())
	}
	n, err := node.Open(h, node.Options{})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return errors.Join(err, n.Close())
	}
	host := attach.NewHost(n, api.Options{URL: "http://" + listener.Addr().String()})
	defer func() { err = errors.Join(err, host.Close()) }()
	host.Serve(listener, host.Server)
	if err := n.Start(e.ctx, node.Network{}); err != nil {
		return err
	}
	client := host.Server.Client(h.OwnerToken)
	if _, err := api.Join.Call(e.ctx, client, api.JoinRequest{Invitation: invitation}); err != nil {
		return err
	}
	if err := queueSample(e.ctx, n, client); err != nil {
		return err
	}
	link, err := api.SignIn.Call(e.ctx, client, api.None{})
	if err != nil {
		return err
	}
	opened(link.URL)
	<-e.ctx.Done()
	return nil
}

// queueSample gives a visitor something to review: a note that nearly repeats a trusted fact.
func queueSample(ctx context.Context, n *node.Node, client *api.Client) error {
	const fact = "Customers send their signed refund forms to %s, and get an answer within two days."
	if _, err := api.Remember.Call(ctx, client, gate.Memory{Text: fmt.Sprintf(fact, "refunds@example.com")}); err != nil {
		return err
	}
	conversation, err := n.Conversation(gate.Agent{Name: "demo"}, gate.Session{ID: "demo"})
	if err != nil {
		return err
	}
	_, err = conversation.Do(ctx, gate.Op{Op: gate.Write, Text: fmt.Sprintf(fact, "refunds@ex\u0430mple.com")})
	return err
}
