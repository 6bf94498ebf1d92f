package owner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/gate/profile"
	"github.com/witan/witan/internal/peer/registry"
)

// Questions is [keeper.Gate.Questions], for a period that ends now.
func (o *Owner) Questions(period time.Duration) (_ []*keeper.Question, partial bool, _ error) {
	return o.gate().Questions(o.node.Now().Add(-period))
}

// ToolServer returns one wrapped server, or set of functions.
func (o *Owner) ToolServer(name string) (registry.ToolServer, error) {
	servers, err := o.ToolServers()
	if i := slices.IndexFunc(servers, func(s registry.ToolServer) bool { return s.Name == name }); i >= 0 {
		return servers[i], err
	}
	return registry.ToolServer{}, cmp.Or(err, fmt.Errorf("%w: no server is named %.80q", gate.ErrNotFound, name))
}

// SetProfile replaces a server's profile, if its tools are still those that were confirmed.
func (o *Owner) SetProfile(ctx context.Context, name, text string) error {
	s, err := o.ToolServer(name)
	if err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" {
		return invalid("the profile is empty; each tool needs a table such as [tools.send_email]")
	}
	var pins []string
	for _, tool := range s.Tools {
		pins = append(pins, tool.Pin)
	}
	_, err = o.AddToolServer(ctx, registry.ToolSource{Name: name, Spec: s.Spec, Rules: s.Rules, Profile: profile.Spec{Text: text}}, pins)
	return err
}

// DropProfile leaves a wrapped server's tools with no profile, so that each new value asks. It starts no server.
func (o *Owner) DropProfile(name string) error {
	return o.logged(o.node.Registry.DropProfile(name), "profile removed", "server", name)
}
