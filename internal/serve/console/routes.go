package console

import (
	"net/http"
	"net/url"

	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
)

// A colleague is anyone who is signed in, with the operations that check their role and namespaces.
type colleague struct {
	*owner.Colleague
	console *Console
	signIn  string // its id
}

// A user is an owner who is signed in, with every operation.
type user struct {
	*owner.Owner
	console *Console
}

// A visitor is what pages and forms are methods of.
type visitor interface{ colleague | user }

func as[V visitor](c colleague) (v V, err error) {
	switch v := any(&v).(type) {
	case *colleague:
		*v = c
	case *user:
		v.console = c.console
		v.Owner, err = c.Owner()
	}
	return v, err
}

// A route is a page, a form or a stream behind the sign-in.
type route struct {
	method, name string
	// section is where a page stands in the navigation.
	section string
	// least is the role below which the route is refused outright. Package owner checks the rest.
	least   people.Role
	maxBody int64
	// slow marks a form that waits for another program, and must hold up no verdict.
	slow  bool
	serve func(c *Console, who colleague, w http.ResponseWriter, r *http.Request)
}

// routes holds them all. Each area adds its own, from its file's init.
var routes []*route

// sections are the navigation. Each leads to the page of its name, for those who may see that.
var sections = []string{"library", "review", "permissions", "people", "community", "safety", "activity"}

func handle(method, name string, least people.Role, serve func(*Console, colleague, http.ResponseWriter, *http.Request)) *route {
	added := &route{method: method, name: name, least: least, maxBody: maxForm, serve: serve}
	routes = append(routes, added)
	return added
}

// page adds a page, which gathers what the template of its name shows, and changes nothing.
func page[V visitor](name, section string, least people.Role, show func(V, url.Values) (any, error)) {
	handle(http.MethodGet, name, least, func(c *Console, who colleague, w http.ResponseWriter, r *http.Request) {
		c.servePage(w, who, name, section, func() (any, error) {
			v, err := as[V](who)
			if err != nil {
				return nil, err
			}
			return show(v, r.URL.Query())
		})
	}).section = section
}

// form adds an action, which changes something and says where to go next.
func form[V visitor](name string, least people.Role, do func(V, *http.Request) (outcome, error)) *route {
	added := handle(http.MethodPost, name, least, nil)
	added.serve = func(c *Console, who colleague, w http.ResponseWriter, r *http.Request) {
		c.serveAction(w, r, func() (outcome, error) {
			v, err := as[V](who)
			if err != nil {
				return outcome{}, err
			}
			if !added.slow {
				c.acting.Lock()
				defer c.acting.Unlock()
			}
			return do(v, r)
		})
	}
	return added
}

// guard admits to a route those who are signed in with its role.
func (c *Console) guard(to *route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, to.maxBody)
		key := keyOf(r)
		admitted, err := c.door.Admit(key)
		if who := (colleague{admitted, c, key.ID()}); err != nil {
			c.turnAway(w, r, err, notSignedIn)
		} else if err := who.Need(to.least); err == nil {
			to.serve(c, who, w, r)
		} else if r.Method == http.MethodPost {
			respond(w, http.StatusForbidden, outcome{Message: explain(err)})
		} else {
			c.servePage(w, who, to.name, to.section, func() (any, error) { return nil, err })
		}
	}
}

// sectionsFor returns the sections that a person may open.
func sectionsFor(p people.Person) (open []string) {
	for _, name := range sections {
		for _, r := range routes {
			if r.section == name && r.name == name && p.Is(r.least) {
				open = append(open, name)
			}
		}
	}
	return open
}
