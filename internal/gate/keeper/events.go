package keeper

import (
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/tiers"
)

// A Listener hears from the gate on the community's behalf. It is never called inside a write.
type Listener interface {
	// Consume signs and sends what an event calls for. It is retried until it returns nil,
	// also after a restart. So it must be safe to repeat, and must return nil for what
	// can never be done: there is no community, or this peer's standing outranks it.
	Consume(Event) error
	// Searched is told of each planner's query, which is not stored. It must be quick.
	Searched(query string)
}

// An Event is something decided at the gate that the community must hear of.
type Event struct {
	Kind EventKind `json:"kind"`
	// Community is the id of the one that it is for. The first release left it empty.
	Community string           `json:"community,omitempty"`
	By        decide.Principal `json:"by"`
	Verdict   gate.Verdict     `json:"verdict,omitempty"`
	Content   string           `json:"content,omitempty"`
	Use       string           `json:"use,omitempty"`
	Claim     string           `json:"claim,omitempty"`
	Expires   time.Time        `json:"expires,omitzero"`
	// Block holds Text, which is read only as the event leaves, so that erasing it leaves no copy here.
	Block string `json:"block,omitempty"`
	Text  string `json:"-"`
}

// An EventKind says what happened, and so which of an event's fields are set.
type EventKind string

// The kinds of event.
const (
	Judged     EventKind = "endorse"   // Verdict, Content, Use: a verdict that is signed without its text
	Offered    EventKind = "offer"     // Text, Use, Expires, and any Claim that it replaces: a lesson was shared
	Disputed   EventKind = "dispute"   // Claim, and perhaps Text as the reason: a flag on it was upheld
	Revoked    EventKind = "reject"    // Claim: this peer offered or accepted it, and has revoked or erased its text
	Superseded EventKind = "supersede" // Claim: this peer offered it, and its text is out of date
)

const (
	// The outbox is written with the decision itself, so that a crash cannot keep
	// a reject from the community while accepts get through.
	outbox kv.Table[Event] = "outbox" // seq
	// sharedTexts holds the subjects' texts that have left this peer. A subject's text
	// that merely equals a claim must take nothing from the community when it goes.
	sharedTexts kv.Set = "shared" // content, namespace, subject, community
)

func (t *txn) joined() bool { return t.Claims != nil }

// shares reports whether the owner has made a namespace a shared one.
func (t *txn) shares(namespace string) bool {
	return t.joined() && t.Shares != nil && t.Shares(namespace)
}

func (t *txn) emit(e Event) {
	if t.joined() && (!t.Shadow || e.By.IsPerson()) {
		e.Community = t.Claims.Community().String()
		outbox.Put(t.rows, kv.Key{kv.Seq(t.Next("errands"))}, e)
		t.sends = true
	}
}

// NoteShared records that the owner has offered a block's text to the
// community, so that taking the block back takes the claim back too.
func (o Owner) NoteShared(id string) error {
	return o.update(func(t *txn) error {
		b, err := t.Resolve(id)
		if err == nil {
			t.noteShared(b)
		}
		return err
	})
}

func (t *txn) noteShared(b tiers.Block) {
	if b.Subject != "" && t.joined() {
		sharedTexts.Add(t.rows, kv.Key{b.Content, b.Namespace, b.Subject, t.Claims.Community().String()})
	}
}

// speaksForPeer reports whether this peer's accept of a claim on b's text can rest on b.
func (t *txn) speaksForPeer(b tiers.Block) bool {
	if b.Subject == "" {
		return true
	}
	for range sharedTexts.Under(t.rows, b.Content, b.Namespace, b.Subject) {
		return true
	}
	return false
}

// unsentAccepts returns, by content, the claims that the outbox will have this peer accept or
// offer. The shared tier may not show that yet, and a revocation must take them back too.
func (t *txn) unsentAccepts() map[string][]shared.Claim {
	if !t.joined() {
		return nil
	}
	unsent := map[string][]shared.Claim{}
	for _, e := range outbox.Under(t.rows) {
		if e.Kind == Offered {
			b, _ := t.Block(e.Block)
			e.Content, e.Verdict = b.Content, gate.Accept
		}
		if content, err := endorse.ParseContentID(e.Content); err == nil && e.Verdict == gate.Accept {
			id := endorse.Claim{Community: t.Claims.Community(), Content: content, Use: e.Use}.ID()
			unsent[e.Content] = append(unsent[e.Content], shared.Claim{ID: id, Content: content, Use: e.Use, Offered: e.Kind == Offered})
		}
	}
	return unsent
}

// send empties the outbox, in order, so that nothing is taken back before it is signed.
// What fails stays, with all that follows it, for Run to try again.
func (g *Gate) send() {
	g.sending.Lock()
	defer g.sending.Unlock()
	listener := g.Setup().Listener
	if listener == nil {
		return
	}
	var sent []kv.Key
	// A failing store is reported by whichever operation comes next.
	_ = g.tier.View(func(tx *local.Tx) error {
		for key, e := range outbox.Under(tx.Tx) {
			b, _ := tx.Block(e.Block)
			e.Text = b.Text
			if takenBack := e.Kind == Offered && b.Status != tiers.Active; !takenBack && listener.Consume(e) != nil {
				break
			}
			sent = append(sent, key)
		}
		return nil
	})
	_ = g.tier.Update(func(tx *local.Tx) error {
		for _, key := range sent {
			outbox.Delete(tx.Tx, key)
		}
		return nil
	})
}
