package owner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/review"
	"github.com/witan/witan/internal/extern/wrap"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/gate/profile"
	"github.com/witan/witan/internal/peer/importing"
	"github.com/witan/witan/internal/peer/project"
	"github.com/witan/witan/internal/peer/registry"
)

// registryViews are the registry's, and are documented there.
type registryViews interface {
	Agents() ([]registry.Agent, error)
	FrontEnds() ([]registry.Agent, error)
	ToolServers() ([]registry.ToolServer, error)
	CheckToolServers(ctx context.Context) ([]registry.ToolServer, error)
	Follows() ([]importing.Job, error)
	Reviewers() ([]review.Spec, error)
}

// AddAgent registers an agent and issues its token.
func (o *Owner) AddAgent(a gate.Agent) (registry.Credential, error) {
	if err := o.checkNotAPerson(a.Name); err != nil {
		return registry.Credential{}, err
	}
	c, err := o.node.Registry.AddAgent(a)
	return c, o.logged(err, "agent added", "agent", a.Name)
}

// RotateAgent issues a new token. The old one stops working at once.
func (o *Owner) RotateAgent(name string) (registry.Credential, error) {
	c, err := o.node.Registry.RotateAgent(name)
	return c, o.logged(err, "agent's token rotated", "agent", name)
}

// RevokeAgent ends an agent's access. What it wrote stays.
func (o *Owner) RevokeAgent(name string) (registry.Agent, error) {
	a, err := o.node.Registry.RevokeAgent(name)
	return a, o.logged(err, "agent revoked", "agent", name)
}

// LocalToken returns the token of [registry.LocalAgent] for a namespace.
func (o *Owner) LocalToken(namespace string) (string, error) {
	return o.node.Registry.LocalToken(namespace)
}

// InspectToolServer runs a server once to see what it offers.
func (o *Owner) InspectToolServer(ctx context.Context, source registry.ToolSource) (registry.ToolProposal, error) {
	return o.node.Registry.InspectToolServer(ctx, source)
}

// AddToolServer wraps a server, if its tools still have the pins that the inspection showed.
func (o *Owner) AddToolServer(ctx context.Context, source registry.ToolSource, pins []string) (registry.ToolServer, error) {
	s, err := o.node.Registry.AddToolServer(ctx, source, pins)
	return s, o.logged(err, "server wrapped", "server", source.Name)
}

// RemoveToolServer stops a server and withdraws its tools.
func (o *Owner) RemoveToolServer(name string) error {
	return o.logged(o.node.Registry.RemoveToolServer(name), "server removed", "server", name)
}

// SignIn keeps the OAuth grant that the owner got for a server.
func (o *Owner) SignIn(ctx context.Context, name string, spec wrap.Spec, grant wrap.Grant) error {
	return o.logged(o.node.Registry.SignIn(ctx, name, spec, grant), "signed in to a server", "server", name)
}

// DiscardSignIns deletes the grants for a server of that name that no wrapped server uses.
func (o *Owner) DiscardSignIns(name string) error { return o.node.Registry.DiscardSignIns(name) }

// AddReviewer registers a command or a model. With probe, a model must first answer a question.
func (o *Owner) AddReviewer(ctx context.Context, spec review.Spec, probe bool) error {
	if err := o.checkNotAPerson(spec.Name); err != nil {
		return err
	}
	return o.logged(o.node.Registry.AddReviewer(ctx, spec, probe), "reviewer added", "reviewer", spec.Name)
}

// RemoveReviewer stops asking a reviewer. Its past verdicts stand.
func (o *Owner) RemoveReviewer(name string) error {
	return o.logged(o.node.Registry.RemoveReviewer(name), "reviewer removed", "reviewer", name)
}

// UseTool offers planners a tool of this process until the peer closes, in place of any of that name.
func (o *Owner) UseTool(tool gate.Tool) error {
	err := keeper.CheckTool(tool)
	if err == nil {
		tool.Profile, err = profile.Resolve(tool.Profile)
	}
	if err != nil {
		return err
	}
	o.gate().Configure(func(s *keeper.Setup) {
		tools := map[string]keeper.Tool{}
		maps.Copy(tools, s.Tools)
		tools[tool.Name], s.Tools = keeper.Tool{Tool: tool}, tools
	})
	return nil
}

// UseReviewer asks a reviewer in this process until the peer closes.
func (o *Owner) UseReviewer(name string, reviewer gate.Reviewer) (err error) {
	named := keeper.NamedReviewer{Principal: decide.Principal{Role: decide.Command, Name: name}, Reviewer: reviewer}
	if err := cmp.Or(keeper.CheckReviewerName(name), o.checkNotAPerson(name)); err != nil {
		return err
	}
	o.gate().Configure(func(s *keeper.Setup) {
		if slices.ContainsFunc(s.Reviewers, func(r keeper.NamedReviewer) bool { return r.Name == name }) {
			err = fmt.Errorf("%w: there is already a reviewer named %s", gate.ErrInvalid, name)
		} else {
			s.Reviewers = append(slices.Clip(s.Reviewers), named)
		}
	})
	return err
}

// Project returns a repository with the namespace that it has on this peer.
func (o *Owner) Project(r project.Repository) (project.Repository, error) {
	return o.node.Registry.Project(r)
}
