package keeper

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/text/fact"
	"github.com/witan/witan/internal/text/jsonline"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// These operations treat what is trusted about one subject as a list of facts, for programs that
// know mem0's calls. A fact is an ordinary note.

// A Memory is a fact about a conversation's subject.
type Memory struct {
	ID       string          `json:"id" doc:"The same through review and every correction"`
	Text     string          `json:"text"`
	Metadata json.RawMessage `json:"metadata,omitempty"`
	Score    float64         `json:"score" doc:"From 0 to 1, within one search; 0 if nothing matched"`
	Created  time.Time       `json:"created"`
	Updated  time.Time       `json:"updated"`
	Expires  time.Time       `json:"expires,omitzero"`

	occasion Occasion
}

// A MemoryQuery selects a subject's memories: one by its id, or a page of the best matches and then the latest others.
type MemoryQuery struct {
	ID     string `json:"id,omitempty"`
	Query  string `json:"query,omitempty"`
	Offset int    `json:"offset,omitempty" minimum:"0"`
	Limit  int    `json:"limit,omitempty" minimum:"0" maximum:"200"`
}

// A Change is what came of adding, updating or deleting one memory, or a step in its history.
type Change struct {
	Event    ChangeEvent `json:"event" enum:"ADD,UPDATE,DELETE,NONE,PENDING,REJECTED"`
	ID       string      `json:"id,omitempty"`
	Text     string      `json:"text,omitempty"`
	Previous string      `json:"previous,omitempty"`
	Time     time.Time   `json:"time,omitzero"`
}

// A ChangeEvent is spelled as mem0 spells it. It has no word for the last two.
type ChangeEvent string

const (
	added     ChangeEvent = "ADD"
	updated   ChangeEvent = "UPDATE"
	deleted   ChangeEvent = "DELETE"
	unchanged ChangeEvent = "NONE"
	pending   ChangeEvent = "PENDING"
	refused   ChangeEvent = "REJECTED"
)

func (c *Conversation) needSubject() error {
	if c.Subject == "" {
		return invalid("memories belong to a subject, so the conversation must name one")
	}
	return errors.Join(c.gate.enter(c.caller), c.gate.upkeep())
}

func (p caller) owns(b tiers.Block) bool {
	return b.Scope() == p.scope() && b.Type != tiers.Item && b.Label != tiers.Community
}

// about yields the memories of p's subject, the latest first.
func (t *txn) about(p caller) iter.Seq[tiers.Block] {
	filter := local.Filter{Subject: p.Subject, Namespace: p.Namespace, Status: tiers.Active, Newest: true}
	if t.Shadow {
		filter.Status = ""
	}
	return where(t.List(filter), func(b tiers.Block) bool {
		served, ok := t.readable(p, b.ID)
		return ok && served.ID == b.ID && p.owns(b)
	})
}

// IsStranger reports whether a session is new, and nothing is stored about its subject. It stores nothing itself.
func (g *Gate) IsStranger(agent gate.Agent, s gate.Session) bool {
	p, err := callerOf(agent, s)
	if err != nil || p.Subject == "" {
		return false
	}
	stranger, _ := read(g, func(t *txn) (bool, error) {
		_, begun := conversations.Get(t.rows, kv.Key{p.Conversation})
		return !begun && !t.knows(p), nil
	})
	return stranger
}

// Memories returns those that a query selects.
func (c *Conversation) Memories(ctx context.Context, q MemoryQuery) ([]Memory, error) {
	if err := c.needSubject(); err != nil {
		return nil, err
	}
	limit := cmp.Or(q.Limit, maxItems)
	hits, err := c.rankMemories(ctx, q.Query, q.Offset+limit)
	if err != nil {
		return nil, err
	}
	return write(c.gate, func(t *txn) ([]Memory, error) {
		rest := t.about(c.caller)
		if b, ok := t.current(c.caller, q.ID); q.ID != "" {
			hits, rest = nil, where(slices.Values([]tiers.Block{b}), func(b tiers.Block) bool { return ok && c.owns(b) })
		}
		page, scores := pageOf(hits, func(id string) (tiers.Block, bool) { return t.readable(c.caller, id) }, rest, q.Offset, limit)
		memories := make([]Memory, len(page))
		for i, r := range t.release(c.caller, gate.Search, page...) {
			first, _ := t.Block(t.firstVersion(page[i]))
			m := Memory{ID: first.ID, Score: scores[r.ID], Created: r.Time, Updated: r.Time, Expires: page[i].ExpiresAt}
			if first.ID != t.original(page[i]).ID {
				m.Created = cmp.Or(first.Dated, first.ValidFrom).Truncate(time.Second)
			}
			m.Text, _ = fact.Split(r.Text)
			if all, from := t.metadataOf(page[i]); all != nil {
				m.Metadata, m.occasion = json.RawMessage(jsonline.Of(all)), occasionIn(all)
				t.release(c.caller, gate.Search, from...)
			}
			memories[i] = m
		}
		return memories, nil
	})
}

func (c *Conversation) rankMemories(ctx context.Context, query string, limit int) ([]search.Hit, error) {
	if query = shortQuery(query); query == "" {
		return nil, nil
	}
	indexes, err := c.gate.tier.Indexes(local.Trusted(c.scope()))
	if err != nil {
		return nil, err
	}
	meaning, err := c.gate.meaningOver(ctx, c.caller, query, indexes)
	return meaning.Rank(query, limit, nil, indexes...), err
}

