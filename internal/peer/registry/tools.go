package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/wrap"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/tiers/kv"
)

// ErrToolServer means that a wrapped server failed while the owner was adding it.
var ErrToolServer = errors.New("the server cannot be wrapped")

// ToolServer is a wrapped MCP server, or a set of declared functions, as the owner confirmed it.
type ToolServer struct {
	Name  string        `json:"name"`
	Spec  wrap.Spec     `json:"spec"`
	Rules wrap.Rules    `json:"rules"`
	Tools []wrap.Pinned `json:"tools"`
	// Failure is kept in the store, since the process that saw it may be gone.
	Failure *ToolFailure `json:"last_failure,omitempty"`
	// Problems is filled by CheckToolServers.
	Problems []string `json:"problems" doc:"What is wrong now, if it was checked. It can quote the server."`
}

// ToolFailure is a call that a server did not answer properly.
type ToolFailure struct {
	Time time.Time `json:"time"`
	Tool string    `json:"tool"`
	Why  string    `json:"why" doc:"It can quote the server"`
}

const toolServers kv.Table[ToolServer] = "tool-servers" // by name

// toolbox holds the live side of toolServers. Changes to either are made under mu.
type toolbox struct {
	mu      sync.Mutex
	servers map[string]*wrap.Server
	offered []string // the names that the gate was last given
}

// offerTools gives the gate the stored tools. They stay on offer whatever their
// server does, or it could signal to a planner by coming and going.
func (r *Registry) offerTools() error {
	stored, err := r.ToolServers()
	tools := map[string]keeper.Tool{}
	for _, s := range stored {
		if r.toolbox.servers[s.Name] == nil && !s.IsDeclared() {
			r.toolbox.servers[s.Name] = wrap.New(s.Spec.With(r.signInFor(s.Name, s.Spec)))
		}
		for _, pinned := range s.Tools {
			tools[pinned.As] = r.toolOf(s.Name, pinned)
		}
	}
	r.gate.Configure(func(setup *keeper.Setup) {
		// A program that embeds the peer may have added tools of its own.
		offered := maps.Clone(tools)
		for name, tool := range setup.Tools {
			if _, wrapped := tools[name]; !wrapped && !slices.Contains(r.toolbox.offered, name) {
				offered[name] = tool
			}
		}
		setup.Tools = offered
	})
	r.toolbox.offered = slices.Collect(maps.Keys(tools))
	return err
}

func (r *Registry) toolOf(name string, pinned wrap.Pinned) keeper.Tool {
	tool := keeper.Tool{Server: name, Tool: gate.Tool{
		Name: pinned.As, Description: pinned.Description, Schema: pinned.Schema,
		Safe: pinned.Safe, SafeParams: pinned.SafeParams, High: pinned.High, Trust: pinned.Trust, Profile: pinned.Profile,
	}}
	if server := r.toolbox.servers[name]; server != nil {
		tool.Relay = func(ctx context.Context, arguments json.RawMessage) (string, json.RawMessage, error) {
			output, err := server.Call(ctx, pinned.Tool, arguments)
			if err != nil && ctx.Err() == nil && !errors.As(err, new(*wrap.ToolError)) {
				r.noteFailure(name, ToolFailure{r.now().UTC(), pinned.As, err.Error()})
			}
			return output.Text, output.Result, err
		}
	}
	return tool
}

func (r *Registry) noteFailure(server string, failure ToolFailure) {
	r.log.Warn("a wrapped server failed; see why with: peer tool list", "server", server, "tool", failure.Tool)
	_ = r.space.Update(func(tx *kv.Tx) error { // the call's own write reports a failed store
		if s, ok := toolServers.Get(tx, kv.Key{server}); ok {
			s.Failure = &failure
			toolServers.Put(tx, kv.Key{server}, s)
		}
		return nil
	})
}

// EraseFailures blanks the reason of each recorded failure that passes a test.
func (r *Registry) EraseFailures(passes func(why string) bool) error {
	return r.space.Update(func(tx *kv.Tx) error {
		for key, s := range toolServers.Under(tx) {
			if s.Failure != nil && passes(s.Failure.Why) {
				s.Failure.Why = "(erased)"
				toolServers.Put(tx, key, s)
			}
		}
		return nil
	})
}

// ToolServers lists the wrapped servers by name, and starts none.
func (r *Registry) ToolServers() (list []ToolServer, err error) {
	err = r.space.View(func(tx *kv.Tx) error {
		for _, s := range toolServers.Under(tx) {
			list = append(list, s)
		}
		return nil
	})
	return list, err
}

// toolServer returns the server of that name, or the zero value.
func (r *Registry) toolServer(name string) (s ToolServer, err error) {
	err = r.space.View(func(tx *kv.Tx) error {
		s, _ = toolServers.Get(tx, kv.Key{name})
		return nil
	})
	return s, err
}

