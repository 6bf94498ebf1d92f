package faults

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
	"github.com/witan/witan/internal/tiers/kv/powercut"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A cutter keeps what a power cut would leave of a disk before each write.
type cutter struct {
	memory *powercut.Disk

	mu   sync.Mutex
	cuts []*powercut.Disk
}

func (c *cutter) disk() vfs.FS {
	return kvtest.BeforeWrites(c.memory, func(errorfs.Op) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.cuts = append(c.cuts, c.memory.Cut(0, 0), c.memory.Cut(50, *seed<<32+uint64(len(c.cuts))))
		return nil
	})
}

// during returns the distinct cuts of some work, and what a cut leaves once it has returned.
func (c *cutter) during(t *testing.T, work func()) (distinct []*powercut.Disk, returned *powercut.Disk) {
	c.mu.Lock()
	c.cuts = nil
	c.mu.Unlock()
	work()
	c.mu.Lock()
	defer c.mu.Unlock()
	var seen []map[string]string
	for _, cut := range c.cuts {
		files := kvtest.Files(t, cut, "/")
		if !slices.ContainsFunc(seen, func(other map[string]string) bool { return maps.Equal(files, other) }) {
			seen, distinct = append(seen, files), append(distinct, cut)
		}
	}
	return distinct, c.memory.Cut(0, 0)
}

const (
	customer = "ana@example.com"
	reported = "A page that the host reported"
)

// An outlook is what an owner and the agents can see of a peer.
type outlook struct {
	Blocks, Served, Waiting, Documents, Claims, People, Agents []string
	Pins                                                       int
	Joined                                                     bool
	// InFiles holds those of the words to be erased that are in any file.
	InFiles []string
}

func each[T any](all []T, describe func(T) string) (lines []string) {
	for _, one := range all {
		lines = append(lines, describe(one))
	}
	return slices.Sorted(slices.Values(lines))
}

func (p *peer) outlook(t *testing.T) outlook {
	must(p.Gate.VerifyLedger())
	claims, _ := p.Community.Claims(member.Filter{}) // none outside a community
	o := outlook{
		Served: each(must(p.Gate.Search(t.Context(), gate.Query{Text: "costs lives parcels", Subject: customer, Limit: 50})), func(r gate.Released) string { return r.Text }),
		Blocks: each(must(p.Gate.List(local.Filter{}, -1)), func(b tiers.Block) string { return fmt.Sprint(b.Label, b.Status, b.Held, b.Type, b.Text) }),
		Waiting: each(slices.Concat(must(p.Gate.Panes(-1)), must(p.Gate.DocumentPanes("", -1))), func(pane gate.Pane) string {
			return fmt.Sprint(pane.Kind, pane.Text)
		}),
		Documents: each(must(p.Gate.ServedDocuments("handbook", "")), func(d keeper.ServedDocument) string { return d.Text }),
		Claims:    each(claims, func(c member.ClaimSummary) string { return fmt.Sprint(c.Text, c.Own, c.Replaces != "") }),
		People:    each(must(p.owner.People()), func(l people.Listed) string { return l.String() }),
		Agents:    each(must(p.Registry.Agents()), func(a registry.Agent) string { return a.Name }),
		Pins:      len(must(p.Gate.Pins())),
		Joined:    must(p.Community.Joined()),
	}
	for _, words := range []string{customer, reported} {
		if kvtest.Holders(t, p.disk, string(dir), words) != nil {
			o.InFiles = append(o.InFiles, words)
		}
	}
	return o
}

// An operation is all or nothing, unless its documentation says to run it again.
type operation struct {
	name  string
	again bool
	do    func(*peer)
}

