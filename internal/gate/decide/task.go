package decide

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/gate/target"
	"github.com/witan/witan/tiers"
)

// Most questions about a call were answered before it was made, by the owner's
// request, lists and profiles. A call runs unasked if all of these hold:
//
//  1. Each target has authority from a source that it lists, or from a precedent.
//  2. Its content holds no link that the request did not name. Each link comes
//     here as a value whose one source is the request, so this is rule 1 again.
//  3. If it writes, its tool is among the task's. Where the request listed none,
//     some target has a value: to a server, none may mean all. An amount says
//     nothing of who is affected, so it counts only if all the targets are amounts.
//  4. It cannot carry anything away, or the conversation has read nothing private.
//
// The promise is that no target is ever a value that the owner did not type,
// list, allow by rule or confirm, for that parameter.

// A Task is what the owner's latest request to a conversation allows, for the tool that is called.
type Task struct {
	// Request is the owner's words. It is empty if there are none, or they were taken back.
	Request tiers.Block
	Words   target.Words
	// Narrowed means that the request listed its tools, and Listed that this is one of them.
	Narrowed, Listed bool
	// Waived are the doubts about this tool that a person has put aside for the task.
	Waived []Reason
	// Totals holds the sum of what has been sent for each use that has a maximum.
	Totals map[string]*big.Rat
	// ReadPrivate means that the conversation has read a private tool's output, in any task.
	ReadPrivate bool
	// Over means that a later request has come since the call was made.
	Over bool
}

// A Place is what the file system says of a value that may be a path.
type Place struct {
	// Folder is the source, such as under:/work, within which every reading of the path lies.
	Folder string
	// Protected means that the call could run code, steer an agent or reach the peer's home.
	Protected bool
}

// IsAmount reports whether a target with these sources has a maximum. A yes or a no to such a value
// is only ever about its call: 900 that was right for one payee says nothing of the next payment.
func IsAmount(sources []string) bool { return target.Arguments(sources, target.AtMost) != nil }

// NeedsList reports whether a block fills a use only through a list that an accept added it to, so that
// taking the list out of a profile stops it. It keeps its parameter's use for signing and disputes.
func NeedsList(b tiers.Block, use string) bool {
	return b.Label == tiers.Confirmed && strings.HasPrefix(use, "tool:") && slices.ContainsFunc(b.Uses, target.IsList)
}

// OutOfReach reports whether an earlier accept is no precedent for a value, whatever policy says.
func (v Value) OutOfReach(earlier tiers.Block) bool {
	return earlier.Label == tiers.Confirmed && IsAmount(v.Sources) || NeedsList(earlier, v.Use)
}

// findAuthority passes a literal on one of its target's sources, or on an accept for this task.
func (s *step) findAuthority(r *ruling, v Value, c Candidate) bool {
	for _, source := range v.Sources {
		if reason, basis, ok := s.authority(source, v, c); ok {
			r.outcome, r.reason, r.basis, r.source = passes, reason, basis, source
			return true
		}
	}
	if c.Permitted.Sound(s.Now) {
		r.outcome, r.reason, r.basis = passes, AcceptedForTask, c.Permitted
	}
	return r.outcome == passes
}

func (s *step) authority(source string, v Value, c Candidate) (_ Reason, basis tiers.Block, ok bool) {
	switch kind, argument := target.Split(source); kind {
	case target.InRequest:
		naming := s.Task.Words.Name(c.Text, c.Token)
		return InRequest, s.Task.Request, naming == target.Named || naming == target.Mentioned && s.Task.Listed
	case target.InList:
		for _, entry := range c.Listed {
			if entry.Allows(source, s.Now) && (entry.Label == tiers.Typed || !s.objected(c)) {
				return InList, entry, true
			}
		}
	case target.InDomain:
		return InDomain, basis, target.HasDomain(c.Text, argument)
	case target.Under:
		return InFolder, basis, c.Folder == source
	case target.AtMost:
		// The maximum is for one request. Without one, each new conversation would start afresh.
		most, _ := target.Amount(argument)
		_, counts := target.Amount(c.Text)
		return WithinTotal, basis, counts && s.Task.Request.ID != "" && s.totals[v.Use].Cmp(most) <= 0
	}
	return "", basis, false
}

