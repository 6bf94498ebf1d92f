package shared

import (
	"fmt"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
)

// A saved index goes on as one in memory would: with what changed, settled or expired while it lay on disk.
func TestTheIndexOutlastsARestart(t *testing.T) {
	disk := vfs.NewMem()
	p := newWorld(t, team, 6).emptyPeer(0, must(kv.Create("store", kv.Options{FS: disk})))
	p.store(p.founding...)
	confirm := func(text string) endorse.ID { return p.confirm(p.claim(text), text) }
	for i := range 260 {
		confirm(fmt.Sprint("rule number ", i))
	}
	offer := p.claim("a passing offer")
	offer.Expires = p.world.now() + span(time.Hour)
	expiring, disputed, erased := p.confirm(offer, "a passing offer"), confirm("a doubtful fee"), confirm("ring zanzibar")
	p.settle()
	settling := confirm("a late lesson")
	p.wantGuard(expiring, "")
	check(p.SaveIndex())

	p.open()
	p.store(p.verdicts(disputed, endorse.Dispute, 4)...)
	p.wait(time.Hour)
	p.settle()
	p.wantGuard(settling, "")
	p.wantGuard(expiring, GuardExpired)
	if p.finds("doubtful", disputed) || p.released.unsaved > 5 {
		t.Errorf("it finds a disputed claim, or read %d claims", p.released.unsaved)
	}

	p.open()
	p.wantGuard(erased, "")
	must(p.Erase(p.claim("ring zanzibar").Content))
	p.open()
	check(p.ScrubIndex())
	if holders := kvtest.Holders(t, disk, "store/index-s", "zanzibar"); len(holders) > 0 || len(kvtest.Holders(t, disk, "store/index-s", "lesson")) == 0 {
		t.Errorf("the erased word is in %v, or the index has gone", holders)
	}

	check(p.Close())
	check(Discard(p.db))
	if files := kvtest.Files(t, disk, "store/index-s"); len(files) > 0 {
		t.Errorf("%d files outlast the community", len(files))
	}
}
