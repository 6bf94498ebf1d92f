package keeper

import (
	"cmp"
	"iter"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
)

// A priority keeps a conversation that is waiting, and a report of bad memory, from queueing behind notes.
type priority string

const (
	callsFirst priority = "calls"
	flagsNext  priority = "flags"
	notesLast  priority = "notes"
)

var priorities = []priority{callsFirst, flagsNext, notesLast}

func (r *request) priority() priority {
	switch {
	case r.For.Conversation != "" && (r.Kind == gate.KindCall || r.Kind == gate.KindConfirm):
		return callsFirst
	case r.Target != "" || r.Flags != "":
		return flagsNext
	}
	return notesLast
}

const (
	queue   kv.Table[string] = "waiting"    // priority, agent, seq → id; all that wait
	unasked kv.Table[string] = "unreviewed" // the same, for those that automatic reviewers have yet to see
	// Sizes go by scope, so that one subject's flood neither blocks another nor shows there.
	queueSizes kv.Table[int]    = "waiting-counts" // priority, agent, namespace, subject
	lastTurns  kv.Table[uint64] = "last-turns"     // priority, agent → the ledger entry after its last answer
)

func (r *request) place() kv.Key {
	return kv.Key{string(r.priority()), r.For.Agent.Name, kv.Seq(r.Seq)}
}

func (r *request) sizeKey() kv.Key {
	return kv.Key{string(r.priority()), r.For.Agent.Name, r.For.Namespace, r.For.Subject}
}

func (t *txn) queueIsFull(r *request) bool {
	size, _ := queueSizes.Get(t.rows, r.sizeKey())
	if r.priority() == notesLast {
		return size >= maxWaitingNotes
	}
	return size >= maxWaitingOthers
}

func (t *txn) join(r *request) {
	queue.Put(t.rows, r.place(), r.ID)
	size, _ := queueSizes.Get(t.rows, r.sizeKey())
	queueSizes.Put(t.rows, r.sizeKey(), size+1)
}

func (t *txn) leave(r *request) {
	queue.Delete(t.rows, r.place())
	unasked.Delete(t.rows, r.place())
	lastTurns.Put(t.rows, r.place()[:2], t.NextEntry())
	if size, _ := queueSizes.Get(t.rows, r.sizeKey()); size > 1 {
		queueSizes.Put(t.rows, r.sizeKey(), size-1)
	} else {
		queueSizes.Delete(t.rows, r.sizeKey())
	}
}

// inTurn yields the ids of one priority: each agent's oldest, then each one's next, and so
// on. The agent that was answered longest ago goes first, so a flood delays nobody else.
func (t *txn) inTurn(table kv.Table[string], level priority) iter.Seq[string] {
	type turn struct {
		last   uint64
		oldest string
		id     string
		next   func() (kv.Key, string, bool)
	}
	return func(yield func(string) bool) {
		var turns []turn
		for agent := range local.Distinct(t.Tx, table, string(level)) {
			next, stop := iter.Pull2(table.Under(t.rows, string(level), agent))
			defer stop()
			last, _ := lastTurns.Get(t.rows, kv.Key{string(level), agent})
			key, id, _ := next()
			turns = append(turns, turn{last, key[0], id, next})
		}
		slices.SortFunc(turns, func(a, b turn) int { return cmp.Or(cmp.Compare(a.last, b.last), cmp.Compare(a.oldest, b.oldest)) })
		for len(turns) > 0 && yield(turns[0].id) {
			agent := turns[0]
			turns = turns[1:]
			if _, id, more := agent.next(); more {
				agent.id = id
				turns = append(turns, agent)
			}
		}
	}
}

// waiting yields the requests that wait, in the order in which they should be answered.
func (t *txn) waiting(yield func(*request) bool) {
	for _, level := range priorities {
		for id := range t.inTurn(queue, level) {
			if r, ok := t.request(id); ok && t.waits(r) && !yield(r) {
				return
			}
		}
	}
}

