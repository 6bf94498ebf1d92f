package api

import (
	"context"
	"io"
	"net/http"

	"github.com/witan/witan/internal/peer/owner"
)

const backupPath = "/v1/backup"

func init() {
	stream("backup", backupPath, "Download a backup, which holds the peer's private key", "application/gzip",
		func(s *Server, w http.ResponseWriter, r *http.Request) {
			snapshot, err := callerOf[*owner.Owner](r.Context()).Backup(r.Context())
			if err != nil {
				refuse(w, Explain(err))
				return
			}
			defer snapshot.Close()
			if err := snapshot.Archive(w); err != nil {
				s.node.Log.Error("a backup was cut short", "error", err)
			}
		})
}

// Backup returns a backup of the peer, to be read and closed. Only
// home.CheckBackup tells whether all of it arrived.
func (c *Client) Backup(ctx context.Context) (io.ReadCloser, error) {
	return c.Open(ctx, http.MethodGet, backupPath, nil)
}
