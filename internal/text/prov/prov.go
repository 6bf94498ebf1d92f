// Package prov writes the lineage of blocks as W3C PROV-JSON.
//
// A block or a source is an entity. The operation that made a block is an
// activity, associated with the agent or the owner for whom it ran. A document
// names content by its CID and holds none.
//
// A note depends on all that its conversation had read. An edge for each pair would grow
// with the square of a conversation, so in a long one a note is derived from a reading: an
// entity that is itself derived from the reading before, and from what was read since.
package prov

import (
	"fmt"
	"strings"

	"github.com/witan/witan/internal/serve/api"
)

// A Document is ready to be encoded as JSON. It maps each kind of record to
// the records of that kind, by id.
type Document map[string]map[string]any

// timeLayout stops at microseconds: the Python prov library refuses more.
const timeLayout = "2006-01-02T15:04:05.000000Z"

type attributes = map[string]any

// namedDirectly is the most that a conversation can have read, for its note to name each.
const namedDirectly = 16

// Of returns the lineage of blocks, which are in the order of their making, given what each conversation
// has read. A parent that is not among them, such as a community's claim, appears as an entity with no attributes.
func Of(blocks []api.Traced, read map[string][]string) Document {
	d := Document{"prefix": {"witan": "https://github.com/witan/witan/prov#"}}
	latest := map[string]reading{} // by conversation
	for _, b := range blocks {
		parents, seen := entities(b.Parents), read[b.Conversation]
		if seen = seen[:min(b.Seen, uint64(len(seen)))]; len(seen) <= namedDirectly {
			parents = append(parents, entities(seen)...)
		} else {
			latest[b.Conversation] = d.readOn(latest[b.Conversation], seen, b.ID)
			parents = append(parents, latest[b.Conversation].entity)
		}
		d.add(b.Exported, parents)
	}
	return d
}

// A reading stands for the first things that a conversation read.
type reading struct {
	entity string
	length int
}

// readOn returns the reading of all that was seen. A new one is named after the first block to depend on it.
func (d Document) readOn(last reading, seen []string, block string) reading {
	if last.length >= len(seen) {
		return last
	}
	next, parents := reading{name("reading", block), len(seen)}, entities(seen[last.length:])
	if last.length > 0 {
		parents = append(parents, last.entity)
	}
	d.put("entity", next.entity, attributes{"prov:type": qualified("witan:Reading")})
	for _, parent := range parents {
		d.derive(parent, attributes{"prov:generatedEntity": next.entity})
	}
	return next
}

func (d Document) derive(parent string, relation attributes) {
	if d["entity"][parent] == nil {
		d.put("entity", parent, attributes{})
	}
	relation["prov:usedEntity"] = parent
	d.relate("wasDerivedFrom", relation)
}

func entities(ids []string) (names []string) {
	for _, id := range ids {
		names = append(names, name("id", id))
	}
	return names
}

func (d Document) add(b api.Exported, parents []string) {
	block, activity := name("id", b.ID), name("making", b.ID)
	entity := attributes{
		"prov:type": qualified("witan:Block"), "witan:label": b.Label, "witan:status": b.Status,
		"witan:type": b.Type, "witan:namespace": b.Namespace, "witan:content": b.Content,
	}
	if b.Subject != "" {
		entity["witan:subject"] = b.Subject
	}
	if len(b.Uses) > 0 {
		entity["witan:use"] = b.Uses
	}
	d.put("entity", block, entity)
	d.put("activity", activity, attributes{"prov:type": qualified("witan:" + string(b.Op))})
	d.relate("wasGeneratedBy", attributes{"prov:entity": block, "prov:activity": activity, "prov:time": b.Time.UTC().Format(timeLayout)})

	actor, kind := "witan:owner", "prov:Person"
	if b.Agent != "" && b.Agent != "owner" {
		actor, kind = name("agent", b.Agent), "prov:SoftwareAgent"
	}
	d.put("agent", actor, attributes{"prov:type": qualified(kind)})
	d.relate("wasAssociatedWith", attributes{"prov:activity": activity, "prov:agent": actor})

	for _, parent := range parents {
		d.derive(parent, attributes{"prov:generatedEntity": block, "prov:activity": activity})
	}
	for _, source := range b.Sources {
		d.put("entity", name("source", source), attributes{"prov:type": qualified("witan:Source"), "prov:label": source})
		d.relate("wasDerivedFrom", attributes{
			"prov:generatedEntity": block, "prov:usedEntity": name("source", source), "prov:type": qualified("prov:PrimarySource"),
		})
	}
}

func (d Document) put(kind, id string, record attributes) {
	if d[kind] == nil {
		d[kind] = map[string]any{}
	}
	d[kind][id] = record
}

func (d Document) relate(kind string, relation attributes) {
	d.put(kind, fmt.Sprintf("_:%s%d", kind, len(d[kind])+1), relation)
}

func qualified(name string) attributes { return attributes{"$": name, "type": "xsd:QName"} }

// name escapes all but letters and digits, so that any text makes a valid
// qualified name of its own.
func name(kind, text string) string {
	var escaped strings.Builder
	for _, c := range []byte(text) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", c)
		}
	}
	return "witan:" + kind + "-" + escaped.String()
}
