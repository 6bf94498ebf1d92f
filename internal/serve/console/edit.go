package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/importing"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/tiers"
)

// A text area hides what an eye cannot see, so nothing that was typed or pasted is trusted from
// there. A document goes to its pane. A note, or a correction for the community, has a preview
// with the exact text, and saving needs that preview's seal.

func init() {
	page("add", "library", people.Reviewer, colleague.add)
	page("edit", "library", people.Reviewer, colleague.edit)
	form("upload", people.Reviewer, colleague.upload).maxBody = maxUpload
	form("save", people.Reviewer, colleague.save).maxBody = maxUpload
	handle(http.MethodPost, "preview", people.Reviewer, func(c *Console, who colleague, w http.ResponseWriter, r *http.Request) {
		c.servePage(w, who, "preview", "library", func() (any, error) {
			if err := r.ParseForm(); err != nil {
				return nil, fmt.Errorf("%w: the form is too large or malformed", gate.ErrInvalid)
			}
			return who.draft(r)
		})
	}).maxBody = maxUpload
}

// usualSource is where documents go unless the person names another.
const usualSource = "library"

type addPage struct {
	tiers.Scope
	Kind, Source        string
	Sources, Namespaces []string
}

func (c colleague) add(query url.Values) (_ any, err error) {
	p := addPage{Scope: scopeOf(query), Kind: cmp.Or(query.Get("kind"), "document"), Source: cmp.Or(query.Get("source"), usualSource)}
	p.Namespaces = c.Person().Namespaces
	if o, denied := c.Owner(); denied == nil {
		if p.Namespaces, err = o.NamespacesInUse(p.Namespace); err != nil {
			return nil, err
		}
	}
	if p.Namespace == "" && slices.Contains(p.Namespaces, keeper.DefaultNamespace) {
		p.Namespace = keeper.DefaultNamespace
	}
	p.Sources, err = c.Sources(maxSources)
	return p, err
}

type editPage struct {
	keeper.Reading
	// Base names the text that the edit starts from.
	Base string
	// ToReview means that saving leads to a pane.
	ToReview bool
}

func (p editPage) PageTitle() string { return "Edit " + titleOf(p.Text) }

func (c colleague) edit(query url.Values) (any, error) { return c.editing(query.Get("id")) }

func (c colleague) editing(id string) (editPage, error) {
	text, err := c.Read(id)
	return editPage{text, seal(text.Draft, text.State), text.Kind == keeper.KindDocument && !text.Community}, err
}

// A draft is a typed text, and what saving it will do.
type draft struct {
	Old editPage
	tiers.Scope
	Text, Difference string
	Warnings, Claims []string
	Seal             string
}

func (c colleague) draft(r *http.Request) (d draft, err error) {
	form := r.PostForm
	d = draft{Scope: scopeOf(form), Text: typed(r, "text")}
	if id := form.Get("id"); id != "" {
		if d.Old, err = c.editing(id); err != nil {
			return d, err
		}
		if d.Scope = d.Old.Scope; strings.Contains(d.Old.Draft, "\r\n") {
			d.Text = strings.ReplaceAll(d.Text, "\n", "\r\n")
		}
	}
	switch {
	case d.Old.ID != "" && d.Old.Base != form.Get("base"):
		return d, fmt.Errorf("%w: someone changed this while you were editing; copy your text, and open it again", gate.ErrDecided)
	case strings.TrimSpace(d.Text) == "":
		return d, fmt.Errorf("%w: the text is empty", gate.ErrInvalid)
	case d.Old.ToReview:
		return d, nil
	case d.Text == d.Old.Draft:
		return d, fmt.Errorf("%w: nothing has been changed", gate.ErrInvalid)
	case d.Old.Community:
		correction, err := c.PreviewCorrection(d.Old.ID, d.Text)
		if d.Warnings, d.Claims = correction.Warnings, correction.Claims; err != nil {
			return d, err
		}
	}
	if d.Old.ID != "" {
		d.Difference = visible.Difference(d.Old.Body, d.Text)
	}
	d.Warnings = slices.Compact(slices.Sorted(slices.Values(append(d.Warnings, visible.Cautions(d.Text)...))))
	d.Seal = seal(d.Old.ID, d.Old.Shared, d.Scope, d.Text, d.Warnings, d.Claims)
	return d, nil
}

