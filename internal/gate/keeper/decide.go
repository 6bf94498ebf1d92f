package keeper

import (
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Decide gives the owner's verdict on a request, named by any unique prefix of
// its id. Where a value has several candidates, picks names the accepted one
// by its block id or a prefix. Where values share candidates, give one pick for
// each value, in order. An accept also overturns an earlier reject.
func (g *Gate) Decide(id string, verdict gate.Verdict, picks ...string) (gate.Outcome, error) {
	return write(g, func(t *txn) (gate.Outcome, error) {
		found, err := local.Resolve(t.Tx, requests, id)
		if err != nil {
			return gate.Outcome{}, err
		}
		r := &found
		switch {
		case verdict == gate.Accept && r.State == gate.Rejected:
			err = t.overturn(r, picks)
		case r.State != gate.Waiting:
			err = fmt.Errorf("%w: it was %s", gate.ErrDecided, r.State)
		case !t.waits(r):
			err = fmt.Errorf("%w: it has expired", gate.ErrDecided)
		case verdict == gate.Accept:
			err = t.acceptAsOwner(r, picks)
		case verdict == gate.Reject:
			t.rejectAsOwner(r)
		case verdict != gate.Skip:
			err = invalid("a verdict is accept, reject or skip")
		}
		return r.outcome(), err
	})
}

func (r *request) outcome() gate.Outcome {
	o := gate.Outcome{Request: r.ID, State: r.State, Blocks: []string{}}
	for _, v := range r.Values {
		if v.Grant != "" {
			o.Blocks = append(o.Blocks, v.Grant)
		}
	}
	return o
}

// overturn asks a rejected request again, with the owner's accept.
func (t *txn) overturn(r *request, picks []string) error {
	t.conclude(r, gate.Cancelled, owner) // or each repeat of the accept would pass another call
	again := t.newRequest(r.Kind, r.For)
	r.State, r.Created, r.Expires = gate.Waiting, again.Created, again.Expires
	for i := range r.Values {
		r.Values[i].Refused = nil
	}
	t.enqueue(r)
	return t.acceptAsOwner(r, picks)
}

func (t *txn) acceptAsOwner(r *request, picks []string) error {
	for i := range r.Values {
		v := &r.Values[i]
		b, err := t.pick(*v, picksFor(r, i, picks))
		if err != nil {
			return err
		}
		var asked checks
		if !t.mayReview(&asked, r, *v, b) {
			return fmt.Errorf("%w (%s)", gate.ErrDenied, asked.reason())
		}
		for _, use := range r.uses(*v) {
			if claim, objected := t.objection(use, b.Content); objected && r.Kind != gate.KindFlag {
				return fmt.Errorf("%w; to take that back, run: peer withdraw %s", gate.ErrObjected, claim.ID)
			}
		}
		v.Picked = b.ID
		v.agree(b.ID, person)
	}
	if !t.settle(r) {
		if r.ID == "" {
			t.enqueue(r)
		}
		t.save(r)
		t.askAutomatically(r)
	}
	return nil
}

// rejectAsOwner makes the reject stand for the content if it is clear which
// content it means. With several values it stands for that exact call alone:
// one bad recipient must not blacklist a harmless subject line.
func (t *txn) rejectAsOwner(r *request) {
	for i := range r.Values {
		v := &r.Values[i]
		for _, b := range t.candidates(*v) {
			t.refuse(r, v, b, person, len(r.Values) == 1)
		}
	}
	if !slices.ContainsFunc(r.Values, func(v value) bool { return len(v.Refused) > 0 }) {
		t.logRejectOfWhole(r, owner, reasonNothingFound)
	}
	t.conclude(r, gate.Rejected, owner)
}

// logRejectOfWhole records a reject that is of a request, and of no one value in it.
func (t *txn) logRejectOfWhole(r *request, actor, reason string) {
	shown, _ := t.Block(r.Call)
	shown.Sources = []string{r.For.source()}
	e := r.decision(r.Values[0], shown, string(gate.Reject))
	e.Actor, e.Reason, e.Blocks = actor, reason, r.blocks()
	t.log(e)
}

func (v *value) agree(block string, who Identity) {
	if v.Agreed == nil {
		v.Agreed = map[string][]Identity{}
	}
	if !slices.Contains(v.Agreed[block], who) {
		v.Agreed[block] = append(v.Agreed[block], who)
	}
}

// candidates returns the blocks that can still fill a value.
func (t *txn) candidates(v value) (blocks []tiers.Block) {
	for _, id := range v.Candidates {
		b, ok := t.Block(id)
		if b.Status == tiers.Rejected {
			b.Status = tiers.Quarantined // the owner can change a reject
		}
		if ok && b.Sound(t.Now) && !slices.Contains(v.Refused, id) && (v.Picked == "" || v.Picked == id) {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// picksFor narrows picks to the ith value's own, if there is one for each value.
func picksFor(r *request, i int, picks []string) []string {
	if len(picks) == len(r.Values) && slices.ContainsFunc(r.Values[i].Candidates, func(id string) bool { return strings.HasPrefix(id, picks[i]) }) {
		return picks[i : i+1]
	}
	return picks
}

func (t *txn) pick(v value, picks []string) (tiers.Block, error) {
	candidates := t.candidates(v)
	if len(candidates) == 0 {
		return tiers.Block{}, fmt.Errorf("%w: there is no value for %s, so the request can only be rejected", gate.ErrUnavailable, v.Use)
	}
	picked := func(id string) bool {
		return slices.ContainsFunc(picks, func(pick string) bool { return pick != "" && strings.HasPrefix(id, pick) })
	}
	// A pick binds even if one candidate is left: the picked one may have fallen since the pane was shown.
	if slices.ContainsFunc(v.Candidates, picked) {
		if candidates = slices.DeleteFunc(candidates, func(b tiers.Block) bool { return !picked(b.ID) }); len(candidates) == 0 {
			return tiers.Block{}, fmt.Errorf("the candidate picked for %s is %w; look at the request again", v.Use, gate.ErrUnavailable)
		}
	}
	if len(candidates) != 1 {
		return tiers.Block{}, fmt.Errorf("%w: %s has several", gate.ErrPick, v.Use)
	}
	return candidates[0], nil
}

// refuse records one reviewer's reject of one candidate.
func (t *txn) refuse(r *request, v *value, b tiers.Block, by Identity, stands bool) {
	v.Refused = append(v.Refused, b.ID)
	e := r.decision(*v, b, string(gate.Reject))
	e.Actor, e.Reason, e.Reviewers, e.Blocks = by.Name, reasonReviewer, namesOf([]Identity{by}), r.shown(*v)
	t.log(e)
	if b.IsNote() && r.Kind != gate.KindCall {
		stored, _ := t.Block(b.ID)
		t.SetStatus(stored, tiers.Rejected)
	}
	if stands && r.Kind != gate.KindFlag {
		rejections.Add(t.rows, kv.Key{b.Content, v.Use})
		t.endorse(r, *v, b, gate.Reject, by)
	}
}

// shown returns the blocks that were displayed with a value.
func (r *request) shown(v value) []string {
	alone := request{Values: []value{v}, Call: r.Call, Target: r.Target}
	return alone.blocks()
}
