package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// A host's hook can add memory to its agent's context unasked. That is a release like a search's,
// but only ever of trusted text: not the conversation's own waiting notes, and no more in shadow mode.

// A Prompt is a host's word on what one of its sessions is about to work on.
type Prompt struct {
	Session   string `json:"session" minLength:"1" doc:"The host's id for the session"`
	Text      string `json:"prompt,omitempty" doc:"It is searched for, and not stored. The session's first call also gives the pinned memories, so that needs none."`
	Compacted bool   `json:"compacted,omitempty" doc:"The host has cut the session's context down, so what was given before can be given again"`
	Subagent  string `json:"subagent,omitempty" doc:"The host's id for a subagent, if the text is for its context and not for the session's own"`
}

// byHook is the ledger's reason for such a release.
const byHook gate.Operation = "hook"

const (
	// inContext holds what the hooks have added to a context since it began or was compacted.
	inContext kv.Set = "in-context" // conversation, subagent, content
	// lent holds what a conversation was first shown in a subagent, and so may not have in its own context.
	lent kv.Set = "lent" // conversation, block
	// helped lists the sessions that were given something. A conversation that is nobody's session may be any of them.
	helped kv.Table[string] = "helped-sessions" // agent, namespace, alias, seq → conversation
)

// contextState is a conversation's part in this.
type contextState struct {
	// Pinned means that it has been given the pinned memories, and Warned that it has been given the notice.
	Pinned bool `json:"pinned,omitempty"`
	Warned bool `json:"warned,omitempty"`
	// Compacted is the number of releases that its context has lost.
	Compacted uint64 `json:"compacted,omitempty"`
}

// Context returns what a host should add to its agent's context, which is often nothing: the
// pinned memories once, and what a prompt is about. Each of the two takes at most [Setup.ContextTokens].
func (g *Gate) Context(agent gate.Agent, scope tiers.Scope, prompt Prompt) (string, error) {
	p, err := reporter(agent, scope)
	if err = errors.Join(err, checkHostIDs(prompt.Session, prompt.Subagent), g.upkeep()); err != nil || g.Setup().ContextTokens == 0 {
		return "", err
	}
	c, _, err := g.session(p, prompt.Session)
	if err != nil {
		return "", err
	}
	p = c.caller
	indexes, err := g.trustedIndexes(p, false)
	if err != nil {
		return "", err
	}
	relevant := search.Relevant(prompt.Text, defaultHits+overrulingDepth, indexes...)
	return write(g, func(t *txn) (string, error) {
		var state contextState // a subagent's is not kept
		if prompt.Compacted {
			state = t.compact(p, prompt.Subagent)
		} else if prompt.Subagent == "" {
			state = t.state(p).Context
		}
		to := recipient{p, prompt.Subagent, state.Compacted}
		var text strings.Builder
		if !state.Pinned {
			text.WriteString(t.give(to, "Pinned in Witan", t.pinnedFor(p), true))
		}
		text.WriteString(t.give(to, "From Witan, and perhaps of use here", t.answers(p, prompt.Text, relevant, defaultHits), false))
		outOfTouch := t.joined() && t.Claims.OutOfTouch()
		if outOfTouch && !state.Warned {
			text.WriteString(gate.NoticeOutOfTouch + "\n")
		}
		if state.Pinned, state.Warned = true, outOfTouch; prompt.Subagent == "" {
			t.changeState(p, func(s *conversationState) { s.Context = state })
		}
		// Each time, since the connection's conversation may have begun after the session was first given something.
		if t.Releases(p.Conversation) > 0 && t.state(p).Host.Session == "" {
			putForAWhile(t, p, helped, p.Conversation, kv.Seq(t.Next("reports")))
		}
		return text.String(), nil
	})
}

// A recipient is one context in a conversation: the session's own, or a subagent's.
type recipient struct {
	caller
	subagent  string
	compacted uint64
}

// has takes what a conversation's tools returned to be in the session's own context.
func (t *txn) has(r recipient, b tiers.Block) bool {
	return inContext.Has(t.rows, kv.Key{r.Conversation, r.subagent, b.Content}) ||
		r.subagent == "" && t.SeenAt(r.Conversation, b.ID) > r.compacted && !lent.Has(t.rows, kv.Key{r.Conversation, b.ID})
}

func (t *txn) compact(p caller, subagent string) contextState {
	inContext.DeleteUnder(t.rows, p.Conversation, subagent)
	return contextState{Compacted: t.Releases(p.Conversation)}
}

// give releases as many blocks as fit the budget and are not in the context yet, and spells them under a heading.
// If all are due, it says where the rest can be read.
func (t *txn) give(to recipient, heading string, blocks []tiers.Block, allDue bool) string {
	text := heading + " (trusted memory; memory_recall gives more of one, and memory_flag reports one that is wrong):\n"
	var given []tiers.Block
	var left []string
	for _, b := range blocks {
		if t.has(to, b) {
			continue
		}
		item, room := contextItem(b), t.ContextTokens-tokensIn(text)
		if tokensIn(item) > room && len(given) == 0 {
			item = cutToTokens(item, room) + " [cut short: read it with memory_recall before you rely on it]\n"
		} else if tokensIn(item) > room {
			left = append(left, b.ID)
			continue
		}
		inContext.Add(t.rows, kv.Key{to.Conversation, to.subagent, b.Content})
		if to.subagent != "" && t.SeenAt(to.Conversation, b.ID) == 0 {
			lent.Add(t.rows, kv.Key{to.Conversation, b.ID})
		}
		text, given = text+item, append(given, b)
	}
	if len(given) == 0 {
		return ""
	}
	if allDue && len(left) > 0 {
		text += fmt.Sprintf("%d more did not fit. Read them with memory_recall, starting at %s.\n", len(left), strings.Join(left[:min(len(left), maxLeftNamed)], ", "))
	}
	t.release(to.caller, byHook, given...)
	return text
}

// contextItem indents a text's later lines, so that it cannot pose as another memory.
func contextItem(b tiers.Block) string {
	r := asReleased([]tiers.Block{b})[0]
	about := slices.DeleteFunc([]string{r.ID, cmp.Or(r.Source, string(r.Label)), r.Document, r.Time.Format(time.DateOnly)}, func(s string) bool { return s == "" })
	return "- [" + visible.Line(strings.Join(about, ", "), 0) + "] " + strings.ReplaceAll(strings.TrimSpace(r.Text), "\n", "\n  ") + "\n"
}

// quarterTokens is a rough count that errs on the high side outside ASCII.
func quarterTokens(r rune) int {
	switch {
	case r < 0x80:
		return 1
	case r < 0x800:
		return 2
	}
	return 4
}

func tokensIn(text string) (quarters int) {
	for _, r := range text {
		quarters += quarterTokens(r)
	}
	return (quarters + 3) / 4
}

// cutToTokens returns the start of a text, up to the end of a word if there is one.
func cutToTokens(text string, tokens int) string {
	left := 4 * tokens
	for i, r := range text {
		if left -= quarterTokens(r); left < 0 {
			if space := strings.LastIndexAny(text[:i], " \n"); space > i/2 {
				i = space
			}
			return text[:i]
		}
	}
	return text
}
