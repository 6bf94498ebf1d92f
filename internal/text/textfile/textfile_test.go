package textfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	data, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestASavedFileReadsLikeACleanOne(t *testing.T) {
	const clean = "Café “prices”\n€5 – naïve\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, data := range map[string]string{
		"mark":         "\ufeff" + clean,
		"CRLF":         crlf,
		"CR":           strings.ReplaceAll(clean, "\n", "\r"),
		"joined files": strings.Replace(crlf, "€", "\ufeff€", 1),
		"UTF-16":       encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), crlf),
		"UTF-16 big":   encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean),
	} {
		if got, err := Decode([]byte(data)); got != clean || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestWhatWouldBeGarbledIsRefused(t *testing.T) {
	const second = "line 2 is not UTF-8; save the file as UTF-8"
	for data, want := range map[string]string{
		"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR":              ErrBinary.Error(),
		"a\x00\n\x00b\x00":                                 ErrBinary.Error(), // UTF-16 with no mark
		"\ufeffa\ncaf\xe9":                                 second,
		"a\n" + encode(t, charmap.Windows1250, "Zażółć"):   second,
		"a\n" + encode(t, simplifiedchinese.GBK, "信用卡的年费"): second,
		"a\n" + encode(t, japanese.ShiftJIS, "このカード"):      second,
	} {
		if got, err := Decode([]byte(data)); err == nil || err.Error() != want {
			t.Errorf("%q: got %q, %v; want %v", data, got, err, want)
		}
	}
}

func TestATOMLErrorNamesTheCharacterThatIsThere(t *testing.T) {
	for text, want := range map[string]string{
		"a = 1\n\u00a0b = 2": "line 2: there is a no-break space",
		"a\u00a0= 1":         "line 1: there is a no-break space",
		"a = 1\u00a0":        "line 1: there is a no-break space",
		"a = “b”":            "curly quote (U+201C '“')",
		"[a]\u200b":          "invisible character (U+200B)",
		"é = 1":              "U+00E9 'é' may stand only inside quotes",
		"a = 'é'\nb = ":      "line 2: toml:",
	} {
		if _, err := ReadTOML(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func show(t *Table) string {
	lines := []string{strings.Join(t.Header[:width(t.Header)], "/")}
	for _, row := range t.Rows {
		if row.Err != nil {
			lines = append(lines, fmt.Sprintf("bad line %d", row.Line))
		} else {
			lines = append(lines, strings.Join(row.Cells[:width(t.Header)], "/"))
		}
	}
	return strings.Join(lines, " + ")
}

func TestASavedTableReadsLikeACleanOne(t *testing.T) {
	const want = "name/note + Ana/a, b + Bo/"
	for name, text := range map[string]string{
		"clean":           "name,note\nAna,\"a, b\"\nBo,\n",
		"semicolons":      "name;note\nAna;a, b\nBo;",
		"tabs":            "name\tnote\nAna\ta, b\nBo\t\n",
		"declared":        "sep=|\nname|note\nAna|a, b\nBo\n",
		"title":           "Notes, as of May\n\nname;note\nAna;a, b\nBo;\n",
		"padded title":    "Notes,,\n,,\nname,note,\nAna,\"a, b\",\n,,\nBo,,\n",
		"spaces":          "name , note\n Ana , \"a, b\" \nBo ,\n",
		"repeated header": "name,note\nAna,\"a, b\"\nname,note\nBo,\n",
	} {
		if table, err := ReadTable(text, nil); err != nil || show(table) != want || table.Column("absent", " NOTE_") != 1 {
			t.Errorf("%s: got %+v, %v", name, table, err)
		}
	}
}

func TestABadRowIsNamedAndSparesTheOthers(t *testing.T) {
	table, err := ReadTable("a,b\n1,\"open\n2,\"two\nlines\"\n3,x,y\n4,\"so\" it is\n5,\"cut", nil)
	if want := "a/b + bad line 2 + 2/two\nlines + bad line 5 + 4/\"so\" it is + bad line 7"; err != nil || show(table) != want {
		t.Errorf("got %q, %v", show(table), err)
	}
	if _, err := ReadTable("a,b\n1,2", func(cells []string) bool { return cells[0] == "c" }); !errors.Is(err, ErrNoHeader) {
		t.Errorf("a missing header gave %v", err)
	}
}

func TestATableThatWouldFillMemoryIsRefused(t *testing.T) {
	wide := strings.Repeat("h,", maxColumns-1) + "h\n"
	if _, err := ReadTable(wide+strings.Repeat("1,2\n", 1000), func([]string) bool { return true }); !errors.Is(err, ErrTooManyCells) {
		t.Errorf("got %v", err)
	}
}

func FuzzAnyBytesGiveTextAndEvenRows(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00;\x00b\x00"))
	f.Add([]byte("sep=;\na;\"b\"\"\n\xe9;\"\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, _ := Decode(data)
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			t.Fatalf("decoded to %q", text)
		}
		if table, err := ReadTable(text, nil); err == nil {
			for _, row := range table.Rows {
				if row.Err == nil && len(row.Cells) != len(table.Header) {
					t.Fatalf("row %q under %q", row.Cells, table.Header)
				}
			}
		}
	})
}

func FuzzReadsWhatEncodingCSVWrites(f *testing.F) {
	f.Add("a\"b", "c,\nd")
	f.Fuzz(func(t *testing.T, a, b string) {
		var out bytes.Buffer
		want := []string{"x", strings.TrimSpace(a), strings.TrimSpace(b)}
		if err := csv.NewWriter(&out).WriteAll([][]string{{"x", a, b}}); err != nil {
			t.Fatal(err)
		}
		if rows, _ := readRows(out.String(), ',', 2); len(rows) != 1 || !slices.Equal(rows[0].Cells, want) {
			t.Fatalf("%q read as %+v", &out, rows)
		}
	})
}
