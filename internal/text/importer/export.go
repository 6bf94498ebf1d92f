package importer

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A record of Witan's own export has this field, whose value is the format's version.
const exportMarker, exportVersion = "witan", "1"

var exportStart = regexp.MustCompile(`^\{ ?"` + exportMarker + `": ?\d`)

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
	switch status := r.text("status"); {
	case r.text(exportMarker) != exportVersion:
		in.skip(where, "exported in a format that this version does not know; upgrade peer")
	case slices.Contains([]string{"invalid", "rejected", "erased"}, status):
		in.omit(where, "was "+status+" when it was exported")
	case err != nil:
		in.skip(where, "text_base64 is not base64")
	case expires.IsZero() && r.text("expires") != "" && !strings.HasPrefix(r.text("expires"), "0001-"):
		in.skip(where, "expires is not an RFC 3339 time")
	case text == "":
		in.skip(where, "the record has no text")
	case len(text) > MaxPieceBytes:
		in.skip(where, fmt.Sprintf("too large: a block holds at most %d KiB", MaxPieceBytes>>10))
	default:
		in.send(Piece{Text: text, Where: where, Type: r.text("type"), Subject: r.field("subject").text, Time: r.time("time"), Expires: expires}, nil)
	}
}
