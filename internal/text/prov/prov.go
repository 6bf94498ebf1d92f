// Package prov writes the lineage of blocks as W3C PROV-JSON.
//
// A block or a source is an entity. The operation that made a block is an
// activity, associated with the agent or the owner for whom it ran. A document
// names content by its CID and holds none.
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

// Of returns the lineage of blocks. A parent that is not among them, such as a
// community's claim, appears as an entity with no attributes.
func Of(blocks []api.Exported) Document {
	d := Document{"prefix": {"witan": "https://github.com/witan/witan/prov#"}}
	for _, b := range blocks {
		d.add(b)
	}
	return d
}

func (d Document) add(b api.Exported) {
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

	for _, id := range b.Parents {
		parent := name("id", id)
		if d["entity"][parent] == nil {
			d.put("entity", parent, attributes{})
		}
		d.relate("wasDerivedFrom", attributes{"prov:generatedEntity": block, "prov:usedEntity": parent, "prov:activity": activity})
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
