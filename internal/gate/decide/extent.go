package decide

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/gate/target"
)

// extent is how far this accept reaches. A profile already passes what the owner
// expects, so what is left to ask is accepted once unless a person says otherwise.
// For any other request that names none, it is empty: policy's Reuse decides.
func (s *step) extent() gate.Extent {
	if s.Kind == gate.KindCall && s.Profile.Effect != "" {
		return cmp.Or(s.Extent, gate.Once)
	}
	return s.Extent
}

// checkExtent refuses an answer that would reach no further than a shorter one, so that none seems to do more than it does.
func (s *step) checkExtent() error {
	some := func(test func(Value, Candidate) bool) bool {
		return slices.ContainsFunc(s.values, func(v Value) bool { return test(v, v.Candidates[0]) })
	}
	var why string
	switch {
	case s.Extent == "":
	case !slices.Contains([]gate.Extent{gate.Once, gate.ForTask, gate.Always}, s.Extent):
		why = "an accept is once, for this task or always"
	case s.Kind != gate.KindCall:
		why = "only a call is accepted once, for this task or always"
	case s.Extent == gate.Once:
	case s.Batch:
		why = "an accept that reaches past one call must be given to that request alone"
	case slices.Contains(s.Doubts, AlwaysAsks), some(func(v Value, _ Candidate) bool { return v.Lack == ProtectedFile }):
		why = "a call like this always asks, so accept it once"
	case s.Extent == gate.Always && !some(func(v Value, c Candidate) bool { return s.mayLast(new([]Check), v, c) }):
		why = "it has no value that can be kept for later calls"
	case s.Extent == gate.ForTask && s.Task.Over:
		why = "its task has ended, since the conversation has had another request"
	case s.Extent == gate.ForTask && !some(s.mayPermit) && !s.mayWaive():
		why = "nothing in it can be allowed for the task, so accept it once"
	}
	if why != "" {
		return fmt.Errorf("%w: %s", gate.ErrInvalid, why)
	}
	return nil
}

// mayLast reports whether an accept of a value can cover later uses of it.
func (s *step) mayLast(checks *[]Check, v Value, c Candidate) bool {
	return s.allows(checks, policy.Reuse, v.Use, c) && !v.Odd && !IsAmount(v.Sources)
}

func (s *step) mayPermit(v Value, c Candidate) bool {
	return !v.ByHandle && s.mayLast(new([]Check), v, c)
}

func (s *step) mayWaive() bool { return len(s.Doubts) > 0 && !s.Task.Over && !s.High }

// keep trusts an accepted text, for as long as the answer says.
func (s *step) keep(record Record) {
	v, c := s.at(record.Ref)
	trust := Trust{record, s.scopeOf(c), s.uses(v), true}
	switch s.extent() {
	case "":
		trust.SingleUse = !s.mayLast(&trust.Checks, v, c)
	case gate.Always:
		trust.SingleUse = !s.mayLast(&trust.Checks, v, c)
		if list := slices.IndexFunc(v.Sources, target.IsList); list >= 0 && !trust.SingleUse {
			trust.Uses = append(trust.Uses, v.Sources[list])
		}
	}
	s.do(trust)
	if s.Extent == gate.ForTask && s.mayPermit(v, c) {
		s.do(Permit{record.Ref})
	}
}

// waive puts the doubts about a call aside for the rest of its task. None is put aside for good: each is about one task.
func (s *step) waive() {
	if (s.Extent == gate.ForTask || s.Extent == gate.Always) && s.mayWaive() {
		s.do(Waive{s.Doubts})
	}
}

// vouches reports whether an accept speaks for the value in general, and so may be told to the community.
func (s *step) vouches() bool { return s.extent() == "" || s.extent() == gate.Always }
