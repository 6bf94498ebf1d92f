// Package wait holds the two ways in which a peer's goroutines wait: for a
// signal, and for some time.
package wait

import (
	"context"
	"sync"
	"time"
)

// A Signal wakes everyone who waits on it. The zero value is ready.
type Signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// Next returns a channel that the next Raise closes. Take it before looking for
// work, so that what comes meanwhile is not missed.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Raise never blocks.
func (s *Signal) Raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// Sleep returns nil once d has passed, or the cause of ctx's end if that is sooner.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Interruptible abandons, when ctx ends, a read that nothing can end.
func Interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var (
		value, zero T
		err         error
		done        = make(chan struct{})
	)
	go func() {
		defer close(done)
		value, err = read()
	}()
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
