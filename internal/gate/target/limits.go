package target

const (
	// shortWord is the longest word that a request may hold by chance.
	shortWord = 2
	// maxNumber bounds the arithmetic on one value.
	// Limit (bytes): a number that is compared by value. Past it: it is compared as text.
	maxNumber = 80
	// maxOccurrences bounds the work of finding a value that is mostly part of longer tokens.
	// Limit: places in a request that are tried for one value. Past it: it needs review.
	maxOccurrences = 1000
)
