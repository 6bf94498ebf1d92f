package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"math"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/text/visible"
)

// outcome is the answer to an action, for the script to show.
type outcome struct {
	Message string `json:"message,omitempty"`
	// Warnings stay on the page until they are dismissed.
	Warnings []string `json:"warnings,omitempty"`
	// Next is the page to go to. Without one the browser stays, so nothing typed is lost.
	Next string `json:"next,omitempty"`
	// Saved means that the form holds nothing unsaved, so that a live update may replace it.
	Saved bool `json:"saved,omitempty"`
	// Ask means that nothing was done, and that the form is to be sent again if the person agrees.
	Ask *question `json:"ask,omitempty"`
	// Secret is shown once, beside the form.
	Secret string `json:"secret,omitempty"`
}

// frame is what surrounds every page.
type frame struct {
	Title, Section string
	Status         *owner.Status // nil when signed out
	Person         people.Person
	Page           any
}

// Sections returns the navigation.
func (f frame) Sections() []string { return sectionsFor(f.Person) }

// Styles returns every area's style sheet, after the one that they build on.
func (frame) Styles() []string {
	names, _ := fs.Glob(files, "static/*.css")
	styles := []string{"console.css"}
	for _, name := range names {
		if name = path.Base(name); name != styles[0] {
			styles = append(styles, name)
		}
	}
	return styles
}

// Script returns the section's own script, if it has one.
func (f frame) Script() string {
	if _, err := fs.Stat(files, "static/"+f.Section+".js"); err != nil {
		return ""
	}
	return f.Section + ".js"
}

func (c *Console) servePage(w http.ResponseWriter, who colleague, name, section string, show func() (any, error)) {
	f := frame{Title: capital(strings.ReplaceAll(name, "-", " ")), Section: section, Person: who.Person()}
	status, err := who.Status()
	if f.Status = &status; err == nil {
		f.Page, err = show()
	}
	if err != nil {
		f.Page = explain(err)
		c.render(w, statusOf(err), "problem", f)
		return
	}
	if titled, ok := f.Page.(interface{ PageTitle() string }); ok {
		f.Title = visible.Line(titled.PageTitle(), 80)
	}
	c.render(w, http.StatusOK, name, f)
}

func statusOf(refusal error) int {
	if errors.Is(refusal, owner.ErrRole) {
		return http.StatusForbidden
	}
	return http.StatusUnprocessableEntity
}

// stale is a refusal after which the page is out of date, and the browser should move on.
type stale struct{ why, next string }

func (s stale) Error() string { return s.why }

func (c *Console) serveAction(w http.ResponseWriter, r *http.Request, do func() (outcome, error)) {
	// The route has bounded the body, so an upload stays in memory and never reaches a temporary file.
	if err := cmp.Or(r.ParseForm(), r.ParseMultipartForm(math.MaxInt32)); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		respond(w, http.StatusBadRequest, outcome{Message: "The form is too large or malformed. Nothing was changed."})
		return
	}
	result, err := do()
	c.node.Changed()
	if old, ok := errors.AsType[stale](err); ok {
		respond(w, http.StatusConflict, outcome{Message: old.why, Next: old.next})
	} else if err != nil {
		respond(w, statusOf(err), outcome{Message: explain(err)})
	} else {
		result.Warnings = sentences(result.Warnings)
		respond(w, http.StatusOK, result)
	}
}

func respond(w http.ResponseWriter, status int, o outcome) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(o) // the browser has gone
}

func explain(err error) string {
	text := capital(visible.Line(err.Error(), 600)) + "."
	if next := hint.Of(err); next != "" {
		text += " " + capital(visible.Line(next, 300))
	}
	return text
}

func (c *Console) render(w http.ResponseWriter, status int, name string, f frame) {
	var out bytes.Buffer
	if err := templates()[name].Execute(&out, f); err != nil {
		c.node.Log.Error("a console page failed to render", "page", name)
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = out.WriteTo(w) // the browser has gone
}

// templates holds each page inside the layout. They are parsed on first use, which spares every command the cost.
var templates = sync.OnceValue(func() map[string]*template.Template {
	layout := template.Must(template.New("_layout.html").Funcs(functions).ParseFS(files, "pages/_*.html"))
	names, _ := fs.Glob(files, "pages/[a-z]*.html")
	pages := map[string]*template.Template{}
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(files, name))
	}
	return pages
})

var functions = template.FuncMap{
	"capital": capital,
	"spans":   visible.Spans,
	"diff":    visible.Diff,
	"line":    func(text string) string { return visible.Line(text, 0) },
	"excerpt": excerpt,
	"short":   short,
	"moment":  func(t time.Time) string { return t.UTC().Format("2 Jan 2006 15:04:05 UTC") },
	"stamp":   func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"chance":  chance,
	"count":   count,
	"link":    link,
	"list":    func(items ...any) []any { return items },
	"is":      func(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) },
	"isClaim": owner.IsClaim,
	"ending":  owner.Ending,
	"add":     func(a, b int) int { return a + b },
}

func capital(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}

var heading = lazy.Regexp(`(?m)^#+ (.*)$(?:\s+-\B)?`)

// excerpt is the start of a text, on one line. Nothing is decided on an excerpt.
func excerpt(text string) string {
	const columns = 160
	start := heading.ReplaceAllString(strings.ToValidUTF8(text[:min(len(text), 8*columns)], ""), "$1 ·")
	return visible.Line(strings.Join(strings.Fields(start), " "), columns)
}

// short cuts an id to what tells it from others. Claims and members begin alike, so their ends are shown.
func short(id string) string {
	if len(id) > 40 {
		return "…" + id[len(id)-8:]
	}
	return id[:min(len(id), 10)]
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// link is the address of a page, given the keys and values of its query in turn.
func link(page string, pairs ...any) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if value := fmt.Sprint(pairs[i+1]); value != "" {
			query.Set(fmt.Sprint(pairs[i]), value)
		}
	}
	return strings.TrimSuffix(page+"?"+query.Encode(), "?")
}

// with is the address of a page with one value of its query changed.
func with(page string, query url.Values, key string, value any) string {
	changed := url.Values{key: {fmt.Sprint(value)}}
	for other, values := range query {
		if other != key {
			changed[other] = values
		}
	}
	return page + "?" + changed.Encode()
}

// seal names what a page displayed, so that an action can refuse if that has changed.
func seal(displayed ...any) string {
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(displayed) // it holds only plain data
	return hex.EncodeToString(h.Sum(nil))
}

func number(query url.Values, key string) uint64 {
	n, _ := strconv.ParseUint(query.Get(key), 10, 64)
	return n
}
