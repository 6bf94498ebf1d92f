package attach

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/witan/witan/internal/extern/child"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/serve/api"
)

// BackgroundCommand is the command of this program that runs a background peer.
const BackgroundCommand = "background"

// A launcher starts background peers for a session, one at a time.
type launcher struct {
	ended chan error // of the latest, until it has been heard
	// served is set once a peer has answered, after which its end is no failure to start.
	served atomic.Bool
}

// launch starts a background peer, unless one is on its way. It returns why the last one failed, if it did.
// Starting one too many does no harm: it finds the home held, and exits.
func (l *launcher) launch(dir home.Dir) error {
	if served := l.served.Swap(false); l.ended != nil && !served {
		select {
		case err := <-l.ended:
			if err != nil {
				l.ended = nil
				return err
			}
		default:
			return nil
		}
	}
	l.ended = nil
	if !takeTurn(dir) {
		return nil
	}
	_ = os.Remove(dir.Path(home.DownFile)) // it is seldom there
	ended, err := detach(dir)
	if err != nil {
		_ = os.Remove(dir.Path(home.StartingFile)) // or it lapses
		return hint.With(fmt.Errorf("start a background peer: %w", err), "run one yourself with: peer up")
	}
	l.ended = ended
	return nil
}

// takeTurn spares a crowd of hooks from starting a peer each. The turn is a file
// that lapses and not a lock, which a suspended process would keep.
func takeTurn(dir home.Dir) bool {
	path := dir.Path(home.StartingFile)
	if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()).Abs() > launchTurn {
		_ = os.Remove(path) // another may have been first
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		file.Close()
	}
	return !errors.Is(err, os.ErrExist)
}

// detach starts a peer that shares nothing with this process but its account.
func detach(dir home.Dir) (ended chan error, err error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var said bytes.Buffer
	cmd := exec.Command(program, BackgroundCommand, "--home", string(dir))
	cmd.Dir, cmd.Env, cmd.Stdout = filepath.VolumeName(program)+string(filepath.Separator), child.PeerEnvironment(), &said
	setApart(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended = make(chan error, 1)
	go func() {
		err, failure := cmd.Wait(), new(api.Error)
		if json.Unmarshal(said.Bytes(), failure) == nil {
			err = failure
		} else if err != nil {
			err = hint.With(fmt.Errorf("the background peer ended as it started: %w", err), "see why in "+dir.Path(home.LogFile)+", or with: peer up")
		}
		ended <- err
	}()
	return ended, nil
}

// TellLauncher tells the process that launched this one why it could not start.
func TellLauncher(stdout io.Writer, err error) {
	_ = json.NewEncoder(stdout).Encode(api.Explain(err)) // it may have gone
}

// ErrNotNeeded means that a background peer has nothing to do: the home is held, or was put down.
var ErrNotNeeded = errors.New("no background peer is needed")

// ClaimFree opens the home for a background peer, which waits for nobody and makes no home.
func ClaimFree(dir home.Dir) (*home.Home, error) {
	defer os.Remove(dir.Path(home.StartingFile))
	if !dir.Used() {
		return nil, dir.Gone()
	}
	if upWantsHome(dir) {
		return nil, ErrNotNeeded
	}
	h, err := home.Open(dir)
	switch {
	case errors.Is(err, home.ErrLocked):
		return nil, ErrNotNeeded
	case err == nil && isDown(dir): // "peer down" came too early to see this process
		return nil, errors.Join(ErrNotNeeded, h.Close())
	}
	return h, err
}
