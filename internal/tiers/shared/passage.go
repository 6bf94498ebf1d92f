package shared

import (
	"strconv"
	"strings"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/text/passage"
)

// A Passage is what an agent is served of a document, or of any other long claim.
type Passage struct {
	// ID is the id of the claim or of the document's first part, a dot, and a number from 1.
	ID string
	// Claim is the part in which the passage begins.
	Claim    endorse.ID
	Document string // COLLECTION/NAME, if the claim has one
	// Text and Raw are as in [passage.Passage].
	Text, Raw string
}

func (p Passage) indexed() string {
	_, name, _ := strings.Cut(p.Document, "/")
	return passage.Label(name) + p.Text
}

func passageID(claim endorse.ID, number int) string {
	return claim.String() + "." + strconv.Itoa(number)
}

// ParsePassageID reads the id of a passage, or that of a claim, whose number is 0.
func ParsePassageID(text string) (claim endorse.ID, number int, ok bool) {
	name, digits, numbered := strings.Cut(text, ".")
	claim, err := endorse.ParseID(name)
	number, _ = strconv.Atoi(digits)
	return claim, number, err == nil && (!numbered || number > 0 && strconv.Itoa(number) == digits)
}

// MayHavePassages is false of a short text that is no document.
func MayHavePassages(content string) bool {
	_, named := document.Parse(content)
	return named || len(content) > passage.BodyBytes
}

// Passages returns a claim's passages, which the caller must not change, or nil if it
// is served whole. They are untrusted unless the claim is released, and then are cut only once.
func (t *Tier) Passages(id endorse.ID) ([]Passage, error) {
	if cut, ok := t.released.cuts.Load(id); ok {
		return cut.([]Passage), nil
	}
	passages, err := query(t, func(v *view) ([]Passage, error) {
		row, err := v.find(id)
		if err != nil || row.Terms == nil || row.Terms.Use != endorse.UseRead {
			return nil, err
		}
		_, content := loadContent(v.tx, row.Terms.Content)
		return v.cut(id, &row, string(content)), nil
	})
	if len(passages) > 0 {
		t.released.keepCut(id, passages)
	}
	return passages, err
}

// cut leaves out a document's header, so that a passage has the same bytes as on
// the peer that imported it, and a no to either stands against both.
func (v *view) cut(id endorse.ID, row *claimRow, content string) (passages []Passage) {
	if !MayHavePassages(content) {
		return nil
	}
	pieces := []piece{{id, content}}
	first, named := document.Parse(content)
	if named {
		pieces, _ = v.join(id, row, first)
	}
	offset := 0 // in pieces[0]
	for i, p := range passage.Cut(textOf(pieces)) {
		for len(pieces) > 1 && offset >= len(pieces[0].text) {
			offset, pieces = offset-len(pieces[0].text), pieces[1:]
		}
		passages = append(passages, Passage{passageID(id, i+1), pieces[0].claim, first.Name, p.Text, p.Raw})
		offset += len(p.Raw)
	}
	if !named && len(passages) == 1 {
		return nil
	}
	return passages
}
