package decide

import (
	"errors"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/tiers"
)

// ErrQueueFull is the answer to a note or a flag that can be neither passed nor queued.
var ErrQueueFull = errors.New("too much from this agent already waits for review")

// only is the one candidate of a note, a flag or a claim.
var only = Ref{}

func (s *step) ask() {
	switch s.Kind {
	case gate.KindCall, gate.KindConfirm:
		s.attempt()
	case gate.KindNote, gate.KindLesson:
		s.write()
	case gate.KindClaim:
		s.readClaim()
	default:
		s.report()
	}
}

// attempt answers a call or a confirm. Every value must pass, or reviewers are asked about those that do not.
func (s *step) attempt() {
	s.totals = s.addUp(func(Ref) bool { return true }) // any candidate may yet be picked
	granted, passed := make([]Pass, len(s.values)), true
	queue := Queue{Candidates: make([][]int, len(s.values)), Lacks: make([]Reason, len(s.values)), Doubts: s.doubts()}
	var effects, refused []Effect
	for i, v := range s.values {
		left, best, refusals := s.screenAll(i)
		if len(left) == 0 && refused == nil {
			refused = refusals
		}
		pass, effect, ok := s.passFor(i, left, best)
		if effect != nil {
			effects = append(effects, effect)
		}
		if granted[i], passed = pass, passed && ok; !ok || pass.Reason == AcceptedForThis {
			// A handle with nothing behind it goes to reviewers like any other, so that the agent cannot tell.
			queue.Candidates[i], queue.Lacks[i] = append(make([]int, 0, len(v.Candidates)), left...), s.lack(v)
		} else if pass.Basis.ID != "" {
			queue.Precedents = append(queue.Precedents, pass.Basis.ID)
		}
	}
	if s.Kind == gate.KindCall && !s.mayCall(granted) {
		s.answer.Reply = gate.ReplyReject
		return
	}
	if refused != nil {
		s.answer.Reply, s.effects = gate.ReplyReject, refused
		return
	}
	// Whoever judges a value is shown the whole call, but only a person can be counted on to weigh it.
	queue.Whole = len(queue.Doubts) > 0 && (passed || queue.Doubts[0] != AlwaysAsks)
	s.answer.Reply, s.answer.Passes, s.answer.Doubts = gate.ReplyPending, granted, queue.Doubts
	switch {
	case passed && (len(queue.Doubts) == 0 || s.answered(queue.Doubts)):
		s.answer.Reply, s.effects = gate.ReplyAccept, effects
		s.count(granted)
		switch s.Earlier {
		case gate.Accepted:
			s.do(Spend{})
		case gate.Waiting:
			s.do(Close{gate.Cancelled, Gate}) // or a pane would ask about what has happened
		}
	case s.Earlier == gate.Rejected:
		s.answer.Reply = gate.ReplyReject
		s.do(stop(Whole, RejectedBefore, nil))
	case s.Earlier != gate.Waiting && !s.QueueFull:
		s.do(queue)
	}
}

// answered reports whether the accept of an earlier attempt settles these doubts. It settles only
// those that its pane showed, or an unused accept would outlast the owner's "never mind".
func (s *step) answered(doubts []Reason) bool {
	unseen := func(doubt Reason) bool { return !slices.Contains(s.EarlierDoubts, doubt) }
	return s.Earlier == gate.Accepted && (s.CallGranted.ID == "" || s.CallGranted.Sound(s.Now)) && !slices.ContainsFunc(doubts, unseen)
}

// mayCall judges a call as a whole: policy can forbid a tool whose values are
// all safe, and a rejected call stays so whatever its values later earn.
func (s *step) mayCall(passes []Pass) bool {
	facts := CallFacts(s.For, s.Scope, s.Tool, s.High, s.Profile.Effect)
	facts.Targets = s.authorities(passes)
	check := s.Policy(policy.Call, facts)
	_, refused := Standing(s.CallRefusals, s.Scope, AnyUse)
	switch s.answer.Checks = []Check{check}; {
	case !MayUse(s.For, s.Tool, s.Server):
		s.do(stop(Whole, NotItsTool, nil))
	case !check.Allow:
		s.do(stop(Whole, Reason(check.Reason), s.answer.Checks))
	case refused:
		s.do(stop(Whole, RejectedBefore, nil))
	default:
		return true
	}
	return false
}

// MayUse reports whether a tool, or its server, is among those that an agent was given.
func MayUse(agent gate.Agent, tool, server string) bool {
	return len(agent.Tools) == 0 || slices.Contains(agent.Tools, tool) || server != "" && slices.Contains(agent.Tools, server)
}

// CallFacts returns what policy sees of any call of a tool, whatever its arguments.
func CallFacts(agent gate.Agent, scope tiers.Scope, tool string, high bool, effect gate.Effect) policy.Facts {
	facts := factsOf(agent, scope)
	facts.Type, facts.Label, facts.Source, facts.Origin = string(gate.KindCall), string(tiers.Composed), "agent:"+agent.Name, "planner"
	facts.Use, facts.Tool, facts.Impact, facts.Effect = "tool:"+tool, tool, impactOf(high), string(effect)
	return facts
}

