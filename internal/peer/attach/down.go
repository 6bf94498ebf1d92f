package attach

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/wait"
)

// Ended is a process that [Down] ended.
type Ended struct {
	Process   int          `json:"process"`
	Holder    owner.Holder `json:"holder"`
	Suspended bool         `json:"suspended"`
	// Killed means that it did not end when it was asked to.
	Killed bool `json:"killed"`
}

// Down ends whatever holds the home or is about to. No background peer
// starts again until an agent needs one: see [Routine].
func Down(ctx context.Context, dir home.Dir) (ended []Ended, err error) {
	if dir.Used() {
		_ = os.WriteFile(dir.Path(home.DownFile), nil, 0o600) // a full disk must not keep a peer running
	}
	for _, lock := range locks {
		pid, held := dir.Holder(lock)
		if held && (pid == 0 || pid == os.Getpid()) {
			return ended, errNameless(dir)
		}
		if held {
			one, err := end(ctx, dir, lock, pid)
			if err != nil {
				return ended, fmt.Errorf("stop process %d: %w", pid, err)
			}
			ended = append(ended, one)
		}
	}
	if ended == nil && dir.Locked() {
		if _, named := dir.Holder(home.LockFile); !named { // or it has only just come
			return nil, errNameless(dir)
		}
	}
	return ended, nil
}

func errNameless(dir home.Dir) error {
	return hint.With(fmt.Errorf("%w at %s, and the system does not say which", home.ErrLocked, dir),
		"it may be in a container, on another machine or of an earlier release; stop it where it was started")
}

// end returns once pid has let go of the lock.
func end(ctx context.Context, dir home.Dir, lock string, pid int) (Ended, error) {
	ended := Ended{Process: pid, Holder: owner.HeldByCommand, Suspended: suspended(pid)}
	if e, ok := readEndpoint(dir); ok && e.PID == pid {
		ended.Holder = e.Holder
	} else if lock == home.UpLockFile {
		ended.Holder = owner.HeldByUp
	}
	holds := func() bool {
		now, _ := dir.Holder(lock)
		return now == pid
	}
	// The handle is taken before the last look, so that it is the holder's even if the id is used again.
	process, err := os.FindProcess(pid)
	if err != nil {
		return ended, err
	}
	defer process.Release() //nolint:errcheck // it only closes the handle
	for _, signal := range []func(*os.Process) error{askToEnd, (*os.Process).Kill} {
		if !holds() {
			return ended, nil
		}
		if err := signal(process); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return ended, hint.With(err, "run this as the user who started it")
		}
		for began := time.Now(); time.Since(began) < endPatience; {
			if err := wait.Sleep(ctx, poll); err != nil || !holds() {
				return ended, err
			}
		}
		ended.Killed = true
	}
	return ended, hint.With(errors.New("it was killed, and still holds the home"), "check the disk that it may be waiting for")
}

func isDown(dir home.Dir) bool {
	_, err := os.Stat(dir.Path(home.DownFile))
	return err == nil
}

type routineKey struct{}

// Routine marks a request that no agent asked for, and that must not undo [Down].
func Routine(ctx context.Context) context.Context { return context.WithValue(ctx, routineKey{}, true) }

// ErrDown answers a [Routine] request after [Down].
var ErrDown = errors.New("the peer was stopped with peer down")
