package saved

const (
	// fewestSaved is the size below which building an index takes about as long as a start does anyway.
	// It keeps most customers from having a folder each.
	fewestSaved = 256

	// Due is how many changes make an index worth saving. A start applies fewer in a few milliseconds.
	Due = 32
)
