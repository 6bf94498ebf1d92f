package attach

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/wait"
)

// ErrSuspended means that the home's holder is stopped, and so can neither answer nor let go.
var ErrSuspended = errors.New("is suspended")

// locks are the two ways to keep others out of a home.
var locks = []string{home.UpLockFile, home.LockFile}

// checkAwake fails if waiting for the home's holder would be in vain.
func checkAwake(dir home.Dir) error {
	for _, lock := range locks {
		if pid, _ := dir.Holder(lock); pid > 0 && suspended(pid) {
			return hint.With(fmt.Errorf("process %d holds the home at %s, and %w", pid, dir, ErrSuspended),
				fmt.Sprintf("resume it with fg in its terminal or with kill -CONT %d, or end it with: peer down", pid))
		}
	}
	return nil
}

// A waiter paces the tries of a process that waits for a home.
type waiter struct {
	dir    home.Dir
	last   time.Time
	waited time.Duration
}

// pause waits before the next try, or says why there should be none.
func (w *waiter) pause(ctx context.Context) error {
	if !w.last.IsZero() {
		w.waited += min(time.Since(w.last), handshakeTimeout) // for any longer, this process was suspended itself
	}
	if w.last = time.Now(); w.waited > patience {
		holder := ""
		if pid, _ := w.dir.Holder(home.LockFile); pid > 0 {
			holder = fmt.Sprintf(" (process %d)", pid)
		}
		return hint.With(fmt.Errorf("%w at %s%s, and has not answered for %s", home.ErrLocked, w.dir, holder, patience),
			"let the other peer command finish, or end it with: peer down")
	}
	if err := checkAwake(w.dir); err != nil {
		return err
	}
	return wait.Sleep(ctx, rand.N(2*min(firstPoll+w.waited/32, poll)))
}
