package home

import (
	"errors"
	"fmt"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/tiers/kv"
)

// MissingStoreHint is the next step when the store goes from under a running peer.
const MissingStoreHint = "if the home was moved, start the peer with --home at its new place; " +
	"otherwise put its store folder back and restart it, or move the home aside and run: peer restore BACKUP"

// InPlace reports whether Dir still holds this peer's store. If not, the
// folder may by now be another peer's, and its files must be left alone.
func (h *Home) InPlace() bool {
	return h.Dir != "" && !errors.Is(h.Store.Check(), kv.ErrMissing)
}

// CheckFiles says which file beside the store would keep the peer from starting
// again. That must not stop it: it holds the last copy, which a backup saves.
func (h *Home) CheckFiles() error {
	if h.Dir == "" {
		return nil
	}
	var lost string
	switch key, err := h.folder.readKey(); {
	case !h.folder.has(KeyFile):
		lost = h.Dir.Path(KeyFile) + " is missing"
	case err != nil:
		lost = err.Error()
	case !h.Key.Equal(key):
		lost = h.Dir.Path(KeyFile) + " is not this peer's key"
	case !h.folder.has(ConfigFile):
		lost = h.Dir.Path(ConfigFile) + " is missing"
	default:
		return nil
	}
	return fmt.Errorf("%s, so the peer will not start again; put it back, or before the peer stops run: peer backup FILE", lost)
}

// Gone is the error for a home that held a peer a moment ago, and no longer does.
func (d Dir) Gone() error {
	return hint.With(fmt.Errorf("%w: the peer in %s was moved or deleted while it was in use", ErrIncomplete, d),
		"put it back, name its new place with --home or WITAN_HOME, or run: peer restore BACKUP")
}
