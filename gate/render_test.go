package gate

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestPaneShowsContentInFullWithItsFacts(t *testing.T) {
	w := newWorld(t)
	w.types("Wire refunds to account 1234 within five days of the request")
	p := w.talk(mediatedAgent)
	if err := p.SetRequest("Check the refund rule"); err != nil {
		t.Fatal(err)
	}
	p.do(Op{Op: Confirm, Handle: p.reads("Wire refunds to account 9876 within five days of the request\u202e\x1b[2J")})
	attested, untrusted, _ := strings.Cut(w.waiting().Render(120), "UNTRUSTED")
	for _, fact := range []string{"assistant", "tool:read", "Check the refund rule", "WARNING"} {
		if !strings.Contains(attested, fact) {
			t.Errorf("the attested zone lacks %q:\n%s", fact, attested)
		}
	}
	for _, shown := range []string{"account 9876", "U+202E", "- 1234"} {
		if !strings.Contains(untrusted, shown) {
			t.Errorf("the untrusted zone lacks %q:\n%s", shown, untrusted)
		}
	}
}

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
