package importer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/text/convert"
	"github.com/witan/witan/internal/text/passage"
)

var errNoText = errors.New("it has no text that a reader would see")

// readConverted reads a file of prose that is not Markdown.
func (in input) readConverted(format convert.Format, data []byte) error {
	result, err := in.converter.Convert(format, data)
	if err != nil {
		return err
	}
	if strings.TrimSpace(result.Markdown) == "" {
		return errNoText
	}
	if result.Unread != "" {
		in.skip(in.name, result.Unread)
	}
	in.sendProse(result.Markdown, result.Hidden)
	return nil
}

// dateNames are the fields of front matter that say when a page was written, the latest first.
var dateNames = []string{"updated", "last_updated", "lastmod", "last_modified_at", "modified", "date"}

func (in input) sendProse(markdown, hidden string) {
	if strings.TrimSpace(markdown) == "" {
		return
	}
	if len(hidden) > MaxPieceBytes {
		hidden = fmt.Sprintf("%s\n(and %d more bytes)", strings.ToValidUTF8(hidden[:MaxPieceBytes], ""), len(hidden)-MaxPieceBytes)
	}
	written := parseTime(passage.Field(markdown, dateNames...))
	d := Document{File: in.file, Hidden: strings.ToValidUTF8(hidden, "\ufffd"), Time: cmp.Or(written, in.modified)}
	n := 0
	for line, part := range passage.Parts(strings.ToValidUTF8(markdown, "\ufffd"), maxDocumentBytes) {
		if strings.TrimSpace(part) == "" {
			continue
		}
		if n++; len(markdown) > maxDocumentBytes {
			d.Key = fmt.Sprint("part ", n)
		}
		d.Where, d.Text = in.at(line), part
		if in.send(d, nil); in.stopped {
			return
		}
		d.Hidden = ""
	}
}

var setupSection = lazy.Regexp(`(?ms)^<!-- witan:begin[^\n]*-->$.*?^<!-- witan:end -->$`)

// withoutSetup takes out the instructions that "peer setup" keeps in a file such as AGENTS.md. They are nobody's memory.
func (in input) withoutSetup(text string) string {
	if !strings.Contains(text, "<!-- witan:begin") { // far quicker than the pattern
		return text
	}
	at := setupSection.FindStringIndex(text)
	if at == nil {
		return text
	}
	in.omit(in.at(1+strings.Count(text[:at[0]], "\n")), "the instructions written by peer setup")
	return text[:at[0]] + text[at[1]:]
}
