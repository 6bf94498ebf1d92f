package gate

import (
	"slices"
	"time"

	"github.com/witan/witan/internal/visible"
	"github.com/witan/witan/tiers/local"
)

// A Pane is all that a reviewer is shown for one decision, in two zones. Texts
// are exact bytes: whatever shows them must keep them out of the attested zone
// and make hidden characters visible, as [Pane.Render] does.
type Pane struct {
	// The attested zone. Names in it (uses, sources, subjects) are the peer's
	// record of what others called things, so they too are shown as text.

	ID        string    `json:"id"`
	Kind      Kind      `json:"kind"`
	State     State     `json:"state"`
	Question  string    `json:"question"`
	Use       string    `json:"use"`
	Agent     string    `json:"agent,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	Subject   string    `json:"subject,omitempty"`
	Tool      string    `json:"tool,omitempty"`
	High      bool      `json:"high_impact,omitempty"`
	Shared    bool      `json:"shared,omitempty"` // the verdict, or for a lesson the text, can leave this peer
	Created   time.Time `json:"created,omitzero"`
	Expires   time.Time `json:"expires,omitzero"`
	// OwnerRequest is what the owner last typed to the conversation.
	OwnerRequest string `json:"owner_request,omitempty"`

	// The untrusted zone.

	// Text is the whole call if there are several values, and otherwise the best candidate.
	Text   string  `json:"text"`
	Values []Value `json:"values"`
	// Call is the whole call as JSON.
	Call string `json:"call,omitempty"`
	// Flagged is what a flag is about; the value is then the planner's reason.
	Flagged *Candidate `json:"flagged,omitempty"`
	// Replaces is the text of the claim that this one would hide.
	Replaces string `json:"replaces,omitempty"`
	// Dispute is the reason that a member gave for disputing a claim. Only a person is shown it.
	Dispute string `json:"dispute,omitempty"`
	// HostRequest is the owner's latest request on the host's word, which the peer cannot attest.
	HostRequest string `json:"host_request,omitempty"`
	// Trouble says why an automatic reviewer gave no verdict.
	Trouble string `json:"trouble,omitempty"`
}

// A Value is one use, with the texts that could fill it. The reviewer picks one.
type Value struct {
	Use string `json:"use"`
	// ByHandle means that the planner has not seen the value: untrusted content chose it.
	ByHandle bool `json:"by_handle,omitempty"`
	// Candidates is empty if nothing was found. Then only a reject is possible.
	Candidates []Candidate `json:"candidates"`
}

// A Candidate is one exact text, with what the peer attests of it.
type Candidate struct {
	Block   string      `json:"block"`
	Label   local.Label `json:"label"`
	Size    int         `json:"size"`
	Sources []string    `json:"sources"`
	Where   string      `json:"where,omitempty"`
	// Lineage lists the operations that led to it, the first one first.
	Lineage []local.Op `json:"lineage"`
	// Warnings are fixed phrases on what a reviewer could overlook.
	Warnings []string `json:"warnings,omitempty"`
	// Agreed names the reviewers that have accepted it. Automatic reviewers are not told.
	Agreed []string `json:"agreed,omitempty"`

	Text string `json:"text"`
	// Conflicts are more trusted blocks that it contradicts, and Similar one that it nearly repeats.
	Conflicts []Released `json:"conflicts,omitempty"`
	Similar   *Released  `json:"similar,omitempty"`
}

var questions = map[Kind]string{
	KindConfirm: "May this content be trusted for this use?",
	KindCall:    "May these values be passed to this tool?",
	KindNote:    "May the agent keep this note for later conversations?",
	KindLesson:  "May this lesson be kept, and offered to the community?",
	KindFlag:    "The agent reports this as wrong. Should it be revoked or disputed?",
	KindRebuilt: "This was rebuilt without a revoked source. May it be trusted for this use?",
	KindClaim:   "A member offers this content. May the community trust it for this use?",
}

func (t *txn) question(kind Kind) string {
	if kind == KindLesson && !t.joined() {
		return "May this lesson be kept?"
	}
	return questions[kind]
}

// pane shows a whole request.
func (t *txn) pane(r *request) Pane {
	pane := t.frame(r)
	pane.Trouble = r.Trouble
	for _, v := range r.Values {
		if r.State != Waiting {
			v.Refused = nil
		}
		shown := Value{Use: v.Use, ByHandle: v.Hidden, Candidates: []Candidate{}}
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
func (t *txn) paneOn(r *request, v value, b local.Block) Pane {
	pane := t.frame(r)
	pane.Use, pane.Text = v.Use, b.Text
	pane.Values = []Value{{Use: v.Use, ByHandle: v.Hidden, Candidates: []Candidate{t.candidate(r, b)}}}
	return pane
}

// frame is a pane without its values.
func (t *txn) frame(r *request) Pane {
	pane := Pane{
		ID: r.ID, Kind: r.Kind, State: r.State, Question: t.question(r.Kind),
		Agent: r.For.Agent.Name, Namespace: r.For.Namespace, Subject: r.For.Subject,
		Tool: r.Tool, High: r.High, Created: r.Created, Expires: r.Expires,
		Shared:       r.Kind == KindLesson && t.joined() || r.Kind == KindClaim || t.shares(r.For.Namespace),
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

func (t *txn) candidate(r *request, b local.Block) Candidate {
	c := t.describe(b)
	for _, id := range t.conflicts(r, b) {
		if rival, ok := t.Block(id); ok && r.Kind != KindFlag {
			c.Conflicts = append(c.Conflicts, asReleased([]local.Block{rival})...)
		}
	}
	if b.Held || b.Label == local.Composed && t.Tainted(b.Derivation.Conversation) {
		c.Warnings = append(c.Warnings, "its conversation read something that has since been revoked or evicted")
	}
	return c
}

func (t *txn) describe(b local.Block) Candidate {
	c := Candidate{
		Block: b.ID, Label: b.Label, Size: len(b.Text), Sources: b.Sources, Where: b.Derivation.Where,
		Text: b.Text, Warnings: visible.Cautions(b.Text), Lineage: []local.Op{},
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
