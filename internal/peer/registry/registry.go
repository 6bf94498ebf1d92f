// Package registry holds what the owner has registered with a peer: agents and
// their tokens, wrapped servers, and automatic reviewers. It keeps the gate's
// tools and reviewers in step with what it stores.
package registry

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/witan/witan/internal/extern/wrap"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/tiers/kv"
)

// A Registry is safe for concurrent use.
type Registry struct {
	home  *home.Home
	space *kv.Space
	gate  *keeper.Gate
	now   func() time.Time
	log   *slog.Logger

	toolbox toolbox
	signIns signIns
	seating sync.Mutex // keeps the gate's reviewers in step with the stored ones
}

// Open gives g the tools and reviewers that h holds. It starts no server.
func Open(h *home.Home, g *keeper.Gate, now func() time.Time, log *slog.Logger) (*Registry, error) {
	r := &Registry{home: h, space: h.Store.Space(kv.Node), gate: g, now: now, log: log}
	r.toolbox.servers = map[string]*wrap.Server{}
	if err := r.loadSignIns(); err != nil {
		return nil, err
	}
	if err := errors.Join(r.offerTools(), r.seatReviewers()); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Close stops the wrapped servers.
func (r *Registry) Close() error {
	var closing sync.WaitGroup
	for _, server := range r.toolbox.servers {
		closing.Go(server.Close)
	}
	closing.Wait()
	return nil
}

// Errors about agents, wrapped servers and reviewers.
var (
	ErrUnregistered = errors.New("not registered")
	ErrRegistered   = errors.New("already registered")
	ErrRegistration = errors.New("cannot be registered")
	// ErrUnknownToken means that no agent has the token, or has it any more.
	ErrUnknownToken = errors.New("unknown token")
	// ErrSuspended means that a token came from a backup, and the owner has not enabled it.
	ErrSuspended = errors.New("the token is suspended, because the peer was restored from a backup")
)

var registeredName = lazy.Regexp(`^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$`)

func checkRegistered(what, name string, reserved ...string) error {
	switch {
	case !registeredName.MatchString(name):
		return fmt.Errorf("%s %.80q %w: a name is 1 to 64 letters, digits, _ or -", what, name, ErrRegistration)
	case slices.Contains(reserved, name):
		return fmt.Errorf("%s %q %w: that name is the peer's own", what, name, ErrRegistration)
	}
	return nil
}

// CheckNamespace says why no agent could be given a namespace of that name.
func CheckNamespace(name string) error { return checkRegistered("namespace", name) }

func unregistered(what, name string) error {
	return hint.With(fmt.Errorf("%s %.80q is %w", what, name, ErrUnregistered), "see which are with: peer "+what+" list")
}
