package keeper

import (
	"cmp"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	edition "github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/shared"
)

// versionIn returns what a pane says of the document, or the change to a long text, that o offers. It is nil for any other offer.
func versionIn(o shared.Offer) *gate.Version {
	part, named := edition.Parse(o.Text)
	v := &gate.Version{Change: gate.NewDocument, Name: part.Name}
	switch {
	case o.IsRetraction():
		for _, text := range o.Replaced {
			if old, ok := edition.Parse(text); ok {
				return &gate.Version{Change: gate.Deleted, Name: old.Name, Difference: visible.Difference(strings.Join(o.Replaced, "\n\n"), "")}
			}
		}
		return nil
	case o.Change == nil && !named:
		return nil
	case o.Change == nil:
		return v
	}
	// The names stay in the texts, so that whoever is shown only the difference sees a new one.
	v.Difference = visible.Difference(o.Change.Before, o.Change.After)
	before, _ := edition.Parse(o.Change.Before)
	after, _ := edition.Parse(o.Change.After)
	if before.Name != after.Name {
		v.WasNamed = before.Name
	}
	if !o.Change.Expires.Equal(o.Expires) {
		v.Expiry = spellExpiry(o.Expires) + ", in place of " + spellExpiry(o.Change.Expires)
	}
	switch {
	case !o.Change.Sound || v.Difference == "":
	case named && v.WasNamed != "" && before.Text == after.Text:
		v.Change = gate.Renamed
	default:
		v.Change = gate.Changed
	}
	return v
}

func spellExpiry(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.UTC().Format(time.RFC3339)
}

// ForAutomaticReview narrows the pane of an offer to what an automatic reviewer must
// judge. Of a change to a sound text that is the changed lines with their context:
// as they would be in Text, and as they were in Replaces.
func ForAutomaticReview(pane gate.Pane, o shared.Offer) gate.Pane {
	pane.Document = versionIn(o)
	if o.Change == nil || !pane.ShowsDifference() {
		return pane
	}
	var before, after strings.Builder
	for line := range strings.Lines(pane.Document.Difference) {
		if line[0] == ' ' || line[0] == '-' {
			before.WriteString(line[1:])
		}
		if line[0] == ' ' || line[0] == '+' {
			after.WriteString(line[1:])
		}
	}
	pane.Replaces, pane.Text = before.String(), after.String()
	content := pane.Values[0].Candidates[0]
	content.Text = pane.Text
	pane.Values = []gate.Value{{Use: pane.Use, Candidates: []gate.Candidate{content}}}
	return pane
}

// toRead is how many bytes a reviewer of o must read.
func toRead(o shared.Offer, v *gate.Version) int {
	v = cmp.Or(v, &gate.Version{Change: gate.NewDocument})
	if v.Change != gate.NewDocument {
		return len(v.Difference)
	}
	size := max(len(o.Text), len(v.Difference))
	for _, text := range o.Replaced {
		size = max(size, len(text))
	}
	return size
}