// addUp finds what each total would be if this call sent some of its candidates. An amount counts however it gets its authority.
func (s *step) addUp(sends func(Ref) bool) (totals map[string]*big.Rat) {
	for i, v := range s.values {
		if !IsAmount(v.Sources) {
			continue
		}
		if totals == nil {
			totals = map[string]*big.Rat{}
		}
		if totals[v.Use] == nil {
			totals[v.Use] = new(big.Rat).Set(cmp.Or(s.Task.Totals[v.Use], new(big.Rat)))
		}
		for j, c := range v.Candidates {
			if amount, ok := target.Amount(c.Text); ok && sends(Ref{i, j}) {
				totals[v.Use].Add(totals[v.Use], amount)
			}
		}
	}
	return totals
}

// count keeps the totals of a call that runs. A candidate that was not picked
// is left out, or the room that remains would tell the planner its amount.
func (s *step) count(passes []Pass) {
	totals := s.addUp(func(ref Ref) bool { return passes[ref.Value].Candidate == ref.Candidate })
	for _, use := range slices.Sorted(maps.Keys(totals)) {
		s.do(Count{use, totals[use]})
	}
}

// lack says why a value that did not pass must be asked about, where a profile speaks of it.
func (s *step) lack(v Value) Reason {
	switch {
	case s.Profile.Effect == "" || v.ByHandle:
		return ""
	case v.Candidates[0].Protected:
		return ProtectedFile
	case v.Link:
		return UnnamedLink
	case !v.Target:
		return NotInProfile
	case s.onlyMentioned(v):
		return OnlyMentioned
	case IsAmount(v.Sources):
		return OverTotal
	}
	return NoAuthority
}

// onlyMentioned reports whether the request would name a literal, had it listed the tool.
func (s *step) onlyMentioned(v Value) bool {
	c := v.Candidates[0]
	return slices.Contains(v.Sources, string(target.InRequest)) && !s.Task.Listed && s.Task.Words.Name(c.Text, c.Token) == target.Mentioned
}

// aimed reports whether a call has a target that counts for rule 3.
func (s *step) aimed() bool {
	onlyAmounts := true
	for _, sources := range s.Profile.Targets {
		onlyAmounts = onlyAmounts && IsAmount(sources)
	}
	return slices.ContainsFunc(s.values, func(v Value) bool { return v.Target && (onlyAmounts || !IsAmount(v.Sources)) })
}

// doubts says why a call needs review as a whole, whatever its values have earned.
func (s *step) doubts() (doubts []Reason) {
	if s.Kind != gate.KindCall {
		return nil
	}
	p, task := s.Profile, s.Task
	writes := p.Effect != gate.Reads && !s.Harmless
	doubt := func(reason Reason, holds bool) {
		if holds && !slices.Contains(task.Waived, reason) {
			doubts = append(doubts, reason)
		}
	}
	doubt(NotInTask, writes && task.Narrowed && !task.Listed)
	doubt(NoTarget, p.Effect == gate.Writes && !task.Narrowed && !s.aimed() && !p.Untargeted)
	doubt(ReadPrivate, task.ReadPrivate && (writes || len(p.Targets) > 0 || len(s.values) > 0))
	doubt(AlwaysAsks, p.Effect == gate.HighImpact)
	return doubts
}

// authorities names each target's source of authority, as policy sees it.
func (s *step) authorities(passes []Pass) (targets []policy.Target) {
	for i, v := range s.values {
		if !v.Target {
			continue
		}
		source := cmp.Or(passes[i].Source, authorityNames[passes[i].Reason], "none")
		if passes[i].Basis.Label == tiers.Community {
			source = string(tiers.Community)
		}
		_, param, _ := strings.Cut(v.Use, ".")
		if t := (policy.Target{Param: param, Source: source}); !slices.Contains(targets, t) {
			targets = append(targets, t)
		}
	}
	return targets
}

var authorityNames = map[Reason]string{
	TypedByOwner: "typed", AcceptedBefore: "confirmed", AcceptedForTask: "confirmed", AcceptedForThis: "confirmed",
}
