package document

const (
	// Limit (bytes): the name of a shared document. Past it: it is not shared.
	maxName = 1 << 10
	// maxParts keeps the first part's list of the others within its claim.
	// Limit: parts of a shared document. Past it: it is not shared.
	maxParts = 256
	// minPartBytes is the least text in any part but the last.
	minPartBytes = 16 << 10
	// maxPartBytes leaves room in a claim for the longest name and list.
	// Limit (bytes): one of a shared document's several parts. Past it: another part begins.
	maxPartBytes = 56 << 10
)
