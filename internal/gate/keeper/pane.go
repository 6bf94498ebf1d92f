package keeper

import (
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

var questions = map[gate.Kind]string{
	gate.KindConfirm: "May this content be trusted for this use?",
	gate.KindCall:    "May these values be passed to this tool?",
	gate.KindNote:    "May the agent keep this note for later conversations?",
	gate.KindLesson:  "May this lesson be kept?",
	gate.KindShare:   "May this lesson be sent to every member of the community? It must hold nothing private.",
	gate.KindForget:  "The agent wants to forget this note, which other conversations read too. Should it go?",
	gate.KindFlag:    "The agent reports this as wrong. Should it be revoked or disputed?",
	gate.KindRebuilt: "This was rebuilt without a revoked source. May it be trusted for this use?",
	gate.KindClaim:   "A member offers this content. May the community trust it for this use?",
}

// Pane returns the pane of a request, named by any unique prefix of its id.
func (g *Gate) Pane(id string) (gate.Pane, error) {
	return g.paneOf(func(t *txn) (*decision, error) {
		r, err := local.Resolve(t.Tx, requests, id)
		return t.decisionOn(shownAgain(r)), err
	})
}

// PaneFor returns the pane for the owner's own [Gate.Confirm] of a block.
func (g *Gate) PaneFor(block, use string) (gate.Pane, error) {
	return g.paneOf(func(t *txn) (*decision, error) {
		return t.ownersDecision(block, use)
	})
}

// paneOf builds a pane for a person, with what each candidate nearly repeats.
func (g *Gate) paneOf(find func(*txn) (*decision, error)) (gate.Pane, error) {
	var sought inquiry
	pane, err := read(g, func(t *txn) (gate.Pane, error) {
		d, err := find(t)
		if err != nil {
			return gate.Pane{}, err
		}
		sought = t.inquiryFor(d, false) // a person may see all that is in reach
		pane := t.pane(d)
		if note := d.soleText(); note.IsNote() {
			pane.Read = t.hadRead(note)
		}
		return pane, nil
	})
	if err == nil {
		pane.Related, err = g.related(sought)
	}
	if err != nil || pane.Kind == gate.KindCall || pane.Flagged != nil {
		return pane, err
	}
	candidates := pane.Values[0].Candidates
	for i := range candidates {
		if candidates[i].Similar, err = g.Similar(pane.Namespace, pane.Subject, candidates[i].Text); err != nil {
			return gate.Pane{}, err
		}
	}
	return pane, nil
}

// shownAgain gives a request that has ended back the candidates that were rejected.
func shownAgain(r request) *request {
	for i := range r.Values {
		if r.State != gate.Waiting {
			r.Values[i].Refused = nil
		}
	}
	return &r
}

// pane shows a person a whole request.
func (t *txn) pane(d *decision) gate.Pane {
	pane := t.frame(d.request)
	if pane.Trouble = d.Trouble; d.isNote() {
		pane.Conversation, pane.Cites = d.For.Conversation, t.cited(d.request, d.soleText().Text, false)
	}
	for _, v := range d.values {
		shown := gate.Value{Use: v.Use, ByHandle: v.ByHandle, Why: why(v), Candidates: []gate.Candidate{}}
		for _, c := range v.Candidates {
			candidate := t.candidate(d.request, c.Block)
			candidate.Origin = t.originOf(c.Block)
			for _, who := range c.Agreed {
				candidate.Agreed = append(candidate.Agreed, who.Name)
			}
			shown.Candidates, pane.HeldBy = append(shown.Candidates, candidate), append(pane.HeldBy, c.HeldBy...)
		}
		pane.Values = append(pane.Values, shown)
	}
	switch {
	case len(pane.Values) > 1:
		pane.Use, pane.Text = toolSource(d.Tool), pane.Call
	case len(pane.Values) == 1:
		if pane.Use = pane.Values[0].Use; len(pane.Values[0].Candidates) > 0 {
			pane.Text = pane.Values[0].Candidates[0].Text
		}
	}
	if b := d.soleText(); b.Document != "" { // which an accept lets agents see
		pane.Document = &gate.Version{Change: gate.NewDocument, Name: b.Document, Time: b.Dated}
	}
	if d.State == gate.Waiting {
		t.foresee(&pane, d)
	}
	if d.State == gate.Waiting && d.Kind == gate.KindCall && d.High {
		pane.Unasked = t.ruledBefore(d.request)
	}
	return pane
}

// why says which of the profile's rules a value failed, if it has one.
func why(v decide.Value) string {
	switch {
	case v.Lack == "":
		return ""
	case v.Target && len(v.Sources) > 0 && v.Lack != decide.ProtectedFile:
		return v.Lack.Words() + " (" + strings.Join(v.Sources, ", ") + ")"
	}
	return v.Lack.Words()
}

// foresee tries each answer, so that what the pane says will follow is what does.
func (t *txn) foresee(pane *gate.Pane, d *decision) {
	waits, _ := t.try(decide.Gate, decide.Action{Verb: decide.Advance}, d)
	rejected, effects := t.try(decide.Owner, decide.Action{Verb: decide.Reject}, d)
	reasons := slices.Concat(d.Doubts, waits.Reasons, rejected.Reasons)
	if !slices.ContainsFunc(d.values, func(v decide.Value) bool { return len(v.Candidates) == 0 }) {
		accept := decide.Action{Verb: decide.Accept, Picked: len(d.values[0].Candidates) > 1}
		_, accepted := t.try(decide.Owner, accept, d)
		effects = append(effects, accepted...)
		if d.Kind == gate.KindCall {
			pane.Choices = t.choices(d)
		}
		accept.Batch, accept.Share = true, t.joined()
		inBatch, _ := t.try(decide.Owner, accept, d)
		reasons = append(reasons, inBatch.Reasons...)
	}
	offered := false
	for _, effect := range effects {
		switch e := effect.(type) {
		case decide.Sign:
			pane.Shared = true
		case decide.Offer:
			pane.Shared, offered = true, true
		case decide.Revoke:
			pane.Revokes = e.Blocks
		}
	}
	if offered && d.Flags != "" {
		pane.Question = "The agent reports a text as wrong, and corrects it. May the correction be kept, and offered to the community?"
	} else if offered && d.Kind == gate.KindLesson {
		pane.Question = "May this lesson be kept, and offered to the community?"
	}
	pane.Shareable, pane.Reasons = d.Kind == gate.KindLesson && t.joined() && !offered, inWords(reasons)
}

// paneOn shows an automatic reviewer one text. For a flag or a forget that is
// the text in doubt, asked about like any other: the agent's reason is written
// to persuade, and a reviewer that accepts everything must remove nothing.
func (t *txn) paneOn(d *decision, q decide.Question) gate.Pane {
	r, v, b := d.request, d.values[q.Value], d.text(q.Ref)
	if r.Target != "" {
		b = t.blockOrClaim(r.Target)
		r = &request{ID: r.ID, Kind: gate.KindConfirm, For: r.For, State: r.State, Created: r.Created}
	}
	pane := t.frame(r)
	pane.Use, pane.Text, pane.Reasons = v.Use, b.Text, inWords(r.Doubts)
	pane.Values = []gate.Value{{Use: v.Use, ByHandle: v.ByHandle, Why: why(v), Candidates: []gate.Candidate{t.candidate(r, b)}}}
	_, effects := t.try(q.Reviewer, decide.Action{Verb: decide.Reject, Seen: q.Ref}, d)
	pane.Shared = pane.Shared || slices.ContainsFunc(effects, func(e decide.Effect) bool {
		_, signs := e.(decide.Sign)
		return signs
	}) || d.Target != "" && t.membersHearOf(b)
	pane.Cites = t.cited(r, b.Text, pane.Shared)
	return pane
}

// membersHearOf reports whether removing a text could have this peer sign something.
func (t *txn) membersHearOf(b tiers.Block) bool {
	for range t.versionsOf(b) {
		return true
	}
	return b.Label == tiers.Community || t.speaksForPeer(b) && len(t.claimsOn(b.Content)) > 0
}

// frame is a pane without its values.
func (t *txn) frame(r *request) gate.Pane {
	pane := gate.Pane{
		ID: r.ID, Kind: r.Kind, State: r.State, Question: questions[r.Kind],
		Agent: r.For.Agent.Name, Namespace: r.For.Namespace, Subject: r.For.Subject,
		Tool: r.Tool, High: r.High, Created: r.Created, Expires: r.Expires,
		Shared:       r.Kind == gate.KindClaim || r.Kind == gate.KindShare,
		OwnerRequest: t.textOf(r.Typed), HostRequest: t.textOf(r.Reported), Call: t.textOf(r.Call),
	}
	if old := t.replaced(r); old.ID != "" {
		pane.Replaces = old.Text
	}
	if r.Flags != "" {
		pane.Question = "The agent reports a text as wrong, and corrects it. May the correction take its place?"
	}
	if len(r.Doubts) > 0 {
		pane.Question = "May this call be made?"
	}
	if r.Target != "" {
		pane.Flagged = new(t.describe(t.blockOrClaim(r.Target)))
		target, isBlock := t.Block(r.Target)
		pane.Shared = !isBlock
		if isBlock {
			pane.Flagged.Warnings = append(pane.Flagged.Warnings, "an accept takes it from "+target.Scope().String())
		}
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
		if rival, ok := t.Block(id); ok && r.Target == "" {
			c.Conflicts = append(c.Conflicts, asReleased([]tiers.Block{rival})...)
		}
	}
	if b.Namespace != "" && b.Namespace != r.For.Namespace && r.Kind != gate.KindClaim {
		c.Warnings = append(c.Warnings, "it is from namespace "+b.Namespace+", and stays there")
	}
	if b.IsNote() && !b.ExpiresAt.IsZero() {
		c.Warnings = append(c.Warnings, "it expires at "+b.ExpiresAt.Format(time.RFC3339))
	}
	if old := t.replaced(r); old.Label == tiers.Community {
		c.Warnings = append(c.Warnings, "what it replaces is the community's, and is served until this is shared and confirmed")
	} else if old.ID != "" && old.Scope() != r.For.scope() {
		c.Warnings = append(c.Warnings, "an accept takes what it replaces from "+old.Scope().String()+", and this serves only "+r.For.scope().String())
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
	if b.Derivation.Partial {
		c.Warnings = append(c.Warnings, "it is incomplete: it, or what it was made from, was cut short at a limit")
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
