package tie

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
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
	guarded  = gate.Agent{Name: "a4", Guarded: true, Namespaces: []string{"n0"}}

	seats = []struct {
		agent gate.Agent
		place string
	}{
		{mediated, "0/0"}, {mediated, "0/0"}, {mediated, "0/1"}, {mediated, "0/2"},
		{open, "0/0"}, {open, "0/0"}, {open, "0/1"}, {open, "0/2"},
		{bridging, "1/0"}, {bridging, "1/1"}, {bridging, "0/0"}, {outsider, "1/0"},
		{guarded, "0/0"}, {guarded, "0/0"}, {guarded, "0/1"},
	}

	tools = []gate.Tool{
		{Name: "t0", SafeParams: []string{"p2"}},
		{Name: "t1", High: true},
		{Name: "t2", Safe: true},
		{Name: "t3", Profile: gate.Profile{Effect: gate.Writes, Targets: targets{"p0": {"request", "list:l0", "domain:example.com"}}, Content: []string{"p1"}}},
		{Name: "t4", Profile: gate.Profile{Effect: gate.Writes, Targets: targets{"p0": {"max:60", "request"}, "p1": {"under:" + folder, "request"}}}},
		{Name: "t5", Profile: gate.Profile{Effect: gate.HighImpact, Targets: targets{"p0": {"list:l0", "request"}}, Safe: []string{"p1"}}},
		{Name: "t6", Profile: gate.Profile{Effect: gate.Reads, Private: true}},
		{Name: "t7", Profile: gate.Profile{Effect: gate.Reads, Targets: targets{"p0": {"request", "domain:example.com"}}}},
		{Name: "t8", Profile: gate.Profile{Effect: gate.Writes, Content: []string{"p0"}, Untargeted: true}},
	}

	folder = must(filepath.Abs("/witan-tie")) // which need not exist

	// Policy never sees content, so it knows texts by their size.
	rules = policy.Default().Text() + fmt.Sprintf(`
		@id("never") forbid (principal, action == Action::"Confirm", resource) when { resource.size == %d && resource.type != "call" };
		@id("not-for-t0") forbid (principal, action == Action::"Confirm", resource) when { resource.size == %d && resource.type != "call" && context.tool == "t0" };
		@id("community-for-t0") permit (principal, action == Action::"TrustCommunity", resource) when { context.use == "tool:t0.p1" };`,
		len(textOf(6)), len(textOf(5)))

	words = []string{"amber", "birch", "cedar"}
)

type targets = map[string][]string

const (
	frontEnd       = "front-end:f"
	unguardedSeats = 12 // the rest are a guarded agent's
)

// Plain texts are 1 to lastText. Adding listOf gives the list that each makes of one.
const (
	lastText = 7
	listOf   = 100
	notSent  = 99 // why a tool was not run
)

// These texts mean something to a profile.
const (
	address = lastText + 1 + iota
	link
	linking
	plainFile
	protectedFile

	leastAmount, mostAmount = 20, 90 // each is its own digits
	requests                = 10000  // adding 100*A + B gives the request that names texts A and B
)

var specialTexts = map[int]string{
	address: "kim@example.com", link: "www.other.test", linking: "see www.other.test",
	plainFile: filepath.Join(folder, "notes.txt"), protectedFile: filepath.Join(folder, ".bashrc"),
}

const requestStart, requestMiddle = "Use ", " and "

func textOf(n int) string {
	switch {
	case n > requests:
		return requestStart + textOf(n/100%100) + requestMiddle + textOf(n%100)
	case n > listOf:
		return `["` + textOf(n-listOf) + `"]`
	case n >= leastAmount:
		return strconv.Itoa(n)
	case n > lastText:
		return specialTexts[n]
	}
	return words[n%len(words)] + " " + strings.Repeat("x", 10*n+4)
}

var numbers = func() map[string]int {
	numbers := map[string]int{}
	for n := 1; n <= mostAmount; n++ {
		if text := textOf(n); text != "" {
			numbers[text], numbers[textOf(n+listOf)] = n, n+listOf
		}
	}
	return numbers
}()

// numberOf is 0 for a whole call and for a forget's reason, which the gate writes itself.
func numberOf(text string) int {
	if strings.HasPrefix(text, gate.ErrNotSent.Error()) {
		return notSent
	}
	if named, ok := strings.CutPrefix(text, requestStart); ok {
		a, b, _ := strings.Cut(named, requestMiddle)
		return requests + 100*numbers[a] + numbers[b]
	}
	return numbers[text]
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
	if word[0] == 'l' {
		return "list:" + word
	}
	return word
}

const handlePrefix = "witan:handle:"

func handleOf(word string) string { return handlePrefix + word[1:] }

var useWords = strings.NewReplacer("tool:t", "", ".p", ".", "list:", "")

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

func (c scriptedCommunity) Standing(id endorse.ID) (shared.Claim, error) { return c.Claim(id) }
func (scriptedCommunity) Passages(endorse.ID) ([]shared.Passage, error)  { return nil, nil }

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

func (scriptedCommunity) Correction(endorse.ID) (endorse.ID, error) { return endorse.ID{}, nil }
func (scriptedCommunity) Precedes(_, _ endorse.ID) (bool, error)    { return false, nil }
