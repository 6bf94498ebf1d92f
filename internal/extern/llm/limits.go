package llm

import "time"

const (
	// DefaultTimeout bounds one attempt. It leaves room for a model on a laptop.
	// Limit: a model's attempt, by default. Past it: no verdict.
	DefaultTimeout = 2 * time.Minute

	// Retries follow the providers' own clients: two, after half a second and
	// then a second, unless the server names a pause of up to a minute.
	// Limit: a model's retries. Past it: no verdict.
	maxRetries = 2
	firstPause = 500 * time.Millisecond
	// Limit: the pause before a model's retry. Past it: no verdict.
	maxPause = time.Minute

	// maxAtOnce keeps a burst of requests from tripping a provider's limits.
	// Limit: requests at once to a model. Past it: the rest wait.
	maxAtOnce = 4
	// Providers charge the tokens allowed for an answer against their rate limits,
	// so maxTokens is only for a model that needs it, and minTokens for a small context.
	// Limit: tokens in a model's answer, if its context is too small. Past it: counts as a reject.
	minTokens = 512
	// Limit: tokens in a model's answer. Past it: asked again with more.
	usualTokens = 4096
	// Limit: tokens in a model's second answer. Past it: counts as a reject.
	maxTokens = 16384
	// maxResponse bounds the memory that an answer can take.
	// Limit (bytes): a model's response. Past it: no verdict.
	maxResponse = 1 << 20
	// maxDimensions is twice the longest embedding in common use, and
	// maxEmbeddings has room for a batch of those, one number to a line.
	// Limit: dimensions of an embedding.
	maxDimensions = 8192
	// Limit (bytes): a batch of embeddings.
	maxEmbeddings = 16 << 20

	// A proxy can hide a server that silently cuts a prompt to fit. No ordinary text has this many
	// bytes a token, so a count that low means that the model saw only part.
	maxBytesPerToken = 8
	// Shorter prompts fit every context, and are not checked.
	minCheckedPrompt = 8 << 10
)
