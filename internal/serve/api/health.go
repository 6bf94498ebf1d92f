package api

import (
	"io"
	"net/http"
)

func init() {
	mount("GET /healthz", "", func(s *Server) http.Handler { return probe(s.ailment) })
	mount("GET /readyz", "", func(s *Server) http.Handler { return probe(s.unreadiness) })
	mount("GET /metrics", ownerRole, func(s *Server) http.Handler { return s.metrics.handler() })
}

// Ready makes /readyz succeed from now until the server drains.
func (s *Server) Ready() { s.ready.Store(true) }

// ailment is empty unless only a restart can help. A probe needs no credential,
// so it gives the error's code and next step, and not its text, which has paths.
func (s *Server) ailment() string {
	err := s.node.Home.Store.Check()
	if err == nil {
		return ""
	}
	e := Explain(err)
	return e.Code + "; " + e.Next
}

func (s *Server) unreadiness() string {
	why := s.ailment()
	if why == "" && (!s.ready.Load() || s.draining.Err() != nil) {
		return "starting or stopping"
	}
	return why
}

func probe(trouble func() string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if why := trouble(); why != "" {
			http.Error(w, "not ok: "+why, http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
}

// Monitor returns the metrics and the probes alone, with no credential, so
// that a monitoring system need not hold the owner's token.
func (s *Server) Monitor() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /healthz", probe(s.ailment))
	mux.Handle("GET /readyz", probe(s.unreadiness))
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) { s.guard(s.metrics.handler(), w, r) })
	return mux
}
