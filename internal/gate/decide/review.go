package decide

import (
	"fmt"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/tiers"
)

// advance finds the next candidate that an automatic reviewer must see. If there
// is none, it settles the request, or says why that is left to a person.
func (s *step) advance() {
	if s.Kind == gate.KindClaim {
		s.advanceClaim()
		return
	}
	for i, v := range s.values {
		left := slices.IndexFunc(v.Candidates, func(c Candidate) bool {
			return c.Held || slices.ContainsFunc(c.Agreed, Principal.IsPerson) || s.screen(v, c).outcome != stopped
		})
		if left < 0 {
			s.do(stop(Whole, NothingToAccept, nil), Close{gate.Rejected, Gate})
			return
		}
		c := v.Candidates[left]
		if c.Skipped && len(c.Agreed) == 0 {
			s.answer.Reasons = []Reason{SkippedBefore}
			return
		}
		// The reviewers that accepted a held note once would only undo the revocation.
		if reviewer, more := s.nextReviewer(c); more && (!c.Held || len(c.Agreed) > 0) {
			s.answer.Next = &Question{Ref{i, left}, reviewer}
			return
		}
	}
	s.settle()
}

// advanceClaim puts a member's offer to automatic reviewers only if their accept
// would count. If their rejects alone did, the community's tally would be biased.
func (s *step) advanceClaim() {
	v, c := s.at(only)
	var checks []Check
	if refusedWithin(c.Refusals, tiers.Scope{}, s.uses(v)) {
		s.answer.Reasons = []Reason{RefusedElsewhere}
	} else if reviewer, more := s.nextReviewer(c); more &&
		s.allows(&checks, policy.Confirm, v.Use, c) && s.allowsUses(&checks, policy.Decide, v, c, s.Reviewers...) {
		// Decide would not do: a policy that was written before documents permits it for any text.
		if c.Long && !s.allows(&checks, policy.Delegate, v.Use, c, s.Reviewers...) {
			s.answer.Reasons = []Reason{TooLong}
			return
		}
		s.answer.Next = &Question{only, reviewer}
	}
}

func (s *step) nextReviewer(c Candidate) (Principal, bool) {
	for _, reviewer := range s.Reviewers {
		if !slices.Contains(c.Agreed, reviewer) {
			return reviewer, true
		}
	}
	return Principal{}, false
}

// answerAsReviewer takes an automatic reviewer's verdict on the one text that it saw.
func (s *step) answerAsReviewer() {
	v, c := s.at(s.Seen)
	switch {
	case s.removes() && s.Verb == Accept:
		// It judged the flagged text, so one that accepts everything removes nothing.
		s.answer.Reasons = []Reason{FoundSound}
	case s.removes() || s.Verb == Accept:
		s.do(Agree{s.Seen, s.who})
	default:
		s.drop(s.Seen)
		s.refuse(s.Seen)
		if s.Kind == gate.KindCall && len(v.Candidates) == 1 {
			s.refuseCall()
		}
		// A signed reject would suspend this peer's own accept.
		if !slices.ContainsFunc(c.Trusted, isLocal) {
			s.signReject(s.Seen)
		}
	}
}

// dropRepeat keeps nothing new. There is nothing wrong with the text, so no no stands against it and none is signed.
func (s *step) dropRepeat() {
	if s.Kind != gate.KindNote && s.Kind != gate.KindLesson {
		s.answer.Err = fmt.Errorf("%w: only a note, a lesson or a claim can be a duplicate", gate.ErrInvalid)
		return
	}
	record := Record{Ref: only, Result: Rejected, Reason: Repeats, By: s.who, Reviewers: namesOf(s.who), Basis: s.Original}
	s.do(record, Drop{only}, Close{gate.Rejected, s.who})
}

