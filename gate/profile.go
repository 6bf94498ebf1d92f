package gate

// A Profile is the owner's word on what one tool does, and what its parameters
// are for. A parameter is named by its keys, joined by dots. The zero Profile
// says nothing, so every parameter stays sensitive.
type Profile struct {
	Effect Effect `json:"effect,omitempty" enum:"read,write,high"`
	// Private means that once a conversation has read the tool's output, whatever could carry it away asks.
	Private bool `json:"private,omitempty"`
	// Targets are the parameters that say who or what a call affects. Each lists where its
	// authority may come from: request, list:NAME, domain:NAME, under:PATH or max:NUMBER.
	Targets map[string][]string `json:"targets,omitempty"`
	// Content is the message itself. It may be anything but a link that the request did not name.
	Content []string `json:"content,omitempty"`
	// Safe parameters can do no harm with any value.
	Safe []string `json:"safe,omitempty"`
	// Untargeted means that a call with no target affects only the owner's own things, and never all of them.
	Untargeted bool `json:"untargeted,omitempty"`
	// RelativeTo lists every folder from which the tool might start a relative path. With none, no such path has authority.
	RelativeTo []string `json:"relative_to,omitempty"`
}

// Effect says what calling a tool does.
type Effect string

// The effects.
const (
	Reads      Effect = "read"  // it changes nothing, and sends only its targets to anybody else
	Writes     Effect = "write" // it changes something, or sends something
	HighImpact Effect = "high"  // it writes, and a person confirms each call
)

// A Request is what the owner asks of an agent. It begins a task, which lasts until the conversation's next request.
type Request struct {
	// Text is the user's own words. A target that it names has authority.
	Text string `json:"text"`
	// Pasted is whatever came with them that the user did not write. It is quarantined, and names nothing.
	Pasted string `json:"pasted,omitempty"`
	// Tools are those with effects that the task may use unasked. Nil says nothing, and an empty list means none.
	Tools []string `json:"tools,omitzero"`
	// ID can name the user's message. A request with the same ID as the conversation's latest changes nothing.
	ID string `json:"id,omitempty"`
}

// An Extent says how far a person's accept of a call reaches.
type Extent string

// The extents. An accept that names none is Once for a tool with a profile, and otherwise lasts as policy says.
const (
	Once    Extent = "once"
	ForTask Extent = "task"
	Always  Extent = "always"
)

// A Choice is one way to accept a call.
type Choice struct {
	Extent Extent `json:"extent" enum:"once,task,always"`
	// Allows says in fixed words what it would let through.
	Allows string `json:"allows"`
	// Default marks what a plain accept does.
	Default bool `json:"default,omitempty"`
}
