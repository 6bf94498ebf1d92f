package console

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/text/visible"
)

// A page gathers what its template shows. It changes nothing.
type page func(u user, query url.Values) (any, error)

// An action changes something, and says where to go next.
type action func(u user, r *http.Request) (outcome, error)

// outcome is the answer to an action, for the script to show.
type outcome struct {
	Message string `json:"message,omitempty"`
	// Next is the page to go to. Without one the browser stays, so nothing typed is lost.
	Next string `json:"next,omitempty"`
	// Secret is shown once, beside the form.
	Secret string `json:"secret,omitempty"`
}

// frame is what surrounds every page.
type frame struct {
	Title, Section string
	Status         *owner.Status // nil when signed out
	Page           any
}

var sections = []string{"review", "memory", "community", "activity", "safety"}

// parents gives the section of each page that is not one.
var parents = map[string]string{"block": "memory", "revoke": "memory", "supersede": "memory", "claim": "community", "member": "community", "why": "activity"}

func (c *Console) servePage(name string, show page) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f := frame{Title: capital(name), Section: name}
		if parent, ok := parents[name]; ok {
			f.Section = parent
		}
		u := userOf(r)
		status, err := u.Status()
		if f.Status = &status; err == nil {
			f.Page, err = show(u, r.URL.Query())
		}
		if err != nil {
			f.Page = explain(err)
			c.render(w, http.StatusUnprocessableEntity, "problem", f)
			return
		}
		c.render(w, http.StatusOK, name, f)
	})
}

// stale is a refusal after which the page is out of date, and the browser should move on.
type stale struct{ why, next string }

func (s stale) Error() string { return s.why }

func (c *Console) serveAction(do action) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseForm(); err != nil {
			respond(w, http.StatusBadRequest, outcome{Message: "The form is too large or malformed. Nothing was changed."})
			return
		}
		c.acting.Lock()
		result, err := do(userOf(r), r)
		c.acting.Unlock()
		c.node.Changed()
		if old, ok := errors.AsType[stale](err); ok {
			respond(w, http.StatusConflict, outcome{Message: old.why, Next: old.next})
		} else if err != nil {
			respond(w, http.StatusUnprocessableEntity, outcome{Message: explain(err)})
		} else {
			respond(w, http.StatusOK, result)
		}
	})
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
	"sections": func() []string { return sections },
	"capital":  capital,
	"spans":    visible.Spans,
	"diff":     visible.Diff,
	"line":     func(text string) string { return visible.Line(text, 0) },
	"excerpt":  excerpt,
	"short":    short,
	"moment":   func(t time.Time) string { return t.UTC().Format("2 Jan 2006 15:04:05 UTC") },
	"stamp":    func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"chance":   chance,
	"count":    count,
	"link":     link,
	"list":     func(items ...any) []any { return items },
	"is":       func(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) },
	"isClaim":  owner.IsClaim,
	"ending":   owner.Ending,
	"add":      func(a, b int) int { return a + b },
}

func capital(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}

var heading = regexp.MustCompile(`(?m)^#+ (.*)$(?:\s+-\B)?`)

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

func chance(p float64) string {
	if p > 0 && p < 1e-4 {
		return strconv.FormatFloat(p, 'e', 1, 64)
	}
	return strconv.FormatFloat(100*p, 'g', 3, 64) + "%"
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
