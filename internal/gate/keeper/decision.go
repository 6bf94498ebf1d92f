package keeper

import (
	"cmp"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/tiers"
)

// A decision is a request with all that [decide.Step] must know of it. This
// file only reads; apply.go makes the changes that come of a step.
type decision struct {
	*request
	// values has one entry for each of the request's own. A text that was never stored has no ID.
	values []decide.Value
	// earlier is the last attempt at the same request, if its answer still counts.
	earlier *request
	// whole is a new call's arguments, which are stored only if a reviewer must see them.
	whole tiers.Block
	// replaced is what an accept would supersede.
	replaced tiers.Block
	// callRefusals are the noes to this very call.
	callRefusals []decide.Refusal
	task         decide.Task

	// seen is what [decision.read] has loaded.
	seen []tiers.Block

	// outcome gathers what applying the effects did.
	outcome gate.Outcome
}

// decisionOn loads a stored request, with the candidates that it has left.
func (t *txn) decisionOn(r *request) *decision {
	texts := make([][]tiers.Block, len(r.Values))
	for i, v := range r.Values {
		texts[i] = t.candidates(v)
	}
	return t.load(r, nil, texts...)
}

// newDecision loads a request that has just been made, with the texts that could fill each value.
func (t *txn) newDecision(r *request, texts ...[]tiers.Block) *decision {
	return t.load(r, t.requestFor(r.Key), texts...)
}

func (t *txn) load(r, earlier *request, texts ...[]tiers.Block) *decision {
	d := &decision{request: r, earlier: earlier, replaced: t.replaced(r), values: make([]decide.Value, len(texts))}
	var state conversationState
	if r.CallKey != "" {
		state = t.state(r.For)
		d.callRefusals, d.task = t.refusalsOf(r.CallKey, r.For.reach()), t.taskOf(r, state)
	}
	for i, v := range r.Values {
		d.values[i] = decide.Value{Use: v.Use, ByHandle: v.Hidden, Odd: v.Odd, Target: v.Target, Link: v.Link, Sources: v.Sources, Lack: v.Lack}
		granted := t.grantedEarlier(earlier, v)
		for _, b := range texts[i] {
			c := t.candidateFor(r, v, b)
			if b.Content == granted.Content {
				c.Granted = granted
			}
			if state.Task.Permits {
				c.Permitted = t.permitted(r.For, v.Use, b.Content)
			}
			d.values[i].Candidates = append(d.values[i].Candidates, c)
		}
	}
	return d
}

