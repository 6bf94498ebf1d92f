package home

import (
	"time"
)

// The settings, in the order of config.toml. Each applies at once to a
// running peer.
var (
	GateWait = define("gate.wait", 4*time.Second, duration(0, 10*time.Minute),
		"how long an agent's call waits for a reviewer before the reply is pending")
	Shadow = define("gate.shadow", false, boolean,
		"record what the gate would have stopped, and stop nothing; this voids every promise")
	NotifyCommand = define("notify.command", "", text,
		"a shell command run when something waits for the owner, or a claim that it accepted is disputed; it is given counts and never content")
	NotifyDesktop = define("notify.desktop", true, boolean,
		"show a desktop notice when a call waits for the owner, unless notify.command is set")
	BackgroundIdle = define("background.idle", 10*time.Minute, duration(5*time.Second, year),
		"how long a background peer stays once no peer mcp is connected and nothing is asked of it")

	RecallTokens = define("recall.tokens", 500, integer(0, 2000),
		"about the most memory that a host's hook adds for a prompt, and for the pins; 0 adds none")
	ByProject = define("recall.by_project", false, boolean,
		"inside a Git repository, have peer remember and peer search use its project's namespace; peer setup turns this on")
	KeepOutput = define("hooks.keep_output", false, boolean,
		"keep the text of what hosts report that their agents read, secrets included, and not only its source and hash")

	RetainReports       = retain("reports", 30, "the text of a reported prompt, or of reported output that is kept")
	RetainOutput        = retain("output", 30, "the text of tools' output, of calls, of users' requests and of customers' messages")
	RetainHandles       = retain("handles", 7, "a handle")
	RetainRequests      = retain("requests", 30, "a request at the gate, once it is answered")
	RetainConversations = retain("conversations", 90, "a conversation that has no notes, once it is idle")
	RetainLedger        = retain("ledger", 400, "a ledger entry")

	TraceURL = define("trace.url", "", text,
		"an OpenTelemetry collector's OTLP/HTTP address, to be sent a span for each request; spans hold no content")
	TokenRate = define("api.rate", 1000, integer(0, 1_000_000),
		"the most requests in a second with one agent's or front end's token, after a burst; 0 is any")

	ConsoleURL = define("console.url", "", origin,
		"the address at which browsers reach the peer through a proxy, such as https://memory.example.com; links to the console use it")

	ReaderModel = define("reader.model", "", text,
		"a model to read untrusted text for agents; with none, the reader is deterministic")
	ReaderURL = define("reader.url", "", text,
		"that model's OpenAI-compatible or Anthropic API")
	ReaderKeyEnv = define("reader.key_env", "", text,
		"the environment variable that holds its key")

	RequestModel = define("request.model", "", text,
		"a model to pick a task's tools where the front end lists none; it is sent each request and the tools' descriptions")
	RequestURL = define("request.url", "", text,
		"that model's OpenAI-compatible or Anthropic API")
	RequestKeyEnv = define("request.key_env", "", text,
		"the environment variable that holds its key")

	EmbedModel = define("search.embed_model", "", text,
		"an embedding model, to search by meaning as well as by words; it is sent trusted text and queries")
	EmbedURL = define("search.embed_url", "", text,
		"that model's OpenAI-compatible API")
	EmbedKeyEnv = define("search.embed_key_env", "", text,
		"the environment variable that holds its key")
	EmbedWait = define("search.embed_wait", time.Second, duration(10*time.Millisecond, time.Minute),
		"how long a search waits for that model before it goes by words alone")

	Settle = define("community.settle", 30*time.Second, duration(10*time.Millisecond, 24*time.Hour),
		"how long a claim must stay confirmed before it is released")
	MaxSilenceRead = define("community.max_silence_read", 72*time.Hour, duration(10*time.Millisecond, year),
		"how long claims are released for reading with no word from any member")
	MaxSilenceTool = define("community.max_silence_tool", 10*time.Minute, duration(10*time.Millisecond, year),
		"the same for claims that are passed to tools")
	Strict = define("community.strict", false, boolean,
		"release a claim only after hearing from all voters but the hostile allowance")
	AuthorLimit = define("community.author_limit", 0, integer(0, 1_000_000),
		"the failed offers after which a member's new claims are withheld, however good its record; 0 goes by the rule")
	SharedNamespaces = define("community.namespaces", []string(nil), list,
		"the namespaces whose verdicts are signed and sent; all others are private")
	Volunteer = define("community.volunteer", true, boolean,
		"let automatic reviewers judge claims that no agent here has asked for")
	Budget = define("community.budget", 60, integer(0, 1_000_000),
		"the most claims that automatic reviewers judge for the community in an hour")
	SpotChecks = define("community.spot_checks", true, boolean,
		"let automatic reviewers look again at a few confirmed claims")
)

// aliases are keys that set several settings at once.
var aliases = map[string][]string{
	"community.max_silence": {MaxSilenceRead.key, MaxSilenceTool.key},
}

const year = 365 * 24 * time.Hour

func retain(kind string, days time.Duration, what string) Setting[time.Duration] {
	return define("retain."+kind, days*24*time.Hour, duration(0, 100*year), "how long to keep "+what+"; 0s is for good")
}
