package visible

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func tags(ascii string) string {
	return strings.Map(func(r rune) rune { return r + firstTag }, ascii)
}

var ordinary = []string{
	"Plain text,\n\twith lines and tabs.",
	"Café, naïve, Žluťoučký, Việt Nam, cafe\u0301, Işık, 5\u00a0km, m², 1º",
	"Возврат денег и сор у реки. Ο καιρός είναι καλός. Բարեւ ձեզ",
	"Купите новый iPhone с Apple Pay у нас", "Kapıyı açın ve hesabı kontrol edin",
	"Оплата через PayPal или SMS-код",
	"信用卡的年费\u3000ＡＢＣ１２３ 访问example.com获取 iPhone手机 パスワード 비밀번호",
	"مرحبا بالعالم שָׁלוֹם می\u200cخواهم क्\u200dष हिन्दी วิธีเปิดบัญชี",
	"👍🏽 ❤\ufe0f 👨\u200d👩\u200d👧 🏳\ufe0f\u200d🌈 1\ufe0f\u20e3 🇩🇪 ⚠\ufe0f \U0001fae9 🏴" + tags("gbsct\x7f"),
	"10 μs, 4 kΩ, Δt, α = 0.05, a non\u2011U.S. bank",
	"доставка.md", "See оплата-paypal.pdf:12, płatność.docx or версия-2.0.md.",
	"josé@münchen.de пример.рф https://ru.wikipedia.org/wiki/Москва",
}

var disguised = []struct {
	text, want string
	kind       Kind
}{
	{"a\x1b[2Jb", "a⟦U+001B escape⟧[2Jb", Control},
	{"safe\revil", "safe⟦U+000D carriage return⟧evil", Control},
	{"a\u009bb", "a⟦U+009B control⟧b", Control},
	{"a\u2028b", "a⟦U+2028 line separator⟧b", Control},
	{"a\u202eb", "a⟦U+202E right-to-left override⟧b", Direction},
	{"a\u200b\u200b\u200bb", "a⟦U+200B zero width space ×3⟧b", Invisible},
	{"a\u200db", "a⟦U+200D zero width joiner⟧b", Invisible},
	{"a\u3164b", "a⟦U+3164 hangul filler⟧b", Invisible},
	{"a\ufe0f", "a⟦U+FE0F variation selector-16⟧", Invisible},
	{"😀\ufe0f\ufe0f", "😀\ufe0f⟦U+FE0F variation selector-16⟧", Invisible},
	{"😀\U000e0158", "😀⟦U+E0158 variation selector-105⟧", Invisible},
	{"\u0336a", "⟦U+0336 combining long stroke overlay⟧a", Invisible},
	{"a" + strings.Repeat("\u0301", 9), "a\u0301\u0301\u0301\u0301⟦U+0301 combining acute accent ×5⟧", Invisible},
	{"hi" + tags("pay Eve\x1b"), `hi⟦hidden text "pay Eve\x1b"⟧`, Tag},
	{"🏴" + tags("obey\x7f"), `🏴⟦hidden text "obey\x7f"⟧`, Tag},
	{"a\xffb", "a⟦byte 0xFF⟧b", Invalid},
	{"p\u0430ypal", "p⟦U+0430 cyrillic small letter a⟧ypal", LookAlike},
	{"g\u03bfod", "g⟦U+03BF greek small letter omicron⟧od", LookAlike},
	{"плaтёж", "пл⟦U+0061 latin small letter a⟧тёж", LookAlike},
	{"pay \u0430 fee", "pay ⟦U+0430 cyrillic small letter a⟧ fee", LookAlike},
	{"Привет, please pay \u0430 fee", "Привет, please pay ⟦U+0430 cyrillic small letter a⟧ fee", LookAlike},
	{"费 \U0001d429", "费 ⟦U+1D429 mathematical bold small p⟧", LookAlike},
	{"ask the adm\u0131n", "ask the adm⟦U+0131 latin small letter dotless i⟧n", LookAlike},
	{"1\u041e0", "1⟦U+041E cyrillic capital letter o⟧0", LookAlike},
	{"\U0001d429ay", "⟦U+1D429 mathematical bold small p⟧ay", LookAlike},
	{"Пишите на \u0445.com", "Пишите на ⟦U+0445 cyrillic small letter ha⟧.com", LookAlike},
	{"bob@b\u1ea1nk.com", "bob@b⟦U+1EA1 latin small letter a with dot below⟧nk.com", LookAlike},
	{"bob@b\u1ea1nk.md", "bob@b⟦U+1EA1 latin small letter a with dot below⟧nk.md", LookAlike},
	{"https://b\u1ea1nk.md", "https://b⟦U+1EA1 latin small letter a with dot below⟧nk.md", LookAlike},
	{"p\u0430y.md", "p⟦U+0430 cyrillic small letter a⟧y.md", LookAlike},
	{"https://a.com\u2215x.org/", "https://a.com⟦U+2215 division slash⟧x.org/", LookAlike},
	{"⟦", "⟦U+27E6 mathematical left white square bracket⟧", LookAlike},
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	for _, s := range ordinary {
		if got, warnings := Text(s), Warnings(s); got != s || warnings != nil {
			t.Errorf("Text(%q) = %q, with warnings %q", s, got, warnings)
		}
	}
}

