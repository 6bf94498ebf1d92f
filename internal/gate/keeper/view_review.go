package keeper

import (
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// seesRequest is false if an answer would show, trust or remove a text of another namespace, as it can where an agent reads several.
func (v View) seesRequest(t *txn, r *request) bool {
	return v.sees(r.For.Namespace) && v.seesAll(t, append(r.blocks(), r.Replaces, r.Flags)...)
}

func (v View) seesDisplay(t *txn, seq uint64) bool {
	e, _ := t.Entry(seq)
	return v.sees(e.Namespace) && v.seesAll(t, e.Blocks...)
}

func (v View) requests(all func(*txn, func(*request) bool)) func(*txn, func(*request) bool) {
	return func(t *txn, yield func(*request) bool) {
		all(t, func(r *request) bool { return !v.seesRequest(t, r) || yield(r) })
	}
}

// Panes is [Gate.Panes] for what is in view.
func (v View) Panes(limit int) ([]gate.Pane, error) {
	return v.screened(v.gate.panesOf(limit, v.requests((*txn).waiting)))
}

// ExpiredPanes is [Gate.ExpiredPanes] for what is in view.
func (v View) ExpiredPanes(limit int) ([]gate.Pane, error) {
	return v.screened(v.gate.panesOf(limit, v.requests((*txn).expiredLately)))
}

// Displays is [Gate.Displays] for what is in view.
func (v View) Displays(limit int) ([]Displayed, error) {
	if v.whole {
		return v.gate.Displays(limit)
	}
	all, err := v.gate.Displays(-1)
	if err != nil {
		return nil, err
	}
	return read(v.gate, func(t *txn) ([]Displayed, error) {
		return slices.Collect(take(where(slices.Values(all), func(d Displayed) bool { return v.seesDisplay(t, d.ID) }), limit)), nil
	})
}

// QueuedDocuments is [Gate.DocumentPanes] for the queue, and what is in view.
func (v View) QueuedDocuments(limit int) ([]gate.Pane, error) {
	return read(v.gate, func(t *txn) (panes []gate.Pane, _ error) {
		for d := range take(where(t.queuedDocuments, func(d *document) bool { return d.waits() && v.sees(d.Scope.Namespace) }), limit) {
			panes = append(panes, t.documentPane(d))
		}
		return panes, nil
	})
}

// Waiting counts the requests, and the documents in the queue.
func (v View) Waiting() (int, error) {
	return read(v.gate, func(t *txn) (n int, _ error) {
		v.requests((*txn).waiting)(t, func(*request) bool { n++; return true })
		for d := range t.queuedDocuments {
			if v.sees(d.Scope.Namespace) {
				n++
			}
		}
		return n, nil
	})
}

// WaitingSources returns those in which a document waits, within a namespace if one is named. A new source is in no queue.
func (v View) WaitingSources(namespace string, limit int) ([]string, error) {
	if err := checkName("namespace", namespace); err != nil {
		return nil, err
	}
	return read(v.gate, func(t *txn) ([]string, error) {
		namespaces := v.within(t, namespace)
		waits := func(source string) bool {
			for _, namespace := range namespaces {
				for range unreviewedIn.Under(t.rows, source, namespace) {
					return true
				}
			}
			return false
		}
		return slices.Collect(take(where(local.Distinct(t.Tx, unreviewedIn), waits), limit)), nil
	})
}

// Unreviewed is what waits in one source.
type Unreviewed struct {
	// Panes are those of its first documents.
	Panes []gate.Pane
	// Count counts them all, unless AtLeast is set.
	Count   int
	AtLeast bool
	// Block is its first text that is in no document and was never confirmed. It is looked for only once no document is left.
	Block string
}

// Unreviewed returns what waits in a source, within a namespace if one is named. It counts what was skipped, and leaves it out.
func (v View) Unreviewed(source, namespace string, skipped []string, limit int) (Unreviewed, error) {
	if err := checkName("source", source); err != nil {
		return Unreviewed{}, err
	}
	return read(v.gate, func(t *txn) (u Unreviewed, _ error) {
		for _, namespace := range v.within(t, namespace) {
			for key, pane := range unreviewedIn.Under(t.rows, source, namespace) {
				if u.AtLeast = u.Count == maxUnreviewed; u.AtLeast {
					return u, nil
				}
				if u.Count++; len(u.Panes) < limit && !slices.Contains(skipped, pane) {
					d, _ := t.document(key[1])
					u.Panes = append(u.Panes, t.documentPane(d))
				}
			}
		}
		for _, namespace := range v.within(t, namespace) {
			for b := range t.List(local.Filter{Source: source, Namespace: namespace, Status: tiers.Quarantined}) {
				if len(u.Panes) > 0 {
					break
				}
				if _, refused := t.standing(b); b.Derivation.Document == "" && t.confirmable(b) && !refused && !slices.Contains(skipped, b.ID) {
					u.Block = b.ID
					return u, nil
				}
			}
		}
		return u, nil
	})
}

// Check refuses the whole id of a request, a version or a block unless it is in view.
func (v View) Check(id string) error {
	if v.whole {
		return nil
	} else if checkName("id", id) != nil {
		return errNotInView
	}
	return v.gate.view(func(t *txn) error {
		r, isRequest := t.request(id)
		waiting, _ := pendingByID.Get(t.rows, kv.Key{id})
		d, isVersion := t.document(waiting)
		b, isBlock := t.Block(id)
		if isRequest && v.seesRequest(t, r) || isVersion && v.sees(d.Scope.Namespace) || isBlock && v.sees(b.Namespace) {
			return nil
		}
		return errNotInView
	})
}

// Screen takes from a pane the texts of other namespaces that it shows for comparison.
func (v View) Screen(pane gate.Pane) (gate.Pane, error) {
	panes, err := v.screened([]gate.Pane{pane}, nil)
	if err != nil {
		return gate.Pane{}, err
	}
	return panes[0], nil
}

func (v View) screened(panes []gate.Pane, err error) ([]gate.Pane, error) {
	if v.whole || err != nil {
		return panes, err
	}
	return read(v.gate, func(t *txn) ([]gate.Pane, error) {
		foreign := func(text gate.Released) bool { return !v.seesAll(t, text.ID) }
		for i := range panes {
			pane := &panes[i]
			if r, _ := t.request(pane.ID); slices.ContainsFunc(r.For.Agent.Namespaces, func(name string) bool { return !v.sees(name) }) {
				pane.Read, pane.Trouble = nil, ""
			}
			pane.Related, pane.Cites = slices.DeleteFunc(pane.Related, foreign), slices.DeleteFunc(pane.Cites, foreign)
			for _, value := range pane.Values {
				for j := range value.Candidates {
					c := &value.Candidates[j]
					if slices.ContainsFunc(c.Conflicts, foreign) {
						c.Conflicts, c.Warnings = slices.DeleteFunc(c.Conflicts, foreign), append(c.Warnings, "it contradicts a trusted text that you may not see")
					}
					if c.Similar != nil && foreign(*c.Similar) {
						c.Similar = nil
					}
					if c.Origin != nil && !v.seesAll(t, c.Origin.Block) {
						c.Origin = nil
					}
				}
			}
		}
		return panes, nil
	})
}

// Background is what a person should know of a request, beyond its pane.
type Background struct {
	// Final is why an accept would be, apart from what the pane says of the community.
	Final Finality
	// Corrects means that it is a flag's correction, whose reject leaves the flag to be answered.
	Corrects bool
	// ReplacesClaim means that what it replaces is the community's, which an accept here cannot take away.
	ReplacesClaim bool
	// Retracts has those of its related texts whose replacement the community would be told of.
	Retracts map[string]bool
	// Read has the latest texts that its conversation had read, and ReadMore means that there were others.
	Read     []Text
	ReadMore bool
}

// Background returns that of a pane which is in view. It is empty for any but a request's.
func (v View) Background(pane gate.Pane, limit int) (Background, error) {
	return read(v.gate, func(t *txn) (b Background, _ error) {
		r, ok := t.request(pane.ID)
		if !ok {
			return b, nil
		}
		retracts := func(id string) bool {
			walk, exists := t.begun(takeBack{How: superseded, Block: id, By: decide.Gate})
			return exists && t.joined() && len(t.preview(walk).Claims) > 0
		}
		if b.Final, b.Retracts = r.finality(), map[string]bool{}; b.Final == "" && r.Replaces != "" && retracts(t.replaced(r).ID) {
			b.Final = FinalSigned
		}
		b.Corrects, b.ReplacesClaim = r.Flags != "", t.replaced(r).Label == tiers.Community
		for _, related := range pane.Related {
			b.Retracts[related.ID] = retracts(related.ID)
		}
		seen := t.Releases(r.For.Conversation)
		if shown := r.judged(); len(shown) > 0 {
			if own, _ := t.Block(shown[len(shown)-1]); own.Label == tiers.Composed {
				seen = own.Derivation.Seen
			}
		}
		b.Read = v.rows(t, slices.Collect(take(t.SeenUpTo(r.For.Conversation, seen), 4*limit)))
		b.Read, b.ReadMore = b.Read[:min(len(b.Read), limit)], len(b.Read) > limit || seen > uint64(4*limit)
		return b, nil
	})
}

// HeldNotes returns the notes that wait because of a revocation, or of any if the number is 0, the latest first, from after a note on.
func (v View) HeldNotes(revocation uint64, after string, limit int) ([]tiers.Block, error) {
	if err := checkName("page", after); err != nil {
		return nil, err
	}
	return read(v.gate, func(t *txn) ([]tiers.Block, error) {
		last, _ := t.Block(after)
		held := v.newest(t, local.Filter{Held: true, HeldBy: revocation, Status: tiers.Quarantined, After: last.Seq})
		return slices.Collect(take(where(held, func(b tiers.Block) bool { return b.Sound(t.Now) }), limit)), nil
	})
}

// Discard rejects a held note, unless that would revoke a trusted text too: then it reports false, and the note waits for an answer of its own.
func (o Owner) Discard(note string) (bool, error) {
	asked, err := read(o.Gate, func(t *txn) (gate.Pane, error) {
		if r := t.waitingOn(note); r != nil && r.Held {
			return t.pane(t.decisionOn(r)), nil
		}
		return gate.Pane{}, nil
	})
	if err != nil || asked.ID == "" || len(asked.Revokes) > 0 {
		return false, err
	}
	_, err = o.Decide(asked.ID, Answer{Verdict: gate.Reject})
	return err == nil, err
}
