package passage

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

func expect(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func split(markdown string) (texts []string) {
	for _, p := range Cut(markdown) {
		texts = append(texts, p.Text)
	}
	return texts
}

func keepsEveryWord(t *testing.T, text string, pieces []string) {
	t.Helper()
	all, found := strings.Join(pieces, ""), map[string]bool{}
	text = strings.Join(slices.DeleteFunc(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == '\n' }), func(run string) bool {
		return len(run) >= minBodyBytes // it may have to be cut anywhere
	}), " ")
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if !found[word] && !strings.Contains(all, word) {
			t.Fatalf("%q was lost from %.300q", word, text)
		}
		found[word] = true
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

func TestFrontMatterStaysWithEveryPassage(t *testing.T) {
	for _, matter := range []string{
		"---\nstatus: superseded\n---\n", "---\n# a comment\n\nglobs: **/*.go\n...\n", "+++\n# a comment\nstatus = 'old'\n+++\n",
	} {
		markdown := matter + "# A\none\n## B\ntwo"
		expect(t, matter, split(markdown), matter+"# A\n\none", matter+"# A\n## B\n\ntwo")
		expect(t, "title", []string{Title(markdown)}, "A")
		expect(t, "alone", split(matter), strings.TrimSpace(matter))
	}
	expect(t, "a rule", split("---\nSome words.\n\n# A\none\n\n---\n"), "---\nSome words.", "# A\n\none\n\n---")
}

func TestFrontMatterGivesTheTitle(t *testing.T) {
	for matter, want := range map[string]string{
		"---\ntitle: Runbook # draft\n---\n":          "Runbook",
		"---\r\nTitle: 'It''s C#'\r\n---\r\n":         "It's C#",
		"+++\ntitle = \"A \\\"b\\\"\"\n+++\n":         `A "b"`,
		"+++\n[menu]\ntitle = \"Not this\"\n+++\n":    "Start",
		"---\ntitle: >\n  folded\n---\n":              "Start",
		"---\ntitle: \"\\x6f\\x62\\x65\\x79\"\n---\n": `\x6f\x62\x65\x79`, // as the reviewer saw it
		Titled("a \\ \"b\"\n# c", ""):                 `a \ "b" # c`,
	} {
		expect(t, matter, []string{Title(matter + "## Start\nGo.")}, want)
	}
	expect(t, "only a title", split(Titled("Runbook", "# Start\nGo.")), "# Runbook\n# Start\n\nGo.")
}

func TestOfLongFrontMatterOnlyShortFieldsAreRepeated(t *testing.T) {
	matter := "---\nauthors:\n" + strings.Repeat("  - someone\n", 100) + "status: superseded\n---"
	expect(t, "passages", split(matter+"\nfirst\n# A\none"), matter, "---\nstatus: superseded\n---\n\nfirst", "---\nstatus: superseded\n---\n# A\n\none")
}

func TestWhatOnlyLooksLikeAHeadingIsText(t *testing.T) {
	for _, body := range []string{
		"- ```sh\n  # clean\n  ```", "> ```sh\n> # clean\n> ```", "> # quoted", "    # indented", "<!--\n# gone\n-->", "<pre>\n# root\n</pre>",
		"<Tab>\n    ```sh\n    # clean\n    ```\n</Tab>", "````md\n```\n# shown\n```\n````", "two\nlines\n---", "- ```\n  never closed", "<!-- one line -->",
	} {
		expect(t, body, split("# A\n\n"+body+"\n\n## B\nb"), "# A\n\n"+body, "# A\n## B\n\nb")
	}
}

// parsed counts the lines that any CommonMark reader finds in fenced code, and the rows that it finds in tables.
func parsed(markdown string) (n int) {
	root := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader([]byte(markdown)))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && node.Kind() == ast.KindFencedCodeBlock {
			n += node.Lines().Len()
		} else if entering && node.Kind() == east.KindTableRow {
			n++
		}
		return ast.WalkContinue, nil
	})
	return n
}

