package passage

import (
	"cmp"
	"strings"

	"github.com/witan/witan/internal/lazy"
)

// A matter is YAML or TOML front matter. It is read as lines and never decoded:
// much real front matter is not valid YAML, such as "globs: **/*.go", and a
// decoded escape or alias would serve an agent words that no reviewer saw.
type matter struct {
	text             string // all of it, or "" if the document has none
	opening, closing string
	fields           string
}

var (
	// Without a field first, the dashes are a rule across the page.
	yamlStart = lazy.Regexp(`^---[ \t\r]*\n(?:[ \t\r]*(?:#.*)?\n)*["']?[\pL\pN_$@][\pL\pN_ .:/-]*["']?:\s`)
	tomlStart = lazy.Regexp(`^\+\+\+[ \t\r]*\n`)
	fieldLine = lazy.Regexp(`^([\w-]+)[ \t]*[:=][ \t]*(?:"((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)'|([^\s"'>|#].*?))(?:[ \t]+#.*)?\s*$`)

	quoting   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	unquoting = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

func readMatter(markdown string) matter {
	if !yamlStart.MatchString(markdown) && !tomlStart.MatchString(markdown) {
		return matter{}
	}
	first := strings.IndexByte(markdown, '\n') + 1
	opening, at := markdown[:3], first
	for line := range strings.Lines(markdown[first:]) {
		if closing := strings.TrimRight(line, " \t\r\n"); closing == opening || closing == "..." && opening == "---" {
			return matter{text: markdown[:at+len(line)], opening: opening, closing: closing, fields: markdown[first:at]}
		}
		at += len(line)
	}
	return matter{}
}

// Field returns the value of the first of the named fields that a document's
// front matter has, or "". It finds only short values on one line.
func Field(markdown string, names ...string) string {
	m := readMatter(markdown)
	for _, name := range names {
		if value := m.field(name); value != "" {
			return value
		}
	}
	return ""
}

// MatterSize returns the length of a document's front matter.
func MatterSize(markdown string) int { return len(readMatter(markdown).text) }

// Titled returns a document whose every passage is under title, whatever headings the body has.
func Titled(title, body string) string {
	if title = strings.Join(strings.Fields(title), " "); title == "" {
		return body
	}
	return "---\ntitle: \"" + quoting.Replace(title) + "\"\n---\n" + body
}

func (m matter) field(name string) string {
	for line := range strings.Lines(m.fields) {
		if line[0] == '[' {
			break // the rest is in TOML's tables
		}
		if len(line) > 2*MaxHeadingBytes || len(line) < len(name) || !strings.EqualFold(line[:len(name)], name) {
			continue
		}
		if f := fieldLine.FindStringSubmatch(line); f != nil && len(f[1]) == len(name) {
			return strings.TrimSpace(cmp.Or(unquoting.Replace(f[2]), strings.ReplaceAll(f[3], "''", "'"), f[4]))
		}
	}
	return ""
}

func (m matter) title() string {
	if title := m.field("title"); len(title) <= MaxHeadingBytes {
		return title
	}
	return ""
}

// onlyTitle reports whether a heading of the title says all that m does.
func (m matter) onlyTitle() bool {
	title := m.title()
	return title != "" && strings.Count(m.fields, "\n") == 1 && strings.Count(m.fields, "#") == strings.Count(title, "#")
}

// repeated returns m if it is short, and otherwise those of its fields that fit.
func (m matter) repeated() string {
	if m.text == "" {
		return ""
	}
	kept := m.fields
	if len(m.text) > maxMatterBytes {
		kept = ""
		for rest := m.fields; rest != ""; {
			size := fieldSize(rest)
			if size <= maxMatterBytes/2 && len(kept)+size <= maxMatterBytes {
				kept += rest[:size]
			}
			rest = rest[size:]
		}
		if kept == "" {
			return ""
		}
	}
	return m.opening + "\n" + kept + m.closing + "\n"
}

// fieldSize returns the length of the first field in fields, with the lines that continue it.
func fieldSize(fields string) (size int) {
	for line := range strings.Lines(fields) {
		continues := strings.ContainsAny(line[:1], " \t\r\n-]") || fields[0] == '[' && line[0] != '['
		if size > 0 && !continues {
			break
		}
		size += len(line)
	}
	return size
}
