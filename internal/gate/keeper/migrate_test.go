package keeper

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
	"github.com/witan/witan/internal/tiers/kv/powercut"
)

// format1 holds every row of a local tier that v0.1.0 wrote, in the world of
// these tests. Each text in it says what had happened to it.
const format1 = "testdata/format1.json.gz"

// storeOfFormat1 writes those rows to a new store on disk, and closes it.
func storeOfFormat1(disk vfs.FS) {
	var rows [][2][]byte
	must(0, json.NewDecoder(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(format1)))))).Decode(&rows))
	db := must(kv.Create("store", kv.Options{FS: disk}))
	must(0, db.Space(kv.Local).Update(func(tx *kv.Tx) error {
		for _, row := range rows {
			tx.Set(row[0], row[1])
		}
		return nil
	}))
	must(0, errors.Join(Seed(db, "test"), db.Close()))
}

func worldOn(t *testing.T, disk vfs.FS) *world {
	w := &world{t: t, db: must(kv.Open("store", kv.Options{FS: disk})), talks: 100}
	t.Cleanup(func() { _ = w.db.Close() })
	w.restart()
	return w
}

func (w *world) rows() map[string]string {
	rows := map[string]string{}
	must(0, w.db.Space(kv.Local).View(func(tx *kv.Tx) error {
		for key, value := range tx.Scan(kv.Bounds{}) {
			rows[string(key)] = string(value)
		}
		return nil
	}))
	return rows
}

func TestFormat1StoreKeepsItsMeaning(t *testing.T) {
	disk := vfs.NewMem()
	storeOfFormat1(disk)
	w := worldOn(t, disk)
	must(w.VerifyLedger())
	var waiting []string
	for _, pane := range must(w.Panes(-1)) {
		waiting = append(waiting, pane.Text)
	}
	equal(t, "waiting", sortedSet(waiting), "held after alpha", "held after beta", "waiting call", "waiting flag", "waiting note")
	equal(t, "counted", []int{must(w.Waiting())}, len(waiting))
	equal(t, "held by the latest revocation", []string{w.block(must(w.Held(0)).Notes[0]).Text}, "held after beta")

	w.imports("renamed", "revoked text", "erased text")
	w.confirmsSource("docs")
	w.confirmsSource("renamed")
	p := w.talk(mediatedAgent)
	equal(t, "served", sortedSet(p.finds("text vegan half")), "kept text", "typed text")
	equal(t, "the item", p.lists(ItemQuery{Query: "vegan"}), "users/ana/diet=vegan")
	p.writes("forgotten note")

	// An old reject keeps its reach, until an accept makes an exception.
	w.about("bo").expect(gate.ReplyReject, writing("rejected for ana"))
	w.talk(gate.Agent{Name: "x", Namespaces: []string{"x"}}).expect(gate.ReplyReject, writing("rejected for ana"))
	must(w.Remember(gate.Memory{Text: "rejected for ana", Subject: "bo"}))
	w.about("bo").writes("rejected for ana")

	resumed := planner{must(w.Conversation(mediatedAgent, gate.Session{ID: "calls"})), w}
	resumed.expect(gate.ReplyReject, calling("send", `{"to":"a","cc":["b"]}`))
	resumed.expect(gate.ReplyReject, calling("pay", `{}`))
	equal(t, "the next handle", []string{resumed.handle(calling("send", `{"to":"a","cc":["b","c"]}`))}, "witan:handle:2")

	// The first release did not record what a conversation had read.
	once := planner{must(w.Conversation(gate.Agent{Name: openAgent.Name, Mediated: true}, gate.Session{ID: "resumed"})), w}
	note := once.writes("rewritten")
	equal(t, "unreviewed", w.talk(mediatedAgent).finds("rewritten"))
	equal(t, "it depends on what its host had reported", w.revokes("host:page").Quarantined, note)

	w.pass(400 * 24 * time.Hour)
	if !slices.ContainsFunc(must(w.Panes(-1)), func(p gate.Pane) bool { return p.Kind == gate.KindFlag }) {
		t.Error("the flag expired")
	}
}

func TestMigrationEndsTheSameAfterAPowerCutAtAnyWrite(t *testing.T) {
	disk := powercut.NewDisk()
	storeOfFormat1(disk)
	var mu sync.Mutex
	var cuts []*powercut.Disk
	whole := worldOn(t, kvtest.BeforeWrites(disk, func(errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		cuts = append(cuts, disk.Cut(50, uint64(len(cuts))))
		return nil
	}))
	want := whole.rows()
	mu.Lock()
	taken := slices.Clone(cuts)
	mu.Unlock()
	if len(taken) < 20 {
		t.Fatalf("only %d writes were seen", len(taken))
	}
	for i, cut := range taken {
		t.Run(fmt.Sprint("write ", i), func(t *testing.T) {
			if diff := cmp.Diff(want, worldOn(t, cut).rows()); diff != "" {
				t.Errorf("%.2000s", diff)
			}
		})
	}
	whole.restart()
	if !maps.Equal(want, whole.rows()) {
		t.Error("opening it again changed it")
	}
}
