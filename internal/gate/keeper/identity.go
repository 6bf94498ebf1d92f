package keeper

import "slices"

// An Identity says who gave a verdict.
type Identity struct {
	Name string `json:"name"`
	// Kind is "person", "command" or "model".
	Kind  string `json:"kind"`
	Model string `json:"model,omitempty"`
}

// ReservedNames are those that no reviewer may have: policy sees kinds and
// names in one set, so a reviewer named "person" would pass for one.
var ReservedNames = []string{"person", "command", "model", owner, theGate}

// Validate refuses a name that is reserved or malformed.
func (who Identity) Validate() error {
	if slices.Contains(ReservedNames, who.Name) {
		return invalid("a reviewer cannot be named %q", who.Name)
	}
	return checkPlain("reviewer", who.Name)
}

var person = Identity{Name: owner, Kind: "person"}

// namesOf lists reviewers as policy sees them: by kind and by name.
func namesOf(reviewers []Identity) (names []string) {
	for _, who := range reviewers {
		names = append(names, who.Kind, who.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
