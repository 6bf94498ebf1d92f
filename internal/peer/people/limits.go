package people

import "time"

const (
	// LinkLife is short because the link stays in a terminal's scrollback.
	// Limit: the life of a link that signs in one's own browser. Past it: ask for another.
	LinkLife = 10 * time.Minute
	// InvitationLife lets a colleague come back from a week away.
	// Limit: the life of a link that is sent to a colleague. Past it: an owner makes another.
	InvitationLife = 7 * 24 * time.Hour
	// idleLife outlasts a holiday.
	// Limit: how long a browser stays signed in without being used. Past it: it needs a new link.
	idleLife = 30 * 24 * time.Hour
	// seenEvery keeps reading a page from writing to the disk each time.
	seenEvery = time.Hour
	// maxSignIns bounds what one person can make the peer store.
	// Limit: the browsers in which one person is signed in, and their unused links. Past it: the one that would expire first ends.
	maxSignIns = 20
	// maxName fits the ledger's column.
	// Limit (bytes): a person's name. Past it: refused.
	maxName = 64
)