// screenAll returns the candidates of a value that are not stopped, the ruling on the best of them, and records of the rest.
func (s *step) screenAll(value int) (left []int, best ruling, refusals []Effect) {
	v := s.values[value]
	for i, c := range v.Candidates {
		if r := s.screen(v, c); r.outcome == stopped {
			refusals = append(refusals, stop(Ref{value, i}, r.reason, r.checks))
		} else if left = append(left, i); len(left) == 1 {
			best = r
		}
	}
	return left, best, refusals
}

// passFor passes a value on its authority or a precedent, the owner's output rule, or the accept of an earlier attempt.
func (s *step) passFor(value int, left []int, best ruling) (_ Pass, _ Effect, ok bool) {
	if len(left) == 0 {
		return Pass{Candidate: -1}, nil, false
	}
	v, c := s.at(Ref{value, left[0]})
	pass := Pass{left[0], best.basis, best.reason, best.checks, best.source}
	record := Record{Ref: Ref{value, left[0]}, Result: Accepted, Reason: best.reason, By: Gate, Basis: best.basis.ID, Checks: best.checks}
	switch {
	case best.outcome == passes && s.Kind == gate.KindCall:
		return pass, nil, true // the call's own entry will record it
	case best.outcome == passes:
		return pass, record, true
	case len(left) == 1 && c.Narrow && s.Kind == gate.KindConfirm && v.Use == tiers.Read:
		pass.Reason, record.Reason = ByOutputRule, ByOutputRule
		return pass, Trust{record, s.scopeOf(c), s.uses(v), true}, true
	}
	for _, i := range left {
		if grant := v.Candidates[i].Granted; s.Earlier == gate.Accepted && grant.Sound(s.Now) {
			return Pass{Candidate: i, Basis: grant, Reason: AcceptedForThis, Checks: best.checks}, nil, true
		}
	}
	return pass, nil, false
}

// write answers a note or a lesson. One kind takes effect with no decision: a plain
// note, against which nothing stands, from a conversation that has read only trusted text.
func (s *step) write() {
	v, note := s.at(only)
	var checks []Check
	if !s.allows(&checks, policy.Write, tiers.Read, note) {
		s.answer.Reply = gate.ReplyReject
		s.do(stop(only, lastReason(checks), checks))
		return
	}
	s.answer.Reply = gate.ReplyAck
	if _, refused := s.refusal(v, note); note.Known.ID != "" && !refused && !s.objected(note) {
		s.answer.Passes = []Pass{{Basis: note.Known, Reason: AcceptedBefore, Checks: checks}}
		return
	}
	if _, doubted := s.needsPerson(v, note); s.Kind == gate.KindNote && !s.Exposed && !s.Tainted && !note.Conflict && !doubted {
		s.do(Store{[]string{tiers.Read}, checks})
		s.replace(s.who)
		return
	}
	r := s.screen(v, note)
	switch checks = append(checks, r.checks...); {
	case r.outcome == passes:
		s.answer.Passes = []Pass{{Basis: r.basis, Reason: r.reason, Checks: checks}}
	case r.outcome == stopped:
		s.answer.Reply = gate.ReplyReject
		s.do(stop(only, r.reason, checks))
	case s.QueueFull:
		s.answer = Answer{Err: ErrQueueFull}
	default:
		s.do(Store{Checks: checks}, Queue{Candidates: [][]int{{0}}})
	}
}

// report answers a flag, a forget, or what was rebuilt after a revocation.
// An agent may forget its note unasked only where that touches no other scope.
func (s *step) report() {
	s.answer.Reply = gate.ReplyAck
	if s.Kind == gate.KindForget && s.Target.Scope() == s.Scope && s.Target.Label != tiers.Typed {
		s.do(Uphold{By: s.who})
		return
	}
	switch r := s.screen(s.at(only)); {
	case s.Earlier != "":
	case r.outcome == stopped:
		s.do(stop(only, r.reason, r.checks))
	case s.QueueFull:
		s.answer = Answer{Err: ErrQueueFull}
	default:
		s.do(Queue{Candidates: [][]int{{0}}})
	}
}

// readClaim says whether a released claim may stand in for a decision here.
func (s *step) readClaim() {
	v, claim := s.at(only)
	s.answer.Reply = gate.ReplyReject
	for _, namespace := range s.For.Namespaces {
		no, refused := Standing(claim.Refusals, tiers.Scope{Namespace: namespace, Subject: s.Scope.Subject}, v.Use)
		// This peer's signed accept outweighs its own earlier reject, but no subject's, and no revocation.
		if outweighed := len(claim.Agreed) > 0 && no.How == WasRejected && no.Scope.Subject == ""; refused && !outweighed {
			return
		}
	}
	if s.allows(&s.answer.Checks, policy.TrustCommunity, v.Use, claim) {
		s.answer.Reply = gate.ReplyAccept
	}
}

// typeIn trusts what a person enters, for each value's use, and lifts their earlier noes to it.
func (s *step) typeIn() {
	var uses []string
	for _, v := range s.values {
		if s.erased(v, v.Candidates[0]) {
			s.answer.Err = gate.ErrErased
			return
		}
		uses = append(uses, v.Use)
	}
	s.do(Lift{only, s.Scope, uses}, Store{Uses: uses})
	s.replace(s.who)
}

func (s *step) erased(v Value, c Candidate) bool {
	no, _ := s.refusal(v, c)
	return no.How == WasErased
}

func stop(ref Ref, reason Reason, checks []Check) Record {
	return Record{Ref: ref, Result: Rejected, Reason: reason, By: Gate, Checks: checks}
}
