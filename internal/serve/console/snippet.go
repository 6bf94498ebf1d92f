package console

import (
	"regexp"
	"strings"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/text/passage"
	"github.com/witan/witan/internal/text/visible"
)

// What is here only helps a person to find a text. Nothing is decided on it.

func init() {
	functions["title"] = titleOf
	functions["snippet"] = snippet
	functions["gist"] = gist
	functions["fileOf"] = fileOf
}

var (
	markup = lazy.Regexp(`(?m)^[ \t]*(?:#+ |[-*>] |\|?[-:| ]{3,}$)|\*\*|` + "`")
	cells  = lazy.Regexp(`(?: ·)? \|(?: \|)*(?: |$)`)
	// jsonMarks make the arguments of a call read as a list.
	jsonMarks = strings.NewReplacer(`{"`, "", `"}`, "", `":"`, ": ", `":`, ": ", `","`, " · ", `,"`, " · ")
)

// prose is a text on one line, without its front matter and the commonest of Markdown's marks.
func prose(text string) string {
	text = strings.ToValidUTF8(text[:min(len(text), snippetSource)], "")
	if strings.HasPrefix(text, `{"`) {
		text = jsonMarks.Replace(text)
	}
	text = heading.ReplaceAllString(text[passage.MatterSize(text):], "$1 ·")
	text = strings.Join(strings.Fields(markup.ReplaceAllString(text, "")), " ")
	return strings.TrimSuffix(cells.ReplaceAllString(text, " · "), " · ")
}

// fileOf is the name to show beside a text's title, if that adds to it. A record's id would only crowd a row.
func fileOf(text keeper.Text) string {
	if titleOf(text) == visible.Line(text.Name, 0) {
		return ""
	}
	file, _, _ := strings.Cut(text.Name, "#")
	return file
}

// gist is a text's title, or else its start.
func gist(text string) string {
	if title := passage.Title(text[:min(len(text), snippetSource)]); title != "" {
		return visible.Line(title, titleColumns)
	}
	return visible.Line(prose(text), titleColumns)
}

func titleOf(text keeper.Text) string {
	switch {
	case text.State == keeper.TextErased:
		return "(erased)"
	case text.Title != "":
		return visible.Line(text.Title, titleColumns)
	case text.Kind == keeper.KindDocument && !strings.Contains(text.Name, "#"):
		return visible.Line(text.Name, titleColumns)
	case text.Excerpt == "":
		return "(not kept)"
	}
	return visible.Line(prose(text.Excerpt), snippetColumns)
}

// A stretch is a piece of a snippet. Found means that it is one of the words searched for.
type stretch struct {
	Text  string
	Found bool
}

// snippet is the part of a text around the first of some words, or else its start. It is empty if the title says it all.
func snippet(text keeper.Text, words string) (stretches []stretch) {
	const lead = 60
	line := strings.TrimPrefix(prose(text.Excerpt), text.Title+" · ")
	if visible.Line(line, 0) == titleOf(text) || text.Kind == keeper.KindNote && words == "" {
		return nil
	}
	var quoted []string
	for word := range strings.FieldsSeq(strings.ToValidUTF8(words, " ")) {
		if singular := strings.TrimSuffix(word, "s"); len(singular) > 2 {
			quoted = append(quoted, regexp.QuoteMeta(singular)+"s?")
		}
	}
	if len(quoted) == 0 {
		return []stretch{{Text: visible.Line(line, snippetColumns)}}
	}
	found := regexp.MustCompile(`(?i)` + strings.Join(quoted, "|"))
	if at := found.FindStringIndex(line); at != nil && at[0] > 2*lead {
		_, rest, _ := strings.Cut(line[at[0]-lead:at[0]], " ")
		line = "… " + rest + line[at[0]:]
	}
	line = visible.Line(line, snippetColumns)
	from := 0
	for _, at := range found.FindAllStringIndex(line, -1) {
		stretches, from = append(stretches, stretch{Text: line[from:at[0]]}, stretch{line[at[0]:at[1]], true}), at[1]
	}
	return append(stretches, stretch{Text: line[from:]})
}
