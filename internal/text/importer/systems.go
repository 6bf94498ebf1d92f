package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/internal/text/fact"
	"github.com/witan/witan/internal/text/passage"
)

// mem0Signs tell one of mem0's memories from another record with a field named memory.
var mem0Signs = []string{"hash", "user_id", "run_id", "agent_id", "app_id", "metadata", "event"}

// readRecord recognises the system that wrote r by its fields.
func (in input) readRecord(r record, where string) {
	if r.has(exportMarker) {
		in.readExported(r, where)
		return
	}
	p := Document{Key: r.text("id", "uuid"), Where: where, Time: r.time(timeNames...)}
	var notes []note
	why := r.withdrawn()
	mem0 := r.has("memory") && slices.ContainsFunc(mem0Signs, r.has)
	s := in.around.scopeOf(r, mem0)
	switch unit := r.knowledgeUnit(); {
	case why != "":
	case unit != nil:
		p.Key = cmp.Or(unit.text("id"), p.Key)
		p.Time = unit.object("evidence").time("first_observed")
		notes, why = cqUnit(unit, r.text("status"))
	case r.has("entityType") && r.has("name"):
		if slices.Contains(personTypes, strings.ToLower(r.text("entityType"))) {
			in.people[r.text("name")] = true
		}
		p.Key = "" // each observation is a document, named by its text
		notes, s = entity(r), s.or(in.personScope(r.text("name")))
	case r.has("relationType") && r.has("from") && r.has("to"):
		notes = relation(r.text("from"), r.text("relationType"), r.text("to"))
		s = s.or(in.personScope(r.text("from"), r.text("to")))
	case r.has("relationship") && r.has("source") && (r.has("target") || r.has("destination")):
		notes = relation(r.text("source"), r.text("relationship"), r.text("target", "destination"))
		s = s.or(r.scope(true)).or(in.around.relationScope(r.text("source"), r.text("target", "destination")))
	case r.has("new_memory") && r.has("event"):
		why = "a row of mem0's history, which keeps deleted memories; export with get_all instead"
	case mem0 || r.has("memory") && in.around.results:
		s = s.or(unknownOwner) // mem0 keeps no memory for everyone
		in.around.addUser(s)
		notes, p.Expires, why = mem0Memory(r, s.subject)
	case r.has("content") && r.has("state") && (r.has("app_id") || r.has("app")):
		notes, why = openMemory(r)
		s = s.or(unknownOwner)
	case r.langGraphPath() != "":
		p.Key = r.langGraphPath() + "/" + r.text("key")
		s = scope{subject: "path:" + r.langGraphPath()}
		if p.Expires, why = r.expiry("expires_at"); why == "" {
			notes = []note{r.article()}
		}
	default:
		notes = []note{r.article()}
	}
	p.Subject, p.Personal = s.subject, s.personal
	before := in.seen
	for _, n := range notes {
		in.sendNote(n, p)
	}
	if why != "" {
		in.omit(where, why)
	} else if in.seen == before {
		in.skipEmpty(where, "the record has no text")
	}
}

// entity makes a note of each observation in the MCP memory server's graph, so
// that each is judged alone and a new one leaves the others as they were.
func entity(r record) []note {
	name := r.text("name")
	if kind := r.text("entityType"); kind != "" {
		name += " (" + kind + ")"
	}
	observations := observationsOf(r)
	if len(observations) == 0 {
		return []note{{body: name}}
	}
	if len(name) > passage.MaxHeadingBytes {
		return []note{{title: name, body: strings.Join(observations, "\n")}}
	}
	var notes []note
	for _, observation := range observations {
		if len(observation) > passage.BodyBytes {
			notes = append(notes, note{title: name, body: observation})
		} else {
			notes = append(notes, note{body: name + ": " + observation})
		}
	}
	return notes
}

// observationsOf returns their texts. Some forks of the server keep each in an object, with its time.
func observationsOf(entity record) (texts []string) {
	for _, text := range entity.list("observations") {
		object := parseRecord([]byte(text))
		if object.withdrawn() == "" {
			texts = append(texts, cmp.Or(object.text("observation"), object.text(bodyNames...), text))
		}
	}
	return texts
}

func relation(from, verb, to string) []note {
	return []note{{body: from + " " + strings.ReplaceAll(verb, "_", " ") + " " + to}}
}

func mem0Memory(r record, subject string) (notes []note, expires time.Time, why string) {
	if r.text("event") == "DELETE" {
		return nil, expires, "deleted in mem0"
	}
	if expires, why = r.expiry("expiration_date"); why != "" {
		return nil, expires, why
	}
	if date := r.text("expiration_date"); strings.Count(date, "-") == 2 && len(date) == len(time.DateOnly) {
		expires = clampYear(expires.AddDate(0, 0, 1)) // mem0 serves a memory through its last day
	}
	text, filed := r.text("memory"), mem0Metadata(r, subject)
	joined := fact.Join(text, filed)
	if text == "" {
		return nil, expires, ""
	} else if len(joined) > passage.BodyBytes { // then each passage needs it
		return []note{{body: text, details: joined[len(text):]}}, expires, ""
	}
	return []note{{body: joined}}, expires, ""
}

// mem0Metadata returns what a program selects a memory by, with the ids that its subject does not hold.
func mem0Metadata(r record, subject string) fact.Metadata {
	filed := fact.Metadata{}
	for _, f := range r.object("metadata") {
		filed[f.key] = f.raw
	}
	for _, name := range []string{"run", "agent"} {
		if id := r.text(name + "_id"); id != "" && subject != name+":"+id {
			filed[name+"_id"], _ = json.Marshal(id)
		}
	}
	return filed
}

// expiry refuses a time that it cannot read, or the record would be served for ever.
func (r record) expiry(name string) (expires time.Time, why string) {
	if expires = r.time(name); expires.IsZero() && r.text(name) != "" {
		why = fmt.Sprintf("%s is %.40q; write it like 2030-01-31", name, r.text(name))
	}
	return expires, why
}

func openMemory(r record) (notes []note, why string) {
	if state := r.text("state"); state == "paused" || state == "archived" {
		return nil, state + " in OpenMemory; make it active there to import it"
	}
	return []note{{body: r.text("content")}}, ""
}

// knowledgeUnit returns the cq unit that r is, or holds as a review item or database row does.
func (r record) knowledgeUnit() record {
	for _, unit := range []record{r, r.object("knowledge_unit"), r.object("data")} {
		if insight := unit.object("insight"); insight.has("summary") || insight.has("action") {
			return unit
		}
	}
	return nil
}

// cqUnit leaves out the unit's confidence and confirmations: they are not endorsements.
func cqUnit(unit record, status string) (notes []note, why string) {
	switch {
	case status == "rejected":
		return nil, "rejected in cq"
	case unit.text("superseded_by") != "":
		return nil, "superseded in cq"
	}
	insight, context := unit.object("insight"), unit.object("context")
	n := note{title: insight.text("summary"), body: insight.text("detail")}
	if action := insight.text("action"); action != "" {
		n.body += "\n\nAction: " + action
	}
	var flags []string
	for _, flag := range unit.list("flags") {
		flags = append(flags, parseRecord([]byte(flag)).text("reason"))
	}
	detail := func(label string, values []string) {
		if len(values) > 0 {
			n.details += label + ": " + strings.Join(values, ", ") + "\n"
		}
	}
	detail("Domains", unit.list("domains"))
	detail("Languages", context.list("languages"))
	detail("Frameworks", context.list("frameworks"))
	detail("Pattern", context.list("pattern"))
	detail("Flagged in cq", flags)
	return []note{n}, ""
}
