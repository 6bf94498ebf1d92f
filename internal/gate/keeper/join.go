package keeper

import (
	"errors"
	"slices"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A host's connection outlives its sessions, so a call is joined to the session that made it,
// and that is its conversation. Subagents belong to their session, because text flows both ways
// between them. Some hosts name the session in each call. Others give only an id for the call,
// which a hook announces just before, with the session and the prompt that it is working on.
// The rest give neither, so the hook and the server each make a fingerprint of the call to serve as its id.
//
// Hooks can fail, so two rules keep a failure from gaining anything:
//
//   - A task that came from a prompt ends at the first call that was not announced under that prompt.
//   - A call that cannot be joined strays into the connection's own conversation. That has no request,
//     and it shares its marks, both ways, with each session that may have made the call.

// hostState is a conversation's part in this.
type hostState struct {
	// Session is the host's id, in a conversation that is a session.
	Session string `json:"session,omitempty"`
	// Served lists, in a connection's conversation, the sessions' conversations that have called through it.
	Served []string `json:"served,omitempty"`
	// Strayed means that its last call was joined to none, and so may be from the next session.
	Strayed bool `json:"strayed,omitempty"`
	// Heeds holds the conversations whose marks it takes on, and how many of their releases it has so far.
	Heeds map[string]uint64 `json:"heeds,omitempty"`
}

const announced kv.Table[expected] = "announced" // agent, namespace, alias

// expected is what the hooks have said is coming.
type expected struct {
	Calls []announcedCall `json:"calls,omitempty"`
	// Prompted is the conversation that had the latest prompt, until it calls. No connection may have served it yet.
	Prompted string `json:"prompted,omitempty"`
}

type announcedCall struct {
	Call    string    `json:"call"`
	Session string    `json:"session"`
	Prompt  string    `json:"prompt,omitempty"`
	At      time.Time `json:"at,omitzero"`
}

// An Announcement is a host's word on what one of its sessions is about to do.
type Announcement struct {
	Session string `json:"session" minLength:"1" doc:"The host's id for the session"`
	Call    string `json:"call,omitempty" doc:"The host's id for a call that follows. Without one, the session has a new prompt, and the task from the last ends."`
	Prompt  string `json:"prompt,omitempty" doc:"An id for the prompt that the call serves. A request with another id ends at that call."`
	Text    string `json:"text,omitempty" doc:"That prompt, if the user typed it. Reviewers see it, and it gives no authority."`
	Task    string `json:"task,omitempty" doc:"If the session announced a call with this id, the new prompt is what that call gave a subagent, and changes nothing."`
	Unsure  bool   `json:"unsure,omitempty" doc:"The session may be a subagent's own, so its call is joined to it only if it has had a prompt."`
}

// Announced is what a front end needs to make a request of a host's session.
type Announced struct {
	Conversation string `json:"conversation"`
	Requested    bool   `json:"requested" doc:"Its latest request had the prompt's id"`
	Delegated    bool   `json:"delegated,omitempty" doc:"The prompt is a subagent's task"`
}

func checkHostIDs(ids ...string) error {
	for _, id := range ids {
		if len(id) > maxHostID || checkName("", id) != nil {
			return invalid("a host's id must be at most %d bytes of text without control characters", maxHostID)
		}
	}
	return nil
}

// session opens the conversation of a host's session in p's scope, and returns its id too.
func (g *Gate) session(p caller, id string) (*Conversation, string, error) {
	id = p.sessionID(id)
	c, err := g.Conversation(p.Agent, gate.Session{ID: id, Namespace: p.Namespace, Subject: p.Subject})
	return c, id, err
}

// sessionID adds p's scope to a host's id, since a conversation has one scope and a session can have hooks for two.
func (p caller) sessionID(id string) string {
	if p.scope() == (tiers.Scope{Namespace: DefaultNamespace}) {
		return id
	}
	return id + "-" + local.NewID('s', p.Namespace, p.Subject)[:9]
}

// Announce records an announcement. It takes only an agent's word, since it can end a task and never begin one.
func (g *Gate) Announce(agent gate.Agent, scope tiers.Scope, a Announcement) (Announced, error) {
	p, err := reporter(agent, scope)
	if err = errors.Join(err, checkHostIDs(a.Session, a.Call, a.Prompt, a.Task)); err != nil {
		return Announced{}, err
	}
	c, conversation, err := g.session(p, a.Session)
	if err != nil {
		return Announced{}, err
	}
	return write(g, func(t *txn) (Announced, error) {
		coming := t.expected(p)
		last, prompted := sessionPrompts.Get(t.rows, t.reportKey(p, a.Session))
		switch {
		case a.Task != "" && coming.has(a.Session, a.Task):
			return Announced{Conversation: conversation, Delegated: true}, nil
		case a.Call == "":
			coming.Prompted = c.Conversation
			t.endTask(c.caller, "")
		case a.Unsure && !prompted: // it would part a subagent from what its session has read
			return Announced{Conversation: conversation}, nil
		default:
			// The user's hooks and a project's both run.
			coming.Calls = slices.DeleteFunc(coming.Calls, func(c announcedCall) bool { return c.Session == a.Session && c.Call == a.Call && c.Prompt == a.Prompt })
			coming.Calls = lastOf(append(coming.Calls, announcedCall{a.Call, a.Session, a.Prompt, g.now()}), maxAnnounced)
		}
		announced.Put(t.rows, t.reportKey(p), coming)
		if a.Call == "" || last.ID != a.Prompt {
			t.reportPrompt(p, a.Session, a.Prompt, a.Text)
		}
		return Announced{Conversation: conversation, Requested: a.Prompt != "" && t.state(c.caller).Task.ID == a.Prompt}, nil
	})
}

func (t *txn) expected(p caller) expected {
	coming, _ := announced.Get(t.rows, t.reportKey(p))
	now := t.gate.now()
	coming.Calls = slices.DeleteFunc(slices.Clone(coming.Calls), func(c announcedCall) bool { return now.Sub(c.At) > announcedFor })
	return coming
}

func (e expected) has(session, call string) bool {
	return slices.ContainsFunc(e.Calls, func(c announcedCall) bool { return c.Session == session && c.Call == call })
}

func lastOf[T any](all []T, n int) []T { return all[max(0, len(all)-n):] }

// Join returns the conversation for a call that came through the connection c, with the host's
// ids for its session and for the call itself. Either may be empty. With no session to be found, that is c.
func (c *Conversation) Join(session, call string) (*Conversation, error) {
	if checkHostIDs(session) != nil {
		session = ""
	}
	from, err := write(c.gate, func(t *txn) (announcedCall, error) {
		from := t.claimCall(c.caller, session, call)
		if from.Session == "" {
			t.stray(c.caller)
		}
		return from, nil
	})
	if err != nil || from.Session == "" {
		return c, err
	}
	joined, _, err := c.gate.session(c.caller, from.Session)
	if err != nil {
		return nil, err
	}
	return joined, c.gate.update(func(t *txn) error {
		t.serve(c.caller, joined.caller, from.Session)
		t.endTask(joined.caller, from.Prompt)
		t.takeMarks(joined.caller)
		return nil
	})
}

// claimCall uses up a call's announcement. One that two sessions made says nothing.
func (t *txn) claimCall(p caller, session, call string) announcedCall {
	coming := t.expected(p)
	var found, rest []announcedCall
	for _, a := range coming.Calls {
		if a.Call == call && (session == "" || a.Session == session) {
			found = append(found, a)
		} else {
			rest = append(rest, a)
		}
	}
	if found != nil {
		announced.Put(t.rows, t.reportKey(p), expected{rest, coming.Prompted})
	}
	if len(found) != 1 {
		return announcedCall{Session: session}
	}
	return found[0]
}

// serve notes that a session has called through a connection.
func (t *txn) serve(connection, session caller, id string) {
	if coming, _ := announced.Get(t.rows, t.reportKey(connection)); coming.Prompted == session.Conversation {
		announced.Put(t.rows, t.reportKey(connection), expected{Calls: coming.Calls})
	}
	through := t.state(connection)
	if state := t.state(session); state.Host.Session == "" {
		// It began before its first call, so it may have read whatever was reported meanwhile.
		t.seeReports(session, &state, sessionReports, 0, id)
		state.Host.Session, state.Reports = id, min(state.Reports, through.Reports)
		conversations.Put(t.rows, kv.Key{session.Conversation}, state)
	}
	if through.Host.Strayed {
		t.heed(session.Conversation, connection.Conversation)
	}
	if served := through.Host.Served; through.Host.Strayed || !slices.Contains(served, session.Conversation) {
		served = slices.DeleteFunc(slices.Clone(served), func(s string) bool { return s == session.Conversation })
		t.changeState(connection, func(s *conversationState) {
			s.Host.Strayed, s.Host.Served = false, lastOf(append(served, session.Conversation), maxServed)
		})
	}
}

// stray readies a connection's own conversation for a call that could be from any of its sessions.
func (t *txn) stray(connection caller) {
	host := t.state(connection).Host
	for _, session := range host.Served {
		t.heed(connection.Conversation, session)
		t.heed(session, connection.Conversation)
	}
	if coming, _ := announced.Get(t.rows, t.reportKey(connection)); coming.Prompted != "" {
		t.heed(connection.Conversation, coming.Prompted)
	}
	if !host.Strayed {
		t.changeState(connection, func(s *conversationState) { s.Host.Strayed = true })
	}
	t.takeMarks(connection)
}

func (t *txn) heed(conversation, other string) {
	t.changeState(caller{Conversation: conversation}, func(s *conversationState) {
		s.Host.Heeds = with(s.Host.Heeds, other, s.Host.Heeds[other])
	})
}

// takeMarks counts all that was read in the conversations that p heeds as read in its own.
func (t *txn) takeMarks(p caller) {
	state := t.state(p)
	if state.Host.Heeds == nil {
		return
	}
	for conversation, taken := range state.Host.Heeds {
		state.Host.Heeds[conversation] = t.takeMarksOf(p, &state, conversation, taken)
	}
	conversations.Put(t.rows, kv.Key{p.Conversation}, state)
}

// takeMarksOf does so for one conversation, past the releases already taken, and returns their new number.
func (t *txn) takeMarksOf(p caller, state *conversationState, conversation string, taken uint64) uint64 {
	other := t.state(caller{Conversation: conversation})
	state.Mediated = state.Mediated && other.Mediated
	state.Shadowed = state.Shadowed || other.Shadowed
	state.ReadPrivate = state.ReadPrivate || other.ReadPrivate
	return t.SeeAll(p.Conversation, conversation, taken)
}
