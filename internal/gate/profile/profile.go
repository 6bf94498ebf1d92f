// Package profile reads and writes the TOML files in which an owner says what
// each tool's parameters are for, and drafts one from a server's own claims.
package profile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/target"
	"github.com/witan/witan/internal/lazy"
)

// ErrProfile means that a profile cannot be used. Its text names the line.
var ErrProfile = errors.New("the profile is refused")

// A Spec is a profile as the owner gives it.
type Spec struct {
	Text    string `json:"text" doc:"The profile, in TOML"`
	Project string `json:"project,omitempty" doc:"The full path of the folder from which its relative paths start"`
	Partial bool   `json:"partial,omitempty" doc:"Pass over the tools that the server does not have, as for a profile that is written for many versions"`
}

// A Server is what a profile is checked against.
type Server struct {
	// Schemas holds each tool's input schema, by name. It is nil for functions, which the profile alone declares.
	Schemas map[string]json.RawMessage
	// Folders are those that the server was started in or with.
	Folders []string
}

// An Entry is what a profile says of one tool.
type Entry struct {
	gate.Profile
	// Description is a function's, for the model that picks a task's tools.
	Description string
}

// serverFolders stands for [Server.Folders] in relative_to.
const serverFolders = "$SERVER"

var functionName = lazy.Regexp(`^[A-Za-z0-9_-]{1,64}$`)

// Parse returns a profile's entries by tool, with every path full and its links resolved.
func Parse(spec Spec, server Server) (map[string]Entry, error) {
	doc, err := decode(spec.Text)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrProfile, err)
	}
	p := parser{document: doc, Spec: spec, Server: server}
	entries := p.entries()
	switch {
	case len(p.faults) > 0:
		return nil, fmt.Errorf("%w: %w", ErrProfile, p.err())
	case len(entries) == 0:
		return nil, fmt.Errorf("%w: it names none of the tools; each needs a table such as [tools.send_email]", ErrProfile)
	}
	return entries, nil
}

type parser struct {
	*document
	Spec
	Server
}

func (p *parser) entries() map[string]Entry {
	entries := map[string]Entry{}
	for key := range p.root {
		if key != "tools" {
			p.fail([]string{key}, "there is no key %.80q; each tool has a table such as [tools.send_email]", key)
		}
	}
	for name, value := range p.table([]string{"tools"}, p.root["tools"]) {
		at := []string{"tools", name}
		switch _, offered := p.Schemas[name]; {
		case p.Schemas == nil && !functionName.MatchString(name):
			p.fail(at, "a function's name is 1 to 64 letters, digits, _ or -, and not %.80q", name)
		case p.Schemas == nil || offered:
			entries[name] = p.entry(at, p.table(at, value))
		case !p.Partial:
			p.fail(at, "the server has no tool %.80q; it has %s", name, someOf(slices.Collect(maps.Keys(p.Schemas))))
		}
	}
	return entries
}

func (p *parser) entry(tool []string, keys map[string]any) (e Entry) {
	roles := map[string]bool{}
	// param checks a parameter, which may have only one role.
	param := func(at []string, name string) {
		if err := checkParam(p.Schemas[tool[1]], name); err != nil {
			p.fail(at, "%s %v", tool[1], err)
		} else if roles[name] {
			p.fail(at, "parameter %.80q is named twice; it is a target, content or safe", name)
		}
		roles[name] = true
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		switch at, value := below(tool, key), keys[key]; key {
		case "effect":
			if e.Effect = gate.Effect(typed[string](p.document, at, value)); !slices.Contains([]gate.Effect{gate.Reads, gate.Writes, gate.HighImpact}, e.Effect) {
				p.fail(at, `effect is "read", "write" or "high"`)
			}
		case "description":
			if e.Description = typed[string](p.document, at, value); p.Schemas != nil {
				p.fail(at, "only a function takes a description; a server's tool has its own")
			}
		case "private":
			e.Private = typed[bool](p.document, at, value)
		case "untargeted":
			e.Untargeted = typed[bool](p.document, at, value)
		case "content":
			e.Content = p.strings(at, value, param)
		case "safe":
			e.Safe = p.strings(at, value, param)
		case "relative_to":
			e.RelativeTo = p.bases(at, value)
		case "targets":
			e.Targets = map[string][]string{}
			p.targets(e.Targets, at, len(at), value, param)
		default:
			p.fail(at, "there is no key %.80q; a tool has effect, private, targets, content, safe, untargeted and relative_to", key)
		}
	}
	if _, ok := keys["effect"]; !ok {
		p.fail(tool, `%s needs an effect: "read", "write" or "high"`, tool[1])
	}
	return e
}

// targets flattens the tables under a tool's targets, whose own key is depth long.
func (p *parser) targets(into map[string][]string, at []string, depth int, value any, param func([]string, string)) {
	if _, nested := value.(map[string]any); nested || len(at) == depth {
		for key, inner := range p.table(at, value) {
			p.targets(into, below(at, key), depth, inner, param)
		}
		return
	}
	name := strings.Join(at[depth:], ".")
	param(at, name)
	into[name] = []string{}
	p.strings(at, value, func(at []string, source string) {
		if kind, path := target.Split(source); kind == target.Under && path != "" {
			source = string(kind) + ":" + p.folder(at, path)
		} else if err := target.Check(source); err != nil {
			p.fail(at, "%v", err)
		}
		into[name] = append(into[name], source)
	})
}

func (p *parser) bases(at []string, value any) (folders []string) {
	p.strings(at, value, func(at []string, path string) {
		if path != serverFolders {
			folders = append(folders, p.folder(at, path))
			return
		}
		for _, folder := range p.Folders {
			folders = append(folders, p.folder(at, folder))
		}
	})
	slices.Sort(folders)
	return slices.Compact(folders)
}

// folder resolves a path now, so that the owner confirms where it really is.
func (p *parser) folder(at []string, path string) string {
	if path = Expand(path); !filepath.IsAbs(path) {
		if !filepath.IsAbs(p.Project) {
			p.fail(at, "%.200q starts from the project's folder, and none is given; name it with --project", path)
			return path
		}
		path = filepath.Join(p.Project, path)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if info, _ := os.Stat(resolved); err != nil || !info.IsDir() {
		p.fail(at, "there is no folder %.200q on the peer's machine", path)
	}
	return resolved
}

// Expand reads a leading ~ as a shell would.
func Expand(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

// Resolve is [Parse] for one tool's profile that was built in code.
func Resolve(p gate.Profile) (gate.Profile, error) {
	if reflect.ValueOf(p).IsZero() {
		return p, nil
	}
	entries, err := Parse(Spec{Text: Format(map[string]Entry{"tool": {Profile: p}})}, Server{})
	return entries["tool"].Profile, err
}

func below(at []string, key string) []string { return append(slices.Clip(at), key) }

func someOf(names []string) string {
	if slices.Sort(names); len(names) > namesShown {
		return strings.Join(names[:namesShown], ", ") + " and more"
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
