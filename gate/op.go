package gate

import (
	"encoding/json"
	"time"

	"github.com/witan/witan/tiers"
)

// Operation names one of the twelve things that a planner can do.
type Operation string

// The operations, each with the fields of [Op] that it reads.
const (
	Write       Operation = "write"       // Text, Replaces, Expires: store a note
	Recall      Operation = "recall"      // ID, Whole, After, From: read a block or claim
	Search      Operation = "search"      // Query, Limit: rank what is trusted
	Propose     Operation = "propose"     // Text, Use, Replaces, Expires, Cites: queue a lesson for the gate and the community
	Flag        Operation = "flag"        // ID, Reason, Text, Cites: report that a block or claim proved wrong, and perhaps correct it
	Forget      Operation = "forget"      // ID: invalidate one of the planner's own notes
	Fill        Operation = "fill"        // Query, Kind, Path, Handle: find candidate values
	Crystallize Operation = "crystallize" // Query, Fields, Handle: summarise to a schema
	Each        Operation = "each"        // Handle: crystallize every element if Fields is set, else fill
	Display     Operation = "display"     // Handle: show it to the owner
	Confirm     Operation = "confirm"     // Handle, Use: ask the gate to release it
	Call        Operation = "call"        // Tool, Arguments: run a tool
)

// An Op is one step of a planner.
type Op struct {
	Op     Operation `json:"op"`
	Text   string    `json:"text,omitempty"`
	ID     string    `json:"id,omitempty"`
	Query  string    `json:"query,omitempty"`
	Limit  int       `json:"limit,omitempty"`
	Reason string    `json:"reason,omitempty"`
	// Replaces names the memory that a note corrects, which is superseded once the note is trusted.
	Replaces string `json:"replaces,omitempty"`
	// Expires is when a note stops being true: a date, a time as in RFC 3339, or a number of hours or days such as "30d".
	Expires string `json:"expires,omitempty"`
	// Cites is what a lesson or a correction rests on: ids, handles, or the planner's own words, such as a quotation.
	Cites []string `json:"cites,omitempty"`
	// Whole asks for all of the document that ID is a passage of, and After goes on past one of its passages.
	Whole bool   `json:"whole,omitempty"`
	After string `json:"after,omitempty"`
	// From reads a text on from where it was cut.
	From int `json:"from,omitempty"`
	// Short keeps the reply to a search or a recall within what a host passes on whole. MCP always sets it.
	Short bool `json:"short,omitempty"`
	// Handle names untrusted content. Without one, the reader searches all of it.
	Handle string `json:"handle,omitempty"`
	// Use is "read", the default, or "tool:NAME.PATH".
	Use string `json:"use,omitempty"`
	// Kind is the kind of value to find: text, email, url, phone, amount, date, number or bool.
	Kind string `json:"kind,omitempty"`
	// Path is a JSON path to the value.
	Path string `json:"path,omitempty"`
	// Fields is a summary's schema: the kind of each field.
	Fields map[string]string `json:"fields,omitempty"`
	Tool   string            `json:"tool,omitempty"`
	// Arguments is a JSON object. Any string in it that is a handle stands for that handle's content.
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// ReplyKind is one of the eight things that a planner can be told.
type ReplyKind string

// The kinds of reply.
const (
	ReplyAck     ReplyKind = "ack"
	ReplyHandle  ReplyKind = "handle"
	ReplyFail    ReplyKind = "fail"
	ReplyAccept  ReplyKind = "accept"
	ReplyReject  ReplyKind = "reject"
	ReplyPending ReplyKind = "pending" // nothing happened; repeat the operation later
	ReplyBlocks  ReplyKind = "blocks"
	ReplyOutput  ReplyKind = "output" // a tool's own words, which only a guarded agent is given
)

// A Reply is all that a planner learns from an operation.
type Reply struct {
	Reply  ReplyKind  `json:"reply"`
	ID     string     `json:"id,omitempty"`
	Handle string     `json:"handle,omitempty"`
	Blocks []Released `json:"blocks,omitzero"`
	// More means that the document, or the list of hits, goes on after the last of Blocks.
	More bool `json:"more,omitempty"`
	// Text is a tool's output, and Failed means that it is the tool's error.
	Text   string `json:"text,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// Result is a wrapped server's own answer to the call, as MCP spells it, with any images.
	Result json.RawMessage `json:"result,omitempty"`
	// Notice is [NoticeOutOfTouch] or empty.
	Notice string `json:"notice,omitempty"`
	// Error says why an operation failed. It is made from the operation alone.
	Error string `json:"error,omitempty"`
}

// NoticeOutOfTouch comes with a search that left out the community's knowledge.
const NoticeOutOfTouch = "Community knowledge is withheld, because this peer is out of touch with its community. Tell the user."

// Released is a trusted block or claim, as a planner sees it.
type Released struct {
	ID    string      `json:"id"`
	Label tiers.Label `json:"label"`
	Text  string      `json:"text"`
	// Source and Document say where it is from, and Time when it was written or else when this peer
	// came to trust it. A name or a date from a file is given only if its reviewer saw it.
	Source   string    `json:"source,omitempty"`
	Document string    `json:"document,omitempty"`
	Time     time.Time `json:"time,omitzero"`
	// Rest is set if Text is cut short. A recall with it as From goes on.
	Rest int `json:"rest,omitempty"`
}
