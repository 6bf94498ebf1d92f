package decide

import (
	"cmp"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/gate/target"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/tiers"
)

// ScopeOf returns the scope in which a conversation's request about a text is
// decided. Nothing widens by itself: the text keeps the namespace of its origin,
// and what is decided for one subject stays with that subject.
func ScopeOf(text tiers.Block, conversation tiers.Scope) tiers.Scope {
	return tiers.Scope{Namespace: text.Namespace, Subject: cmp.Or(text.Subject, conversation.Subject)}
}

func (s *step) scopeOf(c Candidate) tiers.Scope {
	if s.removes() {
		return s.Target.Scope() // where the loss would be felt
	}
	return ScopeOf(c.Block, s.Scope)
}

// removes reports whether an accept takes trust away. The one value is then the agent's reason.
func (s *step) removes() bool { return s.Kind == gate.KindFlag || s.Kind == gate.KindForget }

// Uses returns all that an accept of a value would allow. Outside a call, the agent also gets to read it.
func Uses(kind gate.Kind, use string) []string {
	if kind == gate.KindCall || use == tiers.Read {
		return []string{use}
	}
	return []string{tiers.Read, use}
}

func (s *step) uses(v Value) []string { return Uses(s.Kind, v.Use) }

// A ruling is what the gate can say of a candidate without a reviewer.
type ruling struct {
	outcome outcome
	reason  Reason
	basis   tiers.Block
	source  string
	checks  []Check
}

type outcome int

const (
	undecided outcome = iota
	passes
	stopped
)

// screen takes every step of a decision but the reviewers'.
func (s *step) screen(v Value, c Candidate) (r ruling) {
	if !s.allowsUses(&r.checks, policy.Confirm, v, c) {
		r.outcome, r.reason = stopped, lastReason(r.checks)
		return r
	}
	no, refused := s.refusal(v, c)
	if (!refused || !no.IsFirm()) && s.findPrecedent(&r, v, c, refused) {
		return r
	}
	if r.reason = NeedsReview; refused || s.objected(c) {
		r.outcome, r.reason = stopped, RejectedBefore
	}
	return r
}

// refusal returns the no that stands against a candidate, the firmest if there are several.
func (s *step) refusal(v Value, c Candidate) (firmest Refusal, refused bool) {
	if s.removes() {
		return Refusal{}, false
	}
	for _, use := range s.uses(v) {
		if no, ok := Standing(c.Refusals, s.scopeOf(c), use); ok && (!refused || !firmest.IsFirm()) {
			firmest, refused = no, true
		}
	}
	return firmest, refused
}

func (s *step) objected(c Candidate) bool { return c.Objection != "" && !s.removes() }

// findPrecedent passes a candidate on the owner's authority, or an earlier decision about the same bytes.
// A handle bound for a tool never passes so: untrusted content chose it, and
// "Bob" is not the right recipient just because he once was.
func (s *step) findPrecedent(r *ruling, v Value, c Candidate, refused bool) bool {
	literal := s.Kind == gate.KindCall && !v.ByHandle && !c.Protected
	if literal && s.Verb == Ask && s.findAuthority(r, v, c) {
		return true
	}
	reading := (s.Kind == gate.KindConfirm || s.Kind == gate.KindNote && !s.replaces()) && v.Use == tiers.Read
	if !reading && (!literal || v.Odd) {
		return false
	}
	for _, earlier := range c.Trusted {
		switch {
		case earlier.Label == tiers.Typed:
			r.reason = TypedByOwner
		case s.objected(c), refused && !isLocal(earlier), v.OutOfReach(earlier):
			continue
		case earlier.Label == tiers.Confirmed && s.allows(&r.checks, policy.Reuse, v.Use, c):
			r.reason = AcceptedBefore
		case earlier.Label == tiers.Community && s.allows(&r.checks, policy.TrustCommunity, v.Use, Candidate{Block: earlier, Conflict: c.Conflict}):
			r.reason = lastReason(r.checks)
		default:
			continue
		}
		r.outcome, r.basis = passes, earlier
		return true
	}
	return false
}

