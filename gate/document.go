package gate

import "time"

// A Document is one named text of a source: a file of prose, or one record of a
// file. All of it is untrusted, its name and dates too, until a person accepts it.
type Document struct {
	// File is its path within the source. Key tells a record from the others in its file.
	File string `json:"file"`
	Key  string `json:"key,omitempty"`
	// Text is Markdown, which the peer cuts into passages unless it is Whole.
	Text  string `json:"text"`
	Whole bool   `json:"whole,omitempty"`
	// Details are repeated under each passage.
	Details string `json:"details,omitempty"`
	// Hidden is what a reader of the file would not see. A reviewer is shown it, and no agent is.
	Hidden string `json:"hidden,omitempty"`
	// Where is its place on disk, as a file and line.
	Where   string    `json:"where,omitempty"`
	Type    string    `json:"type,omitempty"`
	Subject string    `json:"subject,omitempty"`
	Time    time.Time `json:"time,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
}

// Name is what a search hit calls the document.
func (d Document) Name() string {
	if d.Key == "" {
		return d.File
	}
	return d.File + "#" + d.Key
}

// A Change says how a version of a document stands to the one that is served.
type Change string

// The kinds of change.
const (
	NewDocument Change = "new"
	Changed     Change = "changed"
	Renamed     Change = "renamed" // and nothing else
	Deleted     Change = "deleted"
)

// A Version is what a pane says of the document that it is about. Its names and texts are untrusted.
type Version struct {
	Change Change `json:"change" enum:"new,changed,renamed,deleted"`
	Name   string `json:"name"`
	// WasNamed is the served version's name, if that differs.
	WasNamed string    `json:"was_named,omitempty"`
	Time     time.Time `json:"time,omitzero"`
	// Expiry says in fixed words when it expires, or how that changes.
	Expiry string `json:"expiry,omitempty"`
	// Difference is a unified diff from the served version. It is shown in place of the text of any but a new one.
	Difference string `json:"difference,omitempty"`
	// Hidden is text in its file that a reader would not see, and that an accept does not trust.
	Hidden string `json:"hidden,omitempty"`
}
