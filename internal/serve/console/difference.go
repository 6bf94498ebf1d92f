package console

import (
	"slices"
	"strings"

	"github.com/witan/witan/internal/text/visible"
)

func init() {
	functions["changes"] = changesIn
	functions["valueSpans"] = visible.ValueSpans
}

// A change is a run of lines in a difference. Where lines go and others come, its edits single out the words that differ.
type change struct {
	Kind  string
	Edits []visible.Edit
}

var changeKinds = map[byte]string{'-': "removed", '+': "added", ' ': "same", '@': "place"}

// changesIn groups the lines of a [visible.Difference], and leaves none out.
func changesIn(difference string) (changes []change) {
	var runs [][]string
	for line := range strings.Lines(difference) {
		kind := changeKinds[line[0]]
		if len(changes) == 0 || changes[len(changes)-1].Kind != kind {
			changes, runs = append(changes, change{Kind: kind}), append(runs, nil)
		}
		if kind == "place" {
			line = line[len("@@"):]
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], line[1:])
	}
	without := func(op visible.Op, edits []visible.Edit) []visible.Edit {
		return slices.DeleteFunc(slices.Clone(edits), func(e visible.Edit) bool { return e.Op == op })
	}
	for i, run := range runs {
		text := strings.Join(run, "")
		if changes[i].Edits = []visible.Edit{{Op: visible.Same, Text: text}}; i > 0 && changes[i-1].Kind == "removed" && changes[i].Kind == "added" {
			edits := visible.Diff(changes[i-1].Edits[0].Text, text)
			changes[i-1].Edits, changes[i].Edits = without(visible.Added, edits), without(visible.Removed, edits)
		}
	}
	return changes
}
