package keeper

import (
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
)

// A request is one question for reviewers. It names blocks and holds no text.
type request struct {
	ID     string    `json:"id"`
	Seq    uint64    `json:"seq"`
	Kind   gate.Kind `json:"kind"`
	For    caller    `json:"for"`
	Values []value   `json:"values"`
	Tool   string    `json:"tool,omitempty"`
	High   bool      `json:"high,omitempty"`
	// Effect is the tool's, if it has a profile, and Doubts are why the call needs review as a whole.
	Effect gate.Effect     `json:"effect,omitempty"`
	Doubts []decide.Reason `json:"doubts,omitempty"`
	// Call is the block that shows the whole call.
	Call string `json:"call,omitempty"`
	// Target is the block or claim that a flag or a forget is about.
	Target string `json:"target,omitempty"`
	// Keep means that a forget leaves its target in the history.
	Keep bool `json:"keep,omitempty"`
	// Replaces is the block or claim that a note corrects, or an earlier version of that.
	Replaces string `json:"replaces,omitempty"`
	// OwnMetadata means that the note inherits none from it.
	OwnMetadata bool `json:"own_metadata,omitempty"`
	// Flags is the one that it reports as wrong, if it is a flag's correction.
	Flags string `json:"flags,omitempty"`
	// Cites is the block that lists what a lesson or a correction rests on.
	Cites string `json:"cites,omitempty"`
	// Original is the block or claim that a reviewer found a note to repeat, and Skipped means that an automatic one gave no verdict.
	Original string `json:"original,omitempty"`
	Skipped  bool   `json:"skipped,omitempty"`
	// Held means that it is about a note that a revocation holds.
	Held bool `json:"held,omitempty"`
	// Typed and Reported are the blocks with the owner's request at the time, typed or on the host's word.
	Typed    string `json:"typed,omitempty"`
	Reported string `json:"reported,omitempty"`
	// Key is what a retry must match: the agent, the tool and the resolved bytes.
	Key string `json:"key,omitempty"`
	// CallKey is what a no to this very call is kept under.
	CallKey string     `json:"call_key,omitempty"`
	State   gate.State `json:"state"`
	Created time.Time  `json:"created"`
	// Expires is zero for what must never be dropped: a flag, a forget and a held note.
	Expires time.Time `json:"expires"`
	// Trouble is why an automatic reviewer gave no verdict.
	Trouble string `json:"trouble,omitempty"`
}

// A value is one use in a request, with the blocks that could fill it.
type value struct {
	Use string `json:"use"`
	// Leaf is its place among a call's leaves and links, or wholeCall.
	Leaf int `json:"leaf,omitempty"`
	// Hidden means that it came by a handle: untrusted content chose it.
	Hidden bool `json:"hidden,omitempty"`
	// Odd means that Use is not well-formed, so it is always gated and never shared.
	Odd bool `json:"odd,omitempty"`
	// Target, Link, Sources and Lack are as in [decide.Value].
	Target  bool          `json:"target,omitempty"`
	Link    bool          `json:"link,omitempty"`
	Sources []string      `json:"sources,omitempty"`
	Lack    decide.Reason `json:"lack,omitempty"`

	Candidates []string `json:"candidates"`
	// Agreed lists, for each candidate, the reviewers that accepted it.
	Agreed map[string][]decide.Principal `json:"agreed,omitempty"`
	// Refused lists the candidates that a reviewer rejected, and Picked the one that the owner accepted.
	Refused []string `json:"refused,omitempty"`
	Picked  string   `json:"picked,omitempty"`
	// Grant is the confirmed block that an accept made.
	Grant string `json:"grant,omitempty"`
}

// wholeCall is the leaf of the value that stands for a call itself.
const wholeCall = -1

func (v *value) agree(block string, who decide.Principal) {
	if v.Agreed == nil {
		v.Agreed = map[string][]decide.Principal{}
	}
	if !slices.Contains(v.Agreed[block], who) {
		v.Agreed[block] = append(v.Agreed[block], who)
	}
}

const (
	requests   kv.Table[request] = "requests"    // id
	retries    kv.Table[string]  = "retries"     // key → id
	requestsOn kv.Set            = "requests-on" // block, id
	deadlines  kv.Set            = "deadlines"   // time, id
)

// newRequest starts a request with one value for each use.
func (t *txn) newRequest(kind gate.Kind, p caller, uses ...string) *request {
	r := &request{Kind: kind, For: p, State: gate.Waiting, Created: t.Now}
	for _, use := range uses {
		r.Values = append(r.Values, value{Use: use})
		if path, ok := strings.CutPrefix(use, "tool:"); ok { // policy asks about its impact
			name, _, _ := strings.Cut(path, ".")
			r.about(t.Tools[name])
			r.Tool = name
		}
	}
	return r
}

