package keeper

import (
	"cmp"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/text/passage"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A document is no store of text. Its row lists the blocks of the version that is
// served, and of the one that waits. Each passage is an ordinary imported block,
// so it is confirmed, revoked and erased like any other, and a version shares
// with the one before it every passage that has not changed.
//
// Importing only ever changes what waits (document_import.go, document_sweep.go).
// A person's accept confirms that version's passages, and in the same write
// supersedes those that it no longer has (document_review.go).
type document struct {
	ID     string      `json:"id"`
	Source string      `json:"source"`
	File   string      `json:"file"` // empty once it is erased
	Scope  tiers.Scope `json:"scope"`
	// Import is the scope that the import was given. Only another with the same one can find the document gone.
	Import  tiers.Scope `json:"import"`
	Served  *version    `json:"served,omitempty"`
	Pending *version    `json:"pending,omitempty"`
	// A rename is two rows that name each other, until the new one is accepted.
	MovedFrom string `json:"moved_from,omitempty"`
	MovedTo   string `json:"moved_to,omitempty"`
}

// A version with no passages is a deletion.
type version struct {
	Number int `json:"number"`
	// Hash covers its text and expiry, and not its name.
	Hash     string       `json:"hash"`
	Passages []passageRef `json:"passages"`
	// Hidden is the block with the text that a reader would not see.
	Hidden string `json:"hidden,omitempty"`

	// The rest is for one that waits. ID is its pane's, and Seq its place in the queue if it has one.
	ID       string    `json:"id,omitempty"`
	Seq      uint64    `json:"seq,omitempty"`
	Since    time.Time `json:"since,omitzero"`
	Rejected bool      `json:"rejected,omitempty"`
	// By names the person whose edit it is, if it is one.
	By string `json:"by,omitempty"`
}

type passageRef struct {
	Block string `json:"block"`
	// Raw is a hash of its own stretch of the document, without the headings that it repeats.
	Raw string `json:"raw"`
	// Own is a hash of that stretch from its last heading on. A no sticks to it, whatever comes above.
	Own string `json:"own"`
	// Appended means that it does not go on from the passage before.
	Appended bool `json:"appended,omitempty"`
}

// A sourceState is what is kept of a source between imports.
type sourceState struct {
	Roots []Root `json:"roots,omitempty"`
	// Use is what its documents were last confirmed for. Until there is one, nobody is asked about them.
	Use string `json:"use,omitempty"`
	// Tidy means that it has no blocks from before it had documents.
	Tidy bool `json:"tidy,omitempty"`
}

// A Root is a folder on disk, and the start of the names of the files that are in it.
type Root struct {
	Folder string `json:"folder"`
	Prefix string `json:"prefix"`
}

const (
	documents      kv.Table[document]    = "documents"         // id
	documentsOf    kv.Table[uint64]      = "source-documents"  // source, file, id → the last import that had it
	sourceStates   kv.Table[sourceState] = "source-states"     // source
	pendingByID    kv.Table[string]      = "pending-versions"  // version → document
	queuedVersions kv.Table[string]      = "queued-versions"   // seq → document
	unreviewedIn   kv.Table[string]      = "source-unreviewed" // source, namespace, file, id → the version that waits
)

func (t *txn) documentID(source string, scope tiers.Scope, name ...string) string {
	return local.NewID('o', append([]string{t.gate.salt, source, scope.Namespace, scope.Subject}, name...)...)
}

func (t *txn) document(id string) (*document, bool) {
	if id == "" {
		return &document{}, false
	}
	d, ok := documents.Get(t.rows, kv.Key{id})
	return &d, ok
}

// saveDocument stores a row, or deletes one that has no version left.
func (t *txn) saveDocument(d *document) {
	if key := (kv.Key{d.Source, d.Scope.Namespace, d.File, d.ID}); d.waits() {
		unreviewedIn.Put(t.rows, key, d.Pending.ID)
	} else {
		unreviewedIn.Delete(t.rows, key)
	}
	if d.Served == nil && d.Pending == nil {
		documents.Delete(t.rows, kv.Key{d.ID})
		documentsOf.Delete(t.rows, kv.Key{d.Source, d.File, d.ID})
		return
	}
	documents.Put(t.rows, kv.Key{d.ID}, *d)
}

func (t *txn) sourceState(source string) sourceState {
	state, _ := sourceStates.Get(t.rows, kv.Key{source})
	return state
}

// documentsIn yields the documents of a source that a scope covers, by file.
func (t *txn) documentsIn(source string, scope tiers.Scope) iter.Seq[*document] {
	return func(yield func(*document) bool) {
		for key := range documentsOf.Under(t.rows, source) {
			if d, ok := t.document(key[1]); ok && scope.Covers(d.Scope) && !yield(d) {
				return
			}
		}
	}
}

// predecessor returns the document that d's waiting version would take the place of: itself, unless it is a rename.
func (t *txn) predecessor(d *document) *document {
	if old, ok := t.document(d.MovedFrom); ok && old.MovedTo == d.ID && d.Served == nil {
		return old
	}
	return d
}

func (v *version) refs() []passageRef {
	if v == nil {
		return nil
	}
	return v.Passages
}

// without returns the blocks of v that none of the others has.
func (v *version) without(others ...*version) (ids []string) {
	kept := map[string]bool{}
	for _, other := range others {
		for _, ref := range other.refs() {
			kept[ref.Block] = true
		}
	}
	for _, ref := range v.refs() {
		if !kept[ref.Block] {
			ids = append(ids, ref.Block)
		}
	}
	return ids
}

// confirmedCopy returns the block through which agents read a passage, if they can.
func (t *txn) confirmedCopy(original tiers.Block) (tiers.Block, bool) {
	for child := range t.Children(original.ID) {
		if child.Label == tiers.Confirmed && child.Scope() == original.Scope() && child.Allows(tiers.Read, t.Now) {
			return child, true
		}
	}
	return tiers.Block{}, false
}

func (t *txn) isServed(original tiers.Block) bool {
	_, ok := t.confirmedCopy(original)
	return ok
}

// mayBeServed is false of a passage that only a person's accept of it alone can bring back.
func (t *txn) mayBeServed(original tiers.Block) bool {
	_, refused := t.standing(original)
	return original.Sound(t.Now) && !refused
}

// An assembly is some of a version's passages, put together again.
type assembly struct {
	text string
	// first is the earliest of them, and dated the latest of their dates.
	first tiers.Block
	dated time.Time
	// left counts those that were left out.
	left int
}

func (t *txn) assemble(v *version, keep func(tiers.Block) bool) (a assembly) {
	var text strings.Builder
	for _, ref := range v.refs() {
		b, _ := t.Block(ref.Block)
		if a.first.Document == "" {
			a.first = b
		}
		if !keep(b) {
			a.left++
			continue
		}
		if ref.Appended && text.Len() > 0 {
			text.WriteString("\n\n")
		}
		if text.WriteString(t.Raw(b)); b.Dated.After(a.dated) {
			a.dated = b.Dated
		}
	}
	a.text = text.String()
	return a
}

// A Summary is one document at a glance. Its name and title are untrusted unless it is served.
type Summary struct {
	ID     string `json:"id"`
	Source string `json:"source"`
	Name   string `json:"name"`
	Title  string `json:"title"`
	tiers.Scope
	// Version numbers the one that agents read, from 1. It is 0 if they read none.
	Version int `json:"version"`
	// Suspended means that they are served the community's word on it instead: its claim was disputed, replaced or rivalled.
	Suspended bool      `json:"suspended,omitempty"`
	Time      time.Time `json:"time,omitzero"`
	Expires   time.Time `json:"expires,omitzero"`
	// Pending is the id of the pane for the version that waits or was Rejected, and Change what that would do.
	Pending  string      `json:"pending,omitempty"`
	Change   gate.Change `json:"change,omitempty"`
	Rejected bool        `json:"rejected,omitempty"`
}

// Documents returns those of a source that a scope covers, by name.
func (g *Gate) Documents(source string, scope tiers.Scope) ([]Summary, error) {
	if err := checkName("source", source); err != nil {
		return nil, err
	}
	return read(g, func(t *txn) ([]Summary, error) {
		all := []Summary{}
		for d := range t.documentsIn(source, scope) {
			all = append(all, t.summaryOf(d))
		}
		slices.SortFunc(all, func(a, b Summary) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
		return all, nil
	})
}

// SourcesWith returns the sources that have documents from a file or a folder, by its full path.
func (g *Gate) SourcesWith(path string) ([]string, error) {
	return read(g, func(t *txn) ([]string, error) {
		sources := []string{}
		for key, state := range sourceStates.Under(t.rows) {
			if slices.ContainsFunc(state.Roots, func(root Root) bool { return t.hasFilesAt(key[0], root, path) }) {
				sources = append(sources, key[0])
			}
		}
		return sources, nil
	})
}

func (t *txn) hasFilesAt(source string, root Root, path string) bool {
	rest, err := filepath.Rel(root.Folder, path)
	if err != nil || !filepath.IsLocal(rest) {
		return false
	}
	name := strings.TrimSuffix(root.Prefix+filepath.ToSlash(rest), ".")
	for key := range documentsOf.Scan(t.rows, kv.Range{Under: kv.Key{source}, Starting: name}) {
		if rest == "." || key[0] == name || strings.HasPrefix(key[0], name+"/") {
			return true
		}
	}
	return false
}

func (t *txn) summaryOf(d *document) Summary {
	s := Summary{ID: d.ID, Source: d.Source, Scope: d.Scope}
	shown := t.assemble(d.Served, t.isServed)
	if shown.text != "" {
		confirmed, _ := t.confirmedCopy(shown.first)
		s.Version, s.Suspended = d.Served.Number, t.suspended(confirmed, tiers.Read)
	} else if len(d.Pending.refs()) > 0 {
		shown = t.assemble(d.Pending, t.mayBeServed)
	}
	s.Name, s.Title, s.Time, s.Expires = cmp.Or(shown.first.Document, d.File), passage.Title(shown.first.Text), shown.dated, shown.first.ExpiresAt
	if d.Pending != nil {
		s.Pending, s.Change, s.Rejected = d.Pending.ID, t.changeOf(d), d.Pending.Rejected
	}
	return s
}

func (t *txn) changeOf(d *document) gate.Change {
	switch old := t.predecessor(d); {
	case len(d.Pending.Passages) == 0:
		return gate.Deleted
	case old.Served == nil:
		return gate.NewDocument
	case old != d && old.Served.Hash == d.Pending.Hash && t.assemble(old.Served, t.isServed).left == t.assemble(d.Pending, t.mayBeServed).left:
		return gate.Renamed
	}
	return gate.Changed
}

// DocumentText returns, as Markdown, what agents can read of a document's served version.
func (g *Gate) DocumentText(id string) (string, error) {
	return read(g, func(t *txn) (string, error) {
		d, ok := t.document(id)
		if !ok {
			return "", fmt.Errorf("%w: no document is named %.80q", gate.ErrNotFound, id)
		}
		return t.assemble(d.Served, t.isServed).text, nil
	})
}

// PassagesIn returns the blocks that are passages of a source's served versions.
func (g *Gate) PassagesIn(source string, scope tiers.Scope) (map[string]bool, error) {
	return read(g, func(t *txn) (map[string]bool, error) {
		blocks := map[string]bool{}
		for d := range t.documentsIn(source, scope) {
			for _, ref := range d.Served.refs() {
				blocks[ref.Block] = true
			}
		}
		return blocks, nil
	})
}
