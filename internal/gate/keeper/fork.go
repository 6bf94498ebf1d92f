package keeper

import (
	"errors"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// A Fork is a host's word that one of its sessions begins with another's history.
type Fork struct {
	Session string `json:"session" minLength:"1" doc:"The host's id for the session"`
	Of      string `json:"of,omitempty" doc:"The session that it was forked from. Without one, it may be from any in the scope."`
	Resumed bool   `json:"resumed,omitempty" doc:"The host calls it resumed, so it is a fork only if the peer has not met it"`
}

// ReportFork counts all that a fork's parent has read as read in the fork too. Otherwise its
// notes would outlive a revoked source, and it could carry a private tool's output away unasked.
func (g *Gate) ReportFork(agent gate.Agent, scope tiers.Scope, fork Fork) error {
	p, err := reporter(agent, scope)
	if err = errors.Join(err, checkHostIDs(fork.Session, fork.Of)); err != nil {
		return err
	}
	heir, _, err := g.session(p, fork.Session)
	if err != nil {
		return err
	}
	return g.update(func(t *txn) error {
		met := t.state(heir.caller).Host.Session != "" || sessionPrompts.Has(t.rows, t.reportKey(p, fork.Session))
		if met && fork.Resumed {
			return nil
		}
		if !met { // so that it can be resumed before its first prompt
			putForAWhile(t, p, sessionPrompts, reportedPrompt{}, fork.Session)
		}
		t.inherit(heir.caller, fork.Of)
		return nil
	})
}

func (t *txn) inherit(heir caller, session string) {
	parents := t.parentsOf(heir, session)
	for _, parent := range parents {
		t.takeMarks(caller{Conversation: parent}) // of its calls that strayed
	}
	state := t.state(heir)
	t.seeReports(heir, &state, sessionReports, 0, session)
	for _, parent := range parents {
		t.takeMarksOf(heir, &state, parent, 0)
		state.Reports = min(state.Reports, t.state(caller{Conversation: parent}).Reports) // for the reports that name no session
	}
	state.Context.Compacted = t.Releases(heir.Conversation) // it may lack any of that
	conversations.Put(t.rows, kv.Key{heir.Conversation}, state)
}

// parentsOf returns a session's conversation or, with no session, all the agent's others in the scope.
// It goes by the conversations themselves, since any hook of theirs may have failed.
func (t *txn) parentsOf(heir caller, session string) (parents []string) {
	prefix := heir.Agent.Name + "/"
	if session != "" {
		if named := prefix + heir.sessionID(session); conversations.Has(t.rows, kv.Key{named}) {
			return []string{named}
		}
		return nil
	}
	own := t.state(heir)
	for key, other := range conversations.Scan(t.rows, kv.Range{Starting: prefix}) {
		if key[0] != heir.Conversation && other.Namespace == own.Namespace && other.Subject == own.Subject {
			parents = append(parents, key[0])
		}
	}
	return parents
}
