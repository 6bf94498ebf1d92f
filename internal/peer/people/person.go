// Package people says who may use a peer's console, and keeps their sign-ins.
package people

import (
	"fmt"
	"slices"
	"strings"
)

// A Role is how much a person may do. Each includes the one before.
type Role string

// The roles.
const (
	Reader   Role = "reader"   // searches and reads
	Reviewer Role = "reviewer" // also adds, corrects, decides and takes back
	Owner    Role = "owner"    // does everything, in every namespace
)

// Roles lists them, from the least.
var Roles = []Role{Reader, Reviewer, Owner}

// A Person is someone whom the peer knows by name. The zero Person may do nothing.
type Person struct {
	Name       string   `json:"name" doc:"As the ledger gives it"`
	Role       Role     `json:"role" enum:"reader,reviewer,owner"`
	Namespaces []string `json:"namespaces,omitempty" doc:"Where a reader or a reviewer has that role"`
}

// Holder is whoever holds the peer's home, and so its owner's token.
var Holder = Person{Name: "owner", Role: Owner}

// Is reports whether p has at least a role, somewhere.
func (p Person) Is(least Role) bool {
	needed := slices.Index(Roles, least)
	return needed >= 0 && slices.Index(Roles, p.Role) >= needed
}

// May reports whether p has at least a role in a namespace. Only an owner has one in "", which is all of them.
func (p Person) May(least Role, namespace string) bool {
	return p.Is(least) && (p.Role == Owner || namespace != "" && slices.Contains(p.Namespaces, namespace))
}

// String gives the name with the role, as in "Dana (reviewer of support)".
func (p Person) String() string {
	switch {
	case p.Name == Holder.Name:
		return p.Name
	case p.Role == Owner:
		return p.Name + " (owner)"
	}
	return fmt.Sprintf("%s (%s of %s)", p.Name, p.Role, strings.Join(p.Namespaces, ", "))
}
