package keeper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// An Answer is a person's verdict on a request.
type Answer struct {
	Verdict gate.Verdict
	// Picks names the accepted candidate of a value that has several, by its block id
	// or a prefix. Where values share candidates, give one pick for each value, in order.
	Picks []string
	// Text, with an accept of a note or a lesson, is the person's own wording to keep in its place.
	Text string
	// Replaces, with such an accept, names the memory that it corrects.
	Replaces string
	// Duplicate, with a reject of one, names the memory that it only repeats. No no then stands against its text.
	Duplicate string
	// Extent says how far the accept of a call reaches.
	Extent gate.Extent
	// Share offers an accepted lesson to the community, or sends an upheld flag's reason with its dispute.
	Share bool
	// Batch means that the same answer is being given to many requests. It lifts
	// no earlier no, and shares nothing that has a subject or seems to hold a secret.
	Batch bool
}

// Decide answers a request, named by any unique prefix of its id. An accept
// also overturns an earlier reject, and revives a request that expired.
func (o Owner) Decide(id string, answer Answer) (gate.Outcome, error) {
	return o.undoably(id, answer, func(t *txn) (gate.Outcome, error) {
		found, err := local.Resolve(t.Tx, requests, id)
		if err != nil {
			return gate.Outcome{}, err
		}
		r := &found
		lapsed := r.State == gate.Expired || r.State == gate.Waiting && !t.waits(r)
		switch {
		case answer.Verdict == gate.Accept && !answer.Batch && (r.State == gate.Rejected || lapsed && r.priority() != callsFirst):
			t.reopen(r, o.who)
		case lapsed:
			return gate.Outcome{}, fmt.Errorf("%w: it has expired", gate.ErrDecided)
		case r.State != gate.Waiting:
			return gate.Outcome{}, fmt.Errorf("%w: it was %s", gate.ErrDecided, r.State)
		}
		if answer.Text != "" {
			if r, err = t.reword(o.who, r, answer.Text); err != nil {
				return gate.Outcome{}, err
			}
		}
		if answer.Replaces != "" {
			named, _ := t.Resolve(answer.Replaces)
			old, err := t.replaceable(r.For, cmp.Or(named.ID, answer.Replaces))
			if r.Replaces = old.ID; err != nil || !r.isNote() {
				return gate.Outcome{}, invalid("only a note or a lesson can replace something, and only what its agent can read")
			}
		}
		d := t.decisionOn(r)
		switch answer.Verdict {
		case gate.Accept:
			return t.accept(o.who, d, answer)
		case gate.Reject:
			verb := decide.Reject
			if answer.Duplicate != "" {
				named, _ := t.Resolve(answer.Duplicate)
				original, ok := t.current(r.For, cmp.Or(named.ID, answer.Duplicate))
				if verb, r.Original = decide.Repeat, original.ID; !ok || original.Status != tiers.Active {
					return gate.Outcome{}, invalid("%.80q is no trusted text that its agent can read; give the id of a related text", answer.Duplicate)
				}
			}
			result := t.step(o.who, decide.Action{Verb: verb}, d)
			d.outcome.Reason, err = inOneLine(result.Reasons), result.Err
		case gate.Skip:
		default:
			err = invalid("a verdict is accept, reject or skip")
		}
		return d.report(), err
	})
}

// reopen asks a request again, under a new id, or each repeat of an accept would pass another call.
func (t *txn) reopen(r *request, by decide.Principal) {
	t.conclude(r, gate.Cancelled, by)
	r.State, r.Created, r.Original = gate.Waiting, t.Now, ""
	for i := range r.Values {
		r.Values[i].Refused = nil
	}
	t.enqueue(r)
}

// accept gives a person's accept of one candidate for each value.
func (t *txn) accept(who decide.Principal, d *decision, answer Answer) (gate.Outcome, error) {
	action := decide.Action{Verb: decide.Accept, Extent: answer.Extent, Share: answer.Share, Batch: answer.Batch}
	for i, v := range d.values {
		picked, err := pick(d.Values[i], v.Candidates, picksFor(d.request, i, answer.Picks))
		if err != nil {
			return gate.Outcome{}, err
		}
		action.Picked = action.Picked || len(v.Candidates) > 1
		d.values[i].Candidates, d.Values[i].Picked = []decide.Candidate{picked}, picked.ID
	}
	result := t.step(who, action, d)
	if result.Err != nil {
		return gate.Outcome{}, result.Err
	}
	d.outcome.Reason = inOneLine(result.Reasons)
	if slices.Contains(result.Reasons, decide.Objected) {
		d.outcome.Reason += ", " + d.values[0].Candidates[0].Objection
	}
	switch agreed := slices.Contains(d.Values[0].Agreed[d.Values[0].Picked], who); {
	case d.State != gate.Waiting:
	case !agreed && d.ID == "":
		d.State, d.outcome.Skipped = gate.Rejected, true
	case !agreed:
		d.outcome.Skipped = true
	case d.ID == "":
		t.enqueue(d.request)
	default:
		t.save(d.request)
		t.askAutomatically(d.request)
	}
	return d.report(), nil
}

func (d *decision) report() gate.Outcome {
	o := d.outcome
	o.Request, o.State, o.Blocks = d.ID, d.State, []string{}
	for _, v := range d.Values {
		if v.Grant != "" {
			o.Blocks = append(o.Blocks, v.Grant)
		}
	}
	return o
}

func inOneLine(reasons []decide.Reason) string { return strings.Join(inWords(reasons), "; ") }

func inWords(reasons []decide.Reason) (words []string) {
	for _, reason := range reasons {
		if !slices.Contains(words, reason.Words()) {
			words = append(words, reason.Words())
		}
	}
	return words
}

// picksFor narrows picks to the ith value's own, if there is one for each value.
func picksFor(r *request, i int, picks []string) []string {
	if len(picks) == len(r.Values) && slices.ContainsFunc(r.Values[i].Candidates, func(id string) bool { return strings.HasPrefix(id, picks[i]) }) {
		return picks[i : i+1]
	}
	return picks
}

func pick(v value, candidates []decide.Candidate, picks []string) (none decide.Candidate, _ error) {
	if len(candidates) == 0 {
		return none, fmt.Errorf("%w: there is no value for %s, so the request can only be rejected", gate.ErrUnavailable, v.Use)
	}
	picked := func(id string) bool {
		return slices.ContainsFunc(picks, func(pick string) bool { return pick != "" && strings.HasPrefix(id, pick) })
	}
	// A pick binds even if one candidate is left: the picked one may have fallen since the pane was shown.
	if slices.ContainsFunc(v.Candidates, picked) {
		if candidates = slices.DeleteFunc(slices.Clone(candidates), func(c decide.Candidate) bool { return !picked(c.ID) }); len(candidates) == 0 {
			return none, fmt.Errorf("the candidate picked for %s is %w; look at the request again", v.Use, gate.ErrUnavailable)
		}
	}
	if len(candidates) != 1 {
		return none, fmt.Errorf("%w: %s has several", gate.ErrPick, v.Use)
	}
	return candidates[0], nil
}
