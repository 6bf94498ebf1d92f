package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func fileOfRows(t *testing.T, count int) string {
	var rows strings.Builder
	for i := range count {
		fmt.Fprintf(&rows, `{"text":"Row %d"}`+"\n", i)
	}
	file := filepath.Join(t.TempDir(), "rows.jsonl")
	putFile(t, file, rows.String())
	return file
}

// Listings are written a page at a time. The seams must not show.
func TestLongListingsAreWholeAndInOrder(t *testing.T) {
	t.Parallel()
	const imported = 1100
	p := newPeer(t)
	p.run("import", fileOfRows(t, imported), "--source", "rows")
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
	// The file holds more than a batch, and the import then waits for its standard input.
	importing := p.command("import", fileOfRows(t, 600), "-", "--source", "rows")
	rest, err := importing.StdinPipe()
	noError(t, err)
	noError(t, importing.Start())
	eventually(t, "a part is stored", func() bool { return len(ask[[]any](p, "list", "--limit", "1")) > 0 })
	h.call("ack", "memory_write", arguments{"text": "Parcels go on Friday."})
	h.mustFind("parcels", "Parcels go on Friday.")
	_, err = fmt.Fprintln(rest, "The last row.")
	noError(t, errors.Join(err, rest.Close(), importing.Wait()))
}
