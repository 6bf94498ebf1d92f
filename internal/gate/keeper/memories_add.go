package keeper

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/reader"
	"github.com/witan/witan/internal/text/fact"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// An Extractor draws facts from a conversation's lines. It reads untrusted text, so all that it returns is untrusted too.
type Extractor interface {
	Facts(ctx context.Context, lines, known []string) ([]reader.Fact, error)
}

// ErrExtraction means that the model drew no usable facts, and so nothing was stored.
var ErrExtraction = errors.New("the model could not draw facts from the messages, and nothing was stored")

// A Message is one turn of a conversation with a customer.
type Message struct {
	Role    string `json:"role" minLength:"1" maxLength:"64"`
	Content string `json:"content"`
}

// An Addition is something to remember about a conversation's subject.
type Addition struct {
	Messages []Message                  `json:"messages" minItems:"1" maxItems:"1000"`
	Infer    bool                       `json:"infer,omitempty" doc:"Have the reader's model draw facts from the messages. With no model, the user's messages are the facts. Without this, every message but the system's is one."`
	Metadata map[string]json.RawMessage `json:"metadata,omitempty"`
	Replaces string                     `json:"replaces,omitempty" doc:"The memory that the one message corrects. It keeps its metadata and expiry, unless others are given."`
	Expires  time.Time                  `json:"expires,omitzero"`
	Forever  bool                       `json:"forever,omitempty" doc:"The correction has no expiry, even if the memory had one"`
}

const messagesSource = "host:messages"

// AddMemories takes facts through the gate as notes. They are a customer's words or a model's, so
// they are reviewed whatever kind of agent adds them. It waits a while for automatic reviewers.
func (c *Conversation) AddMemories(ctx context.Context, a Addition) ([]Change, error) {
	if err := errors.Join(c.needSubject(), checkExpiry(a.Expires)); err != nil {
		return nil, err
	}
	if a.Replaces != "" && (a.Infer || len(a.Messages) > 1) {
		return nil, invalid("a correction is one message, with nothing to infer")
	}
	facts, transcript, err := c.factsOf(ctx, a)
	if err != nil {
		return nil, err
	}
	twins := make([][]search.Hit, len(facts))
	indexes, err := c.gate.tier.Indexes(local.Trusted(c.scope()))
	if err != nil {
		return nil, err
	}
	for i, f := range facts {
		twins[i] = search.Rank(clip(f.text, queryBytes), defaultHits, nil, indexes...)
	}
	changes, err := write(c.gate, func(t *txn) (changes []Change, err error) {
		t.changeState(c.caller, func(s *conversationState) { s.Mediated = false })
		var cited string
		if transcript != "" && len(facts) > 0 {
			cited = t.quarantine(c.caller, c.block(tiers.Untrusted, tiers.ByHook, typeOutput, transcript, messagesSource)).ID
			t.See(c.Conversation, cited)
		}
		changes = make([]Change, len(facts))
		for i, f := range facts {
			f.span.Block = cited
			if changes[i], err = t.addFact(c.caller, a, f, twins[i]); err != nil {
				return nil, invalid("%v", err)
			}
		}
		return changes, nil
	})
	if err != nil {
		return nil, err
	}
	return c.awaitFacts(ctx, changes)
}

type newFact struct {
	text string
	span tiers.Span
}

// factsOf also returns the text that the facts cite, if a model drew them.
func (c *Conversation) factsOf(ctx context.Context, a Addition) (facts []newFact, transcript string, _ error) {
	messages := slices.DeleteFunc(slices.Clone(a.Messages), func(m Message) bool {
		return m.Role == "system" || m.Role == "developer" || strings.TrimSpace(m.Content) == ""
	})
	extractor := c.gate.Setup().Extractor
	if !a.Infer || extractor == nil || len(messages) == 0 {
		for _, m := range messages {
			if !a.Infer || m.Role == "user" {
				facts = append(facts, newFact{text: strings.TrimSpace(m.Content)})
			}
		}
		return facts, "", nil
	}
	lines, starts := make([]string, len(messages)), []int{0}
	for i, m := range messages {
		// One line each, or a message could pose as another speaker's.
		lines[i] = strings.Join(strings.Fields(m.Role+": "+m.Content), " ")
		starts = append(starts, starts[i]+len(lines[i])+len("\n"))
	}
	if transcript = strings.Join(lines, "\n"); len(transcript) > maxText {
		return nil, "", invalid("the messages are over the limit of %d bytes; add them in parts", maxText)
	}
	known, err := c.Memories(ctx, MemoryQuery{Limit: maxKnownFacts})
	if err != nil {
		return nil, "", err
	}
	var texts []string
	for _, m := range known {
		if m.occasion == occasionIn(a.Metadata) {
			texts = append(texts, clip(m.Text, maxRelatedText))
		}
	}
	drawn, err := extractor.Facts(ctx, lines, texts)
	if err != nil {
		return nil, "", fmt.Errorf("%w: %w", ErrExtraction, err)
	}
	for _, f := range drawn {
		facts = append(facts, newFact{f.Text, tiers.Span{Start: starts[slices.Min(f.Lines)], End: starts[slices.Max(f.Lines)+1] - len("\n")}})
	}
	return facts, transcript, nil
}