// shortQuery keeps both ends of a long one, which may be a whole conversation.
func shortQuery(query string) string {
	if query = strings.TrimSpace(query); len(query) > maxQuery {
		query = strings.ToValidUTF8(query[:maxQuery/2-1]+" "+query[len(query)-maxQuery/2:], "")
	}
	return query
}

// pageOf returns a page of the hits and then of the rest, each text once, with scores from 0 to 1.
func pageOf(hits []search.Hit, load func(string) (tiers.Block, bool), rest iter.Seq[tiers.Block], offset, limit int) ([]tiers.Block, map[string]float64) {
	const middling = 4 // the score of about one rare word
	var all []tiers.Block
	scores, had := map[string]float64{}, map[string]bool{}
	add := func(b tiers.Block) (full bool) {
		if !had[b.Content] {
			all, had[b.Content] = append(all, b), true
		}
		return len(all) >= offset+limit
	}
	for _, hit := range hits {
		if b, ok := load(hit.ID); ok {
			if scores[b.ID] = hit.Score / (hit.Score + middling); add(b) {
				return all[offset:], scores
			}
		}
	}
	for b := range rest {
		if add(b) {
			break
		}
	}
	return all[min(offset, len(all)):], scores
}

// DeleteMemories supersedes one of the subject's memories, or with no id all of an occasion, and cancels those
// that wait. What the owner typed goes only if a reviewer agrees.
func (c *Conversation) DeleteMemories(id string, of Occasion) ([]Change, error) {
	if err := c.needSubject(); err != nil {
		return nil, err
	}
	return write(c.gate, func(t *txn) ([]Change, error) {
		var doomed []tiers.Block
		covered := func(b tiers.Block) bool { return id == "" && of.covers(t.occasionOf(b)) }
		if b, ok := t.current(c.caller, id); id == "" {
			doomed = slices.Collect(where(t.about(c.caller), covered))
		} else if ok && c.owns(b) {
			// A correction can give two memories one text, and they are listed as one.
			doomed = slices.AppendSeq([]tiers.Block{b}, where(t.Trusted(b.Content), func(twin tiers.Block) bool {
				served, ok := t.readable(c.caller, twin.ID)
				return ok && served.ID == twin.ID && twin.ID != b.ID && c.owns(twin)
			}))
		}
		changes := []Change{}
		for _, b := range doomed {
			change := Change{Event: deleted, ID: t.firstVersion(b), Time: t.Now}
			if err := t.askToRemove(c.caller, gate.KindForget, b.ID, "The agent asks to delete it.", true); err != nil {
				return nil, invalid("%v", err)
			}
			if _, stays := t.readable(c.caller, b.ID); stays {
				change.Event = pending
			}
			changes = append(changes, change)
		}
		// Or one that was added a moment ago would come back once it is accepted.
		for _, note := range slices.Collect(t.List(local.Filter{Subject: c.Subject, Namespace: c.Namespace, Status: tiers.Quarantined, Label: tiers.Composed})) {
			r := t.waitingOn(note.ID)
			if r != nil && r.isNote() && c.owns(note) && !note.Held && (covered(note) || id == note.ID || slices.ContainsFunc(doomed, r.corrects(t))) {
				t.supersedeBlocks(c.principal(), []string{note.ID}, note.Sources...)
				t.cancelRequestsOn(note.ID)
				if id == note.ID {
					changes = append(changes, Change{Event: deleted, ID: id, Time: t.Now})
				}
			}
		}
		return changes, nil
	})
}

// corrects returns a test for the blocks of the chain that r would go on.
func (r *request) corrects(t *txn) func(tiers.Block) bool {
	named, ok := t.Block(r.Replaces)
	return func(b tiers.Block) bool { return ok && t.firstVersion(named) == t.firstVersion(b) }
}

// History returns the versions that a memory has had, the oldest first. One that was never trusted, or was revoked, is left out.
func (c *Conversation) History(id string) ([]Change, error) {
	if err := c.needSubject(); err != nil {
		return nil, err
	}
	return write(c.gate, func(t *txn) ([]Change, error) {
		changes, last := []Change{}, tiers.Block{}
		named, ok := t.Block(id)
		if !ok || !c.owns(named) {
			return changes, nil
		}
		first := t.firstVersion(named)
		for version := range t.versionsFrom(first) {
			b, ok := t.onceTrusted(version)
			if !ok {
				continue
			}
			change := Change{Event: added, ID: first, Time: t.release(c.caller, gate.Recall, b)[0].Time}
			if change.Text, _ = fact.Split(b.Text); len(changes) > 0 {
				change.Event, change.Previous = updated, changes[len(changes)-1].Text
			}
			changes, last = append(changes, change), b
		}
		if _, served := t.current(c.caller, first); last.ID != "" && !served {
			changes = append(changes, Change{Event: deleted, ID: first, Previous: changes[len(changes)-1].Text})
		}
		return changes, nil
	})
}

// onceTrusted returns the block as which an original is or was read, unless that has been revoked or held.
func (t *txn) onceTrusted(original tiers.Block) (tiers.Block, bool) {
	for _, b := range slices.AppendSeq([]tiers.Block{original}, t.Children(original.ID)) {
		trusted := slices.Contains(b.Uses, tiers.Read) && !b.SingleUse && b.Scope() == original.Scope()
		tainted := b.Status == tiers.Superseded && b.IsNote() && t.Tainted(b.Derivation.Conversation)
		if _, no := t.standing(b); trusted && !no && !tainted && (b.Status == tiers.Active || b.Status == tiers.Superseded) {
			return b, true
		}
	}
	return tiers.Block{}, false
}