func TestCodeAndTablesKeepTheirFrameWhereverTheyAre(t *testing.T) {
	for _, c := range []struct{ before, first, rest, after string }{
		{"1. Run:\n\n", "    ", "    ", "\n2. Done."},
		{"", "- ", "  ", ""},
		{"- a\n  - b\n\n", "    ", "    ", ""},
		{"- a\n\n", "\t", "\t", ""},
		{"", "> ", "> ", ""},
		{"", "> 1. ", ">    ", ""},
		{"<Tabs>\n<Tab>\n", "", "", "\n</Tab>\n</Tabs>"},
		{"<Tabs>\n  <Tab>\n", "    ", "    ", "\n  </Tab>\n</Tabs>"},
	} {
		for opening, closing := range map[string]string{"| name | value |\n| --- | --- |\n": "", "~~~~go\n": "~~~~\n"} {
			lines := opening
			for i := range 500 {
				lines += fmt.Sprintf("| row%d | x |\n", i)
			}
			lines = strings.TrimSuffix(lines+closing, "\n")
			passages := split("# T\n\n" + c.before + c.first + strings.ReplaceAll(lines, "\n", "\n"+c.rest) + "\n" + c.after)
			if len(passages) < 3 {
				t.Fatalf("%q: %d passages", c, len(passages))
			}
			for _, p := range passages {
				if rows := strings.Count(p, "| row"); parsed(p) != rows && !strings.Contains(p, "<Tabs>") {
					t.Errorf("%q: %d of %d rows are framed in %q", c, parsed(p), rows, p)
				}
			}
		}
	}
}

func TestEachPartOfALongCommentIsAComment(t *testing.T) {
	for _, p := range split("<!--\n" + strings.Repeat("Nobody sees this.\n\n", 400) + "-->") {
		if !strings.HasPrefix(p, "<!--\n") || !strings.HasSuffix(p, "\n-->") {
			t.Fatalf("a passage is %q", p)
		}
	}
}

func TestALongDocumentsPartsEachStandAlone(t *testing.T) {
	const size, above = 64 << 10, "---\nstatus: old\n---\n# T\n\n```go\n"
	var code strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&code, "line(%d)\n", i)
	}
	var joined string
	for line, part := range Parts(above+code.String()+"```", size) {
		body := strings.TrimSuffix(strings.TrimPrefix(part, above), "```")
		if len(part) > size || len(body) != len(part)-len(above)-3 || line > 1 && !strings.HasPrefix(body, fmt.Sprintf("line(%d)", line-7)) {
			t.Fatalf("at line %d, a part of %d bytes: %.60q", line, len(part), part)
		}
		joined += body
	}
	if joined != code.String() {
		t.Error("the parts do not make the whole")
	}
	for name, build := range hostile {
		for _, part := range Parts(build(3*size), size) {
			if len(part) > size {
				t.Errorf("%s: a part of %d bytes", name, len(part))
			}
		}
	}
}

func repeat(unit string) func(int) string {
	return func(size int) string { return strings.Repeat(unit, size/len(unit)) }
}

func halves(first, second string) func(int) string {
	return func(size int) string { return repeat(first)(size/2) + repeat(second)(size/2) }
}

// hostile builds inputs of a given size that have made Markdown parsers take quadratic time or memory.
var hostile = map[string]func(size int) string{
	"nested quotations":    repeat(">"),
	"nested lists":         halves("- ", "a"),
	"blank lines in depth": halves("+ ", "\n"),
	"lazy lines in depth":  halves("> ", "a\n"),
	"mixed nesting":        halves(">     1. ", "\n>"),
	"tiny items":           repeat("- a\n"),
	"tiny lines":           repeat("a\n"),
	"blank lines":          halves("a", "\n"),
	"open links":           repeat("[a]("),
	"brackets":             halves("[", "]"),
	"emphasis":             repeat("*a **a _"),
	"definitions":          repeat("[a]: b\n"),
	"open tags":            repeat("<a b='"),
	"comments":             repeat("<!--\n"),
	"backticks":            repeat("a`b``c```"),
	"fences":               repeat("```\n"),
	"tables":               repeat("a|b\n-|-\n\n"),
	"no tables":            repeat("|-|\n|-|-|-|\n"),
	"underlines":           repeat("a\n===\n"),
	"sentences":            repeat(". "),
	"a wide table": func(size int) string {
		return repeat("|a")(size/4) + "\n" + repeat("|-")(size/4) + repeat("\na")(size/2)
	},
	"front matter": func(size int) string { return "---\n" + repeat("title: >\n")(size) + "---\n" + "# a\nb" },
	"under long headings": func(size int) (markdown string) {
		for level := range 5 {
			markdown += strings.Repeat("#", level+1) + " " + strings.Repeat("x", 500) + "\n"
		}
		return markdown + repeat("###### a\nb\n")(size)
	},
}

