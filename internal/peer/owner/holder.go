package owner

import "fmt"

// Holder is the kind of process that has a home open.
type Holder string

// The kinds of holder.
const (
	HeldByCommand    Holder = "command" // for as long as it takes to answer itself
	HeldByBackground Holder = "background"
	HeldByService    Holder = "service"
	HeldByUp         Holder = "up"
	HeldByProgram    Holder = "program" // through package witan
)

var holderNames = map[Holder]string{
	HeldByCommand: "a peer command", HeldByBackground: "a background peer", HeldByService: "the peer's service",
	HeldByUp: "peer up", HeldByProgram: "a program that embeds the peer",
}

// Describe names a process of that kind for a person.
func (h Holder) Describe(pid int) string {
	if name, ok := holderNames[h]; ok {
		return fmt.Sprintf("%s, process %d", name, pid)
	}
	return fmt.Sprintf("process %d", pid)
}