// needsPerson says why no automatic reviewer's accept of a candidate is enough, if so.
func (s *step) needsPerson(v Value, c Candidate) (Reason, bool) {
	// A no from a narrower scope counts only here, where the text would reach further.
	reach := s.scopeOf(c)
	if s.Kind == gate.KindShare || s.leavesUnasked(v, c) {
		reach = tiers.Scope{}
	}
	switch _, refused := s.refusal(v, c); {
	case s.removes():
		return RemovesWider, s.Batch && s.Target.Scope() != s.Scope
	case s.objected(c):
		return Objected, true
	case refused:
		return RejectedBefore, true
	case slices.ContainsFunc(c.Refusals, func(r Refusal) bool { return r.How == WasErased && reach.Covers(r.Scope) }):
		return ErasedElsewhere, true
	case refusedWithin(c.Refusals, reach, s.uses(v)):
		return RefusedElsewhere, true
	case s.replacesWider(v, c):
		return ReplacesWider, true
	}
	return Held, c.Held
}

// private says why a text stays on this peer even in a shared namespace, if it does.
func (s *step) private(c Candidate) (Reason, bool) {
	if ScopeOf(c.Block, s.Scope).Subject != "" {
		return HasSubject, true
	}
	return HoldsSecret, holdsSecret(c)
}

func holdsSecret(c Candidate) bool { return len(visible.Secrets(c.Text)) > 0 }

// leavesUnasked reports whether a verdict on c is signed, and a lesson offered,
// with no answer that says to share: the owner made its namespace a shared one.
func (s *step) leavesUnasked(v Value, c Candidate) bool {
	if v.Odd || target.IsList(v.Use) || IsAmount(v.Sources) || !s.Shares(c.Namespace) {
		return false
	}
	_, private := s.private(c)
	return !private
}

// reviewersMayShare reports whether policy hands the second question about a lesson to automatic reviewers.
func (s *step) reviewersMayShare(checks *[]Check, v Value, c Candidate) bool {
	return s.Joined && len(s.Reviewers) > 0 && !holdsSecret(c) && s.allows(checks, policy.Share, v.Use, c, s.Reviewers...)
}

func (s *step) allowsUses(checks *[]Check, action policy.Action, v Value, c Candidate, reviewers ...Principal) bool {
	return !slices.ContainsFunc(s.uses(v), func(use string) bool { return !s.allows(checks, action, use, c, reviewers...) })
}

// allows asks policy about a candidate, once for each of its sources, and notes the answers.
func (s *step) allows(checks *[]Check, action policy.Action, use string, c Candidate, reviewers ...Principal) bool {
	facts := factsOf(s.For, s.scopeOf(c))
	facts.Type, facts.Label, facts.Origin, facts.Size, facts.Conflict = c.Type, string(c.Label), originOf(c.Block), int64(len(c.Text)), c.Conflict
	facts.Use, facts.Impact, facts.Reviewers = use, impactOf(s.High && use != tiers.Read), namesOf(reviewers...)
	if c.Type == tiers.Item {
		facts.Type = string(gate.KindNote) // or filing a note would escape the rules for notes
	}
	if use != tiers.Read {
		facts.Tool, facts.Effect = s.Tool, string(s.Profile.Effect)
	}
	if !c.ValidFrom.IsZero() {
		facts.AgeSeconds = int64(s.Now.Sub(c.ValidFrom).Seconds())
	}
	sources := c.Sources
	if len(sources) == 0 {
		sources = []string{""} // or having no source would skip policy
	}
	for _, facts.Source = range sources {
		check := s.Policy(action, facts)
		if *checks = append(*checks, check); !check.Allow {
			return false
		}
	}
	return true
}

func factsOf(agent gate.Agent, scope tiers.Scope) policy.Facts {
	return policy.Facts{
		Agent: agent.Name, Mediated: agent.Mediated, Guarded: agent.Guarded,
		Namespace: scope.Namespace, Subject: scope.Subject, Readers: []string{scope.Namespace},
	}
}

func impactOf(high bool) string {
	if high {
		return "high"
	}
	return "normal"
}

func lastReason(checks []Check) Reason { return Reason(checks[len(checks)-1].Reason) }

func originOf(b tiers.Block) string {
	switch b.Derivation.Op {
	case tiers.ByImport:
		return "import"
	case tiers.ByCall, tiers.ByHook:
		return "tool"
	case tiers.ByWrite, tiers.ByArgument:
		return "planner"
	case tiers.ByFill, tiers.ByCrystallize, tiers.ByEach:
		return "reader"
	case tiers.ByRemember, tiers.ByConfirm:
		return "owner"
	}
	return "community"
}
