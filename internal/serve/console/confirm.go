package console

import (
	"net/http"
	"strings"

	"github.com/witan/witan/internal/text/visible"
)

// A question is put to the person before a form does what cannot be undone.
type question struct {
	Title    string   `json:"title"`
	Text     string   `json:"text,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Yes      string   `json:"yes"`
	// Seal comes back with the form, and is good only for this very question.
	Seal string `json:"seal"`
}

// unconfirmed returns the outcome that asks q, unless the form carries a yes to it.
func unconfirmed(r *http.Request, q question) (outcome, bool) {
	q.Seal = seal(q)
	q.Title, q.Text, q.Warnings = visible.Line(q.Title, 0), visible.Text(q.Text), sentences(q.Warnings)
	return outcome{Ask: &q}, r.PostFormValue("confirmed") != q.Seal
}

func sentences(phrases []string) (said []string) {
	for _, phrase := range phrases {
		said = append(said, strings.TrimSuffix(capital(visible.Line(phrase, 0)), ".")+".")
	}
	return said
}
