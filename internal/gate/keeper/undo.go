package keeper

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/text/jsonline"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Undoing puts a question back as it was asked. It rewrites no history: the copies that an accept made
// are taken back, so notes that were written after reading them are held, but no no is left. What the
// accept superseded is confirmed afresh, in the name of whoever undoes it. An answer that has left the
// peer, let an agent go on, or revoked something, is final.

// A Finality says why an answer cannot be undone. It is empty if it can.
type Finality string

// The reasons for which an answer is final.
const (
	FinalSigned  Finality = "signed"  // the community is told
	FinalCall    Finality = "call"    // an agent waits for it
	FinalRemoval Finality = "removal" // it revokes or forgets
	FinalChoice  Finality = "choice"  // it picks among texts, rewords one, or confirms one passage of a document
	FinalChanged Finality = "changed" // its text has been replaced or taken back since
	FinalShared  Finality = "shared"  // its text has been shared since
)

const undone how = "undone"

// An Answered is one of the latest answers that people gave.
type Answered struct {
	Number uint64 `json:"number"`
	// Asked is the id of the pane, or of the block that was confirmed unasked.
	Asked string      `json:"asked"`
	Kind  gate.Kind   `json:"kind"`
	State gate.State  `json:"state"`
	By    string      `json:"by"`
	Time  time.Time   `json:"time"`
	Scope tiers.Scope `json:"scope"`
	Final Finality    `json:"final,omitempty"`
	// Undone means that it was.
	Undone bool `json:"undone,omitempty"`
	// Text is the start of what it was about, which is untrusted. It is never stored here.
	Text string `json:"-"`
}

// A keptAnswer has what undoing needs.
type keptAnswer struct {
	Answered
	// Shown are the blocks that the pane was about. Request is its id now, and Replaces what it was to replace before the answer.
	Shown    []string `json:"shown,omitempty"`
	Request  string   `json:"request,omitempty"`
	Replaces string   `json:"replaces,omitempty"`
	// Status, HeldBy and Noes are how its one text stood before, and Documents how its rows did.
	Status    tiers.Status     `json:"status,omitempty"`
	HeldBy    []uint64         `json:"held_by,omitempty"`
	Noes      []decide.Refusal `json:"noes,omitempty"`
	Documents []document       `json:"documents,omitempty"`
	// Made and Superseded are the blocks that it did that to.
	Made       []string `json:"made,omitempty"`
	Superseded []string `json:"superseded,omitempty"`
	// Left is a digest of how it left things. Undoing needs them to be so still.
	Left string `json:"left,omitempty"`
}

const answers kv.Table[keptAnswer] = "answers" // number

// undoably runs a person's answer to a request, a version or a block, and keeps what undoing it will need.
func (o Owner) undoably(id string, answer Answer, give func(*txn) (gate.Outcome, error)) (gate.Outcome, error) {
	return change(o, func(t *txn) (gate.Outcome, error) {
		a, stored := t.beforeAnswer(id), t.Count("blocks")
		outcome, err := give(t)
		if err != nil || answer.Batch || answer.Verdict == gate.Skip || outcome.State == gate.Waiting {
			return outcome, err
		}
		a.Made = slices.DeleteFunc(slices.Clone(outcome.Blocks), func(id string) bool {
			b, _ := t.Block(id)
			return b.Seq <= stored
		})
		switch {
		case a.Request == "" && a.Documents == nil && len(a.Made) == 0:
			return outcome, nil // it was confirmed already
		case a.Final == FinalRemoval && outcome.State == gate.Rejected && !t.sends:
			a.Final = ""
		case t.sends:
			a.Final = cmp.Or(a.Final, FinalSigned)
		case len(outcome.Revoked) > 0:
			a.Final = FinalRemoval
		case answer.Text != "":
			a.Final = FinalChoice
		}
		if a.Request != "" {
			a.Request = outcome.Request
		}
		a.Number, a.State, a.By, a.Time, a.Superseded = t.Next("answers"), outcome.State, o.who.Name, t.Now, outcome.Superseded
		a.Left = t.fingerprint(a)
		ageRow(t, keptRow, a.Scope, answers, kv.Key{kv.Seq(a.Number)})
		if answers.Put(t.rows, kv.Key{kv.Seq(a.Number)}, a); a.Number > maxAnswers {
			answers.Delete(t.rows, kv.Key{kv.Seq(a.Number - maxAnswers)})
		}
		return outcome, nil
	})
}

