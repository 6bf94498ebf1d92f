package passage

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func expect(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func split(text string) (pieces []string) {
	for _, piece := range splitMarkdown("", text) {
		pieces = append(pieces, piece)
	}
	return pieces
}

func keepsEveryWord(t *testing.T, text string, pieces []string) {
	t.Helper()
	all := strings.Join(pieces, "")
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) < minBodyBytes && !strings.Contains(all, word) {
			t.Fatalf("%q was lost", word)
		}
	}
}

func TestAnEditChangesOnlyThePiecesNearIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sentence := func() string {
		return fmt.Sprintf("Rule %d holds%s.", random.Uint32(), strings.Repeat(" always", random.IntN(40)))
	}
	for _, separator := range []string{"\n\n", "\n- ", " "} {
		parts := make([]string, 400)
		for i := range parts {
			parts[i] = sentence()
		}
		before, added := split("# Rules\n\n"+strings.Join(parts, separator)), 0
		const edits = 40
		for range edits {
			edited := slices.Insert(slices.Clone(parts), random.IntN(len(parts)), sentence())
			after := split("# Rules\n\n" + strings.Join(edited, separator))
			added += len(slices.DeleteFunc(after, func(p string) bool { return slices.Contains(before, p) }))
		}
		t.Logf("%q: %.2f new pieces an edit, of %d", separator, float64(added)/edits, len(before))
		if added < edits || added > 2*edits {
			t.Errorf("%q: %d edits made %d new pieces", separator, edits, added)
		}
	}
}

func TestALongTableOrProgramStaysOneInEveryPiece(t *testing.T) {
	var rows strings.Builder
	for i := range 500 {
		fmt.Fprintf(&rows, "| row%d | x |\n", i)
	}
	for opening, closing := range map[string]string{"| name | value |\n| --- | --- |\n": "|", "```go\n": "\n```"} {
		text := "# T\n" + opening + rows.String() + strings.Trim(closing, "|\n")
		pieces := split(text)
		keepsEveryWord(t, text, pieces)
		for _, p := range pieces {
			if len(pieces) < 3 || !strings.HasPrefix(p, "# T\n\n"+opening+"| row") || !strings.HasSuffix(p, closing) {
				t.Fatalf("one of %d pieces is %q", len(pieces), p)
			}
		}
	}
}

func TestFrontMatterGivesTheTitle(t *testing.T) {
	expect(t, "front matter", split("---\ntitle: \"Runbook\"\ntags: ops\n---\n## Start\nGo."),
		"# Runbook\n\n---\ntitle: \"Runbook\"\ntags: ops\n---", "# Runbook\n## Start\n\nGo.")
}

func FuzzSplittingLosesNothing(f *testing.F) {
	f.Add("# Notes\n\nText.\n", uint8(9))
	f.Add(strings.Repeat("年费", 9), uint8(200))
	f.Add("# a\n## a\n# b\n~~~\n\n x", uint8(255))
	f.Fuzz(func(t *testing.T, unit string, times uint8) {
		text := strings.Repeat(strings.ToValidUTF8(unit[:min(len(unit), 400)], ""), int(times))
		pieces := split(text)
		for _, p := range pieces {
			if p == "" || len(p) > BodyBytes+12*MaxHeadingBytes || !utf8.ValidString(p) {
				t.Fatalf("a piece of %d bytes: %q", len(p), p)
			}
		}
		all := strings.Join(pieces, "")
		for _, r := range strings.ToValidUTF8(unit[:min(len(unit), 400, len(text))], "") {
			if unicode.IsLetter(r) && !strings.ContainsRune(all, r) {
				t.Fatalf("%q was lost", r)
			}
		}
	})
}