func (r *request) about(tool Tool) {
	r.Tool, r.High, r.Effect = tool.Name, tool.isHigh(), tool.Profile.Effect
}

// life is how long a request waits, and how long its answer covers a retry.
func (r *request) life() time.Duration {
	if r.priority() == callsFirst {
		return urgentLife
	}
	return noteLife
}

func (r *request) deadline() kv.Key { return kv.Key{kv.Seq(uint64(r.Expires.Unix())), r.ID} }

func (r *request) uses(v value) []string { return decide.Uses(r.Kind, v.Use) }

// blocks returns all that a reviewer is shown.
func (r *request) blocks() (ids []string) {
	for _, v := range r.Values {
		ids = append(ids, v.Candidates...)
	}
	for _, id := range []string{r.Call, r.Target, r.Cites} {
		if id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// enqueue makes a new request wait.
func (t *txn) enqueue(r *request) {
	r.Seq = t.Next("requests")
	r.ID = t.newID('r', r.For.scope(), "requests")
	if r.priority() != flagsNext && !r.Held {
		r.Expires = t.Now.Add(r.life())
		deadlines.Add(t.rows, r.deadline())
	}
	if r.Typed == "" && r.Reported == "" && !r.Held { // a held note may be far older than the latest
		r.Typed, r.Reported = t.latestRequests(r.For)
	}
	t.save(r)
	t.join(r)
	if r.Key != "" {
		retries.Put(t.rows, kv.Key{r.Key}, r.ID)
	}
	for _, id := range r.blocks() {
		requestsOn.Add(t.rows, kv.Key{id, r.ID})
	}
	t.askAutomatically(r)
	t.logRequest(r, r.For.Agent.Name)
}

func (t *txn) askAutomatically(r *request) {
	unasked.Put(t.rows, r.place(), r.ID)
	t.OnCommit(t.gate.queued.Raise)
}

// conclude moves a request to its final state.
func (t *txn) conclude(r *request, state gate.State, by decide.Principal) {
	wasWaiting := r.State == gate.Waiting
	if r.State = state; r.ID == "" {
		return // the owner's own confirm, which never waited
	}
	r.Trouble = "" // it can quote content, which erasure would not find here
	t.save(r)
	t.logRequest(r, by.Name)
	if !wasWaiting {
		return
	}
	t.leave(r)
	t.age(keptRequest, r.For.scope(), r.ID)
	deadlines.Delete(t.rows, r.deadline())
	t.OnCommit(t.gate.decided.Raise)
}

func (t *txn) logRequest(r *request, actor string) {
	e := r.For.entry(local.EventRequest, string(r.State), r.For.source())
	e.Actor, e.Reason, e.Request, e.Tool, e.Blocks = actor, string(r.Kind), r.ID, r.Tool, r.blocks()
	t.log(e)
}

func (t *txn) save(r *request) { requests.Put(t.rows, kv.Key{r.ID}, *r) }

func (t *txn) request(id string) (*request, bool) {
	r, ok := requests.Get(t.rows, kv.Key{id})
	return &r, ok
}

func (t *txn) waits(r *request) bool {
	return r.State == gate.Waiting && (r.Expires.IsZero() || t.Now.Before(r.Expires))
}

// requestFor returns the request whose answer, given or awaited, covers a retry, or nil.
func (t *txn) requestFor(key string) *request {
	if key == "" {
		return nil
	}
	id, _ := retries.Get(t.rows, kv.Key{key})
	r, ok := t.request(id)
	answered := r.State == gate.Accepted || r.State == gate.Rejected
	if ok && (t.waits(r) || answered && t.Now.Before(r.Created.Add(r.life()))) {
		return r
	}
	return nil
}

// cancelRequestsOn ends every request that shows a block, but for those excepted.
func (t *txn) cancelRequestsOn(block string, except ...string) {
	for r := range t.requestsOn(block) {
		if r.State == gate.Waiting && !slices.Contains(except, r.ID) {
			t.conclude(r, gate.Cancelled, decide.Gate)
		}
	}
}

// expireRequests ends the requests whose time is up, looking at most once a second.
func (g *Gate) expireRequests() error {
	now := g.now().Unix()
	if g.nextSweep.Swap(now) == now {
		return nil
	}
	overdue := kv.Range{Before: kv.Seq(uint64(now))}
	due, err := read(g, func(t *txn) (bool, error) {
		for range deadlines.Scan(t.rows, overdue) {
			return true, nil
		}
		return false, nil
	})
	if !due {
		return err
	}
	return g.update(func(t *txn) error {
		for key := range deadlines.Scan(t.rows, overdue) {
			if r, ok := t.request(key[1]); ok {
				t.conclude(r, gate.Expired, decide.Gate)
			}
		}
		return nil
	})
}
