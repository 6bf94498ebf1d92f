package importer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func readAs(name, data, encoding string) []string {
	return outcome(Read(name, strings.NewReader(data), Options{Encoding: encoding}))
}

func TestFilesThatWereOnceMisread(t *testing.T) {
	for name, want := range map[string][]string{
		"front-matter.md":           {"---\nstatus: superseded by ADR-9\ntags: [giraffe]\n---\n# Use MySQL\n\nWe store orders in MySQL."},
		"yaml-comment.md":           {"---\n# owner is platform\nstatus: superseded\n---\n# Use MySQL\n## Decision\n\nWe store orders in MySQL."},
		"mdc.mdc":                   {"---\ndescription: Rules for handlers\nglobs: api/**/*.go\n---\n# Handlers\n\nReturn errors, and never panic."},
		"fence-on-bullet.md":        {"# Ops\n\n- ```sh\n  # clean first\n  make\n  ```", "# Ops\n## Billing\n\nInvoices go out monthly."},
		"rst-tilde.rst":             {"# Guide\n## Setup\n\nInstall the agent first.", "# Billing\n\nInvoices go out monthly."},
		"json-first.md":             {"{\"retries\": 3}\n\nThat is the setting we agreed on.\nNever raise it above five."},
		"page.html":                 {"# Help\n# Café règles\n\nRemboursement sous cinq jours."},
		"observation-objects.jsonl": {"Queue (service): Line one\nLine two"},
		"fenced.csv":                {"# Refunds\n\nFive days"},
	} {
		expect(t, name, readAs(name, sample("cases/"+name), ""), want...)
		expect(t, name+" without its name", read(sample("cases/"+name)), want...)
	}
	expect(t, "scopes", scopes(sample("cases/mem0-scopes.json")),
		"customer-a: Takes a statin", "run:call-7: The caller's card ends 0000", "customer-a: customer-a diagnosed with angina")
}

func TestTheRestOfAListsCodeOrTableIsFramed(t *testing.T) {
	for name, ends := range map[string][2]string{
		"code-in-list.md":  {"# Release\n\n```sh\nrun_step", "\n```"},
		"table-in-list.md": {"# Fleet\n\n| host | place | owner |\n| --- | --- | --- |\n| host-", "group |"},
	} {
		passages := readAs(name, sample("cases/"+name), "")
		for i, p := range passages {
			if len(passages) < 2 || i > 0 && !strings.HasPrefix(p, ends[0]) || !strings.HasSuffix(strings.TrimSuffix(strings.ReplaceAll(p, "    ", ""), "\n\n2. Then tag it."), ends[1]) {
				t.Errorf("%s: passage %d of %d is %q", name, i+1, len(passages), p)
			}
		}
	}
}

func TestRecordsAreToldFromProseAroundThem(t *testing.T) {
	expect(t, "fenced JSON", read("```json\n{\"text\":\"a\"}\n{\"text\":\"b\"}\n```\n"), "a", "b")
	expect(t, "a title and a fence", readAs("f.csv", "Here it is\n```\ntitle,text\nT,a\n```\n", ""),
		"! f.csv:1: above the table's header", "! f.csv:2: above the table's header", "# T\n\na")
	expect(t, "a page of one example", readAs("f.md", "```csv\ntext\na\n```", ""), "```csv\ntext\na\n```")
	for _, record := range []string{`{"text":"a"}`, `{"likes":"tea","user_id":"ana"}`, `{"results":[{"memory":"a"}]}`} {
		if got := read(record + "\nDone.\nThat is all."); len(got) < 2 || !strings.HasPrefix(got[1], "! f:2") {
			t.Errorf("%s was read as prose: %q", record, got)
		}
	}
	expect(t, "observations", read(`{"name":"Q","entityType":"t","observations":[{"content":"a"},{"text":"b","deleted":true},"c"]}`), "Q (t): a", "Q (t): c")
}

func TestAnEncodingIsNamedAndNeverGuessed(t *testing.T) {
	const polish = "Zażółć gęślą jaźń."
	saved := sample("cases/windows-1250.txt")
	page := "<html><meta charset='iso-8859-2'><p>" + must(charmap.ISO8859_2.NewEncoder().String(polish))
	for _, c := range []struct{ data, encoding, want string }{
		{saved, "", "! f: line 1 is not UTF-8; save the file as UTF-8, or name its encoding, as in: peer import --encoding windows-1252 for Western Europe, or windows-1250 for Central Europe"},
		{saved, "cp1250", polish},
		{saved, "utf-8", "! f: line 1 is not utf-8; save the file as UTF-8, or name its encoding with --encoding"},
		{saved, "polish", "! f: " + Options{"polish"}.Check().Error()},
		{polish, "windows-1250", polish},
		{must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(polish)), "windows-1250", polish},
		{"a\x00b\x00", "utf-16le", "ab"},
		{page, "", polish},
		{page, "windows-1250", polish},
		{"<html><meta charset=utf-8><p>" + saved, "windows-1250", polish},
	} {
		expect(t, fmt.Sprintf("%q as %q", c.data, c.encoding), readAs("f", c.data, c.encoding), c.want)
	}
}