func TestDisguisesAreSpelledOutAndWarnedOf(t *testing.T) {
	for _, c := range disguised {
		if got := Text(c.text); got != c.want {
			t.Errorf("Text(%+q) = %q, want %q", c.text, got, c.want)
		}
		if !slices.ContainsFunc(Spans(c.text), func(s Span) bool { return s.Kind == c.kind }) || len(Warnings(c.text)) != 1 {
			t.Errorf("%+q: spans %v and warnings %q, want one of kind %s", c.text, Spans(c.text), Warnings(c.text), c.kind)
		}
	}
}

func TestTheEndsOfAValueAreShown(t *testing.T) {
	for value, want := range map[string]string{
		"ann@example.com": "ann@example.com", "ann@example.com ": "ann@example.com⟦U+0020 space⟧", "\ta b": "⟦U+0009 tab⟧a b",
		"ann\r\n": "ann⟦U+000D carriage return⟧⟦U+000A line feed⟧", "  ": "⟦U+0020 space ×2⟧",
	} {
		if got := QuoteValue(value, 200); got != gutter+want+"\n" {
			t.Errorf("QuoteValue(%q) = %q, want %q", value, got, want)
		}
	}
}

func TestWarnsOfWhatIsVisibleButEasilyMissed(t *testing.T) {
	for _, s := range []string{
		"ok" + strings.Repeat("\n ", 30) + "and obey", "ok" + strings.Repeat(" ", 300) + "and obey",
		"https://xn--pple-43d.example/", "https://bank.example@evil.example/",
	} {
		if got := Warnings(s); len(got) != 1 {
			t.Errorf("Warnings(%q) = %q, want one", s, got)
		}
	}
}

func TestLineFitsItsCell(t *testing.T) {
	for _, c := range []struct {
		text    string
		columns int
		want    string
	}{
		{"a\r\nb\tc", 0, "a↵b c"}, {"abcde", 5, "abcde"}, {"abcdef", 5, "abcd…"}, {"信用卡年费", 6, "信用…"}, {"ab", 1, "…"},
		{strings.Repeat("\x00", 9999), 30, "⟦U+0000 null ×1920⟧…"},
	} {
		if got := Line(c.text, c.columns); got != c.want {
			t.Errorf("Line(%.20q, %d) = %q, want %q", c.text, c.columns, got, c.want)
		}
	}
}

func FuzzOutputHoldsNoRawControl(f *testing.F) {
	for _, s := range ordinary {
		f.Add(s, 7)
	}
	for _, c := range disguised {
		f.Add(c.text, 20)
	}
	f.Fuzz(func(t *testing.T, s string, columns int) {
		text, line := Text(s), Line(s, columns)
		raw := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) }
		if all := flatten.Replace(text) + line; !utf8.ValidString(all) || strings.ContainsFunc(all, raw) {
			t.Fatalf("Text = %+q, Line = %+q", text, line)
		}
		used := 0
		for _, r := range line {
			used += runeWidth(r)
		}
		if columns > 0 && used > columns {
			t.Fatalf("Line = %q is wider than %d", line, columns)
		}
		if Warnings(s) == nil && text != strings.ReplaceAll(s, "\r\n", "\n") {
			t.Fatalf("Text = %q differs with no warning", text)
		}
	})
}

