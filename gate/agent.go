package gate

// An Agent is a planner's identity, as its credential proves it.
type Agent struct {
	Name string `json:"name"`
	// Mediated means that every tool the agent has goes through this gate, so
	// that it has read nothing untrusted and its notes need no review.
	Mediated bool `json:"mediated"`
	// Guarded means that every tool goes through this gate too, but the agent reads their
	// output at once. An attacker can then change what it says, but not whom its calls affect.
	Guarded bool `json:"guarded,omitempty"`
	// Tools names the tools, or whole servers, that it may call. None means all that policy allows.
	Tools []string `json:"tools,omitempty"`
	// Namespaces are all that it can reach. None means the default namespace.
	Namespaces []string `json:"namespaces"`
	// RequireSubject refuses any conversation that names no subject, so that one
	// forgotten field cannot store a customer's words for everyone.
	RequireSubject bool `json:"require_subject,omitempty"`
}

// Session says which conversation of an agent this is.
type Session struct {
	ID string `json:"id"`
	// Namespace is where the conversation writes; by default the agent's first.
	Namespace string `json:"namespace,omitempty"`
	// Subject is whom it is about, such as a customer. What it stores stays with that subject.
	Subject string `json:"subject,omitempty"`
}
