package importer

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// outcome lists a stream's texts, and "! where: why" for what it skipped.
func outcome(stream iter.Seq2[Document, error]) (lines []string) {
	for p, err := range stream {
		if err != nil {
			lines = append(lines, "! "+err.Error())
		}
		for _, part := range p.Passages() {
			lines = append(lines, part.Text)
		}
	}
	return lines
}

func read(data string) []string { return outcome(Read("f", strings.NewReader(data), Options{})) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

func expect(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// memory.jsonl and cq.jsonl were written by those projects' own packages.
var samples = map[string][]string{
	"notes.md": {
		"# Team notes\n\nRead these before a release, café in hand.",
		"# Team notes\n## Deploy\n### Staging\n\nRun this:\n\n```sh\n# not a heading\nmake deploy\n```",
		"# Team notes\n## Ask about the pager",
		"# Team notes\n## Rollback\n\n- Stop traffic.\n- Restore the “last good” build.",
	},
	"articles.jsonl": {
		"# Fees\n\n## Yearly\n\nThe fee is €40, “waived” in year one.\n\nid: gold_card_fees",
		"# Limits\n\nAt most 3 cards.",
		"! f:3: deleted where it came from",
		"branches: 4\ncity: Lyon",
	},
	"faq.csv": {
		"# Can I pay later?\n\nYes, within 30 days.\n\nteam: billing",
		"# Where is the café?\n\nGround floor.\nAsk at the desk.\n\nteam: office",
		"! f:5: deleted where it came from",
		"# What does a key cost?\n\n€5\n\nteam: office",
	},
	"memory.jsonl": {
		"billing (service): Deploys on Tuesdays", "billing (service): Runs in Zürich", "ledger_db (database)", "billing depends on ledger_db",
	},
	"mem0.json": {
		"Prefers a café near the station", "Is away until June\nMetadata: {\"app\":\"travel\"}", "! f:1, record 3: deleted in mem0", "customer-7 works at bakery",
	},
	"openmemory.json": {
		"Indents with tabs",
		"! f:1, record 2: deleted where it came from",
		"! f:1, record 3: paused in OpenMemory; make it active there to import it",
	},
	"cq.jsonl": {
		"# Test results are cached\n\nAn unchanged package is not run again.\n\nAction: Pass -count=1.\n\nDomains: ci, go\nLanguages: go\nFlagged in cq: stale",
		"! f:2: superseded in cq",
	},
	"cq-review.json": {
		"# 429 has a hint\n\nSee Retry-After.\n\nAction: Wait that long.\n\nDomains: http", "! f:1, record 2: rejected in cq",
	},
}

func TestEveryFormatIsRecognisedByContentHoweverItWasSaved(t *testing.T) {
	for name, want := range samples {
		clean := sample(name)
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		for how, data := range map[string]string{
			"clean": clean, "mark": "\ufeff" + clean, "CRLF": crlf, "blank lines": clean + "\n\n \n",
			"UTF-16": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
			"gzip":   gzipped([]byte(clean)),
		} {
			expect(t, name+", "+how, read(data), want...)
		}
		expect(t, name+", Windows-1252", readAs("f", must(charmap.Windows1252.NewEncoder().String(crlf)), "windows-1252"), want...)
	}
}

func gzipped(data []byte) string {
	var b bytes.Buffer
	w := must(gzip.NewWriterLevel(&b, gzip.BestSpeed))
	must(w.Write(data))
	must(0, w.Close())
	return b.String()
}

func zipped(name, data string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	must(io.WriteString(must(w.Create(name)), data))
	must(0, w.Close())
	return b.String()
}

func TestOpenMemorysArchiveIsOpened(t *testing.T) {
	expect(t, "zip", read(zipped("memories.json", sample("openmemory.json"))), samples["openmemory.json"]...)
}

func TestMem0KeepsItsUsersApartAndItsExpiry(t *testing.T) {
	var got []string
	for p, err := range Read("f", strings.NewReader(sample("mem0.json")), Options{}) {
		if err == nil && p.Subject != "" {
			got = append(got, fmt.Sprint(p.Subject, " ", p.Time.Format(time.DateTime), " ", p.Expires.Format(time.DateOnly)))
		}
	}
	expect(t, "mem0", got, "customer-7 2026-01-05 18:00:00 0001-01-01", "customer-8 2026-01-06 10:00:00 2026-06-01",
		"customer-7 0001-01-01 00:00:00 0001-01-01") // the relation
	expect(t, "history", read(`{"memory_id":"1","old_memory":null,"new_memory":"since deleted","event":"ADD"}`),
		"! f:1: a row of mem0's history, which keeps deleted memories; export with get_all instead")
}

func TestDamageCostsOnlyTheDamagedRecord(t *testing.T) {
	const (
		a, b  = `{"text":"a"}`, `{"text":"b"}`
		short = "the record is cut short"
	)
	for name, c := range map[string]struct {
		data string
		want []string
	}{
		"two on a line":    {a + b, []string{"a", "b"}},
		"last cut short":   {a + "\n\n" + `{"text":"b`, []string{"a", "! f:3: " + short}},
		"first cut short":  {`{"text":"x` + "\n" + b, []string{"! f:1: " + short, "b"}},
		"cut at a value":   {a + "\n" + `{"text":` + "\n" + b, []string{"a", "! f:2: " + short, "b"}},
		"appended to cut":  {`{"text":"x` + b, []string{"! f:1: not valid JSON: invalid character 't' after object key:value pair", "b"}},
		"title line":       {"My export\n" + a + "\n" + b, []string{"! f:1: not valid JSON: a record begins with {", "a", "b"}},
		"array cut short":  {"[" + a + "," + b + `,{"te`, []string{"a", "b", "! f:1: " + short}},
		"nested in damage": {"[\n {\n  \"x\": oops,\n  \"old\": [\n   " + a + "\n  ]\n },\n " + b + "\n]", []string{"! f:2: not valid JSON: invalid character 'o' looking for beginning of value", "b"}},
		"wrapper cut short": {`{"results": [` + a + `], "apps": [` + b, []string{
			"! f:1: the JSON around the list of records is damaged or cut short; only whole records were read", "a"}},
		"list in a record": {`{"title":"T","items":[` + a + "\n" + b + "\n" + b, []string{"! f:1: not valid JSON: invalid character '{' after array element", "b", "b"}},
		"no text":          {`{"id":1,"text":""}`, []string{"! f:1: the record has no text"}},
		"row cut short":    {"text,state\na,active\nb,active\nc", []string{"a\n\nstate: active", "b\n\nstate: active", "! f:4: the row is cut short"}},
	} {
		expect(t, name, read(c.data), c.want...)
	}
}

func TestTablesAreToldFromProse(t *testing.T) {
	expect(t, "title and semicolons", read("Prices, May\n\nitem;price\ntea;2,50\nbun;1,10\n"),
		"! f:1: above the table's header", "item: tea\nprice: 2,50", "item: bun\nprice: 1,10")
	expect(t, "CR", read("id,text\r1,\"a\nb\"\r2,c\r"), "a\nb", "c")
	expect(t, "no rows", outcome(Read("f.csv", strings.NewReader("id,text\n"), Options{})), "! f.csv: empty: there is nothing to import")
	for _, prose := range []string{
		"Hello, world\nThis is one line.\nAnd here, at last, is another.",
		"First, stop the server.\nThen, copy the files.\nLast, start it again.",
		"First, stop it\nThen, copy it\nLast, start it",
		"| a | b |\n| - | - |\n| 1 | 2 |\n| 3 | 4 |",
		"[the guide](guide.md) says so", "{braces} are fine",
		"The reply looks like this:\n{\"ok\": true}",
	} {
		expect(t, "prose", read(prose), prose)
	}
}

func TestAnExportComesBackByteForByte(t *testing.T) {
	texts := []string{" padded\r\n\r\n# A\n\n\n# B\x00\ufeff\t", strings.Repeat("long ", MaxPieceBytes/5), `{"deleted":true}`}
	var file bytes.Buffer
	var want []string
	for file.Len() < partBytes+MaxPieceBytes {
		for _, text := range texts {
			fmt.Fprintf(&file, `{"witan":1,"label":"typed","text":%s}`+"\n", must(json.Marshal(text)))
		}
		want = append(want, texts...)
	}
	file.WriteString(`{"witan":1,"text_base64":"/w=="}` + "\n" + `{"witan":1,"text":"gone","status":"invalid"}` + "\n" +
		`{"witan":2,"text":"new"}` + "\n" + `{"witan":1,"text":"` + strings.Repeat("x", MaxPieceBytes+1) + `"}`)
	got, n := read(file.String()), len(want)
	if !slices.Equal(got[:n], want) {
		t.Error("the texts changed")
	}
	expect(t, "the rest", got[n:], "\xff",
		fmt.Sprintf("! f:%d: was invalid when it was exported", n+2),
		fmt.Sprintf("! f:%d: exported in a format that this version does not know; upgrade peer", n+3),
		fmt.Sprintf("! f:%d: too large: a block holds at most 64 KiB", n+4))
}

func TestUnusableFilesAreRefusedByName(t *testing.T) {
	large := bytes.Repeat([]byte("text "), maxFileBytes/5+1)
	for _, c := range []struct{ data, why string }{
		{"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "binary"},
		{zipped("xl/workbook.xml", "<a/>"), "not an OpenMemory export"},
		{zipped("word/document.xml", "<a/>"), "unusual Word file"},
		{"%PDF-1.7\n", "unusual PDF file"},
		{"SQLite format 3\x00", "sqlite3"},
		{" \n", "empty"},
		{string(large), "too large"},
		{gzipped(large), "too large"},
	} {
		count := 0
		for _, err := range Read("file.md", strings.NewReader(c.data), Options{}) {
			s, ok := errors.AsType[*Skipped](err)
			if count++; !ok || !s.Whole || s.Where != "file.md" || !strings.Contains(s.Why, c.why) {
				t.Fatalf("%.20q: got %v, want %q", c.data, err, c.why)
			}
		}
		if count != 1 {
			t.Errorf("%.20q: %d results", c.data, count)
		}
	}
}

func TestJSONLinesOnADiskMayBeOfAnySize(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large")
	padding := strings.Repeat(strings.Repeat(" ", 1<<20)+"\n", maxFileBytes>>20)
	must(0, os.WriteFile(path, []byte(`{"text":"first"}`+"\n"+padding+`{"text":"last"}`), 0o600))
	expect(t, "pieces", outcome(Paths([]string{path}, nil, Options{})), "first", "last")
}

func TestOnlyDamageEndsTheReadingOfAFile(t *testing.T) {
	const last = `{"text":"last"}`
	if got := read(strings.Repeat(`{"a":1,}`+"\n", maxSkipped) + last); !strings.Contains(got[len(got)-1], "the rest was not read") {
		t.Errorf("after damaged records: %q", got[len(got)-1])
	}
	if got := read(strings.Repeat(`{"deleted":1}`+"\n", maxSkipped) + last); got[len(got)-1] != "last" {
		t.Errorf("after deleted records: %q", got[len(got)-1])
	}
}

func TestAnExpiryThatCannotBeReadIsNotDropped(t *testing.T) {
	expect(t, "outcome", read(`{"memory":"a","hash":"b","expiration_date":"01/02/2026"}`),
		`! f:1: expiration_date is "01/02/2026"; write it like 2030-01-31`)
}

func TestADatabasesNeverCanBeSentOn(t *testing.T) {
	for _, never := range []string{"9999-12-31", "9999-12-31T23:59:59-05:00", "0000-01-01T00:00:00+05:00"} {
		for p, err := range Read("f", strings.NewReader(`{"memory":"a","hash":"b","expiration_date":"`+never+`"}`), Options{}) {
			if _, unwritable := json.Marshal(p); err != nil || unwritable != nil || p.Expires.IsZero() {
				t.Errorf("%s: %v, %v, %v", never, p.Expires, err, unwritable)
			}
		}
	}
}

func TestRereadingDamagedJSONIsBounded(t *testing.T) {
	got := read(strings.Repeat(`{"a":[`+"\n", 100_000))
	if last := got[len(got)-1]; len(got) > 1000 || !strings.Contains(last, "the rest of the file was not read") {
		t.Errorf("%d results, the last %q", len(got), last)
	}
}

func TestAFolderGivesItsNotesAndNotItsSecrets(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, text := range map[string]string{"key": "secret", "n/a.md": "one", "n/.env": "secret", "n/.git/config": "secret", "n/sub/b": "two", "n/z.png": "\x00\x01\x02"} {
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		must(0, os.WriteFile(path, []byte(text), 0o600))
	}
	if err := os.Symlink("../key", "n/link"); err != nil {
		t.Skip(err)
	}
	var got []string
	for p, err := range Paths([]string{"n", "absent", "-", "n/.env"}, strings.NewReader("three"), Options{}) {
		if s, ok := errors.AsType[*Skipped](err); ok {
			p = Document{Where: s.Where, Text: fmt.Sprint("skipped ", s.Whole)}
		}
		got = append(got, filepath.ToSlash(p.Where)+" "+p.Text)
	}
	expect(t, "folder", got, "n/.env skipped false", "n/.git skipped false", "n/a.md:1 one", "n/link skipped false", "n/sub/b:1 two",
		"n/z.png skipped false", "absent skipped true", "standard input:1 three", "n/.env:1 secret")
}

func TestEveryArticleOfTheCorpusArrivesUnderItsTitle(t *testing.T) {
	const path = "../../../../shared/corpus/banking.jsonl"
	data, err := os.ReadFile(path)
	if err != nil {
		t.Skip("the corpus is absent")
	}
	pieces := map[string][]string{}
	for p, err := range Paths([]string{path}, nil, Options{}) {
		for _, part := range must(p, err).Passages() {
			pieces[p.Where] = append(pieces[p.Where], part.Text)
		}
	}
	lines := slices.Collect(bytes.Lines(data))
	for i, line := range lines {
		var article struct{ Title, Content string }
		must(0, json.Unmarshal(line, &article))
		texts := pieces[fmt.Sprintf("%s:%d", path, i+1)]
		for _, text := range texts {
			if !strings.HasPrefix(text, "# "+article.Title+"\n") {
				t.Fatalf("line %d: a piece lacks its title: %.80q", i+1, text)
			}
		}
		all := strings.Join(texts, "\n")
		for word := range strings.FieldsSeq(article.Content) {
			if !strings.Contains(all, word) {
				t.Fatalf("line %d: %q was lost", i+1, word)
			}
		}
	}
	if len(pieces) != len(lines) {
		t.Errorf("%d of %d articles", len(pieces), len(lines))
	}
}

func FuzzAnyFileGivesBoundedPieces(f *testing.F) {
	for name := range samples {
		f.Add(sample(name), filepath.Ext(name))
	}
	f.Add(`{"witan":1,"text":"a"}`, "")
	f.Fuzz(func(t *testing.T, data, extension string) {
		count := 0
		for p, err := range Read("f"+extension, strings.NewReader(data), Options{}) {
			if count++; err == nil && (p.Text == "" || p.Whole && len(p.Text) > MaxPieceBytes) {
				t.Fatalf("a piece of %d bytes", len(p.Text))
			}
			if _, err := json.Marshal(p); err != nil {
				t.Fatalf("a piece that cannot be sent to the peer: %v", err)
			}
		}
		if count == 0 {
			t.Fatal("neither a piece nor a reason")
		}
		for range Read("f"+extension, strings.NewReader(data), Options{}) {
			break // the runtime panics if the stream goes on
		}
	})
}

func BenchmarkImport(b *testing.B) {
	for _, records := range []int{10_000, 100_000} {
		var file bytes.Buffer
		for i := range records {
			fmt.Fprintf(&file, `{"id":%d,"title":"Note %[1]d","content":"Orders over $%[1]d need a second signature."}`+"\n", i)
		}
		b.Run(fmt.Sprint(records), func(b *testing.B) {
			b.SetBytes(int64(file.Len()))
			for b.Loop() {
				outcome(Read("f", bytes.NewReader(file.Bytes()), Options{}))
			}
		})
	}
}

func TestSetupsInstructionsAreNotImported(t *testing.T) {
	const section = "<!-- witan:begin (peer setup rewrites this) -->\r\n## Memory\r\n\r\n- Search first.\r\n<!-- witan:end -->\r\n"
	expect(t, "AGENTS.md", read("# Build\r\n\r\nRun make.\r\n\r\n"+section+"\r\nThen test.\r\n"),
		"! f:5: the instructions written by peer setup", "# Build\n\nRun make.\n\nThen test.")
}
