package textfile

import (
	"strings"
	"testing"
)

func FuzzAColumnHoldsOneLineValues(f *testing.F) {
	f.Add("email;name\na@example.com;\"Ana, B\"\n", "email")
	f.Add("sep=,\na,b\n,c\n", "2")
	f.Add("a\n\n\"b\"\n", "")
	f.Fuzz(func(t *testing.T, data, column string) {
		text, err := Decode([]byte(data))
		if err != nil {
			return
		}
		cells, _ := ReadColumn(text, column)
		for _, cell := range cells {
			if cell.Text == "" || strings.Contains(cell.Text, "\n") || cell.Line < 1 {
				t.Fatalf("%+v", cell)
			}
		}
	})
}

func FuzzAnErrorInTOMLSaysSomething(f *testing.F) {
	f.Add("[a]\nb = “c”\nd = [1, {e = 'f'}]\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := ReadTOML(text); err != nil && err.Error() == "" {
			t.Fatal("an empty error")
		}
	})
}
