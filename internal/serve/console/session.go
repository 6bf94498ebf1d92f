package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/wait"
)

// Browsers send a cookie to every port of its host, and anything can listen on
// localhost. So each sign-in's pages have a random path, its place, and its cookie
// is sent only there. The browser keeps the place in its storage for this origin.
const cookieName = "witan-console"

func init() {
	handle(http.MethodGet, "home", people.Reader, func(_ *Console, who colleague, w http.ResponseWriter, r *http.Request) {
		first := "library"
		if who.Person().Is(people.Reviewer) {
			first = "review"
		}
		http.Redirect(w, r, first, http.StatusSeeOther)
	})
	// When an event comes would tell of other namespaces, so everyone else's pages ask at a steady beat.
	handle(http.MethodGet, "changes", people.Owner, (*Console).stream)
	form("sign-out", people.Reader, colleague.signOut)
}

// Link returns an address that signs a browser in as o, once and until the given time.
func (c *Console) Link(o *owner.Owner) (address string, expires time.Time, err error) {
	base := c.options.URL()
	if base == "" {
		return "", expires, member.ErrOffline
	}
	link, err := o.OwnLink()
	return base + Path + "sign-in?code=" + link.Code, link.Expires, err
}

// An Invitation is a link to send to a person.
type Invitation struct {
	people.Person
	URL      string    `json:"url" doc:"It signs in one browser"`
	Expires  time.Time `json:"expires"`
	Warnings []string  `json:"warnings"`
}

// Invite gives an address to the link that issue makes. If browsers cannot reach the peer, it does not call issue.
func (c *Console) Invite(issue func() (people.Link, error)) (Invitation, error) {
	base := c.options.URL()
	if base == "" {
		return Invitation{}, member.ErrOffline
	}
	link, err := issue()
	return Invitation{link.Person, base + Path + "welcome?code=" + link.Code, link.Expires, c.obstacles()}, err
}

// obstacles says what would keep a colleague on another machine from using the console well.
func (c *Console) obstacles() (warnings []string) {
	if base, err := url.Parse(c.options.URL()); err == nil && home.IsLoopback(base.Hostname()) {
		warnings = append(warnings, "Links work only on the peer's own machine. For other machines, serve it with TLS, or put it behind a proxy and set console.url.")
	} else if err == nil && base.Scheme != "https" {
		warnings = append(warnings, "The console is served without TLS, so sign-ins cross the network in the clear.")
	}
	if c.options.Idles {
		warnings = append(warnings, "This peer runs in the background, and stops when it is idle. To keep it up, run: peer service install")
	}
	return warnings
}

func keyOf(r *http.Request) people.Key {
	key := people.Key{Place: r.PathValue("session")}
	if cookie, err := r.Cookie(cookieName); err == nil {
		key.Secret = cookie.Value
	}
	return key
}

// welcome asks for a click before an invitation is spent, since chat and mail programs fetch the links that they carry.
func (c *Console) welcome(w http.ResponseWriter, r *http.Request) {
	p, err := c.door.Whose(r.URL.Query().Get("code"))
	if err != nil {
		c.turnAway(w, r, err, spentLink)
		return
	}
	c.render(w, http.StatusOK, "welcome", frame{Title: "Welcome", Page: p})
}

const spentLink = "That link has been used or replaced, or has expired."

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) {
	key, err := c.door.Redeem(r.URL.Query().Get("code"), browserOf(r.UserAgent()))
	if err != nil {
		c.turnAway(w, r, err, spentLink)
		return
	}
	c.node.Changed()
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: key.Secret, Path: Path + key.Place + "/", MaxAge: int(cookieLife.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || strings.HasPrefix(c.options.URL(), "https:"),
	})
	http.Redirect(w, r, Path+key.Place+"/home", http.StatusSeeOther)
}

// browserOf names a browser in fixed words, so that a person can tell their sign-ins apart.
func browserOf(agent string) string {
	first := func(fallback string, marks ...string) string {
		for _, mark := range marks {
			if mark, name, _ := strings.Cut(mark, "="); strings.Contains(agent, mark) {
				return name
			}
		}
		return fallback
	}
	return first("A browser", "Firefox/=Firefox", "Edg/=Edge", "Chrome/=Chrome", "Safari/=Safari") +
		first("", "Android= on Android", "iPhone= on an iPhone", "iPad= on an iPad", "Windows= on Windows", "Macintosh= on a Mac", "Linux= on Linux")
}

func (u colleague) signOut(r *http.Request) (outcome, error) {
	return outcome{Next: Path}, u.SignOut(keyOf(r).ID())
}

// stream tells of changes for as long as its sign-in is an owner's.
func (c *Console) stream(_ colleague, w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		defer cancel()
		for ctx.Err() == nil {
			next := c.node.NextChange()
			if who, err := c.door.Admit(keyOf(r)); err != nil || !who.Person().Is(people.Owner) {
				return
			}
			select {
			case <-ctx.Done():
			case <-next:
				_ = wait.Sleep(ctx, recheckGap) // the loop sees that ctx has ended
			}
		}
	}()
	c.options.Changes.ServeHTTP(w, r.WithContext(ctx))
	cancel()
	<-watched
}

const notSignedIn = "You are not signed in, or your sign-in has ended."

func (c *Console) refuseStranger(w http.ResponseWriter, r *http.Request) {
	c.turnAway(w, r, people.ErrSignedOut, notSignedIn)
}

func (c *Console) turnAway(w http.ResponseWriter, r *http.Request, err error, why string) {
	status := http.StatusUnauthorized
	if !errors.Is(err, people.ErrSignedOut) {
		status, why = http.StatusServiceUnavailable, "The peer cannot use its store. Its owner can see why with: peer doctor."
	}
	if r.Method == http.MethodPost && r.PathValue("session") != "" {
		respond(w, status, outcome{Message: why + " Nothing was changed. For a new link, ask an owner, or run: peer console"})
		return
	}
	c.render(w, status, "signed-out", frame{Title: "Sign in", Page: why})
}
