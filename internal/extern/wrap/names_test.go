package wrap

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func listingOf(names ...string) (l Listing) {
	for _, name := range names {
		l.add(fmt.Appendf(nil, `{"name":%q,"inputSchema":{"type":"object"}}`, name))
	}
	return l
}

func wantNames(t *testing.T, rules Rules, l Listing, stored []Pinned, want ...string) []Pinned {
	t.Helper()
	tools, _, err := rules.Apply(l, stored...)
	var got []string
	for _, tool := range tools {
		got = append(got, tool.As)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
	return tools
}

func TestEveryToolGetsANameThatHostsTake(t *testing.T) {
	long := strings.Repeat("n", 100)
	tools := wantNames(t, Rules{Safe: []string{"repos/get"}, High: []string{long + "1"}},
		listingOf("repos/get", "a.b", "Get Weather", long[:52], long+"1", long+"2"), nil,
		"repos_get", "a_b", "Get_Weather", long[:52], long[:43]+"_e344b5f2", long[:43]+"_93d4e715")
	if !tools[0].Safe || !tools[4].High || tools[5].High || slices.ContainsFunc(tools, Pinned.TooLong) {
		t.Errorf("the rules became %+v", tools)
	}
	wantNames(t, Rules{Only: []string{long + "2"}, Prefix: "x_"}, listingOf(long+"1", long+"2"), nil, "x_"+long[:41]+"_93d4e715")
	_, _, err := Rules{Prefix: "a b"}.Apply(listingOf("a"))
	wantError(t, err, "prefix")
}

func TestAToolIsNotGivenAnothersName(t *testing.T) {
	wantNames(t, Rules{}, listingOf("a/b", "a_b"), nil, "a_b_c14cddc0", "a_b")
}

// Accepts, rejects and policies belong to a name.
func TestAStoredToolKeepsItsName(t *testing.T) {
	long := strings.Repeat("n", 60)
	stored := []Pinned{{Tool: Tool{Name: long}, As: long}, {Tool: Tool{Name: "a/b"}, As: "a_b"}}
	if tools := wantNames(t, Rules{}, listingOf(long, "a_b", "a/b"), stored, long, "a_b_648fa9b3", "a_b"); !tools[0].TooLong() {
		t.Error("the owner would not be warned")
	}
	wantNames(t, Rules{Prefix: "x_"}, listingOf("a/b"), stored, "x_a_b")
}
