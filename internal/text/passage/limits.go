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
	// maxSectionLines bounds the memory for splitting a section of very many short lines.
	maxSectionLines = 1 << 16
)
