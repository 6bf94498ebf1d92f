package console

import "time"

const (
	// cookieLife is the most that browsers allow. The peer decides when a sign-in ends.
	cookieLife = 400 * 24 * time.Hour
	// recheckGap spares a busy peer from checking a stream's sign-in at every change.
	recheckGap = 250 * time.Millisecond
	// maxForm fits the largest claim with every byte percent-encoded.
	// Limit (bytes): a form in the console.
	maxForm = 256 << 10
	// questionsPeriod is as long as answered requests are kept by default.
	questionsPeriod = 30 * 24 * time.Hour
	// maxCorrections keeps a claim's page short, however many a member offers.
	// Limit: the pending corrections on a claim's page. Past it: the rest are only among the claims.
	maxCorrections = 5
	// pageRows keeps a page's cost apart from the size of the store.
	pageRows = 50
	// queueRows is how much of the queue stands beside the pane.
	queueRows = 12
	// maxSources bounds the sources offered as filters.
	maxSources = 30
	// maxDrawn bounds the blocks in a lineage graph.
	maxDrawn = 24
	// maxVoters keeps the Safety page quick.
	maxVoters = 1000
	// keptScenarios is how many of the Safety page's results are remembered.
	keptScenarios = 64
)

// Limits of Library and Review.
const (
	// Limit (bytes): the files of one upload, or an edited document, in the console.
	maxUpload = 32 << 20
	// libraryRows is a page of texts, each of which takes three lines.
	libraryRows = 25
	// maxSkipped bounds what an address carries.
	// Limit: panes that stay skipped in one run of answers in the console. Past it: the first comes back.
	maxSkipped = 100
	// These are the lengths of the short lists beside a pane or a text.
	recentRows, readRows, consequenceRows = 4, 6, 10
	// A title and a snippet are cut to these, from the first snippetSource bytes of a text.
	titleColumns, snippetColumns, snippetSource = 100, 220, 4 << 10
	// boxesAcross keeps a lineage as narrow as the page. A longer row wraps.
	boxesAcross = 3
)
