package owner

import "github.com/witan/witan/internal/peer/people"

// waiting counts what a reviewer can answer.
func (c *Colleague) waiting() (n int, _ error) {
	panes, err := c.all.Queue(0)
	for _, pane := range panes {
		if IsClaim(pane.ID) && c.MaySign() || c.person.May(people.Reviewer, pane.Namespace) {
			n++
		}
	}
	return n, err
}
