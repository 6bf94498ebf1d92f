package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// listed is a row of "peer list" or "peer search".
type listed struct{ ID, Label, Status, Text string }

func textsOf(blocks []listed) (texts []string) {
	for _, b := range blocks {
		texts = append(texts, b.Text)
	}
	slices.Sort(texts)
	return texts
}

func scratchFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// The home is new, and a peer comes and goes while the commands run.
func TestManyCommandsShareOneHome(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	var (
		commands sync.WaitGroup
		want     []string
	)
	burst := func() {
		for range 12 {
			text := fmt.Sprintf("fact %02d", len(want))
			want = append(want, text)
			commands.Go(func() {
				if r := p.try("remember", text); r.code != 0 {
					t.Errorf("%s: %s", text, r.stderr)
				}
			})
		}
	}
	burst()
	p.up()
	burst()
	p.stop()
	commands.Wait()
	if got := textsOf(ask[[]listed](p, "list")); !slices.Equal(got, want) {
		t.Fatalf("kept %q", got)
	}
}

func TestAcknowledgedWorkSurvivesSIGKILL(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	id := ask[struct{ Blocks []string }](p, "import", scratchFile(t, "note.txt", "Revoked before the kill.")).Blocks[0]
	p.run("confirm", id, "--yes")
	var (
		acknowledged sync.Map
		count        atomic.Int64
		killed       atomic.Bool
		writers      sync.WaitGroup
	)
	for w := range 3 {
		writers.Go(func() {
			for i := 0; !killed.Load(); i++ {
				if text := fmt.Sprintf("fact %d.%d", w, i); p.try("remember", text).code == 0 {
					acknowledged.Store(text, true)
					count.Add(1)
				}
			}
		})
	}
	eventually(t, "writes are under way", func() bool { return count.Load() >= 6 })
	p.run("revoke", id)
	p.kill()
	killed.Store(true)
	writers.Wait()

	kept := textsOf(ask[[]listed](p.up(), "list"))
	for text := range acknowledged.Range {
		if !slices.Contains(kept, text.(string)) {
			t.Errorf("lost %q", text)
		}
	}
	if hits := ask[[]listed](p, "search", "revoked"); len(hits) != 0 {
		t.Errorf("the revoked block is back: %v", hits)
	}
	p.run("audit", "verify")
}

func TestOversizedOrMisencodedTextIsRefusedWhole(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	cmd := p.command("remember", "-")
	cmd.Stdin = strings.NewReader(strings.Repeat("word ", 20_000))
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "too large") {
		t.Errorf("%v: %s", err, out)
	}
	if runtime.GOOS != "windows" {
		p.fails("not UTF-8", "remember", "caf\xe9")
	}
	p.fails("64 MiB", "import", scratchFile(t, "huge.txt", strings.Repeat("word ", 14<<20)))
	p.fails("binary", "import", scratchFile(t, "photo.png", "\x89PNG\r\n\x1a\n"+strings.Repeat("\x00\x01\xff\x02", 100)))
	if blocks := ask[[]listed](p, "list"); len(blocks) != 0 {
		t.Errorf("stored %d blocks", len(blocks))
	}
}

func TestCorpusRoundTripsThroughExport(t *testing.T) {
	t.Parallel()
	articles, p := corpus(t, "banking.jsonl"), newPeer(t)
	p.run("import", articles, "--source", "bank")
	p.run("remember", "  Spaces,\r\n\ta tab and \u202e stay.\n")

	// Both ends of the pipe use one home, with no peer running.
	export, again := p.command("export"), p.command("import", "-", "--namespace", "copy")
	var err error
	if again.Stdin, err = export.StdoutPipe(); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(export.Start(), again.Run(), export.Wait()); err != nil {
		t.Fatal(err)
	}
	original, copied := ask[[]listed](p, "list", "--namespace", "default"), ask[[]listed](p, "list", "--namespace", "copy", "--label", "untrusted")
	if len(original) < 698 || !slices.Equal(textsOf(original), textsOf(copied)) {
		t.Fatalf("%d blocks became %d, or their texts differ", len(original), len(copied))
	}
}

func TestErasedBytesAreInNoFile(t *testing.T) {
	t.Parallel()
	const secret = "Zq7xKw9Jv3Yp5Rb8Tn2Hd6" // nothing in it repeats, so compression leaves it whole
	p := newPeer(t).up()
	p.run("community", "create", "solo")
	id := ask[struct{ Blocks []string }](p, "import", scratchFile(t, "note.txt", "The word is "+secret)).Blocks[0]
	p.run("confirm", id, "--yes")
	claim := ask[struct{ Claim string }](p, "share", "The word is "+secret, "--yes").Claim
	holders := func() (paths []string) {
		_ = filepath.WalkDir(p.home, func(path string, _ fs.DirEntry, _ error) error {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(secret)) {
				paths = append(paths, path)
			}
			return nil
		})
		return paths
	}
	if len(holders()) == 0 {
		t.Fatal("the test cannot see the bytes")
	}
	p.run("erase", id, "--yes")
	if shown := p.run("claims", "show", claim, "--json"); strings.Contains(shown, secret) {
		t.Errorf("the claim still has them: %s", shown)
	}
	if paths := holders(); paths != nil {
		t.Errorf("still in %v", paths)
	}
}
