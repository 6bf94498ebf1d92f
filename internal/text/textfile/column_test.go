package textfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestAColumnIsReadRightlyOrRefused(t *testing.T) {
	const both = "[ana@example.com bo@example.com]"
	for _, c := range []struct{ text, column, want string }{
		{"ana@example.com\n\n bo@example.com ", "", both},
		{"\"ana@example.com\"\n\"bo@example.com\"\n", "", both},
		{"sep=;\n;ana@example.com;;\n;;;\n;bo@example.com;;\n", "", both},
		{"Contacts\n\nName;E-mail\nAna;ana@example.com\nCy;\n\"Li, Bo\";bo@example.com\n", "email", both},
		{"Ana\tana@example.com\nBo\tbo@example.com\n", "2", both},
		{"\"Li, Bo\"\nAna\n", "", "[Li, Bo Ana]"},
		{"general\nteam1\nteam2\n", "1", "[general team1 team2]"},
		{"", "", "[]"},

		{"Ana,ana@example.com\nBo,bo@example.com\n", "", "line 1: it is not plain which cells are the values: the line has several columns"},
		{"ana@example.com\nbo@example.com;cy@example.com\n", "", "line 2: it is not plain"},
		{"Name\nAna\n", "", `"Name" looks like a heading`},
		{"Correo\nana@example.com\n", "", `"Correo" looks like a heading`},
		{"Name,Phone\nAna,1\n", "email", `no column is headed "email"`},
		{"ana@example.com\n\"bo@example.com\n", "", "line 2: a quote is not closed"},
		{"\"ana@example.com\nbo@example.com\"\n", "", "line 1: a cell has several lines"},
	} {
		cells, err := ReadColumn(c.text, c.column)
		var values []string
		for _, cell := range cells {
			values = append(values, cell.Text)
		}
		if got := fmt.Sprint(values, err); !strings.Contains(got, c.want) || (err == nil) != strings.HasPrefix(c.want, "[") {
			t.Errorf("%q, column %q: got %s, want %s", c.text, c.column, got, c.want)
		}
	}
}
