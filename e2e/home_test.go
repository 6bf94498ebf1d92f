package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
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
