package decide

// A Role says what kind of party a principal is.
type Role string

const (
	// Person is the owner, at a terminal, in the console or through the Go package.
	Person Role = "person"
	// Agent is a planner, whose words may be an attacker's.
	Agent Role = "agent"
	// Reviewer is a command or a model that answers in a person's place.
	Reviewer Role = "reviewer"
	// Peer is the gate itself, acting on the clock or on the community's vote.
	Peer Role = "peer"
)

// A Principal is whoever acts. The caller has authenticated it.
type Principal struct {
	Role Role   `json:"role"`
	Name string `json:"name"`
}

// Owner is the person who holds the peer's home.
var Owner = Principal{Role: Person, Name: "owner"}
