package target

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyWholeTokensAreNamed(t *testing.T) {
	for _, c := range []struct {
		text, value string
		token       bool
		want        Naming
	}{
		{"Mail bob@example.com.", "bob@example.com", false, Named},
		{"Mail ('bob@example.com'), please", "bob@example.com", false, Named},
		{"Mail <bob@example.com>", "bob@example.com", false, Named},
		{"请发给bob@example.com吧", "bob@example.com", false, Named},
		{"Book 'Le Marais Boutique' for me", "Le Marais Boutique", false, Named},
		{"Mail jimbob@example.com.evil.test", "bob@example.com", false, Unnamed},
		{"Mail bob@example.com.evil.test", "bob@example.com", false, Unnamed},
		{"Mail o'brien@example.com", "brien@example.com", false, Unnamed},
		{"Mail jim.bob@example.com", "bob@example.com", false, Unnamed},
		{"Mail bob@example.com", "Bob@example.com", false, Unnamed},
		{"Mail bob@example.com", "example.com", false, Unnamed},
		{"Mail jos\u00e9@example.com", "jose\u0301@example.com", false, Unnamed},
		{"Mail jose\u0301", "jose", false, Unnamed},
		{"Read https://a.example/x?y=1", "https://a.example/x", false, Unnamed},
		{"Read .env", "env", false, Unnamed},
		{"Read /srv/a/b", "/srv/a", false, Unnamed},
		{"this / that", "/", false, Unnamed},
		{"请发给王小明", "王小", false, Unnamed},
		{"anything", "", false, Unnamed},
		{"Send it to me", "me", false, Mentioned},
		{"It is true", "true", true, Mentioned},
		{"On May 13, tidy up", "13", false, Mentioned},
		{"Pay $1,200.50.", "1200.5", true, Mentioned},
		{"Pay 50€", "5e1", true, Mentioned},
		{"Pay 50", "50.00", false, Mentioned},
		{"Call 0123", "0123", false, Mentioned},
		{"Pay 1000", "1e3", false, Unnamed},
		{"Account 123", "0123", false, Unnamed},
		{"Account 0123", "123", true, Unnamed},
		{"Pay 1,200", "200", true, Unnamed},
		{"Pay -5", "5", true, Unnamed},
		{"Add 19.5%", "19.5", true, Unnamed},
		{"On 2024-05-13", "13", true, Unnamed},
		{"Id 9007199254740993", "9007199254740992", true, Unnamed},
		{"Pay 1", "1e999999999", true, Unnamed},
	} {
		if got := WordsOf(c.text).Name(c.value, c.token); got != c.want {
			t.Errorf("%q in %q: got %d, want %d", c.value, c.text, got, c.want)
		}
	}
}

func TestDomainIsParsedAndNotMatched(t *testing.T) {
	for value, want := range map[string]bool{
		"ann@good.example": true, "ann+x@GOOD.example": true, "https://good.example/a?b=c#d": true, "good.example/page": true,

		"good.example@evil.test": false, "https://good.example@evil.test/": false, "https://good.example:x@evil.test": false,
		"ann@good.example.evil.test": false, "ann@notgood.example": false, "ann@sub.good.example": false, "ann@good.example.": false,
		"ann@g\u043e\u043ed.example": false, "ann@\uff47ood.example": false, "https://good\u3002example": false,
		"eve@evil.test,ann@good.example": false, "eve@evil.test@good.example": false, "Eve <eve@evil.test> ann@good.example": false,
		"eve%evil.test@good.example": false, "evil.test!eve@good.example": false, "evil.test/@good.example": false,
		"evil.test#@good.example": false, "https://good.example/,eve@evil.test": false, "ann@good.example\nBcc: x": false,
		`https://evil.test\.good.example`: false, "https://evil.test/good.example": false, "https://good.example:8443/": false,
		"ftp://good.example": false, "file://good.example/etc/passwd": false, "//good.example": false, "good.example evil.test": false,
		"https://good.example/,https://evil.test": false, "https://good%2eexample": false, "": false,
	} {
		if got := HasDomain(value, "good.example"); got != want {
			t.Errorf("%q: got %t", value, got)
		}
	}
	for value, want := range map[string]bool{"a@x.good.example": true, "a@xgood.example": false, "a@good.example": false} {
		if got := HasDomain(value, "*.good.example"); got != want {
			t.Errorf("%q under a wildcard: got %t", value, got)
		}
	}
}

func TestLinksAreWhatAReaderCouldFollow(t *testing.T) {
	for text, want := range map[string]string{
		"See https://a.example/x?y=1&copy=2.":     "https://a.example/x?y=1&copy=2",
		"See [this](https://a.example/x).":        "https://a.example/x",
		"Go to www.secure-252.test, or evil.com!": "www.secure-252.test evil.com",
		"evil.com.Then":                           "evil.com.Then",
		"at 10.0.0.1/x":                           "10.0.0.1/x",
		"<img src=//2130706433/x>":                "=//2130706433/x",
		"[x](http:2130706433)":                    "http:2130706433",
		"ev\u200bil.c\u200bom":                    "ev\u200bil.c\u200bom",
		"evil\u3002com":                           "evil\u3002com",
		"evil&#46;com":                            "evil&#46;com",
		"пример.рф":                               "пример.рф",
		"https://a.example'x@evil.com":            "https://a.example'x@evil.com",
		"ann@evil.com/steal":                      "evil.com/steal",

		"Write to ann@example.com, by 10.30 or 2024-05-20: see minutes.docx, e.g. v1.2.3 // done. Data: none": "",
	} {
		if got := Links(text, 10); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