// addFact returns a change that is pending under its note's id, if it has stored one.
func (t *txn) addFact(p caller, a Addition, f newFact, twins []search.Hit) (Change, error) {
	change := Change{Event: pending, Text: f.text, Time: t.Now}
	own, r := fact.Metadata(a.Metadata), t.newRequest(gate.KindNote, p, tiers.Read)
	if a.Replaces != "" {
		old, ok := t.current(p, a.Replaces)
		if !ok || !p.owns(old) {
			return change, errors.New("this subject has no such memory; it may have been deleted, or still wait for review")
		}
		if r.OwnMetadata = own != nil; own == nil {
			_, own = fact.Split(old.Text)
		}
		if !a.Forever {
			a.Expires = cmp.Or(a.Expires, old.ExpiresAt)
		}
	}
	for _, hit := range twins {
		// Metadata such as a ticket's number does not make a fact new. Another occasion does, since each is listed and deleted by itself.
		b, ok := t.readable(p, hit.ID)
		text, _ := fact.Split(b.Text)
		if !ok || !p.owns(b) || a.Replaces != "" || !strings.EqualFold(strings.TrimRight(text, ". "), strings.TrimRight(f.text, ". ")) {
			continue
		}
		if t.occasionOf(b) != occasionIn(own) {
			continue
		}
		if a.Expires.Equal(b.ExpiresAt) {
			return Change{Event: unchanged, ID: t.firstVersion(b), Text: text}, nil
		}
		a.Replaces = b.ID
	}
	note := p.block(tiers.Composed, tiers.ByWrite, string(gate.KindNote), fact.Join(f.text, own), p.source())
	if note.ExpiresAt = a.Expires; f.span.Block != "" {
		note.Derivation.Cited = []tiers.Span{f.span}
	}
	reply, err := t.compose(r, note, a.Replaces)
	switch stored, isBlock := t.Block(reply.ID); {
	case reply.Reply != gate.ReplyAck:
		change.Event = refused
	case !isBlock || !p.owns(stored): // everybody's memory has it
		change.Event = unchanged
	case stored.Status == tiers.Active:
		change.Event, change.ID = unchanged, t.firstVersion(stored)
	default:
		change.ID = reply.ID
	}
	return change, err
}

// awaitFacts says what has become of each pending fact once the automatic reviewers have answered, or the wait is over.
func (c *Conversation) awaitFacts(ctx context.Context, changes []Change) ([]Change, error) {
	for deadline := time.Now().Add(c.gate.Setup().Wait); ; {
		next, reviewing := c.gate.Changed(), false
		now, err := read(c.gate, func(t *txn) ([]Change, error) {
			now := slices.Clone(changes)
			for i, change := range changes {
				if change.Event != pending {
					continue
				}
				if r := t.waitingOn(change.ID); r == nil {
					now[i] = t.outcomeOf(c.caller, change)
				} else if len(t.Reviewers) > 0 && unasked.Has(t.rows, r.place()) && r.Trouble == "" {
					reviewing = true
				}
			}
			return now, nil
		})
		if err != nil || !reviewing || c.gate.Setup().Wait == 0 {
			return now, err
		}
		select {
		case <-next:
		case <-time.After(time.Until(deadline)):
			return now, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (t *txn) outcomeOf(p caller, change Change) Change {
	note, _ := t.Block(change.ID)
	if _, trusted := t.onceTrusted(note); !trusted {
		return Change{Event: refused, Text: change.Text, Time: change.Time}
	}
	change.Event, change.ID = added, t.firstVersion(note)
	for version := range t.versionsFrom(change.ID) {
		if version.ID == note.ID {
			break
		}
		if b, ok := t.onceTrusted(version); ok && p.owns(b) {
			change.Event = updated
			change.Previous, _ = fact.Split(b.Text)
		}
	}
	return change
}
