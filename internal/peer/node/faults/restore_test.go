package faults

import (
	"bytes"
	"errors"
	"path/filepath"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
	"github.com/witan/witan/internal/tiers/kv/powercut"
	"github.com/witan/witan/quorum"
)

// restoredDisk holds a home, never yet opened, from the backup of a steward with one token and one invitation.
func restoredDisk(t *testing.T) (disk *powercut.Disk, token string) {
	n := must(node.Open(must(home.Open(home.Dir(t.TempDir()))), node.Options{}))
	defer n.Close()
	o := must(owner.As(n, decide.Owner))
	token = must(o.AddAgent(gate.Agent{Name: "bot"})).Token
	must(o.CreateCommunity("test", quorum.Change{}, member.Seat{}, member.Reviewers{}))
	must(o.Invite(owner.InviteRequest{Addresses: []string{"/ip4/127.0.0.1/tcp/1"}}))

	var backup bytes.Buffer
	snapshot, restored := must(o.Backup(t.Context())), filepath.Join(t.TempDir(), "home")
	must(0, errors.Join(snapshot.Archive(&backup), snapshot.Close()))
	must(home.Restore(home.Dir(restored), &backup))
	disk = powercut.NewDisk()
	must(vfs.Clone(vfs.Default, disk, restored, string(dir), vfs.CloneSync))
	must(0, kv.SyncDir(disk, filepath.Dir(string(dir))))
	return disk, token
}

func TestNoPowerCutLetsARestoredHomeOpenUnsuspended(t *testing.T) {
	disk, token := restoredDisk(t)
	var (
		mu   sync.Mutex
		cuts []vfs.FS
	)
	cut := func(errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		cuts = append(cuts, disk.Cut(0, 0), disk.Cut(50, uint64(len(cuts))))
		return nil
	}
	first := &peer{disk: kvtest.BeforeWrites(disk, cut)}
	must(0, first.open())
	first.close()
	must(0, cut(errorfs.Op{}))

	for i, left := range cuts {
		p := &peer{disk: left}
		must(0, p.open())
		_, err := p.Authenticate(token)
		if s := must(p.owner.Status()); !errors.Is(err, registry.ErrSuspended) || s.SuspendedTokens != 1 || s.SuspendedInvitations != 1 {
			t.Errorf("after cut %d of %d: %v, %+v", i, len(cuts), err, s)
		}
		p.close()
	}
}
