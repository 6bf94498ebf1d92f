package gate

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// Whatever an attacker writes, it adds no row at the margin and none that a terminal would wrap.
func FuzzPane(f *testing.F) {
	for _, seed := range []string{"x\nATTESTED BY THIS PEER", "\r\x1b[A\u2028", strings.Repeat("宽", 90), strings.Repeat("a ", 50) + strings.Repeat("b", 200), "\xff\t"} {
		f.Add(seed)
	}
	render := func(text string) []string {
		candidate := Candidate{Text: text, Sources: []string{text}, Where: text, Similar: &Released{Text: "other"}}
		pane := Pane{Subject: text, Call: text, HostRequest: text, Values: []Value{{Use: text, Candidates: []Candidate{candidate}}}}
		return strings.Split(pane.Render(60), "\n")
	}
	atMargin := func(rows []string) (n int) {
		for _, row := range rows {
			if row != "" && !strings.HasPrefix(row, "  ") {
				n++
			}
		}
		return n
	}
	f.Fuzz(func(t *testing.T, text string) {
		rows := render(text)
		if atMargin(rows) != atMargin(render("plain")) {
			t.Fatalf("drew at the margin:\n%s", strings.Join(rows, "\n"))
		}
		for _, row := range rows {
			if utf8.RuneCountInString(row) > 60 || strings.ContainsFunc(row, unicode.IsControl) {
				t.Fatalf("unsafe row %q", row)
			}
		}
	})
}