// rejectAsPerson makes the no stand for a text only if the pane showed just that
// one: a bad recipient must not ban the good address or the subject line beside it.
func (s *step) rejectAsPerson() {
	shown := 0
	for i, v := range s.values {
		for j := range v.Candidates {
			shown++
			s.drop(Ref{i, j})
		}
	}
	if shown == 0 {
		s.do(Record{Ref: Whole, Result: Rejected, Reason: NothingToAccept, By: s.who})
	}
	if s.Kind == gate.KindCall {
		s.refuseCall()
	}
	s.do(Close{gate.Rejected, s.who})
	if shown != 1 || len(s.values) != 1 || !s.judgesText(s.values[0]) {
		return
	}
	s.refuse(only)
	s.signReject(only)
	_, c := s.at(only)
	var trusted []string
	for _, b := range c.Trusted {
		if isLocal(b) && s.scopeOf(c).Covers(b.Scope()) {
			trusted = append(trusted, b.ID)
		} else if b.Subject == "" && isLocal(b) {
			s.answer.Reasons = []Reason{TrustedWider}
		}
	}
	if len(trusted) > 0 {
		s.do(Revoke{trusted})
	}
}

func isLocal(b tiers.Block) bool { return b.Label != tiers.Community }

// judgesText is false where a reject only leaves things as they are, or is about one call's amount.
func (s *step) judgesText(v Value) bool {
	return !s.removes() && s.Kind != gate.KindShare && !IsAmount(v.Sources)
}

func (s *step) drop(ref Ref) {
	s.do(Record{Ref: ref, Result: Rejected, Reason: ByReviewer, By: s.who, Reviewers: namesOf(s.who)}, Drop{ref})
}

func (s *step) refuse(ref Ref) {
	if v, c := s.at(ref); s.judgesText(v) {
		s.do(Refuse{ref, Refusal{s.scopeOf(c), v.Use, WasRejected, s.who}})
	}
}

func (s *step) refuseCall() { s.do(Refuse{Whole, Refusal{s.Scope, AnyUse, WasRejected, s.who}}) }

// signReject sends a reject wherever an accept could have gone, or an attacker
// who tried many peers would collect only the accepts.
func (s *step) signReject(ref Ref) {
	v, c := s.at(ref)
	mayShare := s.Kind == gate.KindLesson && s.who.IsAutomatic() && s.reviewersMayShare(new([]Check), v, c)
	mayVouch := s.who.IsPerson() || s.vouches()
	if s.judgesText(v) && (s.leavesUnasked(v, c) && mayVouch || mayShare) {
		s.do(Sign{ref, gate.Reject, s.who})
	}
}

// acceptAsPerson takes a person's accept of the first candidate of each value.
func (s *step) acceptAsPerson() {
	if s.answer.Err = s.checkExtent(); s.answer.Err != nil {
		return
	}
	agreed := slices.Clone(s.values)
	for i, v := range s.values {
		c := v.Candidates[0]
		if s.answer.Err = s.checkAccept(v, c); s.answer.Err != nil {
			s.effects = nil
			return
		}
		if why, alone := s.needsOwnLook(v, c); alone && s.Batch {
			s.answer.Reasons, s.effects = []Reason{why}, nil
			return
		}
		s.do(Agree{Ref{i, 0}, s.who})
		c.Agreed = append(slices.Clip(c.Agreed), s.who)
		agreed[i].Candidates = []Candidate{c}
	}
	s.values = agreed
	s.settle()
}

// needsOwnLook says why a batch must leave a candidate waiting, if so. A batch
// may restore a held note, but being held excuses it from no other rule.
func (s *step) needsOwnLook(v Value, c Candidate) (Reason, bool) {
	if s.Kind == gate.KindShare {
		if why, private := s.private(c); private {
			return why, true
		}
	}
	c.Held = false
	return s.needsPerson(v, c)
}

func (s *step) checkAccept(v Value, c Candidate) error {
	var checks []Check
	switch {
	case !s.allowsUses(&checks, policy.Confirm, v, c):
		return fmt.Errorf("%w (%s)", gate.ErrDenied, lastReason(checks))
	case s.Share && s.Kind != gate.KindLesson && s.Kind != gate.KindShare && s.Kind != gate.KindFlag && !s.Batch:
		return fmt.Errorf("%w: only a lesson is shared by its accept; accept this, then run: peer share", gate.ErrInvalid)
	case s.Share && !s.Joined:
		return fmt.Errorf("%w: this peer is in no community to share with; accept without sharing", gate.ErrInvalid)
	case s.Batch:
		return nil // it skips what follows
	case s.erased(v, c):
		return gate.ErrErased
	case s.objected(c):
		return fmt.Errorf("%w; to take that back, run: peer withdraw %s", gate.ErrObjected, c.Objection)
	}
	return nil
}

