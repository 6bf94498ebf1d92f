package console

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
)

const cookieName = "witan-console"

// sessions live in memory, so stopping the peer signs everyone out.
//
// Browsers send a cookie to every port of its host, and anything can listen on
// localhost. So each session's pages have a random path, and its cookie is sent
// only there.
type sessions struct {
	now   func() time.Time
	mu    sync.Mutex
	links map[string]session // by code: what each link opens, and until when
	open  map[string]session // by path segment
}

func init() {
	handle(http.MethodGet, "changes", people.Reader, (*Console).stream)
	handle(http.MethodPost, "sign-out", people.Reader, (*Console).signOut)
}

type session struct {
	person  people.Person
	secret  string
	expires time.Time
}

// Link returns the path and query of a new link that signs a browser in as p.
// It works once, until the given time.
func (c *Console) Link(p people.Person) (link string, expires time.Time) {
	s := &c.sessions
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.links == nil {
		s.links, s.open = map[string]session{}, map[string]session{}
	}
	now, code := s.now(), rand.Text()
	expired := func(_ string, old session) bool { return !now.Before(old.expires) }
	maps.DeleteFunc(s.links, expired)
	maps.DeleteFunc(s.open, expired)
	s.links[code] = session{person: p, expires: now.Add(linkLife)}
	return Path + "sign-in?code=" + code, s.links[code].expires
}

func (s *sessions) redeem(code string) (place string, opened session, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	link := s.links[code]
	if delete(s.links, code); !s.now().Before(link.expires) {
		return "", session{}, false
	}
	place = rand.Text()
	s.open[place] = session{link.person, rand.Text(), s.now().Add(sessionLife)}
	return place, s.open[place], true
}

func (s *sessions) of(r *http.Request) session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open[r.PathValue("session")]
}

func (c *Console) admit(r *http.Request) (colleague, bool) {
	found := c.sessions.of(r)
	cookie, err := r.Cookie(cookieName)
	if err != nil || !c.node.Now().Before(found.expires) || subtle.ConstantTimeCompare([]byte(cookie.Value), []byte(found.secret)) != 1 {
		return colleague{}, false
	}
	who, err := owner.For(c.node, found.person)
	return colleague{who}, err == nil
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) {
	place, opened, ok := c.sessions.redeem(r.URL.Query().Get("code"))
	if !ok {
		c.turnAway(w, r, http.StatusUnauthorized, "That link has been used, or is over ten minutes old.")
		return
	}
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: opened.secret, Path: Path + place + "/", MaxAge: int(sessionLife.Seconds()),
		HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode,
	})
	http.Redirect(w, r, Path+place+"/review", http.StatusSeeOther)
}

func (c *Console) signOut(_ colleague, w http.ResponseWriter, r *http.Request) {
	c.sessions.mu.Lock()
	delete(c.sessions.open, r.PathValue("session"))
	c.sessions.mu.Unlock()
	respond(w, http.StatusOK, outcome{Next: Path})
}

// stream tells of changes until its session expires.
func (c *Console) stream(_ colleague, w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), c.sessions.of(r).expires.Sub(c.node.Now()))
	defer cancel()
	c.changes.ServeHTTP(w, r.WithContext(ctx))
}

func (c *Console) refuseStranger(w http.ResponseWriter, r *http.Request) {
	c.turnAway(w, r, http.StatusUnauthorized, "You are not signed in, or your sign-in has expired.")
}

func (c *Console) turnAway(w http.ResponseWriter, r *http.Request, status int, why string) {
	if r.Method == http.MethodPost {
		respond(w, status, outcome{Message: why + " Nothing was changed. For a new link, run: peer console"})
		return
	}
	c.render(w, status, "signed-out", frame{Title: "Sign in", Page: why})
}
