package api

import (
	"io"
	"net/http"
)

func init() {
	mount("GET /healthz", "", func(s *Server) http.Handler { return probe(s.healthy) })
	mount("GET /readyz", "", func(s *Server) http.Handler { return probe(s.isReady) })
	mount("GET /metrics", ownerRole, func(s *Server) http.Handler { return s.metrics.handler() })
}

// Ready makes /readyz succeed from now until the server drains.
func (s *Server) Ready() { s.ready.Store(true) }

// healthy is false when only a restart can help.
func (s *Server) healthy() bool { return s.node.Home.Store.Err() == nil }

func (s *Server) isReady() bool { return s.ready.Load() && s.draining.Err() == nil && s.healthy() }

func probe(ok func() bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !ok() {
			http.Error(w, "not ok", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
}

// Monitor returns the metrics and the probes alone, with no credential, so
// that a monitoring system need not hold the owner's token.
func (s *Server) Monitor() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /healthz", probe(s.healthy))
	mux.Handle("GET /readyz", probe(s.isReady))
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) { s.guard(s.metrics.handler(), w, r) })
	return mux
}
