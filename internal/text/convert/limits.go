package convert

import "time"

const (
	// Limit (bytes): memory for converting one file to Markdown. Past it: the file is skipped.
	maxMemory = 512 << 20
	// Limit: time for converting one file to Markdown. Past it: the file is skipped.
	maxTime = time.Minute
	// Limit (bytes): one part of a Word file or one page of a PDF, unpacked, or the text of either. Past it: the file is skipped.
	maxUnpacked = 64 << 20
	// maxDepth ends cycles.
	// Limit: depth of a PDF's pages and forms, or of Word's styles. Past it: a PDF is skipped, and further styles are ignored.
	maxDepth = 32
	// Text below minPoints cannot be read at its natural size. The number is a guess.
	minPoints = 4
	// minContrast is the least difference, in any of red, green and blue out of 255, at which text shows. It is a guess too.
	minContrast = 24
)
