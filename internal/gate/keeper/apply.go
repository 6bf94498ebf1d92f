package keeper

import (
	"fmt"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// apply makes one change that [decide.Step] asked for. It weighs nothing. Its
// cases for Trust and Store are the only code that gives a block a use.
func (t *txn) apply(who decide.Principal, d *decision, effect decide.Effect) {
	switch e := effect.(type) {
	case decide.Record:
		t.log(d.entry(e))
	case decide.Trust:
		t.trust(d, e)
	case decide.Store:
		t.storeText(who, d, e)
	case decide.Queue:
		t.submit(d, e)
	case decide.Count:
		t.count(d.For, e)
	case decide.Permit:
		t.permit(d, e.Ref)
	case decide.Waive:
		t.waive(d, e.Doubts)
	case decide.Agree:
		d.Values[e.Value].agree(d.text(e.Ref).ID, e.By)
	case decide.Drop:
		t.drop(d, e.Ref)
	case decide.Close:
		if d.earlier != nil { // a new attempt has overtaken it
			t.conclude(d.earlier, e.State, e.By)
		} else {
			t.conclude(d.request, e.State, e.By)
		}
		if !d.outcome.Shared {
			t.flagAlone(d.request)
		}
	case decide.Spend:
		retries.Delete(t.rows, kv.Key{d.Key})
	case decide.Refuse:
		t.refuse(d.refusable(e.Ref), e.Refusal)
	case decide.Lift:
		t.lift(d.refusable(e.Ref), e.Scope, e.Uses, who)
	case decide.Revoke:
		d.outcome.Revoked = e.Blocks
		t.revokeRejected(e.Blocks, who)
	case decide.Supersede:
		d.outcome.Superseded = t.supersede(e.By, d.replaced, d.text(decide.Ref{}), !d.OwnMetadata)
	case decide.Uphold:
		t.uphold(d, e)
	case decide.Sign:
		t.emit(Event{Kind: Judged, Verdict: e.Verdict, Content: d.text(e.Ref).Content, Use: d.values[e.Value].Use, By: e.By})
	case decide.Offer:
		d.outcome.Shared = true
		kept := d.kept(t, e.Ref)
		t.noteShared(kept)
		t.emit(Event{Kind: Offered, Use: d.values[e.Value].Use, Block: kept.ID, Claim: t.replacedClaim(d), Expires: kept.ExpiresAt, By: e.By})
	case decide.AskToShare:
		r := t.newRequest(gate.KindShare, d.For, d.values[e.Value].Use)
		r.Values[0].Candidates, r.Replaces = []string{d.kept(t, e.Ref).ID}, t.replacedClaim(d)
		t.enqueue(r)
	default:
		t.Fail(fmt.Errorf("the keeper cannot apply %T", effect))
	}
}

// text returns the block of a candidate. It is empty for the whole request, and for a value with none.
func (d *decision) text(ref decide.Ref) tiers.Block {
	if ref.Candidate < 0 {
		return tiers.Block{}
	}
	return d.values[ref.Value].Candidates[ref.Candidate].Block
}

// soleText returns the one block that a request is about. It is empty if there are several.
func (d *decision) soleText() tiers.Block {
	if len(d.values) != 1 || len(d.values[0].Candidates) != 1 {
		return tiers.Block{}
	}
	return d.text(decide.Ref{})
}

// kept returns the trusted block of a candidate that was accepted.
func (d *decision) kept(t *txn, ref decide.Ref) tiers.Block {
	if b, ok := t.Block(d.Values[ref.Value].Grant); ok {
		return b
	}
	return d.text(ref)
}

// replacedClaim returns the claim that a lesson corrects, also if its agent was served this peer's own copy of that.
func (t *txn) replacedClaim(d *decision) string {
	switch {
	case d.replaced.Label == tiers.Community:
		return d.replaced.ID
	case d.replaced.ID == "" || !t.speaksForPeer(d.replaced):
		return ""
	}
	for _, claim := range t.claimsOn(d.replaced.Content, d.values[0].Use) {
		if claim.Offered && stands(claim) {
			return claim.ID.String()
		}
	}
	return ""
}

// refusable returns what the noes to a candidate, or to the whole call, are kept under.
func (d *decision) refusable(ref decide.Ref) string {
	if ref == decide.Whole {
		return d.CallKey
	}
	return d.text(ref).Content
}

// entry spells a decision for the ledger, naming every block that was shown with it.
func (d *decision) entry(r decide.Record) local.Entry {
	e := d.For.entry(local.EventDecision, r.Result, d.For.source())
	e.Actor, e.Reviewers, e.Reason, e.Checks = r.By.Name, r.Reviewers, string(r.Reason), asStored(r.Checks)
	e.Request, e.Tool, e.Blocks = d.ID, d.Tool, d.blocks()
	if r.Ref == decide.Whole {
		if d.earlier != nil {
			e.Request, e.Blocks = d.earlier.ID, d.earlier.blocks()
		}
		if e.Content = d.whole.Content; d.Kind == gate.KindCall {
			e.Use = toolSource(d.Tool)
		}
		return e
	}
	v := d.Values[r.Value]
	e.Use, e.Blocks = v.Use, nil
	if b := d.text(r.Ref); b.Content != "" {
		e.Namespace, e.Sources, e.Content, e.Blocks = b.Namespace, b.Sources, b.Content, []string{b.ID}
	}
	if r.By != decide.Gate {
		e.Blocks = (&request{Values: []value{v}, Call: d.Call, Target: d.Target}).blocks()
	}
	e.Blocks = slices.DeleteFunc(append(e.Blocks, r.Basis), func(id string) bool { return id == "" })
	return e
}

// trust makes the confirmed copy of an accepted text.
func (t *txn) trust(d *decision, e decide.Trust) {
	b := d.text(e.Ref)
	confirmed := tiers.Block{
		ID: t.newID('m', e.Scope, "confirmed"), Namespace: e.Scope.Namespace, Subject: e.Scope.Subject,
		Type: b.Type, Text: b.Text, Token: b.Token, Sources: b.Sources, ExpiresAt: b.ExpiresAt,
		Label: tiers.Confirmed, Status: tiers.Active, Uses: e.Uses, SingleUse: e.SingleUse,
		Derivation: tiers.Derivation{Op: tiers.ByConfirm, Parents: []string{b.ID}, Where: b.Derivation.Where, Partial: b.Derivation.Partial},
		Conflicts:  t.conflicts(d.request, b),
		Policy:     t.policy.Version(),
	}
	// Which source the reader found a value in depends on untrusted text that nobody accepted.
	found := slices.Contains([]tiers.Op{tiers.ByFill, tiers.ByCrystallize, tiers.ByEach}, b.Derivation.Op)
	if confirmed.SourceUnseen = !e.By.IsPerson() || found; e.By.IsPerson() && b.Document != "" && len(d.values) == 1 {
		confirmed.Document, confirmed.Dated = b.Document, b.Dated
		confirmed.Derivation.Document, confirmed.Derivation.Place = b.Derivation.Document, b.Derivation.Place
		t.confirmedIn = with(t.confirmedIn, b.Derivation.Document, e.By)
	}
	entry := d.entry(e.Record)
	entry.Blocks = append(entry.Blocks, confirmed.ID)
	confirmed.Decision = t.log(entry)
	d.Values[e.Value].Grant = t.Add(confirmed).ID

	// The original no longer waits, unless the accept was for one call or one of its readers alone.
	original, _ := t.Block(b.ID)
	if original.Status == tiers.Superseded && original.Scope() == e.Scope {
		outlived.Delete(t.rows, outlivedKey(original))
	}
	if d.Kind != gate.KindCall && original.Scope() == e.Scope && (original.IsNote() || original.Label == tiers.Untrusted && !e.SingleUse) {
		t.Accept(original)
		t.fileAccepted(original)
	}
}

// storeText keeps what an agent wrote or a person typed.
func (t *txn) storeText(who decide.Principal, d *decision, e decide.Store) {
	text := &d.values[0].Candidates[0].Block
	if text.ID != "" {
		return // typed before
	}
	if len(e.Uses) > 0 {
		text.Status, text.Uses = tiers.Active, e.Uses
	}
	if text.ID = t.newID('m', text.Scope(), "written", who.Name); d.values[0].Candidates[0].Conflict {
		text.Conflicts = t.conflicts(d.request, *text)
	}
	entry := d.For.entry(local.EventWrite, string(text.Status), text.Sources...)
	entry.Actor, entry.Reason, entry.Blocks, entry.Content = who.Name, string(text.Derivation.Op), []string{text.ID}, text.Content
	if entry.Checks = asStored(e.Checks); len(e.Checks) > 0 {
		entry.Reason = e.Checks[len(e.Checks)-1].Reason
	}
	text.Policy, text.Decision = t.policy.Version(), t.log(entry)
	*text = t.Add(*text)
	d.Held = text.Held
}

// submit stores what reviewers must see, and queues the request in the place of any earlier one.
func (t *txn) submit(d *decision, e decide.Queue) {
	var asked []value
	for i, v := range d.Values {
		for _, j := range e.Candidates[i] {
			b := d.text(decide.Ref{Value: i, Candidate: j})
			if b.ID == "" {
				if d.Kind == gate.KindCall && len(asked) < maxTracedValues {
					b.Derivation.Cited = cite(b.Text, d.read(t))
				}
				b = t.quarantine(d.For, b)
			}
			v.Candidates = append(v.Candidates, b.ID)
		}
		if d.Kind == gate.KindCall {
			v.Lack = e.Lacks[i]
		}
		if e.Candidates[i] != nil {
			asked = append(asked, v)
		}
	}
	d.Values = asked
	if d.Kind == gate.KindCall {
		d.whole.Derivation.Parents = slices.Concat(d.whole.Derivation.Parents, e.Precedents, d.blocks())
		d.Call, d.Doubts = t.quarantine(d.For, d.whole).ID, e.Doubts
	}
	if e.Whole {
		d.Values = append(d.Values, value{Use: toolSource(d.Tool), Leaf: wholeCall, Odd: true, Candidates: []string{d.Call}})
	}
	t.enqueue(d.request)
}

func (t *txn) drop(d *decision, ref decide.Ref) {
	v, id := &d.Values[ref.Value], d.text(ref).ID
	v.Refused = append(v.Refused, id)
	note, _ := t.Block(id)
	// A wider note still waits: one subject's reject is not everyone's.
	if note.IsNote() && note.Status == tiers.Quarantined && d.Kind != gate.KindCall && note.Scope() == decide.ScopeOf(note, d.For.scope()) {
		t.SetStatus(note, tiers.Rejected)
	}
}

// uphold forgets a note, revokes a flagged block, or disputes a flagged claim.
func (t *txn) uphold(d *decision, e decide.Uphold) {
	target, isBlock := t.Block(d.Target)
	switch {
	case d.Keep:
		t.keepFromImports(t.original(target))
		t.supersedeBlocks(e.By, []string{t.original(target).ID}, target.Sources...)
	case d.Kind == gate.KindForget:
		t.forgetNote(d.For, target, e.By)
	case isBlock:
		r, _ := t.begun(takeBack{How: flagged, Block: target.ID, By: e.By})
		d.outcome.Revoked = t.takeBackAtOnce(r).Invalidated
	case e.WithReason:
		t.emit(Event{Kind: Disputed, Claim: d.Target, Block: d.text(decide.Ref{}).ID, By: e.By})
	default:
		t.emit(Event{Kind: Disputed, Claim: d.Target, By: e.By})
	}
}
