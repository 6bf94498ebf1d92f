package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// This file turns a store of format 1, which v0.1.0 wrote, into format 2.
//
// Format 2 keeps under new table names whatever it keys differently. Most steps
// drain one old table, a part at a time, deleting each row in the write that
// replaces it. The others set values that do not depend on their own earlier run.
// So after a crash the migration simply starts again. No block's id or text
// changes, and the ledger only gains entries.

const (
	migrated kv.Set = "migrated" // one row, written last

	format1Rejections   kv.Set           = "rejections"    // content, use
	format1Queue        kv.Table[string] = "queue"         // lane, seq → id
	format1Unasked      kv.Table[string] = "unasked"       // the same
	format1QueueSizes   kv.Table[int]    = "queue-sizes"   // agent, lane
	format1Reports      kv.Table[string] = "host-reports"  // agent, seq → block
	format1HostRequests kv.Table[string] = "host-requests" // agent → block
	format1Revoking     kv.Set           = "revoking"      // source, block
)

func (g *Gate) migrate() error {
	if done, err := read(g, func(t *txn) (bool, error) { return migrated.Has(t.rows, nil), nil }); done || err != nil {
		return err
	}
	items, heldBy := map[string]bool{}, map[string]uint64{}
	for _, step := range []func() error{
		// An old reject knew no scope, and keeps its reach over the whole peer.
		drain(g, format1Rejections, func(t *txn, key kv.Key, _ struct{}) {
			t.refuse(key[0], decide.Refusal{Use: key[1], How: decide.WasRejected, By: decide.Owner})
		}),
		visit(g, requests, (*txn).upgradeRequest),
		// What the first release stored is kept for as long as if it were new.
		visit(g, requests, func(t *txn, _ kv.Key, r request) {
			if r.State != gate.Waiting {
				t.age(keptRequest, r.For.scope(), r.ID)
			}
		}),
		drain(g, format1Queue, (*txn).requeue),
		drain(g, format1Unasked, func(t *txn, _ kv.Key, id string) {
			if r, ok := t.request(id); ok {
				unasked.Put(t.rows, r.place(), id)
			}
		}),
		drain(g, format1QueueSizes, func(*txn, kv.Key, int) {}),
		drain(g, format1Reports, func(t *txn, key kv.Key, id string) {
			b, _ := t.Block(id)
			reports.Put(t.rows, kv.Key{key[0], b.Namespace, g.alias(b.Subject), key[1]}, id)
			t.CountFrom(max(t.Count("reports"), kv.ParseSeq(key[1])), "reports")
		}),
		drain(g, format1HostRequests, func(t *txn, key kv.Key, id string) {
			b, _ := t.Block(id)
			hostRequests.Put(t.rows, kv.Key{key[0], b.Namespace, g.alias(b.Subject)}, id)
		}),
		// A conversation that is resumed must not be given a handle that it has already.
		visit(g, conversations, func(t *txn, key kv.Key, state conversationState) {
			agent, _, _ := strings.Cut(key[0], "/")
			t.CountFrom(t.Count("handles/"+agent), "handles", agent, state.Namespace, g.alias(state.Subject))
			t.age(keptConversation, tiers.Scope{Namespace: state.Namespace, Subject: state.Subject}, key[0])
		}),
		drain(g, format1Revoking, func(t *txn, key kv.Key, _ struct{}) {
			what := takeBack{How: revoked, Source: key[0], Block: key[1], By: decide.Owner}
			what.Number = t.log(local.Entry{Event: local.EventRevoke, Actor: owner, Sources: []string{cmp.Or(key[0], owner)}, Result: string(revoked)})
			takingBack.Put(t.rows, kv.Key{kv.Seq(what.Number)}, what)
		}),
		visit(g, filings, func(_ *txn, _ kv.Key, f filing) { items[f.Block] = true }),
		func() error { return g.view(func(t *txn) error { return t.findHolders(heldBy) }) },
		drain(g, local.Format1Contents, func(t *txn, key kv.Key, _ struct{}) { t.upgradeBlock(key[2], items, heldBy) }),
		g.keepOldRevocations,
	} {
		if err := step(); err != nil {
			return fmt.Errorf("upgrade the store: %w", err)
		}
	}
	return g.update(func(t *txn) error {
		t.upgradePolicy()
		migrated.Add(t.rows, nil)
		return nil
	})
}

