package hosts

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestUndoRestoresAFileOfMixedLineEnds(t *testing.T) {
	mixed, err := os.ReadFile("testdata/mixed-ends.toml")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{string(mixed), "a = 1\nb = 2\r\n", "a = 1\r\nb = 2\n\n", "a = 1\r\nb = 2\nc = 3"} {
		files := tree{".codex/config.toml": text, ".codex/AGENTS.md": text}
		o := scratch(t, files)
		run(t, "codex", o)
		run(t, "codex", undone(o))
		if diff := cmp.Diff(files, readTree(t, o.UserHome)); diff != "" {
			t.Error(diff)
		}
	}
}
