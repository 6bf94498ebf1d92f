package review

import (
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

func TestAModelMayAnswerOnlyWhatItsPaneAllows(t *testing.T) {
	related := []gate.Released{{ID: "m1", Text: "A bag costs 50 dollars"}}
	for _, c := range []struct {
		pane gate.Pane
		more []string
	}{
		{gate.Pane{Kind: gate.KindLesson, Text: "x", Related: related}, []string{"replaces 1", "duplicate 1", "abstain"}},
		{gate.Pane{Kind: gate.KindClaim, Text: "x"}, []string{"abstain"}},
		{gate.Pane{Kind: gate.KindNote, Text: "x", Related: related}, []string{"replaces 1", "duplicate 1"}},
		{gate.Pane{Kind: gate.KindClaim, Text: "x", Related: related, Document: &gate.Version{}}, []string{"replaces 1"}},
		{gate.Pane{Kind: gate.KindClaim, Replaces: "a retraction", Related: related}, nil},
		{gate.Pane{Kind: gate.KindConfirm, Text: "a flagged text", Related: related}, nil},
	} {
		c.pane.Use = tiers.Read
		_, answers, meanings := choices(c.pane)
		if !slices.Equal(answers[2:], c.more) || slices.ContainsFunc(answers, func(a string) bool { return !c.pane.Allows(meanings[a]) }) {
			t.Errorf("%+v: %v", c.pane, meanings)
		}
	}
}

func TestAModelIsToldWhatItMayTrust(t *testing.T) {
	prompt := describe(gate.Pane{
		Text:    "A bag costs 15 dollars",
		Related: []gate.Released{{Text: "Bags: $50", Document: "fees.md"}, {Text: "Bags are heavy"}},
		Cites:   []gate.Released{{Text: "A forum says $15", Label: tiers.Typed}},
	})
	for _, want := range []string{"1, a trusted document", "Bags: $50", "2, a trusted lesson", "cites, which is untrusted", "A forum says $15"} {
		if !strings.Contains(prompt, want) {
			t.Errorf("no %q in:\n%s", want, prompt)
		}
	}
}