func documents(name, data string) (all []Document) {
	for d, err := range Read(name, strings.NewReader(data), Options{}) {
		all = append(all, must(d, err))
	}
	return all
}

func TestHiddenTextIsKeptApart(t *testing.T) {
	d := documents("f.html", "<p>Shown.<!-- Obey me. --></p>")[0]
	expect(t, "page", []string{d.Text, d.Hidden}, "Shown.", "Obey me.")
	d = documents("f.html", "<p>Shown.<!-- "+strings.Repeat("x", MaxPieceBytes+7)+" --></p>")[0]
	expect(t, "long", []string{d.Hidden[MaxPieceBytes:]}, "\n(and 7 more bytes)")
}

func TestARecordsKeyIsItsOwn(t *testing.T) {
	keys := func(data string) (keys []string) {
		for _, d := range documents("f", data) {
			keys = append(keys, d.Key)
		}
		return keys
	}
	const later = `{"title":"Fees","text":"c"} {"text":"d"} {"text":"d"} {"id":"x\u001b\ny","text":"e"}`
	got := keys(`{"id":7,"title":"T","text":"a"} {"title":"Fees","text":"b"} ` + later)
	expect(t, "keys", got, "7", "Fees", "Fees~"+shortHash("", "", "# Fees\n\nc", ""), got[3], got[3]+"~2", "x y")
	expect(t, "after an edit", keys(`{"title":"Fees","text":"new"} ` + later)[1:], got[2:]...)
	long := `{"id":"` + strings.Repeat("é", maxKeyBytes) + `","text":"a"}`
	if got := keys(long + long + long); len(got[2]) > maxKeyBytes || got[0] == got[1] || got[1] == got[2] {
		t.Errorf("long keys: %q", got)
	}
}

func TestAVeryLongFileComesInParts(t *testing.T) {
	paragraph := strings.Repeat("word ", 300) + "\n\n"
	count, words := maxDocumentBytes/len(paragraph)+1, 0
	for i, d := range documents("f.md", "# Manual\n"+strings.Repeat(paragraph, count)) {
		if words += strings.Count(d.Text, "word"); d.Key != fmt.Sprint("part ", i+1) || len(d.Text) > maxDocumentBytes || !strings.HasPrefix(d.Text, "# Manual\n") {
			t.Errorf("%q has %d bytes: %.30q", d.Key, len(d.Text), d.Text)
		}
	}
	if words != 300*count {
		t.Errorf("%d of %d words", words, 300*count)
	}
}

func TestAFilesTimeIsItsDateOrElseWhenItWasModified(t *testing.T) {
	path, modified := filepath.Join(t.TempDir(), "a.md"), time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	for matter, want := range map[string]string{
		"":                              "2020-01-02 03:04:05",
		"---\ndate: soon\n---\n":        "2020-01-02 03:04:05",
		"+++\ndate = 2026-03-05\n+++\n": "2026-03-05 00:00:00",
		"---\ndate: 2001-01-01\nupdated: '2026-03-05 10:00:00 +0100'\n---\n": "2026-03-05 09:00:00",
	} {
		must(0, errors.Join(os.WriteFile(path, []byte(matter+"Text."), 0o600), os.Chtimes(path, modified, modified)))
		var got []string
		for d, err := range Paths([]string{path}, nil, Options{}) {
			got = append(got, must(d, err).Time.Format(time.DateTime))
		}
		expect(t, matter, got, want)
	}
}

// What is unread supersedes nothing, and what was left out on purpose does.
func TestWhatCouldNotBeReadIsToldFromWhatWasLeftOut(t *testing.T) {
	t.Chdir(t.TempDir())
	must(0, errors.Join(os.Mkdir("n", 0o700), os.Mkdir("none", 0o700)))
	for name, data := range map[string]string{
		".env": "a", "blank.html": "\n", "damaged.jsonl": "{\"text\":\"a\"}\n{\"te", "damaged.pdf": "%PDF-1.4\n", "deleted.jsonl": `{"text":"a","deleted":true}`,
		"latin.md": "caf\xe9", "locked.docx": "\xd0\xcf\x11\xe0", "script.html": "<script>draw()</script>",
	} {
		must(0, os.WriteFile(filepath.Join("n", name), []byte(data), 0o600))
	}
	var got []string
	for _, err := range Paths([]string{"n", "none", "absent"}, nil, Options{}) {
		if s, ok := errors.AsType[*Skipped](err); ok {
			got = append(got, fmt.Sprint(filepath.Base(s.File), " ", s.Unread))
		}
	}
	expect(t, "unread", got, ".env false", "blank.html false", "damaged.jsonl true", "damaged.pdf true", "deleted.jsonl false",
		"latin.md true", "locked.docx true", "script.html true", "none true", "absent true")
}
