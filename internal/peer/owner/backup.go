package owner

import (
	"context"

	"github.com/witan/witan/internal/peer/home"
)

// Backup copies the home, private key included, while it stays in use. Close the result.
func (o *Owner) Backup(ctx context.Context) (*home.Snapshot, error) {
	return o.node.Home.Snapshot(ctx, o.node.Now())
}
