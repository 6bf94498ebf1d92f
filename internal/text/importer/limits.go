package importer

const (
	// MaxPieceBytes is the most that a piece ever holds, so that any piece can be offered to a community.
	// Limit (bytes): a block, a claim, or any text put to a reviewer.
	MaxPieceBytes = 64 << 10
	// maxFileBytes bounds memory, since a file is decoded whole. It applies
	// again after unpacking. Witan's own export, and JSON Lines on a disk, are
	// read in parts of partBytes, and only their lines are bounded.
	// Limit (bytes): a file, packed or unpacked, or one line of an export or of JSON Lines on a disk.
	maxFileBytes = 64 << 20
	partBytes    = 4 << 20
	// maxDocumentBytes bounds what a peer is sent, and a reviewer is shown, at once.
	// Limit (bytes): an imported document. Past it: imported in parts.
	maxDocumentBytes = 4 << 20
	// JSON is decoded a level at a time, so maxWidth bounds the memory that tiny values take.
	// Limit: values in one JSON list or object. Past it: the record is skipped.
	maxWidth = 250_000
	// Limit: depth of imported JSON. Past it: the record is skipped.
	maxDepth = 1000
	// maxSkipped ends the reading of a file that yields only reasons to skip it.
	// Limit: damaged or empty records in a file. Past it: the rest is not read.
	maxSkipped = 100_000

	// maxKeyBytes leaves room in a document's name for its file's.
	// Limit (bytes): the id or title that names a record. Past it: shortened, and ended with a hash.
	maxKeyBytes = 200
	// maxNesting bounds recursion into lists of records, and the copying at each level.
	// Limit: depth of records within records. Past it: read as one record.
	maxNesting = 8
	// rereadFactor bounds the work spent on damaged JSON, as a multiple of the file's size.
	rereadFactor = 8
	// sniffLines and sniffBytes are how much of a file decides its format.
	sniffLines = 20
	sniffBytes = 8 << 10
	// maxTitleRows keeps a document that quotes a table from being read as one.
	maxTitleRows = 3
)
