package console

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
)

func init() {
	page("share", "library", people.Reviewer, colleague.previewShare)
	form("share", people.Reviewer, colleague.share)
}

type sharePage struct {
	// Text is the one note or document that is to be shared, if it is not a whole source.
	Text keeper.Reading
	Note *owner.SharePreview
	owner.ShareSourceRequest
	Offers, Left []member.Difference
	Unchanged    int
}

func (c colleague) previewShare(query url.Values) (any, error) { return c.sharing(query) }

func (c colleague) sharing(form url.Values) (p sharePage, err error) {
	p.ShareSourceRequest = owner.ShareSourceRequest{Source: form.Get("source"), Namespace: form.Get("namespace")}
	if id := form.Get("id"); id != "" {
		if p.Text, err = c.Read(id); err != nil {
			return p, err
		}
		if p.Text.Kind != keeper.KindDocument || p.Text.Community {
			note, err := c.PreviewShareNote(id)
			p.Note = &note
			return p, err
		}
		p.Source, p.Namespace = p.Text.Source, p.Text.Namespace
	}
	shared, err := c.PreviewShareSource(p.ShareSourceRequest)
	p.Collection = shared.Collection
	for _, d := range shared.Documents {
		switch _, name, _ := strings.Cut(d.Document, "/"); {
		case p.Text.ID != "" && name != p.Text.Name:
		case d.Key != "":
			p.Offers = append(p.Offers, d)
		case d.Unpublished:
			p.Left = append(p.Left, d)
		case d.Change == member.Unchanged:
			p.Unchanged++
		}
	}
	return p, err
}

// share offers what was ticked. A key names exact bytes, and a note's never change.
func (c colleague) share(r *http.Request) (outcome, error) {
	p, err := c.sharing(r.PostForm)
	if err != nil {
		return outcome{}, err
	}
	if p.Note != nil {
		_, err := c.ShareNote(p.Text.ID)
		return outcome{Message: "Offered to the members.", Next: link("text", "id", p.Text.ID)}, err
	}
	if p.Only = r.PostForm["key"]; len(p.Only) == 0 {
		return outcome{}, fmt.Errorf("%w: tick the documents to share", gate.ErrInvalid)
	}
	for _, key := range p.Only {
		if !slices.ContainsFunc(p.Offers, func(d member.Difference) bool { return d.Key == key }) {
			return outcome{}, stale{"This has changed since it was shown, so nothing was shared.", link("share", "id", p.Text.ID, "source", p.Source, "namespace", p.Namespace)}
		}
	}
	result := outcome{Message: fmt.Sprintf("Offered %s to the members.", count(len(p.Only), "document")), Next: link("library", "source", p.Source, "namespace", p.Namespace)}
	if _, err = c.ShareSource(p.ShareSourceRequest); p.Text.ID != "" {
		result.Next = link("text", "id", p.Text.ID)
	}
	return result, err
}
