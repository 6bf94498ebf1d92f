package keeper

import (
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// The outbox is written with the decision itself, so that a crash cannot keep
// a reject from the community while accepts get through.
const outbox kv.Table[errand] = "outbox" // seq

// An errand is something that a decision leaves for the community to sign.
type errand struct {
	Kind    errandKind   `json:"kind"`
	Verdict gate.Verdict `json:"verdict,omitempty"`
	Content string       `json:"content,omitempty"`
	Use     string       `json:"use,omitempty"`
	Claim   string       `json:"claim,omitempty"`
	// Block holds the text to offer, or a dispute's reason.
	Block string   `json:"block,omitempty"`
	By    Identity `json:"by"`
}

type errandKind string

const (
	endorsement errandKind = "endorse"
	offer       errandKind = "offer"
	retraction  errandKind = "reject"
	dispute     errandKind = "dispute"
)

func (t *txn) joined() bool { return t.Community != nil && t.Community.Joined() }

// shares reports whether what is decided in a namespace leaves this peer.
func (t *txn) shares(namespace string) bool {
	return !t.Shadow && t.Community != nil && t.Community.Shares(namespace)
}

// endorse signs a verdict given in a shared namespace, a reject exactly as an accept.
func (t *txn) endorse(r *request, v value, b tiers.Block, verdict gate.Verdict, by Identity) {
	if !v.Odd && t.shares(r.For.Namespace) {
		t.leave(errand{Kind: endorsement, Verdict: verdict, Content: b.Content, Use: v.Use, By: by})
	}
}

func (t *txn) leave(e errand) {
	if t.Community != nil && (!t.Shadow || e.By == person) {
		outbox.Put(t.rows, kv.Key{kv.Seq(t.Next("errands"))}, e)
		t.sends = true
	}
}

// send empties the outbox, in order. What fails stays for Run to try again.
func (g *Gate) send() {
	g.sending.Lock()
	defer g.sending.Unlock()
	community := g.Setup().Community
	if community == nil {
		return
	}
	var sent []kv.Key
	// A failing store is reported by whichever operation comes next.
	_ = g.tier.View(func(tx *local.Tx) error {
		for key, e := range outbox.Under(tx.Tx) {
			if b, _ := tx.Block(e.Block); e.run(community, b) == nil {
				sent = append(sent, key)
			}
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

func (e errand) run(c Community, b tiers.Block) error {
	switch e.Kind {
	case endorsement:
		return c.Endorse(e.Content, e.Use, e.Verdict, e.By)
	case offer:
		if b.Status != tiers.Active {
			return nil // revoked or erased before it could leave
		}
		return c.Offer(b.Text, e.Use, e.By)
	case retraction:
		return c.Reject(e.Claim, e.By)
	default:
		return c.Dispute(e.Claim, b.Text, e.By)
	}
}
