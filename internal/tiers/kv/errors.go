package kv

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

var (
	// ErrMissing means that Open found no database where one should be, or that
	// an open one was deleted, moved or replaced, which stops it.
	ErrMissing = errors.New("the store is missing")
	// ErrNewerFormat means that a later release wrote the database.
	ErrNewerFormat = errors.New("the store was written by a newer release")
	// ErrFailed means that a write did not reach the disk. What the database
	// holds is then unknown, so it refuses all further work until reopened.
	ErrFailed = errors.New("the store could not write to disk")
	// ErrDamaged means that the database's files are not as they were written.
	// It too stops the database.
	ErrDamaged = errors.New("the store is damaged")
)

func failed(cause error) error { return fmt.Errorf("%w: %w", ErrFailed, cause) }

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, args...))
}

// isSystemError reports whether the system refused an operation on a file that may well be whole.
func isSystemError(err error) bool {
	return errors.As(err, new(syscall.Errno)) && !errors.Is(err, fs.ErrNotExist)
}

// unreadable explains a failed read. Only damage stops the database: the cause
// may pass, as a lack of file descriptors does.
func (f *fuse) unreadable(cause error) error {
	switch {
	case cause == nil:
		return nil
	case pebble.IsCorruptionError(cause) || f.Err() != nil:
		return f.blow(damaged("%w", cause))
	}
	return fmt.Errorf("the store could not be read; check the disk and the limit on open files: %w", cause)
}

// listener hears of the trouble that Pebble meets on its own goroutines.
func (f *fuse) listener() *pebble.EventListener {
	return &pebble.EventListener{
		DataCorruption: func(info pebble.DataCorruptionInfo) { _ = f.blow(badTable(info.Path)) },
		BackgroundError: func(err error) {
			if pebble.IsCorruptionError(err) {
				_ = f.blow(damaged("%w", err))
			}
			_ = f.blow(failed(err))
			time.Sleep(retryPause)
		},
	}
}

func badTable(path string) error { return damaged("%s is missing or fails its checksums", path) }

// silentLogger drops Pebble's chatter. With failed writes and damage kept from
// it, Fatalf is left with Pebble's own broken invariants.
type silentLogger struct{}

func (silentLogger) Infof(string, ...any)              {}
func (silentLogger) Errorf(string, ...any)             {}
func (silentLogger) Fatalf(format string, args ...any) { panic(fmt.Errorf(format, args...)) }
