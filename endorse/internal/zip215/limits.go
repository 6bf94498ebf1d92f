package zip215

const (
	// maxCachedKeys holds the cache to 12 MiB, and is twice the size of the largest community.
	maxCachedKeys = 2048
	// maxBatch bounds the scratch memory of one call. Longer batches are cut up.
	maxBatch = 4096
)