func (t *txn) beforeAnswer(id string) (a keptAnswer) {
	if r, err := local.Resolve(t.Tx, requests, id); err == nil {
		a = keptAnswer{Shown: r.judged(), Request: r.ID, Replaces: r.Replaces}
		a.Asked, a.Kind, a.Scope, a.Final = r.ID, r.Kind, r.For.scope(), r.finality()
	} else if d, err := t.pending(id); err == nil {
		old := t.predecessor(d)
		a = keptAnswer{Shown: append(d.Pending.without(), old.Served.without()...), Documents: []document{*d}}
		if a.Asked, a.Kind, a.Scope, a.Shown = d.Pending.ID, gate.KindDocument, d.Scope, a.Shown[:min(len(a.Shown), 1)]; old != d {
			a.Documents = append(a.Documents, *old)
		}
		return a
	} else if b, err := t.Resolve(id); err == nil {
		b = t.original(b)
		if a.Shown, a.Asked, a.Kind, a.Scope = []string{b.ID}, b.ID, gate.KindConfirm, b.Scope(); b.Derivation.Document != "" {
			a.Final = FinalChoice
		}
	}
	if b, ok := t.soleBlock(a); ok {
		a.Status, a.HeldBy, a.Noes = b.Status, b.HeldBy, t.noesAt(b)
	}
	return a
}

// judged returns the blocks that an answer is about, which what a lesson cites is not.
func (r *request) judged() []string {
	return slices.DeleteFunc(r.blocks(), func(id string) bool { return id == r.Cites })
}

// finality is that of an accept, so far as the request alone tells.
func (r *request) finality() Finality {
	switch {
	case r.Kind == gate.KindCall || r.priority() == callsFirst:
		return FinalCall
	case r.Target != "":
		return FinalRemoval
	case r.Kind == gate.KindShare:
		return FinalSigned
	case len(r.judged()) != 1:
		return FinalChoice
	}
	return ""
}

func (t *txn) soleBlock(a keptAnswer) (tiers.Block, bool) {
	if len(a.Shown) != 1 || a.Documents != nil {
		return tiers.Block{}, false
	}
	return t.Block(a.Shown[0])
}

// noesAt returns the noes to a block's text in exactly its scope.
func (t *txn) noesAt(b tiers.Block) (noes []decide.Refusal) {
	for _, no := range refusals.Under(t.rows, b.Content, b.Namespace, b.Subject) {
		noes = append(noes, no)
	}
	return noes
}

// fingerprint covers all that undoing would overwrite.
func (t *txn) fingerprint(a keptAnswer) string {
	var facts []any
	for _, id := range slices.Concat(a.Shown, a.Made, a.Superseded) {
		b, _ := t.Block(id)
		confirmed := slices.Collect(where(t.Children(id), func(c tiers.Block) bool {
			return c.Label == tiers.Confirmed && c.Status == tiers.Active && !c.SingleUse
		}))
		facts = append(facts, b.Status, b.HeldBy, t.noesAt(b), idsOf(confirmed))
	}
	for _, d := range a.Documents {
		now, _ := t.document(d.ID)
		facts = append(facts, now.Served, now.Pending)
	}
	r, _ := t.request(a.Request)
	return local.NewID('h', jsonline.Of(append(facts, r.State)))
}

// Answers returns the latest that people gave, the last first: all, or only those to one pane.
func (v View) Answers(asked string, limit int) ([]Answered, error) {
	return read(v.gate, func(t *txn) (found []Answered, _ error) {
		for _, a := range answers.Scan(t.rows, kv.Range{Reverse: true}) {
			if asked != "" && a.Asked != asked || !v.seesAnswer(t, a) {
				continue
			}
			if len(a.Shown) > 0 { // a flag's target, or a whole call, comes last
				a.Text = clip(t.blockOrClaim(a.Shown[len(a.Shown)-1]).Text, queryBytes)
			}
			if a.Final == "" && !a.Undone {
				a.Final = t.finalSince(a)
			}
			if found = append(found, a.Answered); len(found) == limit {
				break
			}
		}
		return found, nil
	})
}

// finalSince says what has made an answer final since it was given, if anything has.
func (t *txn) finalSince(a keptAnswer) Finality {
	mayBeShared := func(id string) bool {
		made, _ := t.Block(id)
		return t.isShared(made)
	}
	switch {
	case a.Left != t.fingerprint(a):
		return FinalChanged
	case t.joined() && slices.ContainsFunc(a.Made, mayBeShared) && len(t.preview(a.undoing(decide.Gate)).Claims) > 0:
		return FinalShared
	}
	return ""
}

func (a keptAnswer) undoing(by decide.Principal) *revocation {
	return &revocation{takeBack: takeBack{How: undone, Scope: a.Scope, By: by}, Cascade: local.CascadeOf(a.Made...)}
}

func (v View) seesAnswer(t *txn, a keptAnswer) bool {
	return v.sees(a.Scope.Namespace) && v.seesAll(t, slices.Concat(a.Shown, a.Superseded)...)
}

