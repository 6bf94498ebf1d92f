package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/text/passage"
	"github.com/witan/witan/internal/text/textfile"
)

// A record is a JSON object or a table's row.
type record []field

type field struct {
	key  string          // as written
	name string          // for comparing
	text string          // a string's contents, or other JSON compacted; "" if null or empty
	raw  json.RawMessage // nil in a table
}

func newField(key string, raw json.RawMessage) field {
	f := field{key: key, name: textfile.Name(key), raw: raw}
	if json.Unmarshal(raw, &f.text) != nil {
		var compact bytes.Buffer
		if json.Compact(&compact, raw) == nil && compact.String() != "[]" && compact.String() != "{}" {
			f.text = compact.String()
		}
	}
	return f
}

// parseRecord returns an object's fields sorted by key, or none if raw is no object.
func parseRecord(raw []byte) record {
	var object map[string]json.RawMessage
	if decodeLevel(raw, &object) != nil {
		return nil
	}
	r := make(record, 0, len(object))
	for key, value := range object {
		r = append(r, newField(key, value))
	}
	slices.SortFunc(r, func(a, b field) int { return cmp.Compare(a.key, b.key) })
	return r
}

// field returns the first of the named fields that is not empty, or the zero field.
func (r record) field(names ...string) field {
	for _, name := range names {
		name = textfile.Name(name)
		if i := slices.IndexFunc(r, func(f field) bool { return f.name == name && f.text != "" }); i >= 0 {
			return r[i]
		}
	}
	return field{}
}

func (r record) text(names ...string) string { return strings.TrimSpace(r.field(names...).text) }

func (r record) has(name string) bool {
	name = textfile.Name(name)
	return slices.ContainsFunc(r, func(f field) bool { return f.name == name })
}

func (r record) object(name string) record { return parseRecord([]byte(r.text(name))) }

// list returns the elements of an array as text, or a lone value as a list of one.
func (r record) list(name string) (texts []string) {
	var elements []json.RawMessage
	if text := r.text(name); text != "" && decodeLevel([]byte(text), &elements) != nil {
		return []string{text}
	}
	for _, raw := range elements {
		texts = append(texts, newField("", raw).text)
	}
	return texts
}

func (r record) time(names ...string) time.Time { return parseTime(r.text(names...)) }

// parseTime reads ISO 8601, as UTC if it has no zone, and Unix seconds. Anything else is the zero time.
func parseTime(text string) time.Time {
	text = strings.ReplaceAll(strings.Replace(text, " ", "T", 1), " ", "")
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return clampYear(t.UTC())
		}
	}
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil && len(text) == len("1700000000") {
		return time.Unix(int64(seconds), 0).UTC()
	}
	return time.Time{}
}

// clampYear keeps a time within what JSON can write. Databases spell "never" as
// the end of the year 9999, which a time zone or a last day then carries over.
func clampYear(t time.Time) time.Time {
	switch {
	case t.Year() > 9999:
		return time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)
	case t.Year() < 0:
		return time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return t
}

// withdrawn says why the system that r comes from no longer served it, or "".
func (r record) withdrawn() string {
	for _, name := range []string{"deleted", "is_deleted", "deleted_at"} {
		if !slices.Contains([]string{"", "0", "false", "f", "no", "n", "null", "none"}, strings.ToLower(r.text(name))) {
			return "deleted where it came from"
		}
	}
	for _, name := range []string{"state", "status"} {
		if strings.EqualFold(r.text(name), "deleted") {
			return "deleted where it came from"
		}
	}
	return ""
}

// The usual names of a record's parts, most specific first.
var (
	bodyNames  = []string{"content", "text", "body", "page_content", "memory", "answer", "note", "notes", "description"}
	titleNames = []string{"title", "question", "heading", "subject", "name"}
	timeNames  = []string{"updated_at", "created_at"}
	// noiseNames are of no use to a reader, or are another system's opinion of the record.
	noiseNames = []string{"embedding", "embeddings", "vector", "confidence", "confirmations", "createdat", "updatedat", "deleted", "isdeleted", "deletedat"}
	opaqueID   = lazy.Regexp(`^[0-9a-fA-F-]+$`)
)

// A note is one text out of a record, before it is split.
type note struct{ title, body, details string }

// article reads a record of no known system: a title, a body, and other fields as details.
func (r record) article() note {
	if !slices.ContainsFunc(r, func(f field) bool { return f.text != "" && f.name != "id" }) {
		return note{}
	}
	body, title := r.field(bodyNames...), r.field(titleNames...)
	// A table of things may well have an empty column of notes, but a row whose text is empty has nothing to say.
	if body.key == "" && slices.ContainsFunc(r, func(f field) bool { return f.name == "text" || f.name == "content" || f.name == "body" }) {
		return note{}
	}
	if body.key == "" || len(title.text) > passage.MaxHeadingBytes {
		title = field{}
	}
	var details []string
	for _, f := range r {
		shown := f.text == "" || f.key != "" && (f.key == body.key && f.text == body.text || f.key == title.key && f.text == title.text)
		if !shown && !slices.Contains(noiseNames, f.name) && (f.name != "id" || body.key == "" || !opaqueID.MatchString(f.text)) {
			details = append(details, strings.TrimPrefix(f.key+": ", ": ")+f.text)
		}
	}
	return note{title.text, body.text, strings.Join(details, "\n")}
}

// sendNote sends n whole if it is short, since its author made it one thing, and otherwise by sections.
func (in input) sendNote(n note, p Document) {
	tidy := func(s string) string { return strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n")) }
	join := func(parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n\n")
	}
	title, body, details := strings.Join(strings.Fields(n.title), " "), tidy(n.body), tidy(n.details)
	if len(title) > passage.MaxHeadingBytes {
		title, body = "", join(title, body)
	} else if title != "" {
		title = "# " + title
		body = strings.TrimSpace(strings.TrimPrefix(body, title+"\n"))
	}
	if len(details) > passage.MaxHeadingBytes {
		body, details = join(body, details), ""
	}
	p.Key = cmp.Or(p.Key, strings.TrimPrefix(title, "# "))
	if p.Whole = len(body) <= passage.BodyBytes; p.Whole {
		p.Text = join(title, body, details)
	} else {
		p.Text, p.Details = passage.Titled(strings.TrimPrefix(title, "# "), body), details
	}
	if p.Text != "" {
		in.sendRecord(p)
	}
}
