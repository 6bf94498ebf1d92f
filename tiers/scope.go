package tiers

import "strconv"

// A Scope says whose something is: a namespace and, within it, perhaps one
// subject, such as a customer. The zero Scope is the whole peer.
type Scope struct {
	Namespace string `json:"namespace,omitempty"`
	Subject   string `json:"subject,omitempty"`
}

// Covers reports whether other is s, or lies within it.
func (s Scope) Covers(other Scope) bool {
	return (s.Namespace == "" || s.Namespace == other.Namespace) && (s.Subject == "" || s.Subject == other.Subject)
}

// String names the scope for a person. The subject is quoted, since an agent chose it.
func (s Scope) String() string {
	name := "namespace " + s.Namespace
	if s.Namespace == "" {
		name = "every namespace"
	}
	if s.Subject != "" {
		name += ", subject " + strconv.Quote(s.Subject)
	}
	return name
}
