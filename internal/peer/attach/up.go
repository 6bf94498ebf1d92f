package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/owner"
)

// ErrAlreadyUp means that another "peer up", or the like, runs on the home.
var ErrAlreadyUp = errors.New("a peer is already running")

// Claim opens the home for "peer up". It waits for a command to finish and
// asks a background peer to leave; no other process takes the home meanwhile.
// Call unlock after closing the home.
func Claim(ctx context.Context, dir home.Dir) (h *home.Home, unlock func() error, err error) {
	up, err := lockUp(dir)
	if err != nil {
		return nil, nil, err
	}
	for w := (waiter{dir: dir}); ; {
		if h, err = home.Open(dir); err == nil {
			_ = os.Remove(dir.Path(home.DownFile)) // it is seldom there
			return h, up.Unlock, nil
		}
		if errors.Is(err, home.ErrLocked) {
			err = w.pause(ctx)
		}
		if err != nil {
			return nil, nil, errors.Join(err, up.Unlock())
		}
		if e, ok := readEndpoint(dir); ok && e.Holder == owner.HeldByBackground {
			newRemote(dir, e).askToLeave(ctx)
		}
	}
}

func lockUp(dir home.Dir) (*home.Lock, error) {
	if err := cmp.Or(dir.CheckFormat(), dir.Make()); err != nil {
		return nil, err
	}
	if up, err := dir.TryLock(home.UpLockFile); up != nil || err != nil {
		return up, err
	}
	if err := checkAwake(dir); err != nil {
		return nil, err
	}
	err := fmt.Errorf("%w on %s", ErrAlreadyUp, dir)
	if e, ok := readEndpoint(dir); ok && e.Holder != owner.HeldByBackground {
		err = fmt.Errorf("%w (%s, API at %s)", err, e.Holder.Describe(e.PID), e.API)
	}
	return nil, hint.With(err, "use that one, stop it first with peer down, or give this one a home of its own with --home")
}

// upWantsHome reports whether a "peer up" has the home or waits for it.
func upWantsHome(dir home.Dir) bool {
	_, held := dir.Holder(home.UpLockFile)
	return held
}
