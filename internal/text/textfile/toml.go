package textfile

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// ReadTOML reads decoded text as TOML. An error names its line.
func ReadTOML(text string) (table map[string]any, err error) {
	err = toml.Unmarshal([]byte(text), &table)
	at, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return table, err
	}
	number, column := at.Position()
	lines := strings.SplitN(text, "\n", number+1)
	line := lines[min(number, len(lines))-1]
	// The library takes one byte of a character for the whole, and so names one that is not there.
	if r, size := utf8.DecodeRuneInString(line[min(max(column-1, 0), len(line)):]); size > 1 {
		return nil, fmt.Errorf("line %d: %s", number, misplaced(r))
	}
	return nil, fmt.Errorf("line %d: %w", number, err)
}

// misplaced describes a character that a word processor or a web page left in place of a plain one.
func misplaced(r rune) string {
	switch {
	case r == '\u00a0' || r == '\u202f':
		return fmt.Sprintf("there is a no-break space (%U); type an ordinary space", r)
	case unicode.IsSpace(r) || !unicode.IsPrint(r):
		return fmt.Sprintf("there is an invisible character (%U); delete it", r)
	case unicode.In(r, unicode.Pi, unicode.Pf):
		return fmt.Sprintf(`there is a curly quote (%#U); type ' or "`, r)
	}
	return fmt.Sprintf("%#U may stand only inside quotes", r)
}
