package wrap

import (
	"crypto/sha256"
	"fmt"

	"github.com/witan/witan/internal/lazy"
)

// notInName matches what models' APIs refuse in a tool's name. In a use, a dot would start a parameter too.
var notInName = lazy.Regexp(`[^A-Za-z0-9_-]`)

// TooLong reports whether a host's prefix can put the tool's name over its
// model's limit. Only a name that an earlier release stored can be.
func (p Pinned) TooLong() bool { return len(p.As) > maxPlannerName }

// nameTools gives each tool its name for planners: its own if that is valid,
// short and free, and otherwise one that ends in a hash of it. A stored tool
// keeps its name, since accepts, rejects and policies belong to that.
func nameTools(tools []Pinned, prefix string, stored []Pinned) {
	had := map[string]string{}
	for _, tool := range stored {
		had[tool.Name] = tool.As
	}
	plain := func(t Pinned) string { return prefix + notInName.ReplaceAllString(t.Name, "_") }
	hashed := func(t Pinned) string {
		sum := sha256.Sum256([]byte(t.Name))
		return fmt.Sprintf("%.*s_%x", maxPlannerName-9, plain(t), sum[:4])
	}
	taken := map[string]bool{}
	// In order of who has the better claim to a name.
	for _, claim := range []func(Pinned) (name string, ok bool){
		func(t Pinned) (string, bool) { return had[t.Name], had[t.Name] == plain(t) || had[t.Name] == hashed(t) },
		func(t Pinned) (string, bool) {
			return plain(t), plain(t) == prefix+t.Name && len(plain(t)) <= maxPlannerName
		},
		func(t Pinned) (string, bool) { return plain(t), len(plain(t)) <= maxPlannerName },
	} {
		for i, tool := range tools {
			if name, ok := claim(tool); ok && tool.As == "" && !taken[name] {
				tools[i].As, taken[name] = name, true
			}
		}
	}
	for i, tool := range tools {
		if tool.As == "" {
			tools[i].As = hashed(tool)
		}
	}
}