func (c colleague) save(r *http.Request) (outcome, error) {
	d, err := c.draft(r)
	switch {
	case err != nil:
		return outcome{}, err
	case d.Old.ToReview:
		pane, err := c.EditDocument(d.Old.ID, d.Text)
		if pane == "" {
			return outcome{Message: "That is the text that agents read already.", Next: link("text", "id", d.Old.ID)}, err
		}
		return outcome{Message: "Saved. Agents read it once it is accepted.", Next: link("review", "id", pane, "then", d.Old.ID)}, err
	case d.Seal != r.PostFormValue("seal"):
		return outcome{}, fmt.Errorf("%w: this is not what the preview showed, so nothing was saved; preview it again", gate.ErrInvalid)
	case d.Old.Community:
		correction, err := c.Correct(d.Old.ID, d.Text)
		if err != nil {
			return outcome{}, err
		}
		return outcome{Message: "Offered to the members. Agents read it once they confirm it.", Next: link("text", "id", correction.Claims[0])}, nil
	}
	var note tiers.Block
	if d.Old.ID == "" {
		note, err = c.AddNote(d.Text, d.Scope)
	} else {
		note, err = c.EditNote(d.Old.ID, d.Text)
	}
	return outcome{Message: "Saved. Agents can read it now.", Next: link("text", "id", note.ID)}, err
}

// upload takes files, or one document that was written in the form.
func (c colleague) upload(r *http.Request) (outcome, error) {
	var files []importing.File
	title, text := strings.TrimSpace(r.PostFormValue("title")), typed(r, "text")
	if title != "" {
		files = append(files, importing.File{Name: fileName(title), Content: strings.NewReader("# " + title + "\n\n" + text)})
	} else if r.MultipartForm != nil {
		for _, header := range r.MultipartForm.File["file"] {
			content, err := header.Open()
			if err != nil {
				return outcome{}, err
			}
			defer content.Close()
			files = append(files, importing.File{Name: header.Filename, Content: content})
		}
	}
	if len(files) == 0 {
		return outcome{}, fmt.Errorf("%w: choose a file, or give the document a title", gate.ErrInvalid)
	}
	source, scope := cmp.Or(strings.TrimSpace(r.PostFormValue("source")), usualSource), scopeOf(r.PostForm)
	namesakes, err := c.Namesakes(r.Context(), source, scope, files)
	if err != nil {
		return outcome{}, err
	}
	if q, displaces := displacing(namesakes, title != ""); displaces {
		if ask, ok := unconfirmed(r, q); ok {
			return ask, nil
		}
	}
	report, panes, err := c.Upload(r.Context(), source, scope, files, namesakes)
	result := outcome{Message: "Nothing in that is new."}
	for _, skipped := range report.Skipped[:min(len(report.Skipped), queueRows)] {
		result.Warnings = append(result.Warnings, "Left out: "+visible.Line(skipped.Error(), 300)+".")
	}
	if more := len(report.Skipped) - queueRows; more > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("Left out too: %d more.", more))
	}
	if report.Revoked > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("Staying out, because the text was deleted, corrected, rejected, revoked or erased before: %s.", count(report.Revoked, "passage")))
	}
	if len(panes) > 0 {
		result.Message = fmt.Sprintf("%s to review. Agents read none of it until then.", count(len(panes), "document"))
		at := sitting{Source: source, Namespace: scope.Namespace, Saved: panes[1:min(len(panes), maxSkipped)]}
		result.Next = at.Address("review", "id", panes[0])
	} else if report.Documents == 0 {
		result.Message = "Nothing could be read from that."
	}
	return result, err
}

// displacing returns what to ask before a text takes another's place. A file is meant
// to be the next version of a served document, but one that is written afresh is not.
func displacing(namesakes []keeper.Namesake, written bool) (q question, displaces bool) {
	var names, drafts []string
	for _, n := range namesakes {
		if n.Draft != "" {
			drafts = append(drafts, n.Draft)
		}
		if n.Draft != "" || written && n.Served {
			names = append(names, n.Name)
		}
	}
	q = question{Title: "Replace the document of the same name?", Text: strings.Join(names[:min(len(names), queueRows)], "\n"), Yes: "Replace", Seal: seal(drafts)}
	if len(names) > 1 {
		q.Title = fmt.Sprintf("Replace %d documents of the same names?", len(names))
	}
	if len(drafts) > 0 {
		q.Warnings = append(q.Warnings, "another text waits for review under that name, and would no longer wait")
	}
	if written && slices.ContainsFunc(namesakes, func(n keeper.Namesake) bool { return n.Served }) {
		q.Warnings = append(q.Warnings, "agents read a document of that title, and yours would take its place once it is accepted")
	}
	q.Warnings = append(q.Warnings, "to keep both, cancel, and give yours another name or source")
	return q, len(names) > 0
}

func fileName(title string) string {
	return path.Base(strings.Join(strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return strings.ContainsRune(` /\#`, r) }), "-") + ".md")
}