// CheckToolServers is ToolServers, after asking each whether it still offers what was confirmed.
func (r *Registry) CheckToolServers(ctx context.Context) ([]ToolServer, error) {
	r.toolbox.mu.Lock()
	list, err := r.ToolServers()
	servers := maps.Clone(r.toolbox.servers)
	r.toolbox.mu.Unlock()
	var checks sync.WaitGroup
	for i := range list {
		if list[i].IsDeclared() {
			continue
		}
		checks.Go(func() {
			s := &list[i]
			listing, err := servers[s.Name].List(ctx)
			if err != nil {
				s.Problems = []string{err.Error()}
				return
			}
			for _, pinned := range s.Tools {
				if err := listing.Drift(pinned.Tool); err != nil {
					s.Problems = append(s.Problems, fmt.Sprintf("%v, so it is not called; look at it with: peer tool confirm %s", err, s.Name))
				}
			}
		})
	}
	checks.Wait()
	return list, err
}

// ToolProposal is what wrapping a server would give planners.
type ToolProposal struct {
	Tools   []wrap.Pinned  `json:"tools"`
	Refused []wrap.Refusal `json:"refused"`
	// TakenOver names the tools that were another server's, and so lose their accepts.
	TakenOver []string `json:"taken_over" doc:"The tools whose names another server had. What was accepted for them will be asked again."`
}

// InspectToolServer runs a server once to see what it offers. It changes nothing.
func (r *Registry) InspectToolServer(ctx context.Context, source ToolSource) (p ToolProposal, err error) {
	if err := checkRegistered("server", source.Name); err != nil {
		return p, err
	}
	if isDeclared(source.Spec) && source.Profile.Text != "" {
		p.Tools, err = declare(source)
	} else {
		p, err = r.inspect(ctx, source)
	}
	if err != nil {
		return p, err
	}
	err = r.space.View(func(tx *kv.Tx) error {
		p.TakenOver = takenOver(tx, source, p.Tools)
		return checkToolNames(tx, source.Name, p.Tools)
	})
	return p, err
}

func (r *Registry) inspect(ctx context.Context, source ToolSource) (p ToolProposal, _ error) {
	stored, err := r.toolServer(source.Name)
	if err != nil {
		return p, err
	}
	listing, err := wrap.Inspect(ctx, source.Spec.With(r.signInFor(source.Name, source.Spec)))
	if err == nil {
		p.Tools, p.Refused, err = source.Rules.Apply(listing, stored.Tools...)
	}
	if err != nil {
		return p, fmt.Errorf("%w: %w", ErrToolServer, err)
	}
	return p, applyProfile(source, listing, p.Tools)
}

// AddToolServer wraps a server, in place of any of that name, if its tools still
// have exactly the pins that the owner confirmed.
func (r *Registry) AddToolServer(ctx context.Context, source ToolSource, pins []string) (ToolServer, error) {
	name := source.Name
	p, err := r.InspectToolServer(ctx, source)
	if err != nil {
		return ToolServer{}, err
	}
	for _, tool := range p.Tools {
		if !isDeclared(source.Spec) && !slices.Contains(pins, tool.Pin) {
			return ToolServer{}, fmt.Errorf("%w: its tool %s is not as it was confirmed; a server must describe its tools the same way each time", ErrToolServer, tool.As)
		}
	}
	if err := r.gate.EndAccepts(p.TakenOver); err != nil { // first, so that no crash leaves them to the new server
		return ToolServer{}, err
	}
	s := ToolServer{Name: name, Spec: source.Spec, Rules: source.Rules, Tools: p.Tools}
	return s, r.changeToolServer(name, func(tx *kv.Tx) error {
		toolServers.Put(tx, kv.Key{name}, s)
		return checkToolNames(tx, name, s.Tools)
	})
}

// RemoveToolServer stops a server and withdraws its tools.
func (r *Registry) RemoveToolServer(name string) error {
	return r.changeToolServer(name, func(tx *kv.Tx) error {
		if !toolServers.Has(tx, kv.Key{name}) {
			return hint.With(fmt.Errorf("server %.80q is %w", name, ErrUnregistered), "see which are with: peer tool list")
		}
		toolServers.Delete(tx, kv.Key{name})
		return nil
	})
}

func (r *Registry) changeToolServer(name string, change func(*kv.Tx) error) error {
	r.toolbox.mu.Lock()
	defer r.toolbox.mu.Unlock()
	err := r.space.Update(func(tx *kv.Tx) error {
		giveUpNames(tx, name)
		return change(tx)
	})
	if err != nil {
		return err
	}
	if old := r.toolbox.servers[name]; old != nil {
		delete(r.toolbox.servers, name)
		defer old.Close()
	}
	return errors.Join(r.offerTools(), r.DiscardSignIns(name))
}
