package wrap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/witan/witan/gate"
)

// Inspect starts a server, reads its tools and stops it again.
func Inspect(ctx context.Context, spec Spec) (Listing, error) {
	if err := spec.Validate(); err != nil {
		return Listing{}, err
	}
	server := New(spec)
	defer server.Close()
	return server.List(ctx)
}

// Server is a wrapped server, started on first use and again after it fails.
// It is safe for concurrent use.
type Server struct {
	spec Spec
	life context.Context
	end  context.CancelCauseFunc

	// turn guards what follows. It is a channel so that a caller can give up.
	turn     chan struct{}
	session  *session
	listing  Listing
	listedAt time.Time
	failure  error // why the last start failed
	pause    time.Duration
	retryAt  time.Time
}

// New returns the server that a valid spec describes, not yet started.
func New(spec Spec) *Server {
	s := &Server{spec: spec, turn: make(chan struct{}, 1)}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
}

// Close stops the server for good. Calls under way fail.
func (s *Server) Close() {
	s.end(errClosed)
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.drop()
}

// List asks the server what it offers now.
func (s *Server) List(ctx context.Context) (Listing, error) {
	_, listing, err := s.ready(ctx, true)
	return listing, err
}

// Call runs a tool, unless it no longer matches its pin. Arguments and output
// pass as raw JSON or text. A call is sent at most once: after a failure it may
// or may not have run.
func (s *Server) Call(ctx context.Context, tool Tool, arguments json.RawMessage) (Output, error) {
	session, listing, err := s.ready(ctx, false)
	if err == nil {
		err = listing.Drift(tool)
	}
	if err != nil {
		return Output{}, unsent{err}
	}
	out, err := session.call(valueless{ctx}, tool.Name, arguments)
	if _, reported := errors.AsType[*ToolError](err); err != nil && !reported {
		// Slow or hung? The next caller finds out, sparing calls still under way.
		session.changed.Store(true)
	}
	return out, err
}

// unsent is why a call never reached its server.
type unsent struct{ error }

func (e unsent) Unwrap() []error { return []error{e.error, gate.ErrNotSent} }

// valueless hides a context's values. The SDK keeps there the protocol version
// that the planner speaks, and would speak it to the wrapped server too.
type valueless struct{ context.Context }

func (valueless) Value(any) any { return nil }

// ready returns a live session and a recent listing.
func (s *Server) ready(ctx context.Context, fresh bool) (*session, Listing, error) {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, Listing{}, context.Cause(ctx)
	}
	if !fresh && s.upToDate() {
		defer func() { <-s.turn }()
		return s.session, s.listing, nil
	}
	type outcome struct {
		session *session
		listing Listing
		err     error
	}
	// A slow start goes on when its caller leaves, so that a retry finds it done.
	done := make(chan outcome, 1)
	go func() {
		defer func() { <-s.turn }()
		err := s.refresh(fresh)
		done <- outcome{s.session, s.listing, err}
	}()
	select {
	case o := <-done:
		return o.session, o.listing, o.err
	case <-ctx.Done():
		return nil, Listing{}, context.Cause(ctx)
	}
}

func (s *Server) alive() bool { return s.session != nil && s.session.life.Err() == nil }

func (s *Server) upToDate() bool {
	return s.alive() && !s.session.changed.Load() && time.Since(s.listedAt) <= recheckAfter
}

func (s *Server) refresh(fresh bool) error {
	if s.alive() {
		s.session.changed.Store(false)
		if s.relist() == nil {
			return nil
		}
	}
	s.drop()
	if s.life.Err() != nil {
		return errClosed
	}
	if !fresh && time.Now().Before(s.retryAt) {
		return fmt.Errorf("%w (it will be tried again shortly)", s.failure)
	}
	if s.session, s.failure = connect(s.life, s.spec); s.failure == nil {
		s.failure = s.relist()
	}
	if s.failure != nil {
		s.drop()
		s.retryAt = time.Now().Add(s.pause)
		s.pause = min(2*s.pause+time.Second, maxRestartPause)
		return s.failure
	}
	s.pause, s.retryAt = 0, time.Time{}
	return nil
}

func (s *Server) relist() (err error) {
	s.listing, err = s.session.list(s.life)
	s.listedAt = time.Now()
	return err
}

func (s *Server) drop() {
	if s.session != nil {
		s.session.Close()
		s.session = nil
	}
}
