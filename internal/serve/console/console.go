// Package console is the owner's web console: pages rendered on the server,
// with one small script for keys and live updates.
//
// Whatever others wrote reaches a page only through html/template, as text.
package console

import (
	"context"
	"embed"
	"fmt"
	"net/http"
	"sync"

	"github.com/witan/witan/internal/peer/node"
)

// Path is where the console is mounted.
const Path = "/console/"

//go:embed all:pages static
var files embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Console serves one node's pages. Whoever mounts it checks each request's host and origin.
type Console struct {
	node     *node.Node
	mux      *http.ServeMux
	sessions sessions
	// acting keeps two tabs from both finding a request undecided.
	acting sync.Mutex
}

// New returns the console of n. Changes is a server-sent stream with an event for each change.
func New(n *node.Node, changes http.Handler) *Console {
	c := &Console{node: n, mux: http.NewServeMux(), sessions: sessions{now: n.Now}}
	c.mux.Handle("GET "+Path+"{file}", http.StripPrefix(Path, http.HandlerFunc(serveStatic)))
	c.mux.HandleFunc("GET "+Path+"sign-in", c.signIn)
	c.mux.HandleFunc(Path, c.refuseStranger)
	c.private("GET", "changes", c.untilSignedOut(changes))
	c.private("POST", "sign-out", http.HandlerFunc(c.signOut))

	for name, show := range map[string]page{
		"review": user.review, "memory": user.memory, "block": user.block, "revoke": revoking.preview, "supersede": superseding.preview,
		"community": user.community, "claim": user.claim, "member": user.member,
		"activity": user.activity, "why": user.why, "safety": user.safety,
	} {
		c.private("GET", name, c.servePage(name, show))
	}
	for name, do := range map[string]action{
		"decide": user.decide, "revoke": revoking.perform, "supersede": superseding.perform, "restore": user.restore,
		"dispute": user.dispute, "replace": user.replace, "invite": user.invite, "remove": user.remove,
	} {
		c.private("POST", name, c.serveAction(do))
	}
	return c
}

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	c.mux.ServeHTTP(w, r)
}

// private adds a route that needs a session.
func (c *Console) private(method, name string, next http.Handler) {
	c.mux.HandleFunc(fmt.Sprintf("%s %s{session}/%s", method, Path, name), func(w http.ResponseWriter, r *http.Request) {
		if u, ok := c.sessions.admit(r); ok {
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), userKey{}, u)))
		} else {
			c.refuseStranger(w, r)
		}
	})
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, files, "static/"+r.URL.Path)
}
