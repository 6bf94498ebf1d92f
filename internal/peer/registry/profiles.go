package registry

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/wrap"
	"github.com/witan/witan/internal/gate/profile"
	"github.com/witan/witan/internal/tiers/kv"
)

// A ToolSource says where some tools are, and what the owner says of them. With
// no command or URL, they are functions in agents' own processes, and the profile alone declares them.
type ToolSource struct {
	Name    string       `json:"name"`
	Spec    wrap.Spec    `json:"spec,omitzero"`
	Rules   wrap.Rules   `json:"rules,omitempty"`
	Profile profile.Spec `json:"profile,omitzero"`
}

// IsDeclared reports whether its tools are functions that the peer does not run.
func (s ToolServer) IsDeclared() bool { return isDeclared(s.Spec) }

func isDeclared(spec wrap.Spec) bool { return len(spec.Command) == 0 && spec.URL == "" }

// Profile returns the profile in force as TOML, which is empty if there is none.
func (s ToolServer) Profile() string {
	entries := map[string]profile.Entry{}
	for _, tool := range s.Tools {
		if entry := (profile.Entry{Profile: tool.Profile}); entry.Effect != "" {
			if s.IsDeclared() {
				entry.Description = tool.Description
			}
			entries[tool.Name] = entry
		}
	}
	return profile.Format(entries)
}

// Draft returns a profile that is guessed from what the server claims of its tools.
func (s ToolServer) Draft() string {
	var claims []profile.Claim
	for _, tool := range s.Tools {
		h := tool.Hints
		claims = append(claims, profile.Claim{Name: tool.Name, Schema: tool.Schema, ReadOnly: h.ReadOnly, Destructive: h.Destructive, OpenWorld: h.OpenWorld})
	}
	return profile.Draft(claims)
}

// declare returns the functions that a profile declares.
func declare(source ToolSource) (tools []wrap.Pinned, _ error) {
	if r := source.Rules; len(r.Only)+len(r.Safe)+len(r.High)+len(r.Trust) > 0 || r.Prefix != "" {
		return nil, fmt.Errorf("%w: functions are declared by a profile alone, with no other rules", profile.ErrProfile)
	}
	entries, err := profile.Parse(source.Profile, profile.Server{})
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		tool := wrap.Tool{Name: name, Description: entries[name].Description, Schema: json.RawMessage(`{"type":"object"}`)}
		tools = append(tools, wrap.Pinned{Tool: tool, As: name, Profile: entries[name].Profile})
	}
	return tools, err
}

// applyProfile gives each of a server's tools its entry. A profile may name tools that the rules leave out.
func applyProfile(source ToolSource, listing wrap.Listing, tools []wrap.Pinned) error {
	if source.Profile.Text == "" {
		return nil
	}
	server := profile.Server{Schemas: map[string]json.RawMessage{}, Folders: foldersOf(source.Spec)}
	for _, tool := range listing.Tools {
		server.Schemas[tool.Name] = tool.Schema
	}
	entries, err := profile.Parse(source.Profile, server)
	for i := range tools {
		tool := &tools[i]
		switch tool.Profile = entries[tool.Name].Profile; {
		case tool.Profile.Effect == "":
		case tool.Safe:
			return fmt.Errorf("%w: it has an entry for %s, which is also marked safe; keep one of the two", profile.ErrProfile, tool.Name)
		case tool.High:
			tool.Profile.Effect = gate.HighImpact
		}
	}
	return err
}

// foldersOf returns the folder that a command starts in, and each that its arguments name.
func foldersOf(spec wrap.Spec) (folders []string) {
	if !filepath.IsAbs(spec.Dir) {
		return nil
	}
	for _, argument := range append([]string{spec.Dir}, spec.Command...) {
		if argument = profile.Expand(argument); !filepath.IsAbs(argument) {
			argument = filepath.Join(spec.Dir, argument)
		}
		if info, err := os.Stat(argument); err == nil && info.IsDir() {
			folders = append(folders, argument)
		}
	}
	return folders
}

// Allow adds a source to one target in a tool's stored profile.
func (r *Registry) Allow(name, param, source string) error {
	server := r.gate.Setup().Tools[name].Server
	return r.changeToolServer(server, func(tx *kv.Tx) (err error) {
		s, _ := toolServers.Get(tx, kv.Key{server})
		i := slices.IndexFunc(s.Tools, func(tool wrap.Pinned) bool { return tool.As == name })
		if i < 0 {
			return unregistered("tool", name)
		}
		p := &s.Tools[i].Profile
		sources, isTarget := p.Targets[param]
		if !isTarget {
			return fmt.Errorf("%w: %s has no target %s", profile.ErrProfile, name, param)
		}
		p.Targets[param] = append(sources, source)
		if *p, err = profile.Resolve(*p); err == nil {
			toolServers.Put(tx, kv.Key{server}, s)
		}
		return err
	})
}

// DropProfile takes the profile from each of a wrapped server's tools. One of high impact stays so.
func (r *Registry) DropProfile(name string) error {
	return r.changeToolServer(name, func(tx *kv.Tx) error {
		s, ok := toolServers.Get(tx, kv.Key{name})
		if !ok {
			return unregistered("tool", name)
		} else if s.IsDeclared() {
			return fmt.Errorf("%w: it is all that declares these functions, so remove them instead", profile.ErrProfile)
		}
		for i, tool := range s.Tools {
			if tool.Profile.Effect == gate.HighImpact && !tool.High {
				s.Tools[i].High, s.Rules.High = true, append(s.Rules.High, tool.Name)
			}
			s.Tools[i].Profile = gate.Profile{}
		}
		toolServers.Put(tx, kv.Key{name}, s)
		return nil
	})
}
