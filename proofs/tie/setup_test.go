package tie

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/gate/reader"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

// This setup is the twin of Driver/Main.lean.

var (
	mediated = gate.Agent{Name: "a0", Mediated: true, Namespaces: []string{"n0"}}
	open     = gate.Agent{Name: "a1", Namespaces: []string{"n0"}}
	bridging = gate.Agent{Name: "a2", Mediated: true, Namespaces: []string{"n1", "n0"}}
	outsider = gate.Agent{Name: "a3", Namespaces: []string{"n1"}}

	seats = []struct {
		agent gate.Agent
		place string
	}{
		{mediated, "0/0"}, {mediated, "0/0"}, {mediated, "0/1"}, {mediated, "0/2"},
		{open, "0/0"}, {open, "0/0"}, {open, "0/1"}, {open, "0/2"},
		{bridging, "1/0"}, {bridging, "1/1"}, {bridging, "0/0"}, {outsider, "1/0"},
	}

	tools = []gate.Tool{{Name: "t0", SafeParams: []string{"p2"}}, {Name: "t1", High: true}, {Name: "t2", Safe: true}}

	// Policy never sees content, so it knows texts by their size.
	rules = policy.Default().Text() + fmt.Sprintf(`
		@id("never") forbid (principal, action == Action::"Confirm", resource) when { resource.size == %d };
		@id("not-for-t0") forbid (principal, action == Action::"Confirm", resource) when { resource.size == %d && context.tool == "t0" };
		@id("community-for-t0") permit (principal, action == Action::"TrustCommunity", resource) when { context.use == "tool:t0.p1" };`,
		len(textOf(6)), len(textOf(5)))

	words = []string{"amber", "birch", "cedar"}
)

// Texts are 1 to lastText. Adding listOf gives the list that each makes of one.
const (
	lastText = 7
	listOf   = 100
	notSent  = 99 // why a tool was not run
)

func textOf(n int) string {
	if n > listOf {
		return `["` + textOf(n-listOf) + `"]`
	}
	return words[n%len(words)] + " " + strings.Repeat("x", 10*n+4)
}

// numberOf is 0 for a whole call and for a forget's reason, which the gate writes itself.
func numberOf(text string) int {
	if strings.HasPrefix(text, gate.ErrNotSent.Error()) {
		return notSent
	}
	for n := 1; n <= lastText; n++ {
		for _, n := range []int{n, n + listOf} {
			if text == textOf(n) {
				return n
			}
		}
	}
	return 0
}

// number reads the digits that end a word of a trace.
func number(word string) int {
	n, _ := strconv.Atoi(strings.TrimLeft(word, "abcdefghijklmnopqrstuvwxyz"))
	return n
}

func useOf(word string) string {
	if tool, parameter, ok := strings.Cut(word, "."); ok {
		return "tool:t" + tool + ".p" + parameter
	}
	return word
}

const handlePrefix = "witan:handle:"

func handleOf(word string) string { return handlePrefix + word[1:] }

var useWords = strings.NewReplacer("tool:t", "", ".p", ".")

func placeOf(word string) (namespace, subject string) {
	space, about, _ := strings.Cut(word, "/")
	if about != "0" {
		subject = "s" + about
	}
	return "n" + space, subject
}

// scriptedReader finds these texts in any evidence.
type scriptedReader []string

func (r scriptedReader) Fill(_ context.Context, _ reader.Task, evidence []reader.Evidence) (found []reader.Finding, _ error) {
	for _, text := range r {
		found = append(found, reader.Finding{Value: text, Citations: []reader.Citation{{ID: evidence[0].ID, End: 1}}})
	}
	return found, nil
}

func (r scriptedReader) Crystallize(ctx context.Context, task reader.Task, evidence []reader.Evidence) (reader.Finding, error) {
	if found, _ := r.Fill(ctx, task, evidence); len(found) > 0 {
		return found[0], nil
	}
	return reader.Finding{}, reader.ErrNothing
}

// scriptedCommunity holds its claims as the trace last set them, and signs nothing.
type scriptedCommunity struct {
	claims map[string]shared.Claim // by name
	index  *search.Index
}

func (c scriptedCommunity) set(name, text, use, release, standing string) shared.Claim {
	claim := shared.Claim{
		ID:  endorse.ID{1, byte(number(name)) << 3}, // in base 32 these sort as their names do
		Use: use, Text: text, Content: endorse.ContentIDOf([]byte(text)), Released: release == "released",
		Status: map[string]quorum.Status{"disputed": quorum.Disputed, "evicted": quorum.Evicted}[release],
		Own:    map[string]quorum.Kind{"accepted": quorum.Accept, "objected": quorum.Reject}[standing],
	}
	if c.claims[name] = claim; claim.Released && use == tiers.Read {
		c.index.Add(claim.ID.String(), text)
	}
	return claim
}

func (c scriptedCommunity) Index() (*search.Index, error) { return c.index, nil }

func (c scriptedCommunity) Claim(id endorse.ID) (shared.Claim, error) {
	for _, claim := range c.claims {
		if claim.ID == id {
			return claim, nil
		}
	}
	return shared.Claim{}, shared.ErrUnknownClaim
}

func (c scriptedCommunity) ClaimsFor(content endorse.ContentID, uses ...string) (claims []shared.Claim, _ error) {
	for _, name := range slices.Sorted(maps.Keys(c.claims)) {
		if claim := c.claims[name]; claim.Content == content && (len(uses) == 0 || slices.Contains(uses, claim.Use)) {
			claims = append(claims, claim)
		}
	}
	return claims, nil
}

func (scriptedCommunity) Community() endorse.ID                { return endorse.ID{1} }
func (scriptedCommunity) OfferedHere(endorse.ID) (bool, error) { return false, nil }
func (scriptedCommunity) OutOfTouch() bool                     { return false }
func (scriptedCommunity) Searched(string)                      {}
func (scriptedCommunity) Consume(keeper.Event) error           { return nil }
