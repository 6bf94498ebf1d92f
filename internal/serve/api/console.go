package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/console"
)

func init() {
	// The console takes its own session cookie, and no token.
	mount(console.Path, "", func(s *Server) http.Handler {
		s.console = console.New(s.node, console.Options{
			URL:   s.consoleURL,
			Idles: s.options.Holder == owner.HeldByBackground,
			Changes: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "text/event-stream")
				serveEvents(s, w, r)
			}),
		})
		return s.console
	})
	mount("GET /{$}", "", func(*Server) http.Handler { return http.RedirectHandler(console.Path, http.StatusSeeOther) })
}

// consoleURL is where browsers reach the peer, or empty if they cannot.
func (s *Server) consoleURL() string {
	return cmp.Or(home.ConsoleURL.Get(s.node.Home.Config), s.options.PublicURL, s.options.URL)
}

// ConsoleLink signs one browser in to the console.
type ConsoleLink struct {
	URL     string    `json:"url" doc:"It works once"`
	Expires time.Time `json:"expires"`
}

// SignIn makes a link to the console.
var SignIn = post("console-link", "/v1/console/links", "Make a sign-in link for the web console",
	func(ctx context.Context, o *owner.Owner, _ None) (ConsoleLink, error) {
		link, expires, err := serverOf(ctx).console.Link(o)
		return ConsoleLink{link, expires}, err
	})
