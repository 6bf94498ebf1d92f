package keeper

import (
	"errors"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// A host, such as a coding agent's program, can report what its agent was asked
// and what it read with its own tools. Reports add to panes and lineage, and grant no trust.
//
// A report that names a session of the host is kept from other sessions. It is also filed under
// the session "", for the conversations that are nobody's session, since any of them may be the one.
const (
	reports        kv.Table[string]         = "reports"           // agent, namespace, alias, seq → block
	sessionReports kv.Table[string]         = "session-reports"   // agent, namespace, alias, session, seq → block
	hostRequests   kv.Table[string]         = "reported-requests" // agent, namespace, alias → block
	sessionPrompts kv.Table[reportedPrompt] = "session-prompts"   // agent, namespace, alias, session
)

// A reportedPrompt is a session's latest. It has no Block if the user did not type it.
type reportedPrompt struct {
	ID    string `json:"id,omitempty"`
	Block string `json:"block,omitempty"`
}

const (
	typeRequest = "request"
	typePrompt  = "prompt" // a request with an id, as one that a hook made has
)

// reporter is the host of an agent, speaking of one scope. An empty namespace is the agent's first.
func reporter(agent gate.Agent, scope tiers.Scope) (caller, error) {
	return callerOf(agent, gate.Session{ID: "host", Namespace: scope.Namespace, Subject: scope.Subject})
}

func (t *txn) reportKey(p caller, more ...string) kv.Key {
	return append(kv.Key{p.Agent.Name, p.Namespace, t.gate.alias(p.Subject)}, more...)
}

// putForAWhile stores a row under p's report key, for as long as conversations are kept.
func putForAWhile[T any](t *txn, p caller, table kv.Table[T], row T, key ...string) {
	table.Put(t.rows, t.reportKey(p, key...), row)
	ageRow(t, keptRow, p.scope(), table, t.reportKey(p, key...))
}

func (p caller) report(kind, text, source string) tiers.Block {
	b := p.block(tiers.Untrusted, tiers.ByHook, kind, clip(text, maxArguments), source)
	b.Derivation.Partial = len(text) > maxArguments
	return b
}

func clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "\uFFFD")
}

// ReportRequest records the host's word on the latest request to an agent in one scope,
// and in one session if it names one. Only the panes from there show it.
func (g *Gate) ReportRequest(agent gate.Agent, scope tiers.Scope, session, text string) error {
	p, err := reporter(agent, scope)
	if err = errors.Join(err, checkHostIDs(session)); err != nil {
		return err
	}
	return g.update(func(t *txn) error {
		t.reportPrompt(p, session, "", text)
		return nil
	})
}

func (t *txn) reportPrompt(p caller, session, id, text string) {
	latest := reportedPrompt{ID: id}
	if text != "" {
		latest.Block = t.quarantine(p, p.shownPrompt(text)).ID
	}
	hostRequests.Put(t.rows, t.reportKey(p), latest.Block)
	if session != "" {
		putForAWhile(t, p, sessionPrompts, latest, session)
	}
}

// ReportOutput records the host's word that an agent read text from some sources, such as sites.
// Whatever that session goes on to compose depends on it. With no session, that
// goes for all the agent's open conversations in the scope.
func (g *Gate) ReportOutput(agent gate.Agent, scope tiers.Scope, session, text string, sources ...string) error {
	p, err := reporter(agent, scope)
	if len(sources) > maxReportedSources {
		return invalid("a report names at most %d sources", maxReportedSources)
	}
	for _, source := range sources {
		err = errors.Join(err, checkName("source", "host:"+source))
	}
	if err = errors.Join(err, checkHostIDs(session)); err != nil {
		return err
	}
	return g.update(func(t *txn) error {
		for _, source := range sources {
			id := t.reportedOutput(p, "host:"+source, text, t.KeepOutput).ID
			if seq := kv.Seq(t.Next("reports")); session == "" {
				putForAWhile(t, p, reports, id, seq)
			} else {
				putForAWhile(t, p, sessionReports, id, session, seq)
				putForAWhile(t, p, sessionReports, id, "", seq)
			}
		}
		return nil
	})
}

// dependOnReports counts what the host has reported, for p's subject or for none, as read in p's conversation.
func (t *txn) dependOnReports(p caller) {
	latest := t.Count("reports")
	if latest == 0 {
		return
	}
	state := t.state(p)
	if state.Reports == latest {
		return
	}
	t.seeReports(p, &state, reports, state.Reports)
	t.seeReports(p, &state, sessionReports, state.Reports, state.Host.Session)
	if state.Host.Session == "" {
		for _, session := range helped.Scan(t.rows, kv.Range{Under: t.reportKey(p), From: kv.Seq(state.Reports + 1)}) {
			t.catchUp(p, session)
		}
	}
	state.Reports = latest
	conversations.Put(t.rows, kv.Key{p.Conversation}, state)
}

// caughtUp holds the last of a helped session's releases that a conversation counts as its own.
const caughtUp kv.Table[release] = "caught-up" // conversation, session's conversation

type release struct {
	Number uint64 `json:"number"`
	ID     string `json:"id"`
}

// catchUp counts all that a session was given as read in p's conversation, and looks only at what is new.
func (t *txn) catchUp(p caller, session string) {
	key := kv.Key{p.Conversation, session}
	last, _ := caughtUp.Get(t.rows, key)
	if t.SeenAt(session, last.ID) != last.Number { // the session was removed, and has begun again
		last = release{}
	}
	if latest := t.SeeAll(p.Conversation, session, last.Number); latest != last.Number {
		for id := range take(t.SeenUpTo(session, latest), 1) {
			caughtUp.Put(t.rows, key, release{latest, id})
		}
	}
}

func (t *txn) seeReports(p caller, state *conversationState, table kv.Table[string], after uint64, session ...string) {
	for _, subject := range slices.Compact([]string{"", t.gate.alias(p.Subject)}) {
		since := kv.Range{Under: append(kv.Key{p.Agent.Name, p.Namespace, subject}, session...), From: kv.Seq(after + 1)}
		for _, id := range table.Scan(t.rows, since) {
			t.See(p.Conversation, id)
			state.Mediated = false
		}
	}
}

// latestRequests returns the blocks with the owner's typed request in p's conversation, and the host's word on it.
func (t *txn) latestRequests(p caller) (typed, reported string) {
	state := t.state(p)
	if state.Host.Session == "" {
		reported, _ = hostRequests.Get(t.rows, t.reportKey(p))
	} else if prompt, _ := sessionPrompts.Get(t.rows, t.reportKey(p, state.Host.Session)); state.Task.ID == "" || state.Task.Request == "" {
		reported = prompt.Block // otherwise it is the request over again
	}
	return state.Task.Request, reported
}