func TestHostileInputGivesLittleOutput(t *testing.T) {
	for name, build := range hostile {
		t.Run(name, func(t *testing.T) { checkCut(t, build(64<<10)) })
	}
}

func TestNestingEndsAtItsLimit(t *testing.T) {
	for depth, want := range map[int]int{maxNesting - 1: 1, maxNesting: 0} {
		if got := len(maps.Collect(Code(strings.Repeat(">", depth) + "```\n"))); got != want {
			t.Errorf("at a depth of %d, %d code blocks", depth, got)
		}
	}
}

func TestAnyMixOfMarksLosesNothing(t *testing.T) {
	marks := strings.Split("\n,\n,\n,\n\n,\r\n,\r, ,  ,    ,\t,\u00a0,\v,> ,>,- ,-,1. ,#,# ,## ,```,~~~,---,===,+++,<!--,-->,<pre>,</pre>,<a>,|,-|-,:,title: ,\",word", ",")
	random := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		markdown := []string{"", "", "", "---\ntitle: ", "+++\n"}[random.IntN(5)]
		for i := range random.IntN(30) {
			if markdown += marks[random.IntN(len(marks))]; random.IntN(5) == 0 {
				markdown += fmt.Sprintf("w%dx", i)
			}
		}
		checkCut(t, markdown)
	}
}

func checkCut(t *testing.T, markdown string) {
	parse(markdown, 0, func(block) bool { return true }) // Cut would hide a panic
	var raw strings.Builder
	var texts []string
	size := 0
	for _, p := range Cut(markdown) {
		if strings.TrimSpace(p.Text) == "" || len(p.Text) > BodyBytes+14*MaxHeadingBytes || utf8.ValidString(markdown) && !utf8.ValidString(p.Text+p.Raw) {
			t.Fatalf("a passage of %d bytes: %q", len(p.Text), p.Text)
		}
		raw.WriteString(p.Raw)
		texts, size = append(texts, p.Text), size+len(p.Text)
	}
	if raw.String() != markdown && strings.TrimSpace(markdown) != "" {
		t.Fatalf("the Raws join to %q", raw.String())
	}
	if size > (maxRepeats+8)*len(markdown) {
		t.Fatalf("%d bytes became %d", len(markdown), size)
	}
	if m := readMatter(markdown); m.onlyTitle() {
		markdown = m.title() + "\n" + markdown[len(m.text):]
	}
	keepsEveryWord(t, markdown, texts)
}

func FuzzCuttingLosesNothing(f *testing.F) {
	f.Add("---\ntitle: T\na: b\n---\n", "# A\n\n- ```sh\n  b\n  ```\nC\n===\n> d | e\n> -|-\n> f\n", uint8(90))
	f.Add("+++\ntitle = 'T'\n+++\n", "年费年费年费", uint8(200))
	f.Add("<!--\n", "# a\n## a\n# b\n~~~\n\n\t x", uint8(255))
	f.Add("<Tab>\n    ```\n", "    code\r\n", uint8(255))
	f.Fuzz(func(t *testing.T, head, unit string, times uint8) {
		checkCut(t, head+strings.Repeat(unit[:min(len(unit), 400)], int(times)))
	})
}

// The speed should be the same at both sizes.
func BenchmarkCutHostile(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(hostile)) {
		for _, size := range []int{64 << 10, 1 << 20} {
			markdown := hostile[name](size)
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(len(markdown)))
				for b.Loop() {
					Cut(markdown)
				}
			})
		}
	}
}
