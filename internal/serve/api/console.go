package api

import (
	"context"
	"net/http"
	"time"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/serve/console"
)

func init() {
	// The console takes its own session cookie, and no token.
	mount(console.Path, "", func(s *Server) http.Handler {
		s.console = console.New(s.node, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			serveEvents(s, w, r)
		}))
		return s.console
	})
	mount("GET /{$}", "", func(*Server) http.Handler { return http.RedirectHandler(console.Path, http.StatusSeeOther) })
}

// ConsoleLink signs one browser in to the console.
type ConsoleLink struct {
	URL     string    `json:"url" doc:"It works once"`
	Expires time.Time `json:"expires"`
}

// SignIn makes a link to the console.
var SignIn = post("console-link", "/v1/console/links", "Make a sign-in link for the web console",
	func(ctx context.Context, _ *owner.Owner, _ None) (ConsoleLink, error) {
		s := serverOf(ctx)
		if s.options.URL == "" {
			return ConsoleLink{}, member.ErrOffline
		}
		link, expires := s.console.Link(people.Holder)
		return ConsoleLink{s.options.URL + link, expires}, nil
	})
