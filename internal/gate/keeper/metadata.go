package keeper

import (
	"encoding/json"
	"maps"

	"github.com/witan/witan/internal/text/fact"
	"github.com/witan/witan/tiers"
)

// Whoever corrects a fact may not know of its metadata, so a new version inherits each key that it
// lacks. The inherited values stay in the notes in which they were accepted, and go if those are revoked.

// metadataOf returns a fact's own metadata with what it inherits, and the earlier versions that this comes from.
func (t *txn) metadataOf(b tiers.Block) (all fact.Metadata, from []tiers.Block) {
	_, all = fact.Split(b.Text)
	for _, id := range t.linkOf(t.original(b).ID).Inherits {
		original, _ := t.Block(id)
		earlier, ok := t.onceTrusted(original)
		if _, merged := fact.Split(earlier.Text); ok && merged != nil {
			if maps.Copy(merged, all); len(merged) > len(all) {
				all, from = merged, append(from, earlier)
			}
		}
	}
	return all, from
}

// bequest returns the originals from which a fact's successor inherits, the latest first.
func (t *txn) bequest(old tiers.Block) (ids []string) {
	if _, own := fact.Split(old.Text); len(own) > 0 {
		ids = append(ids, old.ID)
	}
	_, from := t.metadataOf(old)
	for _, earlier := range from {
		ids = append(ids, t.original(earlier).ID)
	}
	return ids
}

// An Occasion is the run and the agent under which mem0's calls file a fact, within its subject. They are kept in its metadata.
type Occasion struct {
	Run   string `json:"run_id,omitempty" doc:"Only the facts whose metadata has this run_id"`
	Agent string `json:"agent_id,omitempty" doc:"Only the facts whose metadata has this agent_id"`
}

func occasionIn(m fact.Metadata) (o Occasion) {
	_ = json.Unmarshal(m["run_id"], &o.Run) // what is no string names none
	_ = json.Unmarshal(m["agent_id"], &o.Agent)
	return o
}

func (t *txn) occasionOf(b tiers.Block) Occasion {
	m, _ := t.metadataOf(b)
	return occasionIn(m)
}

func (o Occasion) covers(other Occasion) bool {
	return (o.Run == "" || o.Run == other.Run) && (o.Agent == "" || o.Agent == other.Agent)
}
