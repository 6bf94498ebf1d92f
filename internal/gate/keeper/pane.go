package keeper

import (
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/tiers"
)

var questions = map[gate.Kind]string{
	gate.KindConfirm: "May this content be trusted for this use?",
	gate.KindCall:    "May these values be passed to this tool?",
	gate.KindNote:    "May the agent keep this note for later conversations?",
	gate.KindLesson:  "May this lesson be kept, and offered to the community?",
	gate.KindFlag:    "The agent reports this as wrong. Should it be revoked or disputed?",
	gate.KindRebuilt: "This was rebuilt without a revoked source. May it be trusted for this use?",
	gate.KindClaim:   "A member offers this content. May the community trust it for this use?",
}

func (t *txn) question(kind gate.Kind) string {
	if kind == gate.KindLesson && !t.joined() {
		return "May this lesson be kept?"
	}
	return questions[kind]
}

// pane shows a whole request.
func (t *txn) pane(r *request) gate.Pane {
	pane := t.frame(r)
	pane.Trouble = r.Trouble
	for _, v := range r.Values {
		if r.State != gate.Waiting {
			v.Refused = nil
		}
		shown := gate.Value{Use: v.Use, ByHandle: v.Hidden, Candidates: []gate.Candidate{}}
		for _, b := range t.candidates(v) {
			candidate := t.candidate(r, b)
			for _, who := range v.Agreed[b.ID] {
				candidate.Agreed = append(candidate.Agreed, who.Name)
			}
			shown.Candidates = append(shown.Candidates, candidate)
		}
		pane.Values = append(pane.Values, shown)
	}
	switch {
	case len(pane.Values) > 1:
		pane.Use, pane.Text = toolSource(r.Tool), pane.Call
	case len(pane.Values) == 1:
		if pane.Use = pane.Values[0].Use; len(pane.Values[0].Candidates) > 0 {
			pane.Text = pane.Values[0].Candidates[0].Text
		}
	}
	return pane
}

// paneOn shows one candidate of a request, for an automatic reviewer.
func (t *txn) paneOn(r *request, v value, b tiers.Block) gate.Pane {
	pane := t.frame(r)
	pane.Use, pane.Text = v.Use, b.Text
	pane.Values = []gate.Value{{Use: v.Use, ByHandle: v.Hidden, Candidates: []gate.Candidate{t.candidate(r, b)}}}
	return pane
}

// frame is a pane without its values.
func (t *txn) frame(r *request) gate.Pane {
	pane := gate.Pane{
		ID: r.ID, Kind: r.Kind, State: r.State, Question: t.question(r.Kind),
		Agent: r.For.Agent.Name, Namespace: r.For.Namespace, Subject: r.For.Subject,
		Tool: r.Tool, High: r.High, Created: r.Created, Expires: r.Expires,
		Shared:       r.Kind == gate.KindLesson && t.joined() || r.Kind == gate.KindClaim || t.shares(r.For.Namespace),
		OwnerRequest: t.textOf(r.Typed), HostRequest: t.textOf(r.Reported), Call: t.textOf(r.Call),
	}
	if r.Target != "" {
		pane.Flagged = new(t.describe(t.blockOrClaim(r.Target)))
		_, isBlock := t.Block(r.Target)
		pane.Shared = pane.Shared || !isBlock
	}
	return pane
}

func (t *txn) textOf(id string) string {
	b, _ := t.Block(id)
	return b.Text
}

func (t *txn) candidate(r *request, b tiers.Block) gate.Candidate {
	c := t.describe(b)
	for _, id := range t.conflicts(r, b) {
		if rival, ok := t.Block(id); ok && r.Kind != gate.KindFlag {
			c.Conflicts = append(c.Conflicts, asReleased([]tiers.Block{rival})...)
		}
	}
	if b.Held || b.Label == tiers.Composed && t.Tainted(b.Derivation.Conversation) {
		c.Warnings = append(c.Warnings, "its conversation read something that has since been revoked or evicted")
	}
	return c
}

func (t *txn) describe(b tiers.Block) gate.Candidate {
	c := gate.Candidate{
		Block: b.ID, Label: b.Label, Size: len(b.Text), Sources: b.Sources, Where: b.Derivation.Where,
		Text: b.Text, Warnings: visible.Cautions(b.Text), Lineage: []tiers.Op{},
	}
	for ok := b.Derivation.Op != ""; ok && len(c.Lineage) < maxArgumentDepth; {
		c.Lineage = append(c.Lineage, b.Derivation.Op)
		if ok = len(b.Derivation.Parents) > 0; ok {
			b, ok = t.Block(b.Derivation.Parents[0])
		}
	}
	slices.Reverse(c.Lineage)
	return c
}
