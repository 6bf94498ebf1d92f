package owner

import "github.com/witan/witan/internal/peer/people"

// Status is [Owner.Status], less all that tells of other namespaces or of the machine.
func (c *Colleague) Status() (Status, error) {
	s, err := c.all.Status()
	if err != nil || c.person.Is(people.Owner) {
		return s, err
	}
	own := Status{Running: s.Running, ID: s.ID, Community: s.Community, Members: s.Members, Connected: s.Connected, Shadow: s.Shadow}
	if s.Shadow {
		own.Warnings = []string{shadowWarning}
	}
	own.Waiting, err = c.waiting()
	return own, err
}
