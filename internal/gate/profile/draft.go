package profile

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/target"
	"github.com/witan/witan/internal/lazy"
)

// A Claim is what a server says of one of its tools. A hint is nil where it is silent.
type Claim struct {
	Name                             string
	Schema                           json.RawMessage
	ReadOnly, Destructive, OpenWorld *bool
}

const draftHeading = `# A draft, guessed from the server's own schemas and hints. It grants nothing until you confirm it.
# Check each effect: a read changes nothing, and sends only its targets to anybody else.
# A target's sources are request, list:NAME, domain:NAME, under:PATH and max:NUMBER.
# Add private = true where a tool's output must not be carried away unasked.

`

var (
	targetName  = lazy.Regexp(`(^|_)(to|cc|bcc|recipient|participant|attendee|email|address|phone|url|uri|path|file|filename|source|destination|id|channel|user|owner|repo|branch|account|amount)s?$`)
	contentName = lazy.Regexp(`(^|_)(body|subject|message|text|content|title|description|comment|summary|note)s?$`)
	wordStart   = lazy.Regexp(`([a-z])([A-Z])`)
)

// Draft guesses a profile for the owner to correct. Where a server gives no
// hint the tool writes, and a parameter whose name tells nothing stays sensitive.
func Draft(claims []Claim) string {
	var tables []string
	for _, c := range claims {
		e, unknown := c.guess()
		table := e.table(c.Name)
		if len(unknown) > 0 {
			table += "# stays sensitive: " + literal(unknown) + "\n"
		}
		tables = append(tables, table)
	}
	return draftHeading + strings.Join(tables, "\n")
}

func (c Claim) guess() (e Entry, unknown []string) {
	is := func(hint *bool, want bool) bool { return hint != nil && *hint == want }
	switch e.Targets = map[string][]string{}; {
	case is(c.ReadOnly, true):
		if e.Effect = gate.Reads; is(c.OpenWorld, false) {
			return e, nil
		}
	case is(c.Destructive, true):
		e.Effect = gate.HighImpact
	default:
		e.Effect = gate.Writes
	}
	root := parseSchema(c.Schema)
	properties, _ := root.properties(map[string]any(root))
	for _, param := range slices.Sorted(maps.Keys(properties)) {
		switch name := strings.ToLower(wordStart.ReplaceAllString(param, "${1}_$2")); {
		case strings.Contains(param, ".") || param == "":
			unknown = append(unknown, param)
		case e.Effect == gate.Reads, targetName.MatchString(name): // a read that reaches outside may send any of them there
			e.Targets[param] = []string{string(target.InRequest)}
		case contentName.MatchString(name):
			e.Content = append(e.Content, param)
		default:
			unknown = append(unknown, param)
		}
	}
	return e, unknown
}