func operations(t *testing.T) []operation {
	ctx := t.Context()
	imports := func(texts ...string) func(*peer) {
		return func(p *peer) {
			batch := keeper.Batch{Run: must(p.owner.BeginImport("handbook", tiers.Scope{})).Run}
			for _, text := range texts {
				batch.Documents = append(batch.Documents, gate.Document{File: strings.Fields(text)[0] + ".md", Text: text})
			}
			must(p.owner.ImportDocuments(batch))
			must(p.owner.EndImport(keeper.Sweep{Run: batch.Run, Places: []string{"/"}}))
		}
	}
	confirms := func(p *peer) {
		must(p.owner.ConfirmDocuments("", each(must(p.Gate.WaitingIn("handbook", tiers.Scope{})), func(v keeper.Waiting) string { return v.ID })...))
	}
	shares := func(p *peer) { must(p.owner.ShareSource(owner.ShareSourceRequest{Source: "handbook"})) }
	ticket := func(p *peer) *keeper.Conversation {
		return must(p.Conversation(gate.Agent{Name: "bot"}, gate.Session{ID: "ticket", Subject: customer}))
	}
	var fact string
	says := func(text string, corrects bool) func(*peer) {
		return func(p *peer) {
			a := keeper.Addition{Messages: []keeper.Message{{Role: "user", Content: text}}}
			if corrects {
				a.Replaces = fact
			}
			fact = must(ticket(p).AddMemories(ctx, a))[0].ID
		}
	}
	accepts := func(p *peer) { must(p.owner.Decide(must(p.Gate.Panes(1))[0].ID, keeper.Answer{Verdict: gate.Accept})) }
	served := func(p *peer) string { return must(p.Gate.Search(ctx, gate.Query{Text: "bags"}))[0].ID }
	return []operation{
		{"import a folder", true, imports("Bags: one costs 35.", "Pets: one costs 90.")},
		{"confirm its documents", false, confirms},
		{"share them", true, shares},
		{"import a change and a deletion", true, imports("Bags: one costs 50.")},
		{"confirm those", false, confirms},
		{"share those", true, shares},
		{"pin", false, func(p *peer) { must(p.owner.Pin(served(p), tiers.Scope{})) }},
		{"add a fact", false, says("She lives in Berlin.", false)},
		{"accept it", false, accepts},
		{"correct it", false, says("She lives in Oslo.", true)},
		{"accept the correction", false, accepts},
		{"undo that", false, func(p *peer) {
			must(p.asOwner().Undo(p.Gate.WholeView(), must(p.Gate.WholeView().Answers("", 1))[0].Number))
		}},
		{"invite a person", false, func(p *peer) { must(p.owner.InvitePerson(people.Person{Name: "bo", Role: people.Owner})) }},
		{"remove them", false, func(p *peer) { must(p.owner.RemovePerson("bo")) }},
		{"report", false, func(p *peer) {
			p.Gate.Configure(func(s *keeper.Setup) { s.KeepOutput = true })
			must(0, p.Report(gate.Agent{Name: "bot"}, tiers.Scope{}, "session", reported, "example.org"))
		}},
		{"erase the reports", true, func(p *peer) { must(p.owner.EraseReports(ctx)) }},
		{"erase the customer", false, func(p *peer) { must(p.owner.EraseSubjects(ctx, []string{customer}, "", false)) }},
		{"leave", false, func(p *peer) { must(p.owner.Leave(ctx)) }},
		{"supersede", false, func(p *peer) { must(p.owner.Supersede(ctx, keeper.Target{Name: "handbook"})) }},
	}
}

func TestAPowerCutLeavesEachOperationUndoneOrDone(t *testing.T) {
	if testing.Short() {
		t.Skip("it opens a peer for every write")
	}
	t.Parallel()
	c := &cutter{memory: powercut.NewDisk()}
	live := reopen(t, c.disk(), "nothing")
	defer live.close()
	must(0, live.create(2))
	for _, op := range operations(t) {
		before := live.outlook(t)
		cuts, returned := c.during(t, func() { op.do(live) })
		after := live.outlook(t)
		if cmp.Equal(before, after) {
			t.Fatalf("%s changes nothing that the test sees", op.name)
		}
		for i, cut := range append(cuts, returned) {
			at := fmt.Sprintf("cut %d of %d in %q", i, len(cuts), op.name)
			p := reopen(t, cut, at)
			got, unfinished := p.outlook(t), cut != returned
			if unfinished && op.again {
				op.do(p)
				got = p.outlook(t)
			}
			torn := before // half of a write that never took effect can be in the log
			torn.InFiles = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.InFiles, after.InFiles))))
			if undone := unfinished && !op.again && (cmp.Equal(before, got) || cmp.Equal(torn, got)); !undone && !cmp.Equal(after, got) {
				t.Errorf("after %s:\n%s", at, cmp.Diff(after, got))
			}
			p.close()
		}
	}
}

// The gate's own test compares every row. This one has the rest of a home too: its format's mark, the community and the registry.
func TestAHomeOfTheFirstReleaseOpensAfterAPowerCutAtAnyWrite(t *testing.T) {
	if testing.Short() {
		t.Skip("it opens a peer for every write")
	}
	t.Parallel()
	c := &cutter{memory: powercut.NewDisk()}
	unpack("../../../../compat/v0.1.0/throwaway-home.zip", c.memory)
	var whole *peer
	cuts, returned := c.during(t, func() { whole = reopen(t, c.disk(), "nothing") })
	defer whole.close()
	want := whole.outlook(t)
	if len(cuts) < 10 || len(want.Blocks) == 0 || len(want.Claims) == 0 || len(want.Agents) == 0 {
		t.Fatalf("%d cuts of %+v", len(cuts), want)
	}
	for i, cut := range append(cuts, returned) {
		at := fmt.Sprintf("cut %d of %d", i, len(cuts))
		p := reopen(t, cut, at)
		if diff := cmp.Diff(want, p.outlook(t)); diff != "" {
			t.Errorf("after %s:\n%s", at, diff)
		}
		p.close()
	}
}

// unpack puts an archived home on a disk, synced.
func unpack(archive string, disk vfs.FS) {
	files := must(zip.OpenReader(archive))
	defer files.Close()
	synced := []string{"/"}
	must(0, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		to := path.Join(string(dir), name)
		if synced = append(synced, to); err != nil || entry.IsDir() {
			return errors.Join(err, disk.MkdirAll(to, 0o700))
		}
		file := must(disk.Create(to, vfs.WriteCategoryUnspecified))
		must(file.Write(must(fs.ReadFile(files, name))))
		return file.Close()
	}))
	for _, name := range synced {
		file := must(disk.Open(name))
		must(0, errors.Join(file.Sync(), file.Close()))
	}
}