// Undo takes back an answer that is in view, and returns the id of the pane or the block that waits again.
func (o Owner) Undo(v View, number uint64) (string, error) {
	return change(o, func(t *txn) (string, error) {
		a, ok := answers.Get(t.rows, kv.Key{kv.Seq(number)})
		switch {
		case !ok || !v.seesAnswer(t, a):
			return "", errNotInView
		case a.Undone:
			return "", fmt.Errorf("undo is %w: that answer has been undone already", gate.ErrUnavailable)
		case a.Final != "":
			return "", fmt.Errorf("undo is %w: that answer was final", gate.ErrUnavailable)
		case a.Left != t.fingerprint(a):
			return "", fmt.Errorf("undo is %w: its text has changed since, so it cannot be undone; look it up in the library", gate.ErrUnavailable)
		}
		if err := t.takeBackAccept(o.who, a); err != nil {
			return "", err
		}
		a.Undone = true
		answers.Put(t.rows, kv.Key{kv.Seq(number)}, a)
		again := t.askAgain(o.who, a)
		err := t.restoreSuperseded(o.who, a)
		if r, ok := t.request(again); ok && r.Flags != "" { // what it reports now has another id
			restored, _ := t.current(r.For, r.Flags)
			r.Flags = cmp.Or(restored.ID, r.Flags)
			t.save(r)
		}
		return again, err
	})
}

func (t *txn) takeBackAccept(by decide.Principal, a keptAnswer) error {
	r := a.undoing(by)
	for _, id := range a.Made {
		made, _ := t.Block(id)
		if r.sources = made.Sources; a.Documents != nil {
			t.Unaccept(t.original(made), tiers.Quarantined, nil)
		}
	}
	if len(a.Made) == 0 {
		t.log(local.Entry{Event: local.EventDecision, Actor: by.Name, Namespace: a.Scope.Namespace, Subject: a.Scope.Subject, Result: string(undone), Request: a.Asked, Blocks: a.Shown})
	} else if t.takeBackAtOnce(r); t.sends {
		return fmt.Errorf("undo is %w: it has been shared since, so it can only be superseded or revoked", gate.ErrUnavailable)
	}
	return nil
}

// askAgain leaves the question to a person: an automatic reviewer would only answer for them.
func (t *txn) askAgain(by decide.Principal, a keptAnswer) string {
	if a.Documents != nil {
		return t.proposeAgain(a)
	}
	if b, ok := t.soleBlock(a); ok {
		if b.Label != tiers.Typed && a.Status != tiers.Active && b.Status != a.Status {
			t.Unaccept(b, a.Status, a.HeldBy)
		}
		refusals.DeleteUnder(t.rows, b.Content, b.Namespace, b.Subject)
		for _, no := range a.Noes {
			refusals.Put(t.rows, refusalKey(b.Content, no.Scope, no.Use), no)
		}
	}
	r, ok := t.request(a.Request)
	if !ok {
		return a.Shown[0]
	}
	for i, v := range r.Values {
		r.Values[i].Agreed, r.Values[i].Picked, r.Values[i].Grant = nil, "", ""
		for block, agreed := range v.Agreed {
			for _, who := range slices.DeleteFunc(agreed, func(who decide.Principal) bool { return who.IsPerson() && who.Name == a.By }) {
				r.Values[i].agree(block, who)
			}
		}
	}
	r.Replaces = a.Replaces
	t.reopen(r, by)
	unasked.Delete(t.rows, r.place())
	return r.ID
}

func (t *txn) proposeAgain(a keptAnswer) string {
	d := &a.Documents[0]
	now, _ := t.document(d.ID)
	if t.withdraw(now); a.State == gate.Accepted && now.Served != nil {
		documentHistory.Delete(t.rows, kv.Key{d.ID, kv.Seq(uint64(now.Served.Number))})
	}
	d.Pending.Rejected = false
	t.propose(d, d.Pending, d.Pending.Seq != 0)
	for _, row := range a.Documents {
		if key := (kv.Key{row.Source, row.File, row.ID}); !documentsOf.Has(t.rows, key) {
			documentsOf.Put(t.rows, key, 0)
		}
		if t.saveDocument(&row); row.ID != d.ID {
			t.movePin(d, &row)
		}
	}
	return d.Pending.ID
}

func (t *txn) restoreSuperseded(by decide.Principal, a keptAnswer) error {
	for _, id := range a.Superseded {
		b, _ := t.Block(id)
		if t.unlinkNext(t.original(b), a.Shown); b.SingleUse || expired(b, t.Now) {
			continue
		}
		for _, use := range b.Uses { // an original has none
			if outcome, err := t.confirm(by, id, use, false); err != nil {
				return err
			} else if outcome.State != gate.Accepted {
				return fmt.Errorf("%w: you alone may not restore what that answer superseded", gate.ErrDenied)
			}
		}
	}
	return nil
}
