package embed

import "time"

const (
	// rest is how long searches leave the endpoint alone once it has failed one, so that a dead one delays few.
	rest = 5 * time.Second

	// batchSize is the texts in one request: under the limits of common servers, and
	// little for a query to queue behind. A batch that is refused is halved.
	// Limit: texts in a request for embeddings. Past it: another request.
	batchSize = 16
	// maxTextBytes is how much of a text or query is sent; small models read no more.
	// A text that is refused is halved, down to minTextBytes.
	// Limit (bytes): a text or query that is embedded. Past it: the rest is found by its words.
	maxTextBytes = 1536
	// Limit (bytes): the least that a refused text is halved to. Past it: found by its words.
	minTextBytes = 192

	// batchTimeout leaves room for a server to load its model first.
	// Limit: a request for embeddings. Past it: tried again.
	batchTimeout = time.Minute
	// After a failure the pause doubles from firstPause to maxPause, unless the server names a longer one.
	firstPause = 250 * time.Millisecond
	// Limit: the pause after an embedding fails. Past it: tried again.
	maxPause = 30 * time.Second
	// gather lets a burst of writes share requests.
	gather = 50 * time.Millisecond

	// pageSize is how many blocks are looked up at a time, and the most that a status counts.
	pageSize = 1000
)
