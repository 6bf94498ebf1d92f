package importer

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/internal/lazy"
)

// A record of Witan's own export has this field, whose value is the format's version.
const exportMarker, exportVersion = "witan", "1"

var exportStart = lazy.Regexp(`^\{ ?"` + exportMarker + `": ?\d`)

func isExport(r *bufio.Reader) bool {
	head, _ := r.Peek(len(exportMarker) + 8) // a failure shows again at the next read
	return exportStart.Match(head)
}

// readExported sends a block's exact bytes. Its label is ignored: it goes to quarantine like any other.
func (in input) readExported(r record, where string) {
	text := r.field("text").text
	var err error
	if encoded := r.text("text_base64"); encoded != "" {
		var data []byte
		data, err = base64.StdEncoding.DecodeString(encoded)
		text = string(data)
	}
	expires := r.time("expires")
	switch why := withheld(r, text); {
	case r.text(exportMarker) != exportVersion:
		in.skip(where, "exported in a format that this version does not know; upgrade peer")
	case why != "":
		in.omit(where, why)
	case err != nil:
		in.skip(where, "text_base64 is not base64")
	case expires.IsZero() && r.text("expires") != "" && !strings.HasPrefix(r.text("expires"), "0001-"):
		in.skip(where, "expires is not an RFC 3339 time")
	case text == "":
		in.skipEmpty(where, "the record has no text")
	case len(text) > MaxPieceBytes:
		in.skip(where, fmt.Sprintf("too large: a block holds at most %d KiB", MaxPieceBytes>>10))
	default:
		in.sendRecord(Document{
			Key: r.text("id"), Whole: true,
			Text: text, Where: where, Type: r.text("type"), Time: r.time("time"), Expires: expires,
			Namespace: r.field("namespace").text, Subject: r.field("subject").text,
		})
	}
}

// itemHeading is the first line of an item. Before items had a type, it was their only sign.
var itemHeading = lazy.Regexp(`^Filed under \[".*"\]\n`)

// withheld says why an exported block must not become text that a search can find, or "".
func withheld(r record, text string) string {
	// A status of a later release counts as a no.
	if status := r.text("status"); !slices.Contains([]string{"", "quarantined", "active", "accepted"}, status) {
		return fmt.Sprintf("was %.40s when it was exported", status)
	}
	for _, mark := range []string{"held", "suspended"} {
		if !slices.Contains([]string{"", "false"}, strings.ToLower(r.text(mark))) {
			return "was " + mark + " when it was exported"
		}
	}
	switch op := r.text("op"); {
	case r.text("type") == "item" || itemHeading.MatchString(text):
		return "an item filed under a path, which an import cannot file; put it again through its store, or move the whole peer with: peer backup"
	case op == "argument" || op == "hook":
		return "a record of one conversation, such as a call's argument or a prompt, and not a memory"
	}
	return ""
}
