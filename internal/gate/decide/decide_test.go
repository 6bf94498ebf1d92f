package decide

import (
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/tiers"
)

// The keeper's tests try these rules on a real store, and proofs/tie against the
// model. Those here need facts that no store would give.

var (
	home   = tiers.Scope{Namespace: "default"}
	agent  = Principal{Role: Agent, Name: "coder"}
	model  = Principal{Role: Model, Name: "judge"}
	people = []Principal{Owner, agent, model, Gate, {}}
)

func factsUnder(p *policy.Policy) Facts {
	return Facts{
		Exposed: true, Reviewers: []Principal{model}, Shares: func(string) bool { return false },
		Policy: func(action policy.Action, facts policy.Facts) Check {
			d := p.Decide(action, facts)
			return Check{Action: string(action), Allow: d.Allow, Reason: d.Reason}
		},
	}
}

func oneText() []Value {
	text := tiers.Block{ID: "m1", Namespace: home.Namespace, Text: "text", Label: tiers.Untrusted, Status: tiers.Quarantined}
	return []Value{{Use: tiers.Read, Candidates: []Candidate{{Block: text}}}}
}

func trusts(e Effect) bool {
	store, _ := e.(Store)
	_, confirms := e.(Trust)
	return confirms || len(store.Uses) > 0
}

func TestOnlyAPersonTrustsUnreviewedTextInOneStep(t *testing.T) {
	kinds := []gate.Kind{gate.KindConfirm, gate.KindCall, gate.KindNote, gate.KindLesson, gate.KindRebuilt}
	for _, who := range people {
		for _, verb := range []Verb{Ask, Advance, Accept, Reject, Type} {
			for _, kind := range kinds {
				values := oneText()
				_, effects := Step(who, Action{Verb: verb, Kind: kind, Scope: home}, values, factsUnder(policy.Default()))
				if got, want := slices.ContainsFunc(effects, trusts), who == Owner && (verb == Accept || verb == Type); got != want {
					t.Errorf("%s %s on a %s: trusted is %t", who.Role, verb, kind, got)
				}
				if diff := cmp.Diff(oneText(), values); diff != "" {
					t.Errorf("%s %s on a %s changed its arguments:\n%s", who.Role, verb, kind, diff)
				}
			}
		}
	}
}

func TestTextWithNoSourceDoesNotSkipPolicy(t *testing.T) {
	nothing, err := policy.Parse(`forbid (principal, action, resource);`)
	if err != nil {
		t.Fatal(err)
	}
	answer, effects := Step(Owner, Action{Verb: Accept, Kind: gate.KindConfirm, Scope: home}, oneText(), factsUnder(nothing))
	if !errors.Is(answer.Err, gate.ErrDenied) || len(effects) > 0 {
		t.Fatalf("got %+v, %+v", answer, effects)
	}
}

func TestNarrowestNoHasTheLastWordInAnyOrder(t *testing.T) {
	ana := tiers.Scope{Namespace: "default", Subject: "ana"}
	no := func(scope tiers.Scope, use string, how How) Refusal { return Refusal{Scope: scope, Use: use, How: how} }
	for name, c := range map[string]struct {
		refusals []Refusal
		stands   bool
	}{
		"the whole peer's":        {[]Refusal{no(tiers.Scope{}, "read", WasRejected)}, true},
		"another namespace's":     {[]Refusal{no(tiers.Scope{Namespace: "team"}, AnyUse, WasErased)}, false},
		"another subject's":       {[]Refusal{no(tiers.Scope{Namespace: "default", Subject: "bo"}, AnyUse, WasErased)}, false},
		"another use's":           {[]Refusal{no(ana, "tool:send.to", WasRejected)}, false},
		"an exception to a wider": {[]Refusal{no(home, AnyUse, WasRevoked), no(ana, "read", WasLifted)}, false},
		"one within an exception": {[]Refusal{no(tiers.Scope{}, "read", WasRejected), no(home, "read", WasLifted), no(ana, "read", WasRejected)}, true},
		"a wider erasure":         {[]Refusal{no(home, AnyUse, WasErased), no(ana, "read", WasLifted)}, true},
	} {
		for range 2 {
			if _, stands := Standing(c.refusals, ana, "read"); stands != c.stands {
				t.Errorf("%s: %+v stands is %t", name, c.refusals, stands)
			}
			slices.Reverse(c.refusals)
		}
	}
}
