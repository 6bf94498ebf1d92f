package passage

const (
	// BodyBytes is about what a reviewer will read with care: a screenful.
	BodyBytes = 2 << 10
	// minBodyBytes keeps a long section from being cut into scraps.
	minBodyBytes = 256
	// MaxHeadingBytes bounds what is repeated in every passage: a heading, a
	// table's header, a record's other fields.
	// Limit (bytes): a heading that each block repeats. Past it: read as text.
	MaxHeadingBytes = 512
	// Limit (bytes): front matter that each passage repeats. Past it: only the fields that fit are repeated.
	maxMatterBytes = 512
	// Tiny sections under long headings would otherwise be served at hundreds of times their size.
	// Limit: bytes of repeated headings and front matter, for each byte of a document. Past it: a passage has only its own headings.
	maxRepeats = 16
	// The parser visits each open list and quotation on every line, so without maxNesting its time is quadratic.
	// Limit: depth of Markdown's lists, items and quotations. Past it: read as text.
	maxNesting = 32
	// maxSectionLines bounds the memory for splitting a section of very many short lines.
	maxSectionLines = 1 << 16
)
