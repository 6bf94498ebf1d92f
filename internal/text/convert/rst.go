package convert

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/witan/witan/internal/lazy"
)

// readRST rewrites the blocks of reStructuredText that decide how it is cut:
// titles, code, directives and comments. Lists and inline markup read the same in Markdown.
func readRST(text string) Result {
	r := &rst{}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t")
		if indent := len(line) - len(strings.TrimLeft(line, " \t")); lines[i] != "" && strings.Contains(line[:indent], "\t") {
			lines[i] = strings.ReplaceAll(line[:indent], "\t", "        ") + lines[i][indent:]
		}
	}
	r.blocks(lines, "")
	return Result{Markdown: strings.TrimSpace(r.markdown.String()), Hidden: r.hidden.String()}
}

type rst struct {
	markdown strings.Builder
	hidden   hiddenText
	styles   []string // of titles, in the order of their first use, which gives their levels
}

var (
	rstDirective = lazy.Regexp(`^\.\. +([\w:.+-]+?) ?::(?: +(.*))?$`)
	// A footnote, a link's target or a substitution is shown where it is used.
	rstDefinition = lazy.Regexp(`^\.\. +[\[_|]`)
	rstOption     = lazy.Regexp(`^:[\w -]+:(?: |$)`)
	rstTable      = lazy.Regexp(`^(?:\+[-=]{2,}[-=+]*\+|=+(?: +=+)+)$`)
	rstItem       = lazy.Regexp(`^(?:[-*+]|(?:\d+|#)[.)]) +`)

	rstCode   = []string{"code", "code-block", "sourcecode", "parsed-literal", "math", "doctest", "testcode", "csv-table"}
	rstUnseen = []string{"meta", "raw", "index", "todo", "testsetup", "testcleanup"}
)

func (r *rst) write(margin, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" {
			r.markdown.WriteString(margin + line)
		}
		r.markdown.WriteByte('\n')
	}
}

// blocks converts lines, and writes each after margin.
func (r *rst) blocks(lines []string, margin string) {
	for begins := true; len(lines) > 0; { // whether a block may begin at this line
		content := strings.TrimLeft(lines[0], " ")
		indent, used := lines[0][:len(lines[0])-len(content)], 0
		switch {
		case content == ".." || strings.HasPrefix(content, ".. "):
			body := indentedUnder(lines[1:], len(indent))
			r.explicit(content, outdented(body), margin+indent)
			used = 1 + len(body)
		case begins && rstTable.MatchString(content):
			used = tableSize(lines)
			r.write(margin+indent, fenced("", strings.Join(outdented(lines[:used]), "\n")))
		case begins && margin == "":
			used = r.title(lines)
		}
		if begins = used > 0 || content == ""; used == 0 {
			used = r.line(lines, margin, indent)
		}
		lines = lines[used:]
	}
}

// line writes a line of a paragraph, with any literal block that it announces, and returns how many lines that was.
func (r *rst) line(lines []string, margin, indent string) int {
	content := lines[0][len(indent):]
	text, announces := strings.CutSuffix(content, "::")
	var code []string
	if announces && len(lines) > 1 && lines[1] == "" {
		code = indentedUnder(lines[1:], len(indent)+len(rstItem.FindString(content)))
	}
	if len(code) == 0 {
		r.write(margin+indent, plain(content))
		return 1
	}
	if text != "" && !strings.HasSuffix(text, " ") {
		text += ":"
	}
	if text != "" {
		r.write(margin+indent, plain(strings.TrimSpace(text))+"\n")
	}
	r.write(margin+indent+strings.Repeat(" ", len(rstItem.FindString(content))), fenced("", strings.Join(outdented(code), "\n")))
	return 1 + len(code)
}

// title writes the title that lines begin with, if any, and returns how many lines it has.
func (r *rst) title(lines []string) int {
	var text, style string
	switch {
	case len(lines) > 2 && isAdornment(lines[0]) && lines[2] == lines[0] && lines[1] != "":
		text, style = lines[1], lines[0][:1]+lines[0][:1]
	case len(lines) > 1 && lines[0] != "" && lines[0][0] != ' ' && isAdornment(lines[1]) && len(lines[1]) >= min(4, utf8.RuneCountInString(lines[0])):
		text, style = lines[0], lines[1][:1]
	default:
		return 0
	}
	if !slices.Contains(r.styles, style) {
		r.styles = append(r.styles, style)
	}
	r.write("", headingLine(1+slices.Index(r.styles, style), text))
	return 1 + len(style)
}

func isAdornment(line string) bool {
	return len(line) > 1 && strings.ContainsAny(line[:1], "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~") && strings.Trim(line, line[:1]) == ""
}

// explicit converts a block that begins with two dots.
func (r *rst) explicit(first string, body []string, margin string) {
	m := rstDirective.FindStringSubmatch(first)
	switch {
	case rstDefinition.MatchString(first):
		r.write(margin, plain(oneLine(first[2:]+" "+strings.Join(body, " "))))
	case m == nil, slices.Contains(rstUnseen, m[1]):
		r.hidden.add(first[2:] + " " + strings.Join(body, " "))
	case slices.Contains(rstCode, m[1]):
		for len(body) > 0 && rstOption.MatchString(body[0]) {
			r.write(margin, body[0]) // such as its caption
			body = body[1:]
		}
		language := m[2]
		if strings.ContainsAny(language, " `") || m[1] == "math" {
			language, body = "", append([]string{m[2]}, body...)
		}
		r.write(margin, fenced(language, strings.Trim(strings.Join(body, "\n"), "\n")))
	default:
		r.write(margin, strings.TrimSpace("**"+m[1]+":** "+m[2]))
		r.blocks(body, margin+"  ")
	}
}

// indentedUnder returns the first lines, as far as the last that is indented past a column.
func indentedUnder(lines []string, column int) []string {
	end := 0
	for i, line := range lines {
		if line == "" {
			continue
		}
		if len(line)-len(strings.TrimLeft(line, " ")) <= column {
			break
		}
		end = i + 1
	}
	return lines[:end]
}

// outdented returns lines without their common indentation, or blank ones before them.
func outdented(lines []string) (out []string) {
	common := -1
	for _, line := range lines {
		if indent := len(line) - len(strings.TrimLeft(line, " ")); line != "" && (common < 0 || indent < common) {
			common = indent
		}
	}
	for _, line := range lines {
		if line != "" {
			out = append(out, line[common:])
		} else if len(out) > 0 {
			out = append(out, "")
		}
	}
	return out
}

// tableSize returns the number of lines up to a blank one.
func tableSize(lines []string) int {
	if end := slices.Index(lines, ""); end >= 0 {
		return end
	}
	return len(lines)
}
