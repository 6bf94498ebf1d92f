package search

// These bounds keep one hostile document or query from taking a peer's time or
// memory. The numbers are guesses with room to spare.
const (
	// maxQueryBytes is how much of a query is read.
	// Limit (bytes): a query, reason or id.
	maxQueryBytes = 4096
	// maxQueryTerms bounds the work done on each bucket. The rarest terms are kept.
	// Limit: terms in a query. Past it: the rarest are used.
	maxQueryTerms = 48
	// maxCorrected is how many of a query's unknown words are looked up as typing mistakes.
	// Limit: corrected words in a query. Past it: not corrected.
	maxCorrected = 8
	// maxOpened is how many of a query's words are sought inside longer ones.
	// Limit: words of a query that are sought inside compounds. Past it: found only whole.
	maxOpened = 12
	// Limit: compounds that one word of a query finds. Past it: the commonest are used.
	maxCompounds = 24
	// maxTermBytes cuts long runs such as base64, which then match by their beginning.
	// Limit (bytes): a word. Past it: it matches by its beginning.
	maxTermBytes = 96
	// maxCount caps a term's count in a document. BM25 has saturated long before.
	// Limit: repeats of a word in a text. Past it: not counted.
	maxCount = 32
)
