package llm

import "time"

const (
	// DefaultTimeout bounds one attempt. It leaves room for a model on a laptop.
	DefaultTimeout = 2 * time.Minute

	// Retries follow the providers' own clients: two, after half a second and
	// then a second, unless the server names a pause of up to a minute.
	maxRetries = 2
	firstPause = 500 * time.Millisecond
	maxPause   = time.Minute

	// maxAtOnce keeps a burst of requests from tripping a provider's limits.
	maxAtOnce = 4
	// Providers charge the tokens allowed for an answer against their rate limits,
	// so maxTokens is only for a model that needs it, and minTokens for a small context.
	minTokens   = 512
	usualTokens = 4096
	maxTokens   = 16384
	// maxResponse bounds the memory that an answer can take.
	maxResponse = 1 << 20
	// maxDimensions is twice the longest embedding in common use, and
	// maxEmbeddings has room for a batch of those, one number to a line.
	maxDimensions = 8192
	maxEmbeddings = 16 << 20

	// Some servers silently cut a prompt to fit. No ordinary text has this many
	// bytes a token, so a count that low means that the model saw only part.
	maxBytesPerToken = 8
	// Shorter prompts fit every context, and are not checked.
	minCheckedPrompt = 8 << 10
)
