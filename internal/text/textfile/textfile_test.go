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
	"golang.org/x/text/encoding/unicode/utf32"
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
		"mark":            "\ufeff" + clean,
		"CRLF":            crlf,
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"joined files":    strings.Replace(crlf, "€", "\ufeff€", 1),
		"padded":          clean + "\x00\x00\x00",
		"UTF-16":          encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), crlf),
		"UTF-16 big":      encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean),
		"UTF-16 bare":     encode(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), clean),
		"UTF-16 bare big": encode(t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), clean),
		"UTF-32":          encode(t, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), clean),
		"Windows-1252":    encode(t, charmap.Windows1252, crlf),
		"mixed":           strings.Replace(clean, "é", "\xe9", 1),
	} {
		if got, err := Decode([]byte(data)); got != clean || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestWhatWouldBeGarbledIsRefused(t *testing.T) {
	for data, want := range map[string]error{
		"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR": ErrBinary,
		"%PDF-1.7\n1 0 obj":                   ErrBinary,
		"\x01\x02\x03\x04 text":               ErrBinary,
		string(make([]byte, 100)):             ErrBinary,
		encode(t, charmap.Windows1251, "Возврат денег занимает три недели"): ErrEncoding,
		encode(t, simplifiedchinese.GBK, "信用卡的年费可以在三十天内退还"):                 ErrEncoding,
		encode(t, japanese.ShiftJIS, "このカードのねんかいひはむりょうです"):                  ErrEncoding,
	} {
		if got, err := Decode([]byte(data)); !errors.Is(err, want) {
			t.Errorf("%q: got %q, %v; want %v", data, got, err, want)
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
