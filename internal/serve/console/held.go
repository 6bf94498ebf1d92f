package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/tiers"
)

func init() {
	page("held", "review", people.Reviewer, colleague.held)
	form("restore", people.Reviewer, colleague.restore)
}

type heldPage struct {
	Revocation uint64
	Notes      []tiers.Block
	Next       string
	// Signed means that some of the answers are sent to the community.
	Signed bool
}

func (heldPage) PageTitle() string { return "Held notes" }

func (c colleague) held(query url.Values) (_ any, err error) {
	p := heldPage{Revocation: number(query, "revocation")}
	if p.Notes, err = c.HeldNotes(p.Revocation, query.Get("after"), pageRows+1); len(p.Notes) > pageRows {
		p.Notes, p.Next = p.Notes[:pageRows], with("held", query, "after", p.Notes[pageRows-1].ID)
	}
	p.Signed = slices.ContainsFunc(p.Notes, c.Signs)
	return p, err
}

// restore confirms or discards held notes. Blocks never change, so their ids are what was displayed.
func (c colleague) restore(r *http.Request) (result outcome, err error) {
	notes := r.PostForm["note"]
	if len(notes) == 0 {
		return outcome{}, fmt.Errorf("%w: tick some notes first", gate.ErrInvalid)
	}
	result.Next = link("held", "revocation", r.PostFormValue("revocation"))
	var done int
	verb := "Restored"
	if r.PostForm.Has("discard") {
		verb = "Discarded"
		done, err = c.Discard(notes)
	} else {
		var outcomes []gate.Outcome
		outcomes, err = c.Restore(notes)
		done = len(slices.DeleteFunc(outcomes, func(o gate.Outcome) bool { return o.State != gate.Accepted }))
	}
	if errors.Is(err, owner.ErrNotHeld) {
		return outcome{}, stale{explain(err), result.Next}
	}
	if result.Message = fmt.Sprintf("%s %s.", verb, count(done, "note")); done < len(notes) {
		result.Warnings = []string{fmt.Sprintf("Still held: %s, which each need an answer of their own, or another reviewer's, under Review.", count(len(notes)-done, "note"))}
	}
	return result, err
}
