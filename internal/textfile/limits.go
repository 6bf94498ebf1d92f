package textfile

const (
	// sniffBytes is how much of a file decides its encoding.
	sniffBytes = 8 << 10
	// maxAccentRun is how many accented letters and typographic marks Western
	// text puts in a row. Where longer runs are common, reading it as
	// Windows-1252 would silently garble another alphabet.
	maxAccentRun = 3
	// sniffRows is how many rows decide a table's separator and header.
	sniffRows = 50
	// maxOpenQuotes bounds how often the rest of a file is searched for a closing quote.
	maxOpenQuotes = 20
)
