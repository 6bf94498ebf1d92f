package cli

import (
	"slices"

	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/tiers"
)

// takenBack knows the texts that this peer has stopped serving, in each scope.
//
// A text is often stored more than once: as an import and as its confirmed
// copy, or from two sources. If one copy was taken back and another still
// waits in quarantine, an export would carry that one with no trace of the no,
// and confirming its source on another peer would serve the text again.
type takenBack struct {
	texts map[scopedText]bool
	// last is the latest block that was looked at.
	last uint64
}

type scopedText struct{ namespace, subject, content string }

// findTakenBack reads every block of the namespace, or of all, since the no can be on a copy that an export's filter leaves out.
func findTakenBack(e *env, namespace string) (*takenBack, error) {
	t := &takenBack{texts: map[scopedText]bool{}}
	for rows, err := range exportPages(e, api.ExportQuery{BlockQuery: api.BlockQuery{Namespace: namespace}}) {
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if t.last = row.Seq; marked(row) {
				t.texts[scopedText{row.Namespace, row.Subject, row.Content}] = true
			}
		}
	}
	return t, nil
}

// marked reports whether the row itself shows that it is not to be served. An import skips such a row.
func marked(row api.Exported) bool {
	live := row.Status == tiers.Active || row.Status == tiers.Quarantined || row.Status == tiers.Accepted
	return !live || row.Held || row.Suspended
}

// hides reports whether the row is an unmarked copy of a text that was taken
// back. A copy that agents can read now is not: the owner has let it in again.
func (t *takenBack) hides(row api.Exported) bool {
	served := row.Status == tiers.Active && slices.Contains(row.Uses, tiers.Read)
	return !served && !marked(row) && t.texts[scopedText{row.Namespace, row.Subject, row.Content}]
}
