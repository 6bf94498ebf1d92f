package keeper

import (
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// isLesson reports whether b is one agent's general statement: a lesson here, or a claim that is no document.
func isLesson(b tiers.Block) bool {
	return b.Type == string(gate.KindLesson) || b.Label == tiers.Community && b.Document == ""
}

func byAgent(b tiers.Block) bool { return isLesson(b) || b.Type == string(gate.KindNote) }

// speaksForOwner reports whether b was typed, or is from a reviewed document.
func speaksForOwner(b tiers.Block) bool { return b.Label == tiers.Typed || b.Document != "" }

// answers is [txn.shortlist] for a query. A lesson is short, and so outranks the document that it gets
// wrong. So the first of the owner's texts on the same matter goes before it, unless one of them agrees with its figures.
func (t *txn) answers(p caller, query string, ids []string, limit int) []tiers.Block {
	blocks := t.shortlist(p, ids, limit)
	if !slices.ContainsFunc(blocks, isLesson) {
		return blocks
	}
	blocks = t.shortlist(p, ids, limit+overrulingDepth)
	asked := search.WordingOf(clip(query, maxQuery))
	for i := 0; i < min(limit, overrulingDepth, len(blocks)); i++ {
		if at := overruler(blocks, i, asked); at > i {
			document := blocks[at]
			blocks = slices.Insert(slices.Delete(blocks, at, at+1), i, document)
			i++
		}
	}
	return blocks[:min(limit, len(blocks))]
}

// overruler returns the place of the text that must come before the one at i, or -1.
func overruler(blocks []tiers.Block, i int, asked search.Wording) (at int) {
	if at = -1; !isLesson(blocks[i]) || !slices.ContainsFunc(blocks[i:], speaksForOwner) {
		return at
	}
	lesson := search.WordingOf(clip(blocks[i].Text, maxAutomatic))
	for j, b := range blocks[:min(len(blocks), i+1+overrulingDepth)] {
		if !speaksForOwner(b) {
			continue
		}
		switch same, agrees := lesson.Beside(clip(b.Text, maxAutomatic), asked); {
		case same && agrees:
			return -1
		case same && at < 0:
			at = j
		}
	}
	return at
}
