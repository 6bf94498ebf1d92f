package console

import "github.com/witan/witan/internal/peer/people"

// Routes returns the least role of every route, by its method and name.
func Routes() map[string]people.Role {
	table := map[string]people.Role{}
	for _, r := range routes {
		table[r.method+" "+r.name] = r.least
	}
	return table
}
