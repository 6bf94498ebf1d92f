package attach

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/serve/api"
)

// Session carries requests to whoever holds a home, and finds it a holder
// when there is none. A request is run once: it is sent again only if it is
// known not to have begun, or is [Repeatable]. A Session is safe for concurrent use.
type Session struct {
	Dir home.Dir
	// ForAgent makes the session start a background peer where it would hold the home itself.
	ForAgent bool
	// Prevails makes this process's variables replace those that a background peer has from others.
	Prevails bool
	// Lends names variables that such a peer is about to need, and so cannot ask for yet.
	Lends []string
	// Node is for the node that the session may open.
	Node node.Options
	// Holding, if set, is called before the session tries to hold the home.
	Holding func()
	// Waiting, if set, is called when a request has waited noticeably.
	Waiting func()

	mu       sync.Mutex
	host     *Host
	remote   *remote
	launcher launcher
	// met means that the home has held a peer, so a new one must not be made there.
	met bool
	// replaced means that the session has sent an older peer away. It does so only
	// once, since the binary that starts the next may be older too.
	replaced bool
}

// Client returns a client with an agent's token.
func (s *Session) Client(token string) *api.Client {
	return &api.Client{URL: "http://localhost", Token: token, Transport: s}
}

// Owner returns a client with the owner's token, which it reads from the home.
func (s *Session) Owner() *api.Client {
	return &api.Client{URL: "http://localhost", Transport: asOwner{s}}
}

type asOwner struct{ *Session }

func (o asOwner) RoundTrip(r *http.Request) (*http.Response, error) { return o.send(r, true) }

// RoundTrip implements http.RoundTripper for requests whose GetBody is set.
func (s *Session) RoundTrip(r *http.Request) (*http.Response, error) { return s.send(r, false) }

func (s *Session) send(r *http.Request, owner bool) (*http.Response, error) {
	// Only the first try is eager, or a request that kills its holder would kill one after another.
	eager := r.Context().Value(repeatableKey{}) != nil
	for w, told := (waiter{dir: s.Dir}), s.Waiting == nil; ; eager = false {
		if resp, err := s.try(r, owner, eager); resp != nil || err != nil {
			return resp, err
		}
		if !told && w.waited > noticeAfter {
			told = true
			s.Waiting()
		}
		if err := w.pause(r.Context()); err != nil {
			return nil, err
		}
	}
}

// try returns neither a reply nor an error if the request was not run.
func (s *Session) try(r *http.Request, owner, eager bool) (resp *http.Response, err error) {
	host, remote, err := s.elect(r.Context())
	if host == nil && remote == nil {
		return nil, err
	}
	r = r.Clone(r.Context())
	if r.GetBody != nil {
		if r.Body, err = r.GetBody(); err != nil {
			return nil, err
		}
	}
	if owner {
		token, err := s.Dir.OwnerToken()
		if err != nil {
			return nil, err
		}
		r.Header.Set("Authorization", "Bearer "+token)
	}
	if host != nil {
		resp, err = host.Server.RoundTrip(r)
	} else {
		resp, err = remote.send(r, eager)
	}
	if resp != nil && resp.Header.Get(api.DrainingHeader) == "" {
		s.launcher.served.Store(true)
		return resp, nil
	}
	if resp != nil {
		_, _ = io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
	}
	return nil, errors.Join(err, s.forget(host, remote))
}

// elect finds the holder, or sees that there is one. It returns nothing if the
// holder cannot be reached yet.
func (s *Session) elect(ctx context.Context) (_ *Host, _ *remote, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.host != nil || s.remote != nil {
		return s.host, s.remote, nil
	}
	if s.met && !s.Dir.Used() {
		return nil, nil, s.Dir.Gone()
	}
	defer func() { s.met = s.met || s.host != nil || s.remote != nil }()
	switch {
	case upWantsHome(s.Dir):
	case s.ForAgent:
		err = s.summon(ctx)
	default:
		s.host, err = s.open()
	}
	if s.host != nil || err != nil && !errors.Is(err, home.ErrLocked) {
		return s.host, nil, err
	}
	if err := checkAwake(s.Dir); err != nil {
		return nil, nil, err
	}
	s.remote, err = s.reach(ctx)
	return nil, s.remote, err
}

func (s *Session) open() (*Host, error) {
	if s.Holding != nil {
		s.Holding()
	}
	h, err := home.Open(s.Dir)
	if err != nil {
		return nil, err
	}
	n, err := node.Open(h, s.Node)
	if err != nil {
		return nil, err
	}
	return NewHost(n, api.Options{}), nil
}

// summon starts a background peer if nothing holds the home.
func (s *Session) summon(ctx context.Context) error {
	if _, held := s.Dir.Holder(home.LockFile); held {
		return nil
	}
	if ctx.Value(routineKey{}) != nil && isDown(s.Dir) {
		return ErrDown
	}
	if !s.Dir.Used() { // a background peer makes no home, or it could bring back one that was just deleted
		h, err := home.Open(s.Dir)
		if err != nil {
			return err
		}
		if err := h.Close(); err != nil {
			return err
		}
	}
	return s.launcher.launch(s.Dir)
}

// reach returns the holder that has published an endpoint, if it is to be used.
func (s *Session) reach(ctx context.Context) (_ *remote, err error) {
	e, ok := readEndpoint(s.Dir)
	if !ok {
		return nil, nil
	}
	to := newRemote(s.Dir, e)
	switch {
	case e.Build.Release == "":
		// It would pass over filters that it does not know, and export everyone for one subject.
		if to.answers(ctx) {
			err = hint.With(fmt.Errorf("a peer of v0.1.0 holds the home at %s", s.Dir),
				fmt.Sprintf("stop it with Ctrl-C or kill %d, or close the host that runs its peer mcp, and try again", e.PID))
		}
	case e.Key == "":
		return to, nil
	case !s.replaced && e.Build.olderThan(thisBuild()):
		s.replaced = to.askToLeave(ctx)
	case to.lend(ctx, s.Prevails, s.Lends):
		return to, nil
	}
	to.CloseIdleConnections()
	return nil, err
}

// forget drops a holder that is going, unless another request already has.
func (s *Session) forget(host *Host, remote *remote) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.host != host || s.remote != remote {
		return nil
	}
	return s.detach()
}

// Holds reports whether this process answers its own requests just now, and so no peer is on the network.
func (s *Session) Holds() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.host != nil
}

// Detach lets the home go, once the requests that are running have ended. A
// later request elects again.
func (s *Session) Detach() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.detach()
}

// Yield is Detach for a process that is about to be suspended. Running requests
// take as long as they need, and new ones wait until resume is called.
func (s *Session) Yield() (resume func()) {
	s.mu.Lock()
	if s.host != nil {
		s.host.Server.Drain(context.Background())
		_ = s.detach() // a store that has failed says so when it is next opened
	}
	return s.mu.Unlock
}

func (s *Session) detach() (err error) {
	if s.host != nil {
		err = s.host.Close()
	}
	if s.remote != nil {
		s.remote.CloseIdleConnections()
	}
	s.host, s.remote = nil, nil
	return err
}
