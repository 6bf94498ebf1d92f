package registry

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/witan/witan/internal/extern/wrap"
	"github.com/witan/witan/internal/tiers/kv"
)

// unclaimedLife is how long a sign-in waits for its server to be added, if the
// command that made it died before it could discard it.
const unclaimedLife = time.Hour

// signIns holds the wrapped servers' OAuth grants, and mirrors them to the home.
type signIns struct {
	mu    sync.Mutex
	byKey map[string]*signIn
}

type signIn struct {
	Server string     `json:"server"`
	Saved  time.Time  `json:"saved"`
	Grant  wrap.Grant `json:"grant"`

	live *wrap.SignIn
}

// signInKey ties a grant to what it was given for, so that a server that is
// added again at another URL is never sent the old one's tokens.
func signInKey(name string, spec wrap.Spec) string {
	place, _ := json.Marshal([]any{name, spec.URL, spec.OAuth}) // strings always encode
	return fmt.Sprintf("%x", sha256.Sum256(place))
}

func (r *Registry) loadSignIns() error {
	text, err := r.home.SignIns()
	if err != nil {
		return fmt.Errorf("read the wrapped servers' sign-ins: %w", err)
	}
	r.signIns.byKey = map[string]*signIn{}
	var saved map[string]signIn
	if text != nil && json.Unmarshal(text, &saved) != nil {
		r.log.Warn("the wrapped servers' sign-ins are damaged; see which to repeat with: peer tool list")
		return r.home.SaveSignIns(nil) // or a token in the remains would outlive its server
	}
	for key, s := range saved {
		r.signIns.byKey[key] = &s
	}
	return r.DiscardSignIns("")
}

// saveSignIns needs signIns.mu.
func (r *Registry) saveSignIns() error {
	granted := maps.Clone(r.signIns.byKey)
	maps.DeleteFunc(granted, func(_ string, s *signIn) bool { return s.Grant.AccessToken == "" })
	if len(granted) == 0 {
		return r.home.SaveSignIns(nil)
	}
	text, err := json.Marshal(granted)
	if err != nil {
		return err
	}
	return r.home.SaveSignIns(text)
}

// signInFor returns the one sign-in of a server, with or without a grant.
func (r *Registry) signInFor(name string, spec wrap.Spec) *wrap.SignIn {
	r.signIns.mu.Lock()
	defer r.signIns.mu.Unlock()
	key := signInKey(name, spec)
	s := r.signIns.byKey[key]
	if s == nil {
		s = &signIn{Server: name, Saved: r.now()}
		r.signIns.byKey[key] = s
	}
	if s.live == nil {
		s.live = wrap.NewSignIn(name, s.Grant, func(grant wrap.Grant) error {
			r.signIns.mu.Lock()
			defer r.signIns.mu.Unlock()
			s.Grant, s.Saved = grant, r.now() // which saves nothing of one that was discarded
			return r.saveSignIns()
		})
	}
	return s.live
}

// SignIn keeps the grant that the owner got for a server, which need not be
// wrapped yet. If it is, SignIn checks that it answers again.
func (r *Registry) SignIn(ctx context.Context, name string, spec wrap.Spec, grant wrap.Grant) error {
	if err := checkRegistered("server", name); err != nil {
		return err
	}
	if err := r.signInFor(name, spec).Set(grant); err != nil {
		return err
	}
	r.toolbox.mu.Lock()
	stored, err := r.toolServer(name)
	server := r.toolbox.servers[name]
	r.toolbox.mu.Unlock()
	if err != nil || server == nil || signInKey(name, stored.Spec) != signInKey(name, spec) {
		return err
	}
	if _, err := server.List(ctx); err != nil {
		return fmt.Errorf("%w: %w", ErrToolServer, err)
	}
	return r.space.Update(func(tx *kv.Tx) error { // the last failure would still ask for a sign-in
		if s, ok := toolServers.Get(tx, kv.Key{name}); ok && s.Failure != nil {
			s.Failure = nil
			toolServers.Put(tx, kv.Key{name}, s)
		}
		return nil
	})
}

// DiscardSignIns deletes the grants that no wrapped server uses: those made for
// a server of that name, and any that have waited too long.
func (r *Registry) DiscardSignIns(name string) error {
	r.signIns.mu.Lock()
	defer r.signIns.mu.Unlock()
	stored, err := r.ToolServers()
	if err != nil {
		return err
	}
	used := map[string]bool{}
	for _, s := range stored {
		used[signInKey(s.Name, s.Spec)] = true
	}
	changed := false
	for key, s := range r.signIns.byKey {
		if !used[key] && (s.Server == name || r.now().Sub(s.Saved) > unclaimedLife) {
			delete(r.signIns.byKey, key)
			changed = changed || s.Grant.AccessToken != ""
		}
	}
	if !changed {
		return nil
	}
	return r.saveSignIns()
}