// An approval is a candidate with enough reviewers behind it.
type approval struct {
	Ref
	by     Principal // in whose name it is signed
	checks []Check
}

// settle accepts the request if each of its values has an approved candidate.
func (s *step) settle() {
	approvals := make([]approval, len(s.values))
	for i := range s.values {
		var ok bool
		if approvals[i], ok = s.approve(i); !ok {
			return
		}
	}
	first := approvals[0]
	if s.Kind == gate.KindCall && first.by.IsPerson() && !s.Batch {
		s.do(Lift{Whole, s.Scope, []string{AnyUse}})
	}
	for _, a := range approvals {
		s.grant(a)
	}
	s.waive()
	s.do(Close{gate.Accepted, first.by})
	if s.removes() {
		v, reason := s.at(first.Ref)
		_, private := s.private(reason)
		s.do(Uphold{first.by, s.leavesUnasked(v, reason) || first.by.IsPerson() && (!private || s.Share && !s.Batch)})
	}
}

// approve finds a candidate that a person accepted, or every automatic reviewer
// did, and for which policy says that they suffice.
func (s *step) approve(value int) (approval, bool) {
	v := s.values[value]
	for i, c := range v.Candidates {
		a := approval{Ref: Ref{value, i}}
		if person := slices.IndexFunc(c.Agreed, Principal.IsPerson); person >= 0 {
			a.by = c.Agreed[person]
		} else if why, needed := s.needsPerson(v, c); needed {
			s.answer.Reasons = append(s.answer.Reasons, why)
			continue
		} else if _, more := s.nextReviewer(c); more || len(c.Agreed) == 0 {
			continue
		} else {
			a.by = c.Agreed[0]
		}
		if s.allowsUses(&a.checks, policy.Confirm, v, c) && s.allowsUses(&a.checks, policy.Decide, v, c, c.Agreed...) {
			return a, true
		}
		s.answer.Reasons = append(s.answer.Reasons, lastReason(a.checks))
	}
	return approval{}, false
}

// grant carries out the accept of one value.
func (s *step) grant(a approval) {
	v, c := s.at(a.Ref)
	record := Record{Ref: a.Ref, Result: Accepted, Reason: lastReason(a.checks), By: a.by, Reviewers: namesOf(c.Agreed...), Checks: a.checks}
	switch {
	case s.removes():
		s.do(record)
	case s.Kind == gate.KindShare:
		s.do(record)
		s.share(a, a.by.IsPerson() || s.reviewersMayShare(new([]Check), v, c))
	default:
		s.keep(record)
		s.replace(a.by)
		if a.by.IsPerson() {
			s.do(Lift{a.Ref, s.scopeOf(c), s.uses(v)})
		}
		s.tellCommunity(a)
	}
}

// tellCommunity says what leaves the peer when a text is kept. Keeping and sharing are two decisions.
func (s *step) tellCommunity(a approval) {
	v, c := s.at(a.Ref)
	switch lesson := s.Kind == gate.KindLesson; {
	case lesson && s.leavesUnasked(v, c):
		s.do(Offer{a.Ref, a.by})
	case lesson && a.by.IsPerson():
		s.share(a, s.Share)
	case lesson && s.reviewersMayShare(new([]Check), v, c):
		s.do(AskToShare{a.Ref})
	case s.leavesUnasked(v, c) && s.vouches() && (a.by.IsAutomatic() || len(s.values) == 1 && !s.Picked):
		// A person's reject of several texts signs nothing, so neither may the accept.
		s.do(Sign{a.Ref, gate.Accept, a.by})
	}
}

// share offers a lesson on an answer that says to. A batch leaves out whatever needs a look of its own.
func (s *step) share(a approval, said bool) {
	if !said {
		return
	}
	v, c := s.at(a.Ref)
	why, stays := s.private(c)
	if !stays && refusedWithin(c.Refusals, tiers.Scope{}, s.uses(v)) {
		why, stays = RefusedElsewhere, true
	}
	if s.Batch && stays {
		s.answer.Reasons = append(s.answer.Reasons, why)
		return
	}
	s.do(Offer{a.Ref, a.by})
}
