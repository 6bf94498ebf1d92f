package attach

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/serve/api"
)

// ErrUnanswered means that the holder died while it ran a request, which may
// or may not have taken effect.
var ErrUnanswered = errors.New("the peer stopped before it answered")

// Session carries requests to whoever holds a home, and becomes the holder
// when there is none. A request is run once: it is sent again only if it is
// known not to have begun. A Session is safe for concurrent use.
type Session struct {
	Dir home.Dir
	// Guest suits a process that lives long. While it holds the home it does
	// the node's background work and serves the other processes.
	Guest bool
	// Node is for the node that the session may open.
	Node node.Options
	// Waiting, if set, is called when a request has waited noticeably.
	Waiting func()

	mu     sync.Mutex
	host   *Host
	remote *remote
	// met means that the home has held a peer, so a new one must not be made there.
	met bool
}

type remote struct {
	endpoint
	*http.Transport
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
	began, told := time.Now(), s.Waiting == nil
	for {
		if resp, err := s.try(r, owner); resp != nil || err != nil {
			return resp, err
		}
		if !told && time.Since(began) > noticeAfter {
			told = true
			s.Waiting()
		}
		if err := pause(r.Context(), s.Dir, began); err != nil {
			return nil, err
		}
	}
}

// try returns neither a reply nor an error if the request was not run.
func (s *Session) try(r *http.Request, owner bool) (resp *http.Response, err error) {
	host, remote, err := s.elect()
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
		resp, err = remote.send(r)
	}
	if resp != nil && resp.Header.Get(api.DrainingHeader) == "" {
		return resp, nil
	}
	if resp != nil {
		_, _ = io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
	}
	return nil, errors.Join(err, s.forget(host, remote))
}

// send holds a request's body back until the holder asks for it. A connection
// that breaks before then has certainly run nothing.
func (to *remote) send(r *http.Request) (*http.Response, error) {
	var asked atomic.Bool
	r = r.WithContext(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{Got100Continue: func() { asked.Store(true) }}))
	r.URL.Scheme, r.URL.Host = "https", to.Address
	if r.Method != http.MethodGet {
		r.Header.Set("Expect", "100-continue")
	}
	resp, err := to.RoundTrip(r)
	switch {
	case err == nil:
		return resp, nil
	case r.Context().Err() != nil:
		return nil, context.Cause(r.Context())
	case asked.Load():
		return nil, hint.With(fmt.Errorf("%w: %w", ErrUnanswered, err), "look whether the command took effect before you repeat it")
	}
	return nil, nil
}

// elect finds the holder, or becomes it. It returns nothing if the holder
// cannot be reached yet.
func (s *Session) elect() (*Host, *remote, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.host != nil || s.remote != nil {
		return s.host, s.remote, nil
	}
	if s.met && !s.Dir.Used() {
		return nil, nil, s.Dir.Gone()
	}
	defer func() { s.met = s.met || s.host != nil || s.remote != nil }()
	if !upWantsHome(s.Dir) {
		h, err := home.Open(s.Dir)
		if err == nil {
			s.host, err = s.open(h)
		}
		if !errors.Is(err, home.ErrLocked) {
			return s.host, nil, err
		}
	}
	if e, ok := readEndpoint(s.Dir); ok {
		s.remote = &remote{e, e.transport()}
	}
	return nil, s.remote, nil
}

func (s *Session) open(h *home.Home) (*Host, error) {
	n, err := node.Open(h, s.Node)
	if err != nil {
		return nil, err
	}
	host := NewHost(n, api.Options{})
	if s.Guest {
		n.Wake()
		if err := host.publish(true); err != nil {
			return nil, errors.Join(err, host.Close())
		}
	}
	return host, nil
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

// Detach lets the home go, once the requests that are running have ended. A
// later request elects again.
func (s *Session) Detach() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.detach()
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
