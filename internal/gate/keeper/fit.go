package keeper

import (
	"encoding/json"
	"unicode/utf8"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

// A host cuts the middle out of a long reply, and what is left of a text can mean something
// else. So a reply for a model is kept short here, where the cut can be marked and read past.

// fit returns the first of some blocks that fit one such reply, and at least one. No text is longer
// than longest there, and the first begins at from. It also reports whether any were left out.
func (t *txn) fit(p caller, why gate.Operation, blocks []tiers.Block, from, longest int) (_ []gate.Released, more bool) {
	shown, room := asReleased(blocks), maxModelReply
	for i := range shown {
		shown[i], from = excerpt(shown[i], from, longest), 0
		if room -= spelledSize(shown[i]); room < 0 && i > 0 {
			shown = shown[:i]
			break
		}
	}
	t.release(p, why, blocks[:len(shown)]...)
	return shown, len(shown) < len(blocks)
}

func excerpt(r gate.Released, from, longest int) gate.Released {
	whole := r.Text
	from = runeStart(whole, from)
	r.Text = whole[from:]
	for size := spelledSize(r.Text); size > longest; size = spelledSize(r.Text) {
		r.Rest = runeStart(whole, from+len(r.Text)*longest/size)
		r.Text = whole[from:r.Rest]
	}
	return r
}

func runeStart(text string, at int) int {
	at = min(max(at, 0), len(text))
	for least := max(0, at-utf8.UTFMax+1); at > least && at < len(text) && !utf8.RuneStart(text[at]); {
		at--
	}
	return at
}

// spelledSize is a value's size as JSON, where escapes can make a text several times longer.
func spelledSize(v any) int {
	data, _ := json.Marshal(v) // ours all encode
	return len(data)
}
