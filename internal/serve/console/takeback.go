package console

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/tiers"
)

func init() {
	for _, t := range []takeBack{revoking, superseding, erasing} {
		page(t.verb, "library", t.least, t.preview)
		form(t.verb, t.least, t.perform)
	}
	page("erase-customer", "library", people.Owner, user.previewEraseCustomer)
	form("erase-customer", people.Owner, user.eraseCustomer)
}

// A takeBack is one way to take text back: a page that shows what would go, and the action on it.
type takeBack struct {
	verb    string
	least   people.Role
	foresee func(colleague, keeper.Target) (gate.Revocation, error)
	do      func(colleague, context.Context, keeper.Target) (gate.Revocation, error)
}

var (
	revoking    = takeBack{"revoke", people.Reviewer, colleague.PreviewRevoke, colleague.Revoke}
	superseding = takeBack{"supersede", people.Reviewer, colleague.PreviewSupersede, colleague.Supersede}
	// An erasure reaches copies and claims in every namespace, so it takes an owner.
	erasing = takeBack{"erase", people.Owner, colleague.previewErase, colleague.erase}
)

func (c colleague) previewErase(target keeper.Target) (gate.Revocation, error) {
	o, err := c.Owner()
	if err != nil {
		return gate.Revocation{}, err
	}
	return o.PreviewErase(target.Name)
}

func (c colleague) erase(ctx context.Context, target keeper.Target) (gate.Revocation, error) {
	o, err := c.Owner()
	if err != nil {
		return gate.Revocation{}, err
	}
	return o.Erase(ctx, target.Name)
}

type takeBackPage struct {
	Verb   string
	Target keeper.Target
	// Named is what the target is called, and Back its page.
	Named, Back string
	gate.Revocation
	// Sent are the calls that reached their tool, or may have.
	Sent []uint64
	Seal string
	// Rows is one page of all that will go.
	Rows []affectedText
	More string
}

func (p takeBackPage) PageTitle() string { return capital(p.Verb) + " " + p.Named }

type affectedText struct {
	keeper.Text
	Becomes keeper.TextState
}

func targetOf(form url.Values) keeper.Target {
	return keeper.Target{Name: form.Get("target"), Scope: scopeOf(form)}
}

func (c colleague) describe(target keeper.Target) (named, address string) {
	if text, err := c.Read(target.Name); err == nil {
		return "“" + gist(titleOf(text.Text)) + "”", link("text", "id", text.ID)
	}
	return target.Name, link("library", "source", target.Name, "namespace", target.Scope.Namespace, "state", anyState)
}

func (t takeBack) preview(c colleague, query url.Values) (any, error) {
	preview, err := t.foresee(c, targetOf(query))
	if err != nil {
		return nil, err
	}
	p := takeBackPage{Verb: t.verb, Target: targetOf(query), Revocation: preview, Seal: seal(preview)}
	p.Named, p.Back = c.describe(p.Target)
	p.Sent = slices.DeleteFunc(slices.Clone(p.Calls), func(call uint64) bool { return slices.Contains(p.Unsent, call) })
	// Notes first: they are what a person is least likely to expect.
	met := map[string]bool{}
	for _, part := range []struct {
		blocks  []string
		becomes keeper.TextState
	}{{preview.Quarantined, keeper.TextHeld}, {preview.Erased, keeper.TextErased}, {preview.Invalidated, keeper.TextRevoked}, {preview.Superseded, keeper.TextSuperseded}} {
		rows, err := c.Rows(part.blocks)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if !met[row.ID] {
				met[row.ID], p.Rows = true, append(p.Rows, affectedText{row, part.becomes})
			}
		}
	}
	from := int(min(number(query, "from"), uint64(len(p.Rows))))
	if p.Rows = p.Rows[from:]; len(p.Rows) > pageRows {
		p.Rows, p.More = p.Rows[:pageRows], with(t.verb, query, "from", from+pageRows)
	}
	return p, nil
}

func (t takeBack) perform(c colleague, r *http.Request) (outcome, error) {
	target := targetOf(r.PostForm)
	preview, err := t.foresee(c, target)
	if err != nil {
		return outcome{}, err
	}
	if seal(preview) != r.PostFormValue("seal") {
		again := link(t.verb, "target", target.Name, "namespace", target.Scope.Namespace, "subject", target.Scope.Subject)
		return outcome{}, stale{"What would go has changed since it was shown, so nothing was " + t.verb + "d.", again}
	}
	_, back := c.describe(target)
	done, err := t.do(c, r.Context(), target)
	result := outcome{Next: back}
	switch t.verb {
	case "supersede":
		result.Message = fmt.Sprintf("Superseded %s.", count(len(done.Superseded), "block"))
	case "erase":
		result.Message, result.Next = "Erased.", "library"
	default:
		result.Message = fmt.Sprintf("Revoked: %s invalid, %s held, %d rebuilt.", count(len(done.Invalidated), "block"), count(len(done.Quarantined), "note"), len(done.Rebuilt))
	}
	if len(done.Quarantined) > 0 {
		result.Next = link("held", "revocation", done.Number)
	}
	if len(done.OutOfReach) > 0 {
		result.Warnings = append(result.Warnings, "It had been shared. Other members' copies are out of this peer's reach: ask them to erase it too.")
	}
	return result, err
}

type eraseCustomerPage struct {
	tiers.Scope
	keeper.ErasedSubjects
}

func (u user) previewEraseCustomer(query url.Values) (any, error) {
	scope := scopeOf(query)
	found, err := u.EraseSubjects(context.Background(), []string{scope.Subject}, scope.Namespace, true)
	return eraseCustomerPage{scope, found}, err
}

// eraseCustomer has no seal: whatever has been stored about them since the preview is meant to go too.
func (u user) eraseCustomer(r *http.Request) (outcome, error) {
	scope := scopeOf(r.PostForm)
	if r.PostFormValue("name") != scope.Subject {
		return outcome{}, fmt.Errorf("%w: type the customer's name exactly, to show that you mean them", gate.ErrInvalid)
	}
	done, err := u.EraseSubjects(r.Context(), []string{scope.Subject}, scope.Namespace, false)
	result := outcome{Message: fmt.Sprintf("Erased %s and %s.", count(done.Blocks, "block"), count(done.Conversations, "conversation")), Next: "customers"}
	if len(done.Claims) > 0 {
		result.Warnings = append(result.Warnings, "Some of it had been shared. Other members' copies are out of this peer's reach.")
	}
	return result, err
}
