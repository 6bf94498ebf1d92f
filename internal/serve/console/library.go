package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/tiers"
)

func init() {
	page("library", "library", people.Reader, colleague.library)
	page("customer", "library", people.Reader, colleague.customer)
	page("customers", "library", people.Reader, colleague.customers)
	functions["stateName"] = func(state keeper.TextState) string { return stateNames[state] }
}

// anyState asks for every text. With no state named, the library has what agents read.
const anyState = "any"

var stateNames = map[keeper.TextState]string{
	keeper.TextServed: "in use", keeper.TextWaiting: "waiting", keeper.TextHeld: "held", keeper.TextRejected: "rejected",
	keeper.TextRevoked: "revoked", keeper.TextSuperseded: "superseded", keeper.TextSuspended: "suspended",
	keeper.TextExpired: "expired", keeper.TextErased: "erased", keeper.TextForTools: "for tools only",
}

type libraryPage struct {
	keeper.TextQuery
	keeper.Texts
	// Name is the page's own, and Asked the state as its address has it.
	Name, Asked         string
	Tabs, Counts        []tab
	Previous, Next      string
	Sources, Namespaces []string
	// Unreviewed are the sources in which a document waits.
	Unreviewed []string
	// Notice is what agents are told with a search.
	Notice string
	// Acts is the namespace that the buttons of a source or a customer act in. It is empty for all, which takes an owner.
	Acts                           string
	MayEdit, MayShare, IsOwner     bool
	InCommunity, HasCustomers, Any bool
	Held                           bool
}

type tab struct {
	Label, Address string
	Current        bool
}

func (p libraryPage) PageTitle() string { return cmp.Or(p.Words, p.Subject, p.Source, "Library") }

// Waits reports whether a document of a source does.
func (p libraryPage) Waits(source string) bool { return slices.Contains(p.Unreviewed, source) }

func (c colleague) library(query url.Values) (any, error) {
	p, err := c.texts("library", query, keeper.TextServed)
	if err != nil {
		return nil, err
	}
	if p.Sources, err = c.Sources(maxSources); err != nil {
		return nil, err
	}
	customers, err := c.Subjects("", 1)
	if p.HasCustomers = len(customers) > 0; err != nil {
		return nil, err
	}
	if p.Any = len(p.Rows) > 0; !p.Any {
		all, err := c.Texts(keeper.TextQuery{Limit: 1})
		p.Any = err != nil || len(all.Rows) > 0 || all.After != ""
	}
	if p.Unreviewed, err = c.WaitingSources(p.Namespace, maxSources); err != nil {
		return nil, err
	}
	if p.MayEdit && p.Source == "" && p.Words == "" {
		held, err := c.HeldNotes(0, "", 1)
		p.Held = err == nil && len(held) > 0
	}
	return p, nil
}

// customer has all that is stored about one subject, whatever its state.
func (c colleague) customer(query url.Values) (any, error) {
	if query.Get("subject") == "" {
		return nil, fmt.Errorf("%w: name a customer", gate.ErrInvalid)
	}
	return c.texts("customer", query, "")
}

func (c colleague) texts(name string, query url.Values, usual keeper.TextState) (_ libraryPage, err error) {
	p := libraryPage{Name: name, Asked: query.Get("state"), InCommunity: c.InCommunity(), TextQuery: keeper.TextQuery{
		Words: strings.TrimSpace(query.Get("q")), Source: query.Get("source"), Scope: scopeOf(query),
		Skip: int(min(number(query, "skip"), 1<<30)), After: query.Get("after"), Limit: libraryRows,
	}}
	if p.State = cmp.Or(keeper.TextState(p.Asked), usual); p.Asked == anyState {
		p.State = ""
	}
	if p.Texts, err = c.Texts(p.TextQuery); err != nil {
		return p, err
	}
	if p.Namespaces, err = c.Namespaces(); err != nil {
		return p, err
	}
	p.IsOwner, p.Acts = c.Person().Is(people.Owner), p.Namespace
	if !p.IsOwner && p.Acts == "" && len(p.Rows) > 0 {
		p.Acts = p.Rows[0].Namespace
	}
	p.MayEdit, p.MayShare = c.Person().Is(people.Reviewer), c.MaySign() && p.InCommunity
	if p.Words != "" {
		p.Notice = c.SearchNotice()
	}
	p.addLinks()
	return p, nil
}

func scopeOf(form url.Values) tiers.Scope {
	return tiers.Scope{Namespace: form.Get("namespace"), Subject: form.Get("subject")}
}

// Address is this page's, from its first row, with some more keys and values.
func (p libraryPage) Address(pairs ...any) string {
	return link(p.Name, slices.Concat([]any{"q", p.Words, "source", p.Source, "namespace", p.Namespace, "subject", p.Subject}, pairs)...)
}

func (p *libraryPage) addLinks() {
	for _, state := range keeper.TextStates {
		if label := capital(stateNames[state]); slices.Index(keeper.TextStates, state) <= slices.Index(keeper.TextStates, keeper.TextSuperseded) || state == p.State {
			p.Tabs = append(p.Tabs, tab{label, p.Address("state", state), state == p.State})
		}
		if n := p.States[state]; n > 0 && p.State == "" {
			p.Counts = append(p.Counts, tab{Label: fmt.Sprint(n, " ", stateNames[state]), Address: p.Address("state", state)})
		}
	}
	p.Tabs = append(p.Tabs, tab{"Everything", p.Address("state", anyState), p.State == ""})
	switch {
	case p.Texts.After != "":
		p.Next = p.Address("state", p.Asked, "after", p.Texts.After)
	case p.Matches > p.Skip+p.Limit:
		p.Next = p.Address("state", p.Asked, "skip", p.Skip+p.Limit)
	}
	if p.Skip > 0 {
		p.Previous = p.Address("state", p.Asked, "skip", max(p.Skip-p.Limit, 0))
	}
}

type customersPage struct {
	From, Next string
	Names      []string
}

func (c colleague) customers(query url.Values) (any, error) {
	names, err := c.Subjects(query.Get("from"), pageRows+1)
	p := customersPage{From: query.Get("from"), Names: names}
	if len(names) > pageRows {
		p.Names, p.Next = names[:pageRows], link("customers", "from", names[pageRows])
	}
	return p, err
}
