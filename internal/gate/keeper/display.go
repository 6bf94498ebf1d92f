package keeper

import (
	"fmt"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
)

// unseen holds the ledger entries of the displays that the owner has not dismissed.
const unseen kv.Set = "unseen-displays" // seq

// displayCounts goes by scope, so that one subject's flood neither blocks another nor shows there.
const displayCounts kv.Table[int] = "display-counts" // agent, namespace, subject

// A Displayed is untrusted content that a planner wants the owner to see. It asks for no decision.
type Displayed struct {
	ID    uint64    `json:"id"`
	Time  time.Time `json:"time"`
	Agent string    `json:"agent"`
	// Items is empty if nothing was found.
	Items []gate.Candidate `json:"items"`
}

func (c *Conversation) display(handle string) (gate.Reply, error) {
	return write(c.gate, func(t *txn) (gate.Reply, error) {
		blocks, err := t.behind(c.caller, handle)
		if err != nil {
			return gate.Reply{}, err
		}
		key := kv.Key{c.Agent.Name, c.Namespace, c.Subject}
		waiting, _ := displayCounts.Get(t.rows, key)
		if waiting >= maxDisplays {
			return gate.Reply{}, misuse{fmt.Errorf("the user has yet to look at %d displays, which is the limit; tell them to run: peer review", maxDisplays)}
		}
		displayCounts.Put(t.rows, key, waiting+1)
		e := c.entry(local.EventDisplay, "shown", append(sourcesOf(blocks), c.source())...)
		e.Blocks = idsOf(blocks)
		unseen.Add(t.rows, kv.Key{kv.Seq(t.log(e))})
		return gate.Reply{Reply: gate.ReplyAck}, nil
	})
}

// Displays returns the latest displays that the owner has not dismissed, newest first.
func (g *Gate) Displays(limit int) ([]Displayed, error) {
	return read(g, func(t *txn) ([]Displayed, error) {
		displays := []Displayed{}
		for key := range take(keysOf(unseen.Scan(t.rows, kv.Range{Reverse: true})), limit) {
			e, _ := t.Entry(kv.ParseSeq(key[0]))
			d := Displayed{ID: e.Seq, Time: e.Time, Agent: e.Agent, Items: []gate.Candidate{}}
			for _, b := range t.candidates(value{Candidates: e.Blocks}) {
				d.Items = append(d.Items, t.describe(b))
			}
			displays = append(displays, d)
		}
		return displays, nil
	})
}

// Dismiss takes displays off the owner's list. The ledger keeps them.
func (o Owner) Dismiss(ids ...uint64) error {
	return o.update(func(t *txn) error {
		for _, id := range ids {
			t.dismiss(id)
		}
		return nil
	})
}

func (t *txn) dismiss(seq uint64) {
	if !unseen.Has(t.rows, kv.Key{kv.Seq(seq)}) {
		return
	}
	unseen.Delete(t.rows, kv.Key{kv.Seq(seq)})
	e, _ := t.Entry(seq)
	key := kv.Key{e.Agent, e.Namespace, e.Subject}
	if waiting, _ := displayCounts.Get(t.rows, key); waiting > 1 {
		displayCounts.Put(t.rows, key, waiting-1)
	} else {
		displayCounts.Delete(t.rows, key)
	}
}
