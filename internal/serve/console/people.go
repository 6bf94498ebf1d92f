package console

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/witan/witan/internal/peer/people"
)

func init() {
	page("people", "people", people.Owner, user.people)
	page("person", "people", people.Owner, user.person)
	form("invite-person", people.Owner, user.invitePerson)
	form("link-person", people.Owner, user.linkPerson)
	form("change-person", people.Owner, user.changePerson)
	form("sign-out-person", people.Owner, user.signOutPerson)
	form("remove-person", people.Owner, user.removePerson)

	page("account", "account", people.Reader, colleague.account)
	form("link-browser", people.Reader, colleague.linkBrowser)
	form("sign-out-browser", people.Reader, colleague.signOutBrowser)
}

// access is a role with its namespaces, as a form offers them.
type access struct {
	people.Person
	Choices []namespaceChoice
}

type namespaceChoice struct {
	Name           string
	Chosen, Shared bool
}

func (u user) accessOf(p people.Person) (access, error) {
	names, err := u.NamespacesInUse()
	a := access{Person: p}
	for _, name := range names {
		a.Choices = append(a.Choices, namespaceChoice{name, slices.Contains(p.Namespaces, name), slices.Contains(u.SharedNamespaces(), name)})
	}
	return a, err
}

// words splits what was typed into a field for several names.
func words(typed string) []string {
	return strings.FieldsFunc(typed, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func personOf(form url.Values) people.Person {
	p := people.Person{Name: strings.TrimSpace(form.Get("name")), Role: people.Role(form.Get("role"))}
	if p.Role != people.Owner {
		p.Namespaces = append(words(form.Get("others")), form["namespace"]...)
	}
	return p
}

type peoplePage struct {
	People    []people.Listed
	New       access
	Obstacles []string
}

func (u user) people(url.Values) (_ any, err error) {
	p := peoplePage{Obstacles: u.console.obstacles()}
	if p.People, err = u.People(); err != nil {
		return nil, err
	}
	p.New, err = u.accessOf(people.Person{Role: people.Reviewer})
	return p, err
}

type personPage struct {
	people.Listed
	Access   access
	IsHolder bool
}

func (p personPage) PageTitle() string { return p.Name }

func (u user) person(query url.Values) (any, error) {
	everyone, err := u.People()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(everyone, func(l people.Listed) bool { return l.Name == query.Get("name") })
	if i < 0 {
		return nil, fmt.Errorf("nobody named %.80q may use this console", query.Get("name"))
	}
	a, err := u.accessOf(everyone[i].Person)
	return personPage{everyone[i], a, a.Name == people.Holder.Name}, err
}

func (u user) invitePerson(r *http.Request) (outcome, error) {
	return sendLink(u.console.Invite(func() (people.Link, error) { return u.InvitePerson(personOf(r.PostForm)) }))
}

func (u user) linkPerson(r *http.Request) (outcome, error) {
	return sendLink(u.console.Invite(func() (people.Link, error) { return u.ReinvitePerson(r.PostFormValue("name")) }))
}

func sendLink(i Invitation, err error) (outcome, error) {
	return outcome{Message: "Send this link privately to " + i.Name + ". It signs in one browser, within a week.", Secret: i.URL}, err
}

func (u user) changePerson(r *http.Request) (outcome, error) {
	p, err := u.ChangePerson(personOf(r.PostForm))
	return outcome{Message: fmt.Sprintf("Changed %s.", p), Next: "people"}, err
}

func (u user) signOutPerson(r *http.Request) (outcome, error) {
	p, err := u.SignOutPerson(r.PostFormValue("name"), r.PostFormValue("id"))
	return outcome{Message: "Signed out.", Next: link("person", "name", p.Name)}, err
}

func (u user) removePerson(r *http.Request) (outcome, error) {
	p, err := u.RemovePerson(r.PostFormValue("name"))
	return outcome{Message: "Removed " + p.Name + ". What they decided stands.", Next: "people"}, err
}

type accountPage struct {
	people.Listed
	MaySign bool
	// Here is the id of this browser's sign-in.
	Here string
}

func (u colleague) account(url.Values) (any, error) {
	signIns, err := u.SignIns()
	return accountPage{people.Listed{Person: u.Person(), SignIns: signIns}, u.MaySign(), u.signIn}, err
}

func (u colleague) linkBrowser(*http.Request) (outcome, error) {
	i, err := u.console.Invite(u.OwnLink)
	return outcome{Message: "Open this link in your other browser, within ten minutes.", Secret: i.URL}, err
}

func (u colleague) signOutBrowser(r *http.Request) (outcome, error) {
	return outcome{Message: "Signed out.", Next: "account"}, u.SignOut(r.PostFormValue("id"))
}
