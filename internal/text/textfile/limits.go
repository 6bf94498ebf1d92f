package textfile

const (
	// sniffRows is how many rows decide a table's separator and header.
	sniffRows = 50
	// These bound memory, which is many times the size of a file of tiny or
	// missing cells. The first two are Excel's own limits.
	// Limit: rows in a table.
	maxRows = 1 << 20
	// Limit: cells in a row. Past it: the row is skipped.
	maxColumns = 1 << 14
	// Limit: cells in a table.
	maxCells = 1 << 22
	// maxBadRows bounds how often the rest of a file is searched for a closing quote.
	// Limit: rows with an open quote. Past it: the rest is not read.
	maxBadRows = 20
)
