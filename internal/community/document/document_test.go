package document

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/witan/witan/endorse"
)

func TestTheNameLeadsTheFrontMatter(t *testing.T) {
	const head = "---\ndocument: \"hr/leave.md\"\n"
	for text, want := range map[string]string{
		"# Leave\n":                     head + "---\n# Leave\n",
		"---\ntitle: Leave\n---\nText":  head + "title: Leave\n---\nText",
		"+++\ntitle = 'Leave'\n+++\n":   head + "---\n+++\ntitle = 'Leave'\n+++\n",
		"---\n---\nText":                head + "---\n---\n---\nText",
		"---\npart: continued\n---\n":   head + "---\n---\npart: continued\n---\n",
		"---\na: 1\ndocument: x\n---\n": head + "---\n---\na: 1\ndocument: x\n---\n",
	} {
		if got := (Part{Name: "hr/leave.md", Text: text}).String(); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestOrdinaryFrontMatterNamesNoDocument(t *testing.T) {
	for _, content := range []string{
		"---\ndocument: Refund policy\n---\n", "---\ndocument: \"Refund policy\"\n---\n",
		"---\ndocument: \"a/b\\u202e\"\n---\n", "---\ndocument: \"a/b\"\ndocument: \"a/c\"\n---\n",
	} {
		if p, ok := Parse(content); ok {
			t.Errorf("%q was read as %+v", content, p)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"", "# Leave\n", "---\ntitle: Leave\n---\nText", "---\n---\n", "---\r\na: 1\r\n---\r\n", "---\npart: continued\n---\n"} {
		f.Add(`hr/"leave".md`, text, false)
		f.Add("hr/leave.md", text, true)
	}
	f.Fuzz(func(t *testing.T, name, text string, later bool) {
		want := Part{Name: name, Text: text, Later: later, Again: len(text) % 3}
		if got, ok := Parse(want.String()); CheckName(name) == nil && (!ok || !reflect.DeepEqual(got, want)) {
			t.Fatalf("%+v came back as %+v", want, got)
		}
	})
}

func manual(sections int) string {
	var b strings.Builder
	for i := range sections {
		fmt.Fprintf(&b, "## Rule %d\n\n%s\n\n", i, strings.Repeat(fmt.Sprintf("Fee %d applies. ", i), 60))
	}
	return b.String()
}

func TestPartsFitClaimsAndJoinExactly(t *testing.T) {
	for _, text := range []string{manual(1), manual(400), strings.Repeat("é", 100_000)} {
		parts, err := Split("hr/"+strings.Repeat(`"`, maxName-3), text)
		if err != nil {
			t.Fatal(err)
		}
		var joined string
		for i, p := range parts {
			back, ok := Parse(p.String())
			if !ok || len(p.String()) > endorse.MaxContent || !utf8.ValidString(p.Text) || i > 0 && parts[0].Rest[i-1] != Digest(back.Text) {
				t.Fatalf("part %d of %d is unfit", i+1, len(parts))
			}
			joined += back.Text
		}
		if joined != text || (len(parts) == 1) != (len(text) < endorse.MaxContent) {
			t.Fatalf("%d bytes went in %d parts, and came back as %d", len(text), len(parts), len(joined))
		}
	}
}

func TestAnEditChangesFewParts(t *testing.T) {
	before, _ := Split("hr/manual.md", manual(1000))
	after, _ := Split("hr/manual.md", strings.Replace(manual(1000), "## Rule 100\n", manual(3)+"## Rule 100\n", 1))
	changed := slices.DeleteFunc(after[0].Rest, func(digest string) bool { return slices.Contains(before[0].Rest, digest) })
	if len(before) < 15 || len(changed) == 0 || len(changed) > 2 {
		t.Fatalf("%d of %d parts changed", len(changed), len(before))
	}
}
