package markdown

const (
	// Limit (bytes): a text that the console renders as Markdown. Past it: shown as it is.
	maxBytes = 512 << 10
	// Limit: brackets, asterisks, underscores and backticks between two blank lines of it. Past it: shown as it is.
	maxDelimiters = 2000
	// Limit: cells in its tables. Past it: shown as it is.
	maxCells = 50_000
	// Limit (bytes): indentation and list marks at the start of one of its lines. Past it: shown as it is.
	maxIndent = 100
)
