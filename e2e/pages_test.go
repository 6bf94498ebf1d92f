package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// Listings are written a page at a time. The seams must not show.
func TestLongListingsAreWholeAndInOrder(t *testing.T) {
	t.Parallel()
	const imported = 1100
	p, file := newPeer(t), filepath.Join(t.TempDir(), "rows.jsonl")
	var rows strings.Builder
	for i := range imported {
		fmt.Fprintf(&rows, `{"text":"Row %d"}`+"\n", i)
	}
	putFile(t, file, rows.String())
	p.run("import", file, "--source", "rows")
	p.run("confirm", "--source", "rows", "--yes")
	entries := ask[struct{ Entries int }](p, "audit", "verify").Entries

	for command, want := range map[string]struct{ first, count int }{
		"list": {1, 2 * imported}, "export": {1, 2 * imported}, "list --limit 2000": {1, 2000},
		"audit": {1, entries}, "audit --limit 1001": {entries - 1000, 1001},
	} {
		listed := ask[[]struct{ Seq int }](p, strings.Fields(command)...)
		for i, row := range listed {
			if row.Seq != want.first+i {
				t.Fatalf("%s: row %d is number %d", command, i, row.Seq)
			}
		}
		if len(listed) != want.count {
			t.Errorf("%s: %d rows, want %d", command, len(listed), want.count)
		}
	}
	if lines := strings.Count(p.run("export"), "\n"); lines != 2*imported {
		t.Errorf("export wrote %d lines", lines)
	}
}

func TestAnAgentIsServedDuringAnImport(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	h := p.mcp("")
	importing := p.command("import", "-", "--source", "rows")
	rows, err := importing.StdinPipe()
	noError(t, err)
	noError(t, importing.Start())
	// Enough for the format to be told, and for a first batch.
	for i := range 1200 {
		fmt.Fprintf(rows, `{"text":"Row %d%s"}`+"\n", i, strings.Repeat(" and so on", 100))
	}
	eventually(t, "a part is stored", func() bool { return len(ask[[]any](p, "list", "--limit", "1")) > 0 })
	h.call("ack", "memory_write", arguments{"text": "Parcels go on Friday."})
	h.mustFind("parcels", "Parcels go on Friday.")
	noError(t, errors.Join(rows.Close(), importing.Wait()))
}
