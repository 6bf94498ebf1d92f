package node

import (
	"context"
	"errors"
	"time"

	"github.com/witan/witan/internal/wait"
)

// indexInterval bounds the changes that a search must apply before it can rank, and a start after a crash.
const indexInterval = 5 * time.Second

// openIndexes keeps the search indexes up to date, in memory and on disk, so that no agent waits for one to be built.
func (n *Node) openIndexes() error {
	n.onWake(func(ctx context.Context) {
		n.Community.WarmIndex()
		for wait.Sleep(ctx, indexInterval) == nil {
			n.Community.WarmIndex()
			n.saveIndexes()
		}
	})
	n.onClose(func() error {
		n.saveIndexes()
		return nil
	})
	return nil
}

// saveIndexes only logs a failure, which loses nothing.
func (n *Node) saveIndexes() {
	if err := errors.Join(n.Gate.SaveIndexes(), n.Community.SaveIndex()); err != nil && n.Home.Store.Err() == nil {
		n.Log.Warn("a search index was not saved, so the next start may be slow", "error", err)
	}
}
