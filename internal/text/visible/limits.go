package visible

const (
	// maxStackedMarks stops a tower of accents from drawing over the lines
	// around it. Tibetan and pointed Hebrew need up to this many.
	maxStackedMarks = 4
	// neighbours is how many words on either side say which script a doubtful word stands in.
	neighbours = 4
	// bytesPerColumn bounds how much of a long text Line reads for one cell.
	bytesPerColumn = 64
	// maxDiffCells bounds the time and memory of one comparison. Past it, Diff is coarser.
	maxDiffCells = 1 << 22
	// Gaps as long as these can push the rest of a text out of sight.
	suspectBlankLines = 10
	suspectSpaces     = 120
)