// visit returns a step that passes each row of a table to upgrade, some rows to a write.
func visit[T any](g *Gate, table kv.Table[T], upgrade func(*txn, kv.Key, T)) func() error {
	return func() error {
		return g.tier.View(func(snapshot *local.Tx) error {
			next, stop := iter.Pull2(table.Under(snapshot.Tx))
			defer stop()
			for key, row, more := next(); more; {
				err := g.update(func(t *txn) error {
					for n := 0; more && n < migratedAtOnce; n++ {
						upgrade(t, key, row)
						key, row, more = next()
					}
					return nil
				})
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
}

// drain is visit for a table that format 2 no longer has.
func drain[T any](g *Gate, table kv.Table[T], upgrade func(*txn, kv.Key, T)) func() error {
	return visit(g, table, func(t *txn, key kv.Key, row T) {
		upgrade(t, key, row)
		table.Delete(t.rows, key)
	})
}

// upgradeRequest gives a call the key under which its reject stands for good.
func (t *txn) upgradeRequest(_ kv.Key, r request) {
	whole, ok := t.Block(r.Call)
	if !ok {
		return
	}
	var arguments []argument
	for _, v := range r.Values {
		a := argument{value: v, handle: r.ID}
		for _, id := range v.Candidates {
			b, _ := t.Block(id)
			a.texts = append(a.texts, b)
		}
		arguments = append(arguments, a)
	}
	r.CallKey = callKey(r.Tool, whole.Content, arguments)
	t.save(&r)
	if r.State == gate.Rejected && slices.ContainsFunc(r.Values, func(v value) bool { return len(v.Refused) > 0 }) {
		t.refuse(r.CallKey, decide.Refusal{Scope: r.For.scope(), Use: decide.AnyUse, How: decide.WasRejected, By: decide.Owner})
	}
}

func (t *txn) requeue(_ kv.Key, id string) {
	r, ok := t.request(id)
	if !ok {
		return
	}
	if r.Target != "" { // a flag no longer expires
		deadlines.Delete(t.rows, r.deadline())
		r.Expires, r.Key = time.Time{}, removalKey(r.Kind, r.For, r.Target)
		retries.Put(t.rows, kv.Key{r.Key}, id)
		t.save(r)
	}
	t.join(r)
}

// findHolders finds in the ledger the revocation that last held each held note.
func (t *txn) findHolders(heldBy map[string]uint64) error {
	for note := range t.List(local.Filter{Held: true}) {
		heldBy[note.ID] = note.Decision // it was born held, unless an entry says otherwise
	}
	for e := range t.Entries(local.Entry{Event: local.EventRevoke}, 0) {
		for _, id := range e.Blocks {
			if at, held := heldBy[id]; held {
				heldBy[id] = max(at, e.Seq)
			}
		}
	}
	return nil
}

func (t *txn) upgradeBlock(id string, items map[string]bool, heldBy map[string]uint64) {
	b, _ := t.Block(id)
	accepted := false
	if b.Label == tiers.Untrusted && b.Status == tiers.Quarantined {
		for child := range t.Children(id) {
			accepted = accepted || child.Scope() == b.Scope() && child.Allows(tiers.Read, time.Time{})
		}
	}
	t.Upgrade(b, func(b *tiers.Block) {
		if items[id] || b.Label == tiers.Confirmed && items[b.Derivation.Parents[0]] {
			b.Type = tiers.Item
		}
		if accepted {
			b.Status = tiers.Accepted
		}
		if b.Held {
			b.HeldBy = []uint64{heldBy[id]}
		}
	})
	if t.ageBlock(b); b.Held {
		t.queueHeld(b)
	}
	// The first release offered every lesson that a person accepted. It knew one community, and named none.
	if b.Subject != "" && b.Label == tiers.Confirmed && b.Type == string(gate.KindLesson) {
		sharedTexts.Add(t.rows, kv.Key{b.Content, b.Namespace, b.Subject, ""})
	}
}

// keepOldRevocations makes a no stand for each text that the owner took back, unless it has been trusted again there.
func (g *Gate) keepOldRevocations() error {
	takenBack, err := read(g, func(t *txn) (found []tiers.Block, _ error) {
		for b := range t.List(local.Filter{Status: tiers.Invalid}) {
			if t.wasTakenBack(b) && !t.trustedIn(b.Scope(), b.Content) {
				found = append(found, tiers.Block{Content: b.Content, Namespace: b.Namespace, Subject: b.Subject, Erased: b.Erased})
			}
		}
		return found, nil
	})
	for part := range slices.Chunk(takenBack, migratedAtOnce) {
		err = errors.Join(err, g.update(func(t *txn) error {
			for _, b := range part {
				no := decide.Refusal{Scope: b.Scope(), Use: decide.AnyUse, How: decide.WasRevoked, By: decide.Owner}
				if b.Erased {
					no.How = decide.WasErased
				}
				t.refuse(b.Content, no)
			}
			return nil
		}))
	}
	return err
}

// wasTakenBack tells an invalid block that was revoked or erased from one that was forgotten, or fell with another.
func (t *txn) wasTakenBack(b tiers.Block) bool {
	switch b.Derivation.Op {
	case tiers.ByImport, tiers.ByRemember:
		return b.Type != typeRequest
	case tiers.ByWrite:
		return b.Erased
	case tiers.ByConfirm:
		original, _ := t.Block(b.Derivation.Parents[0])
		return original.Status != tiers.Invalid && !original.Held
	}
	return false
}

func (t *txn) trustedIn(scope tiers.Scope, content string) bool {
	for b := range t.Trusted(content) {
		if scope.Covers(b.Scope()) {
			return true
		}
	}
	return false
}

// policyUpgrade keeps a stored policy meaning what it did. Its forbids still win.
const policyUpgrade = `

// Added by the upgrade to store format 2, whose policy also answers these two questions.
@id("calls-allowed-by-upgrade")
permit (principal, action == Action::"Call", resource);

// Remove this rule, and permit Share, to let automatic reviewers share lessons.
@id("sharing-needs-a-person")
forbid (principal, action == Action::"Share", resource);
`

func (t *txn) upgradePolicy() {
	if !currentPolicy.Has(t.rows, nil) {
		return
	}
	// One that is too long to add to stays as it is, and so refuses calls until the owner edits it.
	if p, err := policy.Parse(strings.TrimRight(t.policy.Text(), "\n") + policyUpgrade); err == nil {
		t.setPolicy(p, decide.Gate)
	}
}