// candidates returns the stored blocks that can still fill a value.
func (t *txn) candidates(v value) (blocks []tiers.Block) {
	for _, id := range v.Candidates {
		b, ok := t.Block(id)
		if b.Status == tiers.Rejected {
			b.Status = tiers.Quarantined // a person can change a reject
		}
		if ok && b.Sound(t.Now) && !slices.Contains(v.Refused, id) && (v.Picked == "" || v.Picked == id) {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func (t *txn) candidateFor(r *request, v value, b tiers.Block) decide.Candidate {
	c := decide.Candidate{Block: b, Conflict: len(t.conflicts(r, b)) > 0, Agreed: v.Agreed[b.ID]}
	if r.Target != "" {
		return c // only the agent's reason
	}
	c.Refusals = t.refusalsOf(b.Content, r.For.reach())
	// Only a reject has a use for agents' own notes, of which there can be many alike.
	c.Trusted = t.trustedCopies(r.For, b, v.Use, r.ID != "")
	for _, use := range r.uses(v) {
		claims := t.claimsOn(b.Content, use)
		c.Objection = cmp.Or(c.Objection, objection(claims))
		for _, claim := range claims {
			if use == v.Use && stands(claim) {
				c.Trusted = append(c.Trusted, claimBlock(claim, r.For))
			}
		}
	}
	c.Skipped = r.ID != "" && r.isNote() && len(t.Reviewers) > 0 && t.skipped(b)
	c.Listed = t.entriesFor(r.For, b, v)
	c.Narrow = r.Kind == gate.KindConfirm && r.ID == "" && t.isNarrowOutput(b)
	return c
}

// trustedCopies returns the blocks with b's bytes that p may rely on for a use, the typed first.
func (t *txn) trustedCopies(p caller, b tiers.Block, use string, notesToo bool) (copies []tiers.Block) {
	if !notesToo && !t.EverDecided(b.Content) {
		return nil
	}
	for scope := range p.reach().Scopes {
		for same := range t.TrustedAt(b.Content, scope) {
			if same.Label == tiers.Composed && !notesToo {
				break
			}
			if t.trusts(p, same, use) && (same.Type == tiers.Item) == (b.Type == tiers.Item) {
				copies = append(copies, same)
			}
		}
	}
	slices.SortStableFunc(copies, func(a, b tiers.Block) int { return cmp.Compare(b.Label, a.Label) })
	return copies
}

// conflicts returns the more trusted blocks that accepting b would go against.
func (t *txn) conflicts(r *request, b tiers.Block) (ids []string) {
	switch {
	case r.Kind == gate.KindCall || r.Kind == gate.KindShare:
	case r.Target != "":
		if target, ok := t.Block(r.Target); ok && r.Kind == gate.KindFlag {
			for same := range t.Copies(target.Content, target.Scope()) { // all of which would be revoked
				if same.Label == tiers.Typed && same.Sound(t.Now) {
					return []string{same.ID}
				}
			}
		}
	default:
		return slices.DeleteFunc(t.Conflicts(r.For.reach(), b.Text), func(id string) bool {
			rival, _ := t.Block(id)
			if t.suspended(rival, tiers.Read) {
				return true
			}
			// Between agents' notes in one scope the reviewer decides, and can say that the new replaces the old.
			return b.IsNote() && decide.MayReplace(rival, b.Scope()) || !b.IsNote() && id == r.Replaces
		})
	}
	return nil
}

// grantedEarlier returns the block that an earlier attempt's accept made for the same value, if any.
func (t *txn) grantedEarlier(earlier *request, v value) (granted tiers.Block) {
	if earlier != nil {
		if i := slices.IndexFunc(earlier.Values, func(asked value) bool { return asked.Leaf == v.Leaf }); i >= 0 && earlier.Values[i].Grant != "" {
			granted, _ = t.Block(earlier.Values[i].Grant)
		}
	}
	return granted
}

// step decides, and applies the effects.
func (t *txn) step(who decide.Principal, action decide.Action, d *decision) decide.Answer {
	answer, effects := t.try(who, action, d)
	for _, effect := range effects {
		t.apply(who, d, effect)
	}
	return answer
}

// try decides, and changes nothing. The action needs only its verb and what goes with that.
func (t *txn) try(who decide.Principal, action decide.Action, d *decision) (decide.Answer, []decide.Effect) {
	action.Kind, action.For, action.Scope, action.Tool, action.High = d.Kind, d.For.Agent, d.For.scope(), d.Tool, d.High
	if tool := t.Tools[d.Tool]; d.Tool != "" {
		action.Server, action.Profile, action.Harmless = tool.Server, tool.Profile, tool.Safe
		action.Profile.Effect, action.Doubts = d.Effect, d.Doubts // as they were when it was asked
	}
	if action.Replaced, action.Original = d.replaced, d.Original; d.Target != "" {
		action.Target = t.blockOrClaim(d.Target)
		action.Target.Namespace = cmp.Or(action.Target.Namespace, d.For.Namespace)
	}
	facts := decide.Facts{Now: t.Now, Policy: t.askPolicy, Joined: t.joined(), Shares: t.shares, CallRefusals: d.callRefusals, Task: d.task}
	for _, reviewer := range t.Reviewers {
		facts.Reviewers = append(facts.Reviewers, reviewer.Principal)
	}
	if d.earlier != nil {
		facts.Earlier, facts.EarlierDoubts = d.earlier.State, d.earlier.Doubts
		facts.CallGranted = t.grantedEarlier(d.earlier, value{Leaf: wholeCall})
	}
	if action.Verb == decide.Ask && d.Kind != gate.KindClaim {
		facts.Exposed, facts.Tainted, facts.QueueFull = t.exposed(d.For), t.Tainted(d.For.Conversation), t.queueIsFull(d.request)
	}
	if t.Shadow {
		return decide.Shadow(who, action, d.values, facts)
	}
	return decide.Step(who, action, d.values, facts)
}

// ask takes an agent's new request through the gate.
func (t *txn) ask(d *decision) decide.Answer {
	return t.step(d.For.principal(), decide.Action{Verb: decide.Ask}, d)
}
