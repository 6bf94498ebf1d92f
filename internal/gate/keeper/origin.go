package keeper

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

// A reviewer cannot judge an address without knowing who supplied it. So when a
// planner's literal must wait, it is looked up in what its conversation has read.

// read returns the latest texts that a request's conversation has read, up to a limit, the earliest first.
func (d *decision) read(t *txn) []tiers.Block {
	if d.seen != nil {
		return d.seen
	}
	size := 0
	for id := range take(t.SeenUpTo(d.For.Conversation, t.Releases(d.For.Conversation)), maxTraced) {
		b := t.blockOrClaim(id)
		if size += len(b.Text); size > maxTracedBytes {
			break
		}
		d.seen = append(d.seen, b)
	}
	slices.Reverse(d.seen)
	return d.seen
}

// cite returns where a literal first stands by itself in some texts, if anywhere.
func cite(literal string, texts []tiers.Block) []tiers.Span {
	for _, b := range texts {
		for from := 0; literal != ""; {
			at := strings.Index(b.Text[from:], literal)
			if at < 0 {
				break
			}
			start, end := from+at, from+at+len(literal)
			before, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(b.Text[:start], `\n`))
			after, _ := utf8.DecodeRuneInString(b.Text[end:])
			if (!isWordy(before) || strings.HasSuffix(b.Text[:start], `\n`)) && !isWordy(after) {
				return []tiers.Span{{Block: b.ID, Start: start, End: end}}
			}
			from = end
		}
	}
	return nil
}

func isWordy(r rune) bool {
	return r < unicode.MaxLatin1 && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// originOf returns the sentence that a literal or a reader's finding cites.
func (t *txn) originOf(b tiers.Block) *gate.Origin {
	if len(b.Derivation.Cited) != 1 {
		return nil
	}
	span := b.Derivation.Cited[0]
	from := t.blockOrClaim(span.Block)
	if span.End > len(from.Text) || span.End-span.Start == len(from.Text) && b.Derivation.Op != tiers.ByArgument {
		return nil // erased, or there is no more to it
	}
	return &gate.Origin{Block: from.ID, Label: from.Label, Source: strings.Join(from.Sources, ", "), Sentence: sentenceAround(from.Text, span)}
}

// sentenceEnds includes a line end as JSON spells it, since most output is JSON.
var sentenceEnds = []string{". ", "! ", "? ", "。", "\n\n", `\n\n`}

func sentenceAround(text string, span tiers.Span) string {
	before, after := text[max(0, span.Start-maxSentence):span.Start], text[span.End:min(len(text), span.End+maxSentence)]
	opening, closing := "", ""
	if len(before) < span.Start {
		opening = "…"
	}
	if span.End+len(after) < len(text) {
		closing = "…"
	}
	for _, end := range sentenceEnds {
		if at := strings.LastIndex(before, end); at >= 0 {
			before, opening = before[at+len(end):], ""
		}
		if at := strings.Index(after, end); at >= 0 {
			after, closing = after[:at]+strings.TrimRight(end, ` \n`), ""
		}
	}
	return strings.TrimSpace(strings.ToValidUTF8(opening+before+text[span.Start:span.End]+after+closing, ""))
}
