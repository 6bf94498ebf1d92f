// Package policy answers the gate's questions from the owner's Cedar rules.
// A decision is a pure function of the rules and the facts, so it can be replayed.
package policy

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"iter"
	"slices"
	"sync"

	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
	"github.com/cedar-policy/cedar-go/x/exp/eval"
)

// Action is a question that the gate asks.
type Action string

const (
	Write          Action = "Write"          // may a planner store this note?
	Call           Action = "Call"           // may a planner call this tool at all?
	Confirm        Action = "Confirm"        // may this value be put to reviewers for this use?
	Decide         Action = "Decide"         // do Facts.Reviewers suffice?
	Reuse          Action = "Reuse"          // is an accept reusable, rather than single-use?
	TrustCommunity Action = "TrustCommunity" // may a released claim stand in for a decision?
	Share          Action = "Share"          // may automatic reviewers be asked whether to share a lesson?
	Delegate       Action = "Delegate"       // may automatic reviewers judge a member's long text?
)

// Actions lists every Action.
func Actions() []Action {
	return []Action{Write, Call, Confirm, Decide, Reuse, TrustCommunity, Share, Delegate}
}

// The reasons for a denial that no rule made.
const (
	ReasonNoPermit = "no-permit"
	ReasonError    = "policy-error"
)

// Decision is an answer. Reason is the @id of the first rule in the text that
// decided it, or one of the Reason constants.
type Decision struct {
	Allow  bool   `json:"allow"`
	Reason string `json:"reason"`
}

// Policy is a checked set of rules. It is immutable and safe for concurrent use.
type Policy struct {
	text    string
	version string
	rules   rules
}

var (
	//go:embed default.cedar
	defaultText string
	//go:embed schema.cedarschema
	schemaText string
)

var defaultPolicy = sync.OnceValue(func() *Policy {
	// A test runs the full check, which would slow every command's start.
	p, err := compile(defaultText)
	if err != nil {
		panic(err)
	}
	return p
})

// Default returns the policy that a new peer starts with.
func Default() *Policy { return defaultPolicy() }

// Schema returns the Cedar schema that rules are checked against.
func Schema() string { return schemaText }

// Text returns the rules as they were written, less any byte-order mark and carriage returns.
func (p *Policy) Text() string { return p.text }

// Version identifies the text.
func (p *Policy) Version() string { return p.version }

func versionOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// Decide answers one question. A rule that fails to evaluate denies: Cedar
// itself would skip it, which turns a broken forbid into a permit.
func (p *Policy) Decide(action Action, facts Facts) Decision {
	allow, why := p.evaluate(action, facts)
	switch {
	case len(why.Errors) > 0:
		return Decision{Reason: ReasonError}
	case len(why.Reasons) == 0:
		return Decision{Reason: ReasonNoPermit}
	}
	return Decision{Allow: allow == cedar.Allow, Reason: string(why.Reasons[0].PolicyID)}
}

// CallRule lets agents call tools.
const CallRule = `@id("calls-allowed") permit (principal, action == Action::"Call", resource);`

// MayPermit reports whether any permit is about an action. If none is, the answer is always no.
func (p *Policy) MayPermit(action Action) bool {
	asked := cedar.NewEntityUID("Action", cedar.String(action))
	return slices.ContainsFunc(p.rules, func(r rule) bool {
		if r.Effect() != cedar.Permit {
			return false
		}
		switch scope := r.AST().Action.(type) {
		case ast.ScopeTypeEq:
			return scope.Entity == asked
		case ast.ScopeTypeIn:
			return scope.Entity == asked
		case ast.ScopeTypeInSet:
			return slices.Contains(scope.Entities, asked)
		}
		return true
	})
}

// MayEverCall reports whether some call with these facts could be permitted, for some subject and targets.
func (p *Policy) MayEverCall(facts Facts) (may bool) {
	entities, r := facts.request(Call, true)
	env := eval.Env{Entities: entities, Principal: r.Principal, Action: r.Action, Resource: r.Resource, Context: r.Context}
	for _, rule := range p.rules {
		switch left, applies := eval.PartialPolicy(env, (*ast.Policy)(rule.AST())); {
		case !applies:
		case rule.Effect() == cedar.Permit:
			may = true
		case len(left.Conditions) == 0:
			return false
		}
	}
	return may
}

func (p *Policy) evaluate(action Action, facts Facts) (cedar.Decision, cedar.Diagnostic) {
	entities, request := facts.request(action, false)
	return cedar.Authorize(p.rules, entities, request)
}

// rules keeps the text's order, which a cedar.PolicySet does not, so that a
// replay gives the same reason.
type rules []rule

type rule struct {
	id cedar.PolicyID
	*cedar.Policy
}

func (rs rules) All() iter.Seq2[cedar.PolicyID, *cedar.Policy] {
	return func(yield func(cedar.PolicyID, *cedar.Policy) bool) {
		for _, r := range rs {
			if !yield(r.id, r.Policy) {
				return
			}
		}
	}
}
