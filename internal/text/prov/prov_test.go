package prov

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/internal/serve/api"
)

func TestEveryRelationNamesARecordAndNoTextIsKept(t *testing.T) {
	d := Of([]api.Traced{
		{Exported: api.Exported{ID: "m1", Op: "import", Sources: []string{"a b/é.md", "a%20b/é.md"}, Text: "marmalade"}},
		{Exported: api.Exported{ID: "m2", Op: "write", Agent: "coder", Parents: []string{"m1"}}, Conversation: "c", Seen: 1},
	}, map[string][]string{"c": {"bafyclaim", "read later"}})
	// Two blocks, two sources that must not be taken for one, and the claim.
	if len(d["entity"]) != 5 || len(d["wasDerivedFrom"]) != 4 || len(d["agent"]) != 2 {
		t.Fatalf("%v", d)
	}
	kinds := map[string]string{
		"prov:entity": "entity", "prov:generatedEntity": "entity", "prov:usedEntity": "entity", "prov:activity": "activity", "prov:agent": "agent",
	}
	qualifiedName := regexp.MustCompile(`^witan:([A-Za-z0-9-]|%[0-9A-F]{2})+$`)
	for _, relation := range []string{"wasDerivedFrom", "wasGeneratedBy", "wasAssociatedWith"} {
		for _, record := range d[relation] {
			for key, value := range record.(attributes) {
				if id, _ := value.(string); kinds[key] != "" && (d[kinds[key]][id] == nil || !qualifiedName.MatchString(id)) {
					t.Errorf("%s: %s is %q", relation, key, id)
				}
			}
		}
	}
	if text, err := json.Marshal(d); err != nil || strings.Contains(string(text), "marmalade") {
		t.Errorf("%s, %v", text, err)
	}
}

func TestANoteReachesExactlyWhatItHadReadThroughFewEdges(t *testing.T) {
	const notes = 300
	random, read := rand.New(rand.NewPCG(1, 0)), map[string][]string{}
	var blocks []api.Traced
	for i := range notes {
		conversation := fmt.Sprint(random.IntN(2))
		for range random.IntN(3) {
			read[conversation] = append(read[conversation], fmt.Sprint("in", conversation, "at", len(read[conversation])))
		}
		blocks = append(blocks, api.Traced{Exported: api.Exported{ID: fmt.Sprint(i)}, Conversation: conversation, Seen: uint64(len(read[conversation]))})
	}
	d, parents := Of(blocks, read), map[string][]string{}
	for _, record := range d["wasDerivedFrom"] {
		child := record.(attributes)["prov:generatedEntity"].(string)
		parents[child] = append(parents[child], record.(attributes)["prov:usedEntity"].(string))
	}
	var leaves func(entity string) []string
	leaves = func(entity string) (all []string) {
		for _, parent := range parents[entity] {
			if all = append(all, leaves(parent)...); parents[parent] == nil {
				all = append(all, parent)
			}
		}
		return slices.Sorted(slices.Values(all))
	}
	for _, b := range blocks {
		if got, want := leaves(name("id", b.ID)), slices.Sorted(slices.Values(entities(read[b.Conversation][:b.Seen]))); !slices.Equal(got, want) {
			t.Fatalf("note %s reaches %v, want %v", b.ID, got, want)
		}
	}
	if edges := len(d["wasDerivedFrom"]); edges > 4*notes {
		t.Errorf("%d edges for %d notes", edges, notes)
	}
}
