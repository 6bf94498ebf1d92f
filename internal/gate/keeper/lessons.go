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

// sameMatter is the share of a lesson's words from which a text that has them is taken to be about the same thing.
const sameMatter = 0.6

// answers is [txn.shortlist] for a query. A lesson is short and so outranks the document that it
// gets wrong. So the best such text on the same matter goes before it, unless their figures agree.
func (t *txn) answers(p caller, query string, ids []string, limit int) []tiers.Block {
	blocks := t.shortlist(p, ids, limit)
	if !slices.ContainsFunc(blocks, isLesson) {
		return blocks
	}
	blocks = t.shortlist(p, ids, limit+overrulingDepth)
	asked, wordings := search.WordingOf(clip(query, maxQuery)), map[string]search.Wording{}
	wording := func(b tiers.Block) search.Wording {
		if _, ok := wordings[b.ID]; !ok {
			wordings[b.ID] = search.WordingOf(b.Text)
		}
		return wordings[b.ID]
	}
	for i := 0; i < min(limit, len(blocks)); i++ {
		if !isLesson(blocks[i]) {
			continue
		}
		lesson := wording(blocks[i])
		best, covered := -1, 0.0
		for j, b := range blocks {
			if !speaksForOwner(b) {
				continue
			}
			share := lesson.Within(wording(b))
			if share > covered && (share >= sameMatter || asked.Shared(lesson).Within(wording(b)) == 1) {
				best, covered = j, share
			}
		}
		if best > i && !lesson.FiguresWithin(wording(blocks[best])) {
			document := blocks[best]
			blocks = slices.Insert(slices.Delete(blocks, best, best+1), i, document)
			i++
		}
	}
	return blocks[:min(limit, len(blocks))]
}
