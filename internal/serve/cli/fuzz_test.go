package cli

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/witan/witan/internal/text/visible"
)

// wordPart is the three quotings that shellWord uses, an escaped quote, or a plain character.
var wordPart = regexp.MustCompile(`^(?:\$'((?:[\w/.:-]|\\[0-3][0-7]{2})*)'|'([^']*)'|\\(')|([\w/.:-]))`)

func FuzzAShellReadsANameBackAsOneWord(f *testing.F) {
	for _, name := range []string{"", "notes", "it's $(here)", "a\nb\x1b'\xff", "café\u202e"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		word := shellWord(name)
		var read strings.Builder
		for rest := word; rest != ""; {
			part := wordPart.FindStringSubmatch(rest)
			if part == nil {
				t.Fatalf("a shell would act on %q in %q", rest, word)
			}
			escaped, _ := strconv.Unquote(`"` + part[1] + `"`)
			read.WriteString(escaped + part[2] + part[3] + part[4])
			rest = rest[len(part[0]):]
		}
		if read.String() != name || word == "" || visible.Line(word, 0) != word {
			t.Fatalf("%q was written %q, which reads %q", name, word, &read)
		}
	})
}
