package tiers

import (
	"encoding/json"
)

// A Derivation records the operation that made a block.
type Derivation struct {
	Op Op `json:"op"`
	// Where is the place in the source, such as a file and line.
	Where string `json:"where,omitempty"`
	// Document is the id of the one that it is a passage of.
	Document string `json:"document,omitempty"`
	// Place orders it among the passages and records of that document's file.
	Place   uint64   `json:"place,omitempty"`
	Parents []string `json:"parents,omitempty"`
	// Cited lists the spans that a reader's finding rests on, or where a planner had read its literal.
	Cited []Span `json:"cited,omitempty"`
	// Task is what the reader was asked, kept so that it can be asked again.
	Task     json.RawMessage `json:"task,omitempty"`
	Rebuilds string          `json:"rebuilds,omitempty"`
	// Partial means that the text, or what it was made from, was cut short at a limit.
	Partial bool   `json:"partial,omitempty"`
	Agent   string `json:"agent,omitempty"`
	// A composed block depends on the first Seen things released in Conversation.
	Conversation string `json:"conversation,omitempty"`
	Seen         uint64 `json:"seen,omitempty"`
}

// Op is a way of making a block.
type Op string

// The ways in which a block is made.
const (
	ByImport      Op = "import"
	ByRemember    Op = "remember"
	ByConfirm     Op = "confirm"
	ByWrite       Op = "write"    // a planner's note or lesson
	ByArgument    Op = "argument" // a planner's literal, reason or whole call, kept for review
	ByCall        Op = "call"     // a tool's output
	ByHook        Op = "hook"     // the host's word on what its agent was asked or has read
	ByFill        Op = "fill"
	ByCrystallize Op = "crystallize"
	ByEach        Op = "each"
)

// A Span is the bytes of a block from Start up to End.
type Span struct {
	Block string `json:"block"`
	Start int    `json:"start"`
	End   int    `json:"end"`
}
