package decide

import (
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

// A note can correct an earlier text, which is superseded once the note is trusted. That removes
// knowledge, so it reaches only as far as an agent could have written: the agents' notes in its own scope.

// MayReplace reports whether a text can be replaced from a scope with no person's word.
func MayReplace(old tiers.Block, scope tiers.Scope) bool {
	byAgent := len(old.Sources) == 1 && strings.HasPrefix(old.Sources[0], "agent:")
	return byAgent && old.Scope() == scope && (old.Type == string(gate.KindNote) || old.Type == string(gate.KindLesson))
}

func (s *step) replaces() bool { return s.Replaced.ID != "" }

// replacesWider is false of a claim whose replacement goes to the community's vote.
func (s *step) replacesWider(v Value, c Candidate) bool {
	if !isLocal(s.Replaced) && s.Kind == gate.KindLesson && s.leavesUnasked(v, c) {
		return false
	}
	return s.replaces() && !MayReplace(s.Replaced, s.Scope)
}

// replace follows the effect that trusts a note. A claim is not this peer's to supersede.
func (s *step) replace(by Principal) {
	if s.replaces() && isLocal(s.Replaced) {
		s.do(Supersede{by})
	}
}
