package sweep

const (
	// maxPoints refuses a mistyped range before it fills memory. Rows are held in memory, a few hundred bytes each.
	// Limit: points in a sweep.
	maxPoints = 100_000
	// maxCurves is how many a reader can tell apart. The CSV has them all.
	// Limit: curves in a plot. Past it: only the CSV has the rest.
	maxCurves = 10
)