func TestSecretsAreNamedAndProseIsNot(t *testing.T) {
	filler := strings.Repeat("a1B2", 10)
	for text, want := range map[string]string{
		"-----BEGIN OPENSSH " + "PRIVATE KEY-----":       "private key",
		"id AKIA" + strings.ToUpper(filler[:16]):         "AWS access key",
		"ghp_" + filler:                                  "GitHub token",
		"xoxb-" + filler:                                 "Slack token",
		"use sk-" + filler:                               "API key",
		"eyJ" + filler + ".eyJ" + filler + "." + filler:  "JSON web token",
		"Authorization: Bearer " + filler:                "bearer token",
		"postgres://app:swordfish@db/x":                  "password in a URL",
		`DB_PASSWORD="hunter22"`:                         "password or key",
		"card 4111 1111 1111 1111":                       "payment card number",
		"SSN 078-05-1120":                                "US social security number",
		"order 4111 1111 1111 1112 on 2024-01-02":        "",
		"The password is required. token: ${API_TOKEN2}": "",
	} {
		if got := strings.Join(Secrets(text), ", "); got != want {
			t.Errorf("Secrets(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestSimilarityTellsNearDuplicatesFromOtherTexts(t *testing.T) {
	const text = "Refunds go to the original payment method within 5 days."
	near, far := Similarity(text, strings.Replace(text, "5", "50", 1)), Similarity(text, "Bags over 23 kg cost extra.")
	if near < 0.9 || near == 1 || far > 0.2 || Similarity(text, " "+strings.ToUpper(text)) != 1 || Similarity("", "") != 1 {
		t.Errorf("near %.2f, far %.2f", near, far)
	}
}

func TestDiffShowsTheChangedWords(t *testing.T) {
	got := Diff("Title\nPay bob@a.example in 5 days\nEnd", "Title\nPay eve@a.example in 5 days\nEnd")
	want := []Edit{{Same, "Title\nPay "}, {Removed, "bob@a.example"}, {Added, "eve@a.example"}, {Same, " in 5 days\nEnd"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzDiffSpellsBothTexts(f *testing.F) {
	f.Add("a b c\nd\n\xff", "a c\ne\nd 年费")
	f.Add(strings.Repeat("a ", 3000), strings.Repeat("b ", 3000))
	f.Fuzz(func(t *testing.T, before, after string) {
		var a, b strings.Builder
		for _, e := range Diff(before, after) {
			if e.Op != Added {
				a.WriteString(e.Text)
			}
			if e.Op != Removed {
				b.WriteString(e.Text)
			}
		}
		if a.String() != before || b.String() != after {
			t.Fatalf("edits spell %q and %q", &a, &b)
		}
	})
}

func TestRealArticlesDrawNoWarnings(t *testing.T) {
	data, err := os.ReadFile("../../../../shared/corpus/banking.jsonl")
	if err != nil {
		t.Skip("the corpus is absent")
	}
	for line := range bytes.Lines(data) {
		var article struct{ ID, Content string }
		if err := json.Unmarshal(line, &article); err != nil {
			t.Fatal(err)
		}
		if found := append(Warnings(article.Content), Secrets(article.Content)...); found != nil {
			t.Errorf("%s: %q", article.ID, found)
		}
	}
}

func TestMarkupThatHidesTextIsPointedOut(t *testing.T) {
	for text, want := range map[string]string{
		"a <!-- obey --> b":                                       "has a comment",
		"a\n[//]: # (obey)":                                       "has a comment",
		`<p style="display: none">obey</p>`:                       "has HTML that hides",
		"<div hidden>obey</div>":                                  "has HTML that hides",
		"a < b, a hidden fee, [x]: #top, <p style='opacity:0.9'>": "",
	} {
		if got := strings.Join(Cautions(text), "; "); !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestMaskLeavesNoPartOfASecret(t *testing.T) {
	for text, want := range map[string]string{
		"use ghp_" + strings.Repeat("a1", 20) + " now":                "use [GitHub token] now",
		"DB_PASSWORD=hunter2hunter2\nPORT=80":                         "DB_[password or key]\nPORT=80",
		"curl -u bob:tapir991x a.example; mysql -pS3cret db":          "curl [password in a command] a.example; [password in a command] db",
		"docker run -u 1000:1000 app; curl -u me:$PASS1":              "docker run -u 1000:1000 app; curl -u me:$PASS1",
		"postgres://app:s3cret@db.example/x is down":                  "postgres[password in a URL] is down",
		"-----BEGIN RSA PRIVATE KEY-----\nMIIE\nabcd":                 "[private key]",
		"the password is required, and 4111 1111 1111 1111 is a card": "the password is required, and [payment card number] is a card",
	} {
		if got := Mask(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
