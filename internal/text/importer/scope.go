package importer

import (
	"slices"
	"strings"

	"github.com/witan/witan/internal/lazy"
)

// A scope says whom a record is about. The zero scope is knowledge for everyone.
// Its fields are those of a [Document].
type scope struct {
	subject  string
	personal bool
}

// unknownOwner is the scope of what is someone's, when the file does not say whose.
var unknownOwner = scope{personal: true}

// or prefers a scope with a subject to one without, and that to everyone's.
func (s scope) or(other scope) scope {
	if s.subject != "" || other == (scope{}) {
		return s
	}
	return other
}

// Fields that say whose a record is, the most telling first, spelled as textfile.Name does.
var (
	// The value of one of these is the subject.
	personNames = []string{"userid", "customerid", "patientid", "username", "customer", "patient"}
	// These give a subject such as "session:42", which no person's id will match.
	groupNames = []string{"clientid", "accountid", "sessionid", "conversationid", "threadid", "tenantid"}
	// These are scopes in mem0. Elsewhere they may name a build or a product.
	mem0Names = []string{"runid", "agentid", "appid"}
	// Stores keep a record's ids in one of these objects.
	holderNames = []string{"metadata", "cmetadata", "payload", "user"}

	ownerKey = lazy.Regexp(`(?i)"(?:user|customer|patient|session|conversation|thread)[ _-]?id"\s*:`)
)

// namedScope reads the ids in r and in its metadata.
func (r record) namedScope(mem0 bool) scope {
	fields := slices.Clip(r)
	for _, f := range r {
		if slices.Contains(holderNames, f.name) {
			fields = append(fields, parseRecord([]byte(f.text))...)
		}
	}
	named := func(names []string, labelled bool) (found scope) {
		for _, name := range names {
			for _, f := range fields {
				if f.name != name {
					continue
				}
				switch id := strings.TrimSpace(f.text); {
				case id == "" && labelled:
				case id == "" || id[0] == '[' || id[0] == '{':
					found = unknownOwner
				case labelled:
					return scope{subject: strings.TrimSuffix(name, "id") + ":" + id}
				default:
					return scope{subject: id}
				}
			}
		}
		return found
	}
	s := named(personNames, false).or(named(groupNames, true))
	if mem0 || fields.has("hash") && fields.has("data") { // the second is how its vector stores hold a memory
		s = s.or(named(mem0Names, true))
	}
	return s
}

// scope also notices an owner's id deep inside r, where it cannot tell what it covers.
func (r record) scope(mem0 bool) scope {
	s := r.namedScope(mem0)
	if s == (scope{}) && slices.ContainsFunc(r, func(f field) bool { return f.isNested() && ownerKey.MatchString(f.text) }) {
		return unknownOwner
	}
	return s
}

func (f field) isNested() bool {
	return (strings.HasPrefix(f.text, "{") || strings.HasPrefix(f.text, "[")) && (f.raw == nil || f.raw[0] != '"')
}

// A wrapper is what an object says of the lists of records inside it.
type wrapper struct {
	scope
	// results means that the lists are in a reply such as mem0's.
	results bool
	// userRow is the id by which OpenMemory's memories refer to the wrapper's user.
	userRow string
	// users holds the subjects of the mem0 memories read so far, by graphName. It is nil unless relations follow.
	users map[string]scope
}

func (w wrapper) enter(r record) wrapper {
	w.results = r.has("results")
	w.scope = r.namedScope(w.results).or(w.scope)
	if user := r.object("user"); user.text("user_id") != "" {
		w.userRow = user.text("id")
	}
	if r.has("relations") {
		w.users = map[string]scope{}
	}
	return w
}

// scopeOf returns the scope of a record inside w.
func (w wrapper) scopeOf(r record, mem0 bool) scope {
	own := r.scope(mem0)
	if w.userRow != "" && own.subject == w.userRow {
		return w.scope
	}
	return own.or(w.scope)
}

// graphName spells a user as mem0 does in its graph.
func graphName(name string) string {
	return strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(name), " ", "_"), "user_id:_")
}

func (w wrapper) addUser(s scope) {
	if w.users == nil || s.subject == "" {
		return
	}
	name := graphName(s.subject)
	if known, ok := w.users[name]; ok && known != s {
		s = unknownOwner
	}
	w.users[name] = s
}

// relationScope finds the owner of one of mem0's relations, which name none. One
// between two users could have come from either, so neither gets it.
func (w wrapper) relationScope(source, target string) scope {
	if _, isUser := w.users[graphName(target)]; isUser {
		return unknownOwner
	}
	return w.users[graphName(source)].or(unknownOwner)
}

var personTypes = []string{"person", "people", "user", "customer", "client", "patient", "employee", "contact"}

// personScope is the scope of the first of these entities of the MCP memory
// server's graph that is a person. The server writes entities before relations.
func (o *output) personScope(names ...string) scope {
	for _, name := range names {
		if o.people[name] {
			return scope{subject: name, personal: true}
		}
	}
	return scope{}
}

// langGraphPath returns the path of an item of a LangGraph store, as its database spells it, or "".
func (r record) langGraphPath() string {
	switch {
	case !r.has("key") || !r.has("value"):
		return ""
	case r.field("namespace").isNested():
		return strings.Join(r.list("namespace"), ".")
	}
	return r.text("prefix", "namespace")
}
