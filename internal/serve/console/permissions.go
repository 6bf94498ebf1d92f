package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/tiers"
)

func init() {
	page("permissions", "permissions", people.Owner, user.permissions)
	form("add-agent", people.Owner, user.addAgent)
	form("rotate-agent", people.Owner, user.rotateAgent)
	form("enable-agent", people.Owner, user.enableAgent)
	form("remove-agent", people.Owner, user.removeAgent)

	page("tools", "permissions", people.Owner, user.tools)
	form("set-profile", people.Owner, user.setProfile).slow = true
	form("remove-profile", people.Owner, user.removeProfile)
	form("remove-server", people.Owner, user.removeServer)

	page("lists", "permissions", people.Owner, user.lists)
	form("enlist", people.Owner, user.enlist)
	form("unlist", people.Owner, user.unlist)

	page("questions", "permissions", people.Owner, user.questions)

	functions["seal"] = seal
	functions["clipped"] = func(text string) string { return visible.Line(text, 300) }
	functions["join"] = func(words []string) string { return visible.Line(strings.Join(words, ", "), 0) }
}

func (u user) permissions(url.Values) (any, error) {
	agents, err := u.Agents()
	if err != nil {
		return nil, err
	}
	frontEnds, err := u.FrontEnds()
	return append(agents, frontEnds...), err
}

func (u user) addAgent(r *http.Request) (outcome, error) {
	kind := r.PostFormValue("kind")
	return showToken(u.AddAgent(gate.Agent{
		Name: strings.TrimSpace(r.PostFormValue("name")), Mediated: kind == "mediated", Guarded: kind == "guarded",
		Namespaces: words(r.PostFormValue("namespaces")), Tools: words(r.PostFormValue("tools")), RequireSubject: r.PostForm.Has("subject"),
	}))
}

func (u user) rotateAgent(r *http.Request) (outcome, error) {
	return showToken(u.RotateAgent(r.PostFormValue("name")))
}

func showToken(c registry.Credential, err error) (outcome, error) {
	return outcome{Message: "The token of " + c.Name + " is shown only now.", Secret: c.Token}, err
}

func (u user) enableAgent(r *http.Request) (outcome, error) {
	_, err := u.EnableAgents(r.PostFormValue("name"), false)
	return outcome{Message: "Enabled.", Next: "permissions"}, err
}

func (u user) removeAgent(r *http.Request) (outcome, error) {
	a, err := u.RevokeAgent(r.PostFormValue("name"))
	return outcome{Message: "Removed " + a.Name + ". What it wrote stays.", Next: "permissions"}, err
}

func (u user) tools(url.Values) (any, error) { return u.ToolServers() }

// typed returns a text area's text. Browsers send every line break as CRLF, whatever was typed.
func typed(r *http.Request, field string) string {
	return strings.ReplaceAll(r.PostFormValue(field), "\r\n", "\n")
}

// errEditedMeanwhile is no [stale], since leaving the page would lose what was typed.
var errEditedMeanwhile = errors.New("someone changed this after your page was shown, so nothing was saved; copy your text, and reload the page")

func (u user) setProfile(r *http.Request) (outcome, error) {
	s, err := u.ToolServer(r.PostFormValue("name"))
	if err != nil {
		return outcome{}, err
	} else if seal(s.Profile()) != r.PostFormValue("seal") {
		return outcome{}, errEditedMeanwhile
	}
	return outcome{Message: "The profile is in force.", Next: "tools"}, u.SetProfile(r.Context(), s.Name, typed(r, "text"))
}

func (u user) removeProfile(r *http.Request) (outcome, error) {
	return outcome{Message: "The profile is removed, so each new value asks.", Next: "tools"}, u.DropProfile(r.PostFormValue("name"))
}

func (u user) removeServer(r *http.Request) (outcome, error) {
	return outcome{Message: "Removed. Agents can no longer call its tools.", Next: "tools"}, u.RemoveToolServer(r.PostFormValue("name"))
}

type listsPage struct {
	Query, Name string
	Lists       []keeper.List
	Rows        []listRow
	Total       int
	More        string
}

type listRow struct {
	List string
	// Standing means that it was accepted for one parameter, and is in no named list.
	Standing bool
	keeper.Entry
}

func (u user) lists(query url.Values) (_ any, err error) {
	p := listsPage{Query: query.Get("q"), Name: query.Get("list")}
	if p.Lists, err = u.Lists(""); err != nil {
		return nil, err
	}
	for _, l := range p.Lists {
		for _, e := range l.Entries {
			if (p.Name == "" || p.Name == l.Name) && strings.Contains(strings.ToLower(e.Text), strings.ToLower(p.Query)) {
				p.Rows = append(p.Rows, listRow{l.Name, slices.Contains(l.Targets, l.Name), e})
			}
		}
	}
	p.Total = len(p.Rows)
	if p.Rows = p.Rows[min(number(query, "from"), uint64(p.Total)):]; len(p.Rows) > pageRows {
		p.Rows, p.More = p.Rows[:pageRows], with("lists", query, "from", number(query, "from")+pageRows)
	}
	return p, nil
}

func (u user) enlist(r *http.Request) (outcome, error) {
	list, value := strings.TrimSpace(r.PostFormValue("list")), strings.TrimSpace(r.PostFormValue("value"))
	if warnings := visible.Warnings(value); len(warnings) > 0 {
		if ask, ok := unconfirmed(r, question{Title: "Allow exactly this value?", Text: value, Warnings: warnings, Yes: "Allow it"}); ok {
			return ask, nil
		}
	}
	_, err := u.Remember(gate.Memory{Text: value, Uses: []string{keeper.ListUse(list)}, Namespace: strings.TrimSpace(r.PostFormValue("namespace"))})
	return outcome{Message: "Added.", Next: link("lists", "list", list)}, err
}

// unlist takes the entry's block, since a form would not carry every text unchanged.
func (u user) unlist(r *http.Request) (outcome, error) {
	entry, err := u.Show(r.PostFormValue("block"))
	if err != nil {
		return outcome{}, err
	}
	done, err := u.Unlist(r.PostFormValue("list"), entry.Text, tiers.Scope{Namespace: entry.Namespace, Subject: entry.Subject})
	o := outcome{Message: "Removed. The next call with it asks.", Next: "lists"}
	if len(done.Scopes) > 1 {
		o.Warnings = []string{fmt.Sprintf("The same value was also removed for %s in that namespace.", count(len(done.Scopes)-1, "customer"))}
	}
	return o, err
}

type questionsPage struct {
	Questions []*keeper.Question
	Partial   bool
}

func (u user) questions(url.Values) (any, error) {
	questions, partial, err := u.Questions(questionsPeriod)
	return questionsPage{questions[:min(len(questions), pageRows)], partial}, err
}
