package keeper

import (
	"errors"
	"slices"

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
		switch met := sessionPrompts.Has(t.rows, t.reportKey(p, fork.Session)); {
		case met && fork.Resumed:
			return nil
		case !met: // so that it can be resumed, or forked, before its first prompt
			putForAWhile(t, p, sessionPrompts, reportedPrompt{}, fork.Session)
		}
		t.inherit(heir.caller, fork)
		return nil
	})
}

func (t *txn) inherit(heir caller, fork Fork) {
	parents := []string{fork.Of}
	if fork.Of == "" {
		for key := range sessionPrompts.Under(t.rows, t.reportKey(heir)...) {
			parents = append(parents, key[len(key)-1])
		}
	}
	state := t.state(heir)
	t.seeReports(heir, &state, sessionReports, 0, fork.Of)
	for _, session := range slices.DeleteFunc(parents, func(s string) bool { return s == "" || s == fork.Session }) {
		conversation := heir.Agent.Name + "/" + heir.sessionID(session)
		if parent, ok := conversations.Get(t.rows, kv.Key{conversation}); ok {
			t.takeMarksOf(heir, &state, conversation, 0)
			state.Reports = min(state.Reports, parent.Reports) // for the reports that name no session
		}
	}
	state.Context.Compacted = t.Releases(heir.Conversation) // it may lack any of that
	conversations.Put(t.rows, kv.Key{heir.Conversation}, state)
}
