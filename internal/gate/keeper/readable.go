package keeper

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A ServedDocument is the confirmed text of one of a source's documents.
type ServedDocument struct {
	Name, Text string
	Scope      tiers.Scope
	Expires    time.Time
	// Blocks are its confirmed passages. It has none while its first version waits.
	Blocks []string
	// RefusedElsewhere means that some scope has said no to one of them.
	RefusedElsewhere bool
}

// ServedDocuments returns those of a source in a namespace, or in any. It leaves out any with nothing to serve or to review.
func (g *Gate) ServedDocuments(source, namespace string) ([]ServedDocument, error) {
	if err := checkName("source", source); err != nil {
		return nil, err
	}
	return read(g, func(t *txn) (all []ServedDocument, _ error) {
		for d := range t.documentsIn(source, tiers.Scope{Namespace: namespace}) {
			served, blocks := t.served(d)
			if len(blocks) == 0 {
				waits := t.assemble(d.Pending, t.mayBeServed)
				if served.Name = waits.first.Document; waits.text == "" || t.predecessor(d) != d {
					continue
				}
			}
			served.RefusedElsewhere = slices.ContainsFunc(blocks, func(b tiers.Block) bool {
				return slices.ContainsFunc(t.refusalsOf(b.Content, ownerAt(b.Scope()).reach()), func(no decide.Refusal) bool {
					return no.How != decide.WasLifted && (no.Use == decide.AnyUse || no.Use == tiers.Read)
				})
			})
			all = append(all, served)
		}
		return all, nil
	})
}

func (t *txn) served(d *document) (_ ServedDocument, confirmed []tiers.Block) {
	a := t.assemble(d.Served, func(original tiers.Block) bool {
		b, ok := t.confirmedCopy(original)
		if ok {
			confirmed = append(confirmed, b)
		}
		return ok
	})
	return ServedDocument{Name: cmp.Or(a.first.Document, d.File), Text: a.text, Scope: d.Scope, Expires: a.first.ExpiresAt, Blocks: idsOf(confirmed)}, confirmed
}

// CollectionOf returns the name that members know a source by, unless the owner gives another. A path's other parts stay private.
func CollectionOf(source string) string {
	return path.Base(strings.ReplaceAll(source, `\`, "/"))
}

// A NamedText is a text to be written to a file. Its name is untrusted as a path.
type NamedText struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Readable is what agents can read.
type Readable struct {
	// Documents are those of one namespace, and its other texts, that have neither a subject nor an expiry here.
	Documents []NamedText
	// Scoped is the rest.
	Scoped []tiers.Block
}

// Readable returns what agents can read of some claims, and of this peer's blocks
// in a namespace, or in all. Given a source it returns only the blocks from that.
func (g *Gate) Readable(namespace, source string, claims []string) (Readable, error) {
	p, err := ownerIn(namespace, "")
	if err = cmp.Or(err, checkName("source", source), g.upkeep()); err != nil {
		return Readable{}, err
	}
	return read(g, func(t *txn) (all Readable, _ error) {
		listed, written := map[NamedText]bool{}, map[string]bool{}
		add := func(text NamedText, blocks ...tiers.Block) {
			if !listed[text] && len(blocks) > 0 {
				listed[text], all.Documents = true, append(all.Documents, text)
			}
			for _, b := range blocks {
				written[b.Content] = true
			}
		}
		for _, id := range claims { // these come first, and so keep their names
			text, blocks := t.readableClaim(p, id)
			add(text, blocks...)
		}
		plain := func(b tiers.Block) bool { return b.Scope() == p.scope() && b.ExpiresAt.IsZero() }
		for name := range where(t.Sources(), func(name string) bool { return source == "" || name == source }) {
			for d := range t.documentsIn(name, p.scope()) {
				served, blocks := t.served(d)
				if !slices.ContainsFunc(blocks, func(b tiers.Block) bool { return !plain(b) || !t.trusts(p, b, tiers.Read) }) {
					add(NamedText{t.sharedName(name, served), served.Text}, blocks...)
				}
			}
		}
		for b := range t.List(local.Filter{Status: tiers.Active, Namespace: namespace, Source: source}) {
			switch {
			case b.Type == tiers.Item || !t.trusts(ownerAt(b.Scope()), b, tiers.Read):
			case !plain(b):
				all.Scoped = append(all.Scoped, b)
			case !written[b.Content]:
				add(NamedText{looseFolder + b.ID + ".md", b.Text}, b)
			}
		}
		return all, nil
	})
}

// looseFolder has the texts that are in no document.
const looseFolder = "notes/"

// sharedName returns the name that a document has, or would have, in the community.
func (t *txn) sharedName(source string, d ServedDocument) string {
	for _, block := range d.Blocks {
		for version := range t.publishedWith(block) {
			return version.Name
		}
	}
	return CollectionOf(source) + "/" + d.Name
}

// readableClaim returns a claim's text without the passages that p may not read.
func (t *txn) readableClaim(p caller, name string) (_ NamedText, blocks []tiers.Block) {
	id, err := endorse.ParseID(name)
	t.Fail(err)
	passages := t.passagesOf(id)
	if len(passages) == 0 {
		if b, ok := t.readable(p, name); ok {
			return NamedText{looseFolder + name + ".md", b.Text}, []tiers.Block{b}
		}
		return NamedText{}, nil
	}
	var text strings.Builder
	for _, passage := range passages {
		if b, ok := t.readable(p, passage.ID); ok {
			text.WriteString(passage.Raw)
			blocks = append(blocks, b)
		}
	}
	return NamedText{cmp.Or(passages[0].Document, looseFolder+name+".md"), text.String()}, blocks
}
