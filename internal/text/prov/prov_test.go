package prov

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/witan/witan/internal/serve/api"
)

func TestEveryRelationNamesARecordAndNoTextIsKept(t *testing.T) {
	d := Of([]api.Exported{
		{ID: "m1", Op: "import", Sources: []string{"a b/é.md", "a%20b/é.md"}, Text: "marmalade"},
		{ID: "m2", Op: "write", Agent: "coder", Parents: []string{"m1", "bafyclaim"}},
	})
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
