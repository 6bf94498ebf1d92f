// Package console is a peer's web console: pages rendered on the server,
// with one small script for keys and live updates.
//
// Whatever others wrote reaches a page only through html/template, as text.
package console

import (
	"embed"
	"net/http"
	"sync"

	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/owner"
)

// Path is where the console is mounted.
const Path = "/console/"

//go:embed all:pages static
var files embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Options say how a console is served.
type Options struct {
	// URL returns the scheme and host at which browsers reach it, or "" if they cannot.
	URL func() string
	// Idles means that the peer stops when nothing uses it.
	Idles bool
	// Changes is a server-sent stream with an event for each change.
	Changes http.Handler
}

// Console serves one node's pages. Whoever mounts it checks each request's host and origin.
type Console struct {
	node    *node.Node
	door    owner.Door
	options Options
	mux     *http.ServeMux
	// acting keeps two tabs from both finding a request undecided.
	acting sync.Mutex
}

// New returns the console of n.
func New(n *node.Node, o Options) *Console {
	c := &Console{node: n, door: owner.DoorOf(n), options: o, mux: http.NewServeMux()}
	c.mux.Handle("GET "+Path+"{file}", http.StripPrefix(Path, http.HandlerFunc(serveStatic)))
	c.mux.HandleFunc("GET "+Path+"sign-in", c.signIn)
	c.mux.HandleFunc("GET "+Path+"welcome", c.welcome)
	c.mux.HandleFunc("POST "+Path+"welcome", c.signIn)
	c.mux.HandleFunc(Path, c.refuseStranger)
	for _, r := range routes {
		c.mux.Handle(r.method+" "+Path+"{session}/"+r.name, c.guard(r))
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
	c.mux.ServeHTTP(w, r)
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, files, "static/"+r.URL.Path)
}