// Panes returns what waits: calls, then flags, then the rest, with agents taking
// turns. A limit of 0 is a page's worth, and a negative one is all.
// Only [Gate.Pane] looks for near-duplicates.
func (g *Gate) Panes(limit int) ([]gate.Pane, error) { return g.panesOf(limit, (*txn).waiting) }

func (g *Gate) panesOf(limit int, selected func(*txn, func(*request) bool)) ([]gate.Pane, error) {
	if err := g.upkeep(); err != nil {
		return nil, err
	}
	return read(g, func(t *txn) ([]gate.Pane, error) {
		panes := []gate.Pane{}
		for r := range take(func(yield func(*request) bool) { selected(t, yield) }, limit) {
			panes = append(panes, t.pane(t.decisionOn(r)))
		}
		return panes, nil
	})
}

// Waiting counts the requests that wait.
func (g *Gate) Waiting() (int, error) {
	if err := g.expireRequests(); err != nil {
		return 0, err
	}
	return read(g, func(t *txn) (waiting int, _ error) {
		for _, size := range queueSizes.Under(t.rows) {
			waiting += size
		}
		return waiting, nil
	})
}

// WaitingAfter counts the waiting requests that came after a mark, and returns
// the mark for the next call. The first mark is 0.
func (g *Gate) WaitingAfter(mark uint64) (count int, next uint64, err error) {
	next, err = read(g, func(t *txn) (uint64, error) {
		for _, level := range priorities {
			for agent := range local.Distinct(t.Tx, queue, string(level)) {
				for range queue.Scan(t.rows, kv.Range{Under: kv.Key{string(level), agent}, From: kv.Seq(mark + 1)}) {
					count++
				}
			}
		}
		return t.Count("requests"), nil
	})
	return count, next, err
}

// CallsForPerson returns the ids of the waiting calls and confirms that no automatic reviewer has yet to see.
func (g *Gate) CallsForPerson() ([]string, error) {
	return read(g, func(t *txn) (ids []string, _ error) {
		for key, id := range queue.Under(t.rows, string(callsFirst)) {
			if len(t.Reviewers) == 0 || !unasked.Has(t.rows, append(kv.Key{string(callsFirst)}, key...)) {
				ids = append(ids, id)
			}
		}
		return ids, nil
	})
}

// Expiries counts the requests that nobody answered.
type Expiries struct {
	// Soon counts the notes and lessons that expire within a week, and Lately all that expired in the last one.
	Soon   int `json:"soon"`
	Lately int `json:"lately"`
}

// Expiries says what is about to be dropped from the queue, and what has been.
func (g *Gate) Expiries() (Expiries, error) {
	if err := g.expireRequests(); err != nil {
		return Expiries{}, err
	}
	return read(g, func(t *txn) (n Expiries, _ error) {
		for key := range deadlines.Scan(t.rows, kv.Range{Before: kv.Seq(uint64(t.Now.Add(expiryNotice).Unix()))}) {
			if r, ok := t.request(key[1]); ok && r.priority() != callsFirst {
				n.Soon++
			}
		}
		for range t.expiredLately {
			n.Lately++
		}
		return n, nil
	})
}

// ExpiredPanes returns those that [Expiries] counts under Lately, the latest first. The limit is as for [Gate.Panes].
func (g *Gate) ExpiredPanes(limit int) ([]gate.Pane, error) {
	return g.panesOf(limit, (*txn).expiredLately)
}

// expiredLately yields the requests that expired in the last week, and have not been revived.
func (t *txn) expiredLately(yield func(*request) bool) {
	for e := range t.Entries(local.Entry{Event: local.EventRequest, Result: string(gate.Expired)}, 0) {
		if t.Now.Sub(e.Time) > expiryNotice {
			return
		}
		if r, ok := t.request(e.Request); ok && r.State == gate.Expired && !yield(r) {
			return
		}
	}
}
