package decide

import (
	"cmp"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

// Shadow is [Step] in shadow mode, which records what would have been stopped
// or asked about, and lets it through. No automatic verdict leaves the peer.
func Shadow(who Principal, action Action, values []Value, facts Facts) (Answer, []Effect) {
	facts.Shares = func(string) bool { return false }
	attempt := action.Verb == Ask && (action.Kind == gate.KindCall || action.Kind == gate.KindConfirm)
	if attempt {
		facts.Earlier, facts.QueueFull = "", false
	}
	if action.Kind == gate.KindClaim {
		facts.Reviewers = nil
	}
	facts.Joined = facts.Joined && who.IsPerson()
	answer, effects := Step(who, action, values, facts)
	if action.Verb != Ask || action.Kind == gate.KindClaim {
		return answer, effects
	}
	var kept []Effect
	for _, effect := range effects {
		if record, ok := effect.(Record); ok && record.Result == Rejected {
			record.Result = WouldReject
			kept = append(kept, record)
		} else if queue, ok := effect.(Queue); ok && attempt {
			kept = append(kept, wouldAsk(queue)...)
		} else {
			kept = append(kept, effect)
		}
	}
	switch {
	case attempt && answer.Reply != gate.ReplyAccept:
		if answer.Reply == gate.ReplyReject {
			answer.Doubts = []Reason{WouldReject}
		}
		answer.Reply, answer.Passes = gate.ReplyAccept, shadowPasses(values, answer.Passes)
	case answer.Reply == gate.ReplyReject: // a note, which is kept in quarantine
		answer.Reply, kept = gate.ReplyAck, append(kept, Store{})
	}
	return answer, kept
}

func wouldAsk(queue Queue) (records []Effect) {
	for value, candidates := range queue.Candidates {
		if candidates != nil {
			ref := Ref{value, slices.Concat(candidates, []int{-1})[0]}
			records = append(records, Record{Ref: ref, Result: WouldAsk, Reason: cmp.Or(queue.Lacks[value], NeedsReview), By: Gate})
		}
	}
	for _, doubt := range queue.Doubts {
		records = append(records, Record{Ref: Whole, Result: WouldAsk, Reason: doubt, By: Gate})
	}
	return records
}

// shadowPasses keeps the passes that were earned, and lets every other value's first candidate through.
func shadowPasses(values []Value, earned []Pass) []Pass {
	all := make([]Pass, len(values))
	for i, v := range values {
		switch {
		case i < len(earned) && (earned[i].Basis.ID != "" || earned[i].Source != ""):
			all[i] = earned[i]
		case len(v.Candidates) > 0:
			all[i] = Pass{Basis: v.Candidates[0].Block, Reason: Shadowed}
		default:
			all[i] = Pass{Candidate: -1, Basis: tiers.Block{Label: tiers.Untrusted}, Reason: Shadowed}
		}
	}
	return all
}
