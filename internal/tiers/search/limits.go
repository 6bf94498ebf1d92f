package search

// These bounds keep one hostile document or query from taking a peer's time or
// memory. The numbers are guesses with room to spare.
const (
	// maxQueryBytes is how much of a query is read.
	maxQueryBytes = 4096
	// maxQueryTerms bounds the work done on each shelf. The rarest terms are kept.
	maxQueryTerms = 48
	// maxCorrected is how many of a query's unknown words are looked up as typing mistakes.
	maxCorrected = 8
	// maxTermBytes cuts long runs such as base64, which then match by their beginning.
	maxTermBytes = 96
	// maxCount caps a term's count in a document. BM25 has saturated long before.
	maxCount = 32
)
