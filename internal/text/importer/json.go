package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/text/jsonshape"
)

var (
	jsonStart = lazy.Regexp(`^\s*(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*"\s*:`)
	listStart = lazy.Regexp(`"(?:` + strings.Join(listNames, "|") + `)"\s*:\s*\[`)
	firstKey  = lazy.Regexp(`^\{\s*"\w+"`)
)

// isJSON reports whether text begins with a JSON record or, after a title or a
// damaged first line, is mostly lines of them.
func isJSON(text, extension string) bool {
	if extension == ".json" || extension == ".jsonl" || extension == ".ndjson" {
		return true
	}
	if jsonStart.MatchString(text) {
		return !opensProse(text, extension)
	}
	lines, records := 0, 0
	for line := range strings.Lines(text) {
		if lines == sniffLines || strings.HasPrefix(line, "```") {
			break
		}
		if strings.TrimSpace(line) != "" {
			lines++
		}
		if jsonStart.MatchString(line) {
			records++
		}
	}
	return records > 0 && 2*records > lines && !isMarkdown(extension)
}

// opensProse reports whether text is a page that only begins with JSON, such as a setting that it goes on to explain.
// What may be someone's record is never taken for that outside Markdown: as prose, it would be served to everyone.
func opensProse(text, extension string) bool {
	var first json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(text[:min(len(text), MaxPieceBytes)]))
	if decoder.Decode(&first) != nil {
		return false
	}
	rest := strings.TrimSpace(text[decoder.InputOffset():])
	if rest == "" || strings.ContainsAny(rest[:1], "{[,]\"\x1e") {
		return false
	}
	r := parseRecord(first)
	isRecord := r == nil || !r.wraps() || r.scope(true) != scope{} || r.has("entityType") || r.langGraphPath() != "" || slices.ContainsFunc(listNames, r.has)
	return isMarkdown(extension) || !isRecord && !strings.Contains(rest, "\n{")
}

// readJSON reads JSON values however they are laid out: one a line, several on
// a line, indented, or in an array. It keeps every whole record around damage.
func (in input) readJSON(text string, line int) {
	budget := rereadFactor*len(text) + MaxPieceBytes
	inList := false // of an object that is itself damaged
	start := len(text) - len(strings.TrimLeft(text, " \t\r\n"))
	for at := 0; at < len(text) && !in.done(); {
		rest, size := text[at:], 1
		if rest[0] == ']' && inList {
			return // what follows the list is not records
		}
		if between := len(rest) - len(strings.TrimLeft(rest, " \t\r\n,[\x1e")); between > 0 {
			size = between
		} else if rest[0] != ']' {
			raw, read, err := firstValue(rest)
			if size = read; err == nil {
				in.readValue(raw, in.at(line), 0)
			} else if budget -= read; budget < 0 {
				in.skip(in.at(line), "too much damaged JSON; the rest of the file was not read")
				return
			} else if list := listStart.FindStringIndex(rest[:read]); list != nil && at == start && !strings.Contains(rest[:read], "\n{") {
				in.skip(in.at(line), "the JSON around the list of records is damaged or cut short; only whole records were read")
				size, inList = list[1], true
				if ownerKey.MatchString(rest[:list[0]]) {
					in.around.scope = unknownOwner
				}
			} else {
				size = damageSize(rest, at-strings.LastIndexByte(text[:at], '\n')-1)
				in.skip(in.at(line), describeDamage(err))
			}
		}
		line, at = line+strings.Count(rest[:size], "\n"), at+size
	}
}

// firstValue returns the object or string that text begins with, and how much it read.
func firstValue(text string) (raw json.RawMessage, read int, err error) {
	if text[0] != '{' && text[0] != '"' {
		return nil, 1, errors.New("a record begins with {")
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	err = decoder.Decode(&raw)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, int(syntax.Offset), err
	} else if err != nil {
		return nil, len(text), err
	}
	if after := strings.TrimLeft(text[len(raw):], " \t"); raw[0] == '"' && after != "" && !strings.ContainsAny(after[:1], ",]\r\n") {
		return nil, len(raw), errors.New("this is the middle of a record")
	}
	return raw, len(raw), nil
}

// damageSize returns the distance to the next record after a damaged one that
// begins text, at that column. Objects indented further are parts of the damaged one.
func damageSize(text string, column int) int {
	first, _, _ := strings.Cut(text, "\n")
	// A writer that crashed in mid-line appends its next record to the same line.
	if key := firstKey.FindString(first); key != "" {
		i := strings.LastIndex(first, key)
		if before := strings.TrimRight(first[:i], " "); i > 0 && !strings.ContainsAny(before[len(before)-1:], ":[,") && json.Valid([]byte(first[i:])) {
			return i
		}
	}
	size := len(first)
	if first = strings.TrimSpace(first); first != "{" && strings.HasPrefix(first, "{") {
		return size
	}
	for line := range strings.Lines(text[size:]) {
		if trimmed := strings.TrimLeft(line, " \t"); strings.HasPrefix(trimmed, "{") && len(line)-len(trimmed) <= column {
			break
		}
		size += len(line)
	}
	return size
}

func describeDamage(err error) string {
	if errors.Is(err, io.ErrUnexpectedEOF) || strings.Contains(err.Error(), `'\n' in string`) {
		return "the record is cut short"
	}
	if strings.Contains(err.Error(), "exceeded max depth") {
		return fmt.Sprintf("it is nested more than %d deep", maxDepth)
	}
	return fmt.Sprintf("not valid JSON: %v", err)
}

var jsonLimits = jsonshape.Limits{Depth: maxDepth, Width: maxWidth}

// decodeLevel checks again, since JSON can also come out of a string or a cell.
func decodeLevel(raw []byte, into any) error {
	if len(raw) > maxWidth {
		if err := jsonLimits.Check(raw); err != nil {
			return err
		}
	}
	return json.Unmarshal(raw, into)
}

// readValue reads a record, a string of text, or an object that wraps lists of records.
func (in input) readValue(raw json.RawMessage, where string, depth int) {
	if raw[0] != '{' {
		in.readRecord(record{newField("text", raw)}, where)
		return
	}
	if err := jsonLimits.Check(raw); err != nil {
		in.skip(where, err.Error()+"; write one record a line")
		return
	}
	r, lists, n := parseRecord(raw), 0, 0
	for _, name := range listNames {
		var list []json.RawMessage
		if !r.wraps() || depth == maxNesting || json.Unmarshal(r.field(name).raw, &list) != nil || list == nil {
			continue
		}
		if lists++; lists == 1 {
			in.around = in.around.enter(r)
		}
		for _, element := range list {
			if n++; !in.done() {
				in.readValue(element, fmt.Sprintf("%s, record %d", where, n), depth+1)
			}
		}
	}
	if lists == 0 {
		in.readRecord(r, where)
	}
}

// listNames are the keys under which exports and API replies keep their records.
var listNames = []string{"memories", "results", "items", "data", "entities", "relations", "units", "knowledge_units", "documents", "articles", "records"}

// wraps reports whether r could be a mere wrapper: it has no text of its own, and is not itself deleted.
func (r record) wraps() bool { return r.field(bodyNames...).key == "" && r.withdrawn() == "" }
