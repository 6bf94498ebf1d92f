package attach

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
)

// ErrAlreadyUp means that another "peer up" runs on the home.
var ErrAlreadyUp = errors.New("a peer is already running")

// Claim opens the home for "peer up". It waits for a command to finish and
// asks a guest to yield; no other process takes the home meanwhile. Call
// unlock after closing the home.
func Claim(ctx context.Context, dir home.Dir) (h *home.Home, unlock func() error, err error) {
	up, err := lockUp(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	for began := time.Now(); ; {
		if h, err = home.Open(dir); err == nil {
			return h, up.Unlock, nil
		}
		if errors.Is(err, home.ErrLocked) {
			if e, ok := readEndpoint(dir); ok && e.Guest {
				askToYield(ctx, e)
			}
			err = pause(ctx, dir, began)
		}
		if err != nil {
			return nil, nil, errors.Join(err, up.Unlock())
		}
	}
}

func lockUp(ctx context.Context, dir home.Dir) (*flock.Flock, error) {
	if err := dir.Make(); err != nil {
		return nil, err
	}
	up := flock.New(dir.Path(home.UpLockFile))
	for range upLockTries {
		if got, err := up.TryLock(); got || err != nil {
			return up, err
		}
		if err := pause(ctx, dir, time.Now()); err != nil {
			return nil, err
		}
	}
	err := fmt.Errorf("%w on %s", ErrAlreadyUp, dir)
	if e, ok := readEndpoint(dir); ok && !e.Guest {
		err = fmt.Errorf("%w (process %d, API at %s)", err, e.PID, e.API)
	}
	return nil, hint.With(err, "use that one, stop it first, or give this one a home of its own with --home")
}

// upWantsHome reports whether a "peer up" has the home or waits for it.
func upWantsHome(dir home.Dir) bool {
	up := flock.New(dir.Path(home.UpLockFile), flock.SetFlag(os.O_RDONLY)) // one that root created would keep the owner out
	defer up.Close()
	got, err := up.TryRLock()
	return err == nil && !got
}

// askToYield ignores failures: the guest may be leaving already.
func askToYield(ctx context.Context, e endpoint) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	transport := e.transport()
	defer transport.CloseIdleConnections()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+e.Address+yieldPath, nil)
	if err != nil {
		return
	}
	if resp, err := transport.RoundTrip(req); err == nil {
		resp.Body.Close()
	}
}

// pause waits before the next try of a process that has waited since began.
func pause(ctx context.Context, dir home.Dir, began time.Time) error {
	if time.Since(began) > patience {
		return hint.With(fmt.Errorf("%w at %s, and has not answered for %s", home.ErrLocked, dir, patience),
			"let the other peer command finish, or stop it")
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(rand.N(2 * poll)):
		return nil
	}
}
