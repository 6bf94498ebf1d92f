package api

import (
	"context"
	"time"
	"unicode/utf8"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/tiers"
)

const exportFormat = 1

// Exported is a block in the form that "peer import" reads back byte for byte.
type Exported struct {
	// Format comes first: it is how the importer knows the file.
	Format    int          `json:"witan"`
	ID        string       `json:"id"`
	Seq       uint64       `json:"seq"`
	Namespace string       `json:"namespace"`
	Subject   string       `json:"subject,omitempty"`
	Type      string       `json:"type"`
	Label     tiers.Label  `json:"label"`
	Status    tiers.Status `json:"status"`
	Held      bool         `json:"held,omitempty" doc:"Something that it depends on was revoked or evicted"`
	Suspended bool         `json:"suspended,omitempty" doc:"The community's claim on it has gone wrong"`
	Uses      []string     `json:"uses,omitempty"`
	Sources   []string     `json:"sources"`
	Op        tiers.Op     `json:"op"`
	Agent     string       `json:"agent,omitempty"`
	Parents   []string     `json:"parents,omitempty"`
	Time      time.Time    `json:"time"`
	Expires   time.Time    `json:"expires,omitzero"`
	Content   string       `json:"content"`
	Text      string       `json:"text,omitempty"`
	Bytes     []byte       `json:"text_base64,omitempty" doc:"In place of text that is not UTF-8"`
}

// ExportQuery selects a page of blocks.
type ExportQuery struct {
	BlockQuery
	Lineage bool `query:"lineage" doc:"Count among a note's parents all that its conversation had read"`
}

// Export returns a page of blocks. It leaves out the text of revoked ones.
var Export = get("export", "/v1/export", "Export a page of blocks",
	func(_ context.Context, o *owner.Owner, in ExportQuery) (page []Exported, _ error) {
		blocks, err := o.List(in.filter(), in.Limit)
		if err != nil {
			return nil, err
		}
		listed, err := o.Annotate(blocks)
		if err != nil {
			return nil, err
		}
		for i, b := range blocks {
			row := exported(b)
			row.Suspended = listed[i].Suspended
			if in.Lineage {
				if row.Parents, err = o.DependsOn(b); err != nil {
					return nil, err
				}
			}
			page = append(page, row)
		}
		return page, nil
	})

// Traced is a block without its text. One that a planner composed also depends on the
// first Seen of what [ExportRead] gives for its conversation.
type Traced struct {
	Exported
	Conversation string `json:"conversation,omitempty"`
	Seen         uint64 `json:"seen,omitempty"`
}

// ExportTraced returns a page of the lineage. Unlike [Export]'s, it does not grow with a conversation.
var ExportTraced = get("export-traced", "/v1/export/traced", "Export a page of the lineage",
	func(_ context.Context, o *owner.Owner, in BlockQuery) (page []Traced, _ error) {
		blocks, err := o.List(in.filter(), in.Limit)
		for _, b := range blocks {
			b.Text = ""
			row := Traced{Exported: exported(b)}
			if b.Label == tiers.Composed {
				row.Conversation, row.Seen = b.Derivation.Conversation, b.Derivation.Seen
			}
			page = append(page, row)
		}
		return page, err
	}, cliOnly)

// ReadQuery names a conversation as a block's derivation does.
type ReadQuery struct {
	Conversation string `query:"conversation" required:"true"`
}

// ExportRead returns the ids of all that a conversation was shown, in order.
var ExportRead = get("export-read", "/v1/export/read", "Export what a conversation has read",
	func(_ context.Context, o *owner.Owner, in ReadQuery) ([]string, error) {
		return o.ReadIn(in.Conversation)
	}, cliOnly)

// ReadableQuery narrows an export of what agents can read.
type ReadableQuery struct {
	Namespace string `query:"namespace"`
	Source    string `query:"source"`
}

// Readable is [keeper.Readable], with its blocks in the form that "peer import" reads back.
type Readable struct {
	Documents []keeper.NamedText `json:"documents"`
	Scoped    []Exported         `json:"scoped"`
}

// ExportReadable returns all that agents can read.
var ExportReadable = get("export-readable", "/v1/export/readable", "Export what agents can read",
	func(_ context.Context, o *owner.Owner, in ReadableQuery) (Readable, error) {
		all, err := o.Readable(in.Namespace, in.Source)
		readable := Readable{Documents: all.Documents}
		for _, b := range all.Scoped {
			readable.Scoped = append(readable.Scoped, exported(b))
		}
		return readable, err
	}, cliOnly)

func exported(b tiers.Block) Exported {
	row := Exported{
		Format: exportFormat, ID: b.ID, Seq: b.Seq, Namespace: b.Namespace, Subject: b.Subject, Type: b.Type,
		Label: b.Label, Status: b.Status, Uses: b.Uses, Sources: b.Sources, Op: b.Derivation.Op, Agent: b.Derivation.Agent,
		Parents: b.Derivation.Parents, Time: b.ValidFrom, Expires: b.ExpiresAt, Content: b.Content, Held: b.Held,
	}
	switch {
	case b.Status == tiers.Invalid:
	case utf8.ValidString(b.Text):
		row.Text = b.Text
	default:
		row.Bytes = []byte(b.Text)
	}
	return row
}
