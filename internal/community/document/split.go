package document

import (
	"fmt"
	"unicode/utf8"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/text/passage"
)

// Split returns the parts of a document, whose texts joined are exactly text.
func Split(name, text string) ([]Part, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	if whole := (Part{Name: name, Text: text}); len(whole.String())+len(" # again 999999") <= endorse.MaxContent {
		return []Part{whole}, nil
	}
	var parts []Part
	for _, text := range cut(pieces(text)) {
		part := Part{Name: name, Text: text, Later: len(parts) > 0}
		if parts = append(parts, part); part.Later {
			parts[0].Rest = append(parts[0].Rest, Digest(text))
		}
	}
	if len(parts) > maxParts {
		return nil, fmt.Errorf("it is too large, at %d bytes: a document goes in at most %d claims", len(text), maxParts)
	}
	return parts, nil
}

// pieces returns text in passages, with any that is too long for a part cut anywhere.
func pieces(text string) (pieces []string) {
	for _, p := range passage.Cut(text) {
		for raw := p.Raw; raw != ""; {
			end := min(len(raw), minPartBytes)
			for back := 1; end < len(raw) && !utf8.RuneStart(raw[end]) && back < utf8.UTFMax; back++ {
				end--
			}
			pieces, raw = append(pieces, raw[:end]), raw[end:]
		}
	}
	return pieces
}

// cut ends each part before the piece with the least digest, of those that leave
// the part a fit size. The text so chooses its own cuts, and an edit moves few of them.
func cut(pieces []string) (parts []string) {
	for len(pieces) > 0 {
		var text []byte
		var least string
		end, size, all := 0, 0, true
		for i, piece := range pieces {
			if digest := Digest(piece); len(text) >= minPartBytes && (end == 0 || digest < least) {
				end, size, least = i, len(text), digest
			}
			if all = len(text)+len(piece) <= maxPartBytes; !all {
				break
			}
			text = append(text, piece...)
		}
		if all {
			end, size = len(pieces), len(text)
		}
		parts, pieces = append(parts, string(text[:size])), pieces[end:]
	}
	return parts
}
