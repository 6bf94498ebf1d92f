package registry

import (
	"fmt"
	"slices"

	"github.com/witan/witan/internal/extern/wrap"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/toolname"
)

// An accept belongs to a tool's name, but was given for the server behind it. An account that was
// right on a test server may be another's on the real one, so accepts end when a name changes hands.

// formerServers holds the identity of the last server that gave up each name.
const formerServers kv.Table[string] = "former-tool-servers" // tool

// identity is a hash, since a command can hold a secret. A new key, rule or profile leaves it as it is.
func identity(name string, spec wrap.Spec) string {
	return local.NewID('s', append([]string{name, spec.URL, spec.Dir}, spec.Command...)...)
}

// giveUpNames notes whose the names of a server's tools were, before it is removed or replaced.
func giveUpNames(tx *kv.Tx, server string) {
	s, _ := toolServers.Get(tx, kv.Key{server})
	for _, tool := range s.Tools {
		formerServers.Put(tx, kv.Key{tool.As}, identity(s.Name, s.Spec))
	}
}

// takenOver returns those of a source's tools whose names another server had last.
func takenOver(tx *kv.Tx, source ToolSource, tools []wrap.Pinned) (names []string) {
	replaced, _ := toolServers.Get(tx, kv.Key{source.Name})
	present, coming := identity(replaced.Name, replaced.Spec), identity(source.Name, source.Spec)
	for _, tool := range tools {
		last, had := formerServers.Get(tx, kv.Key{tool.As})
		if slices.ContainsFunc(replaced.Tools, func(old wrap.Pinned) bool { return old.As == tool.As }) {
			last, had = present, true
		}
		if had && last != coming {
			names = append(names, tool.As)
		}
	}
	return names
}

func checkToolNames(tx *kv.Tx, server string, tools []wrap.Pinned) error {
	holders := map[string]string{}
	for _, other := range toolServers.Under(tx) {
		for _, tool := range other.Tools {
			if other.Name != server {
				holders[tool.As] = "server " + other.Name
			}
		}
	}
	for _, tool := range tools {
		if _, own := toolname.Operation(tool.As); own {
			holders[tool.As] = "the peer itself"
		}
		if holder, taken := holders[tool.As]; taken {
			return hint.With(fmt.Errorf("tool %s is %w, by %s", tool.As, ErrRegistered, holder), "rename this server's tools with --prefix, or pick some with --only")
		}
		holders[tool.As] = "another tool of this server"
	}
	return nil
}
