package decide

import "slices"

// A Role says what kind of actor a principal is.
type Role string

// The roles. Commands and models are the automatic reviewers.
const (
	Person   Role = "person"
	Command  Role = "command"
	Model    Role = "model"
	Agent    Role = "agent"     // a planner, whose words may be an attacker's
	FrontEnd Role = "front-end" // a program that carries a user's words to an agent, and vouches for them
	Peer     Role = "peer"      // the gate itself, acting on the clock or on the community's vote
)

// A Principal is whoever acts. The caller has authenticated it.
type Principal struct {
	Role Role   `json:"kind"`
	Name string `json:"name"`
	// Model names the language model behind an automatic reviewer, if any.
	Model string `json:"model,omitempty"`
}

var (
	// Owner is the person who holds the peer's home.
	Owner = Principal{Role: Person, Name: "owner"}
	// Gate acts where nobody else does.
	Gate = Principal{Role: Peer, Name: "gate"}
)

// IsPerson reports whether p may do what only a person may.
func (p Principal) IsPerson() bool { return p.Role == Person }

// IsAutomatic reports whether p is a command or a model that reviews.
func (p Principal) IsAutomatic() bool { return p.Role == Command || p.Role == Model }

// namesOf lists reviewers as policy and the ledger see them: by role and by name.
func namesOf(reviewers ...Principal) (names []string) {
	for _, who := range reviewers {
		names = append(names, string(who.Role), who.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
