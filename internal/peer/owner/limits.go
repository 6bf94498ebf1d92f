package owner

const (
	// scanPage is how many blocks are held in memory while going through many.
	scanPage = 1000
	// acceptedAtOnce is how many documents one write accepts, so that agents are served between two.
	acceptedAtOnce = 50
	// minQuote is the length in bytes from which a text is taken to be quoted, and not
	// merely to recur. Erasing "yes" must not erase every note that says so.
	minQuote = 16
)
