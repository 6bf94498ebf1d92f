package api

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/console"
)

// Options describe where a Server is reached.
type Options struct {
	// Holder is the kind of process that serves. By default it is a command that answers itself.
	Holder owner.Holder
	// URL is the address that status reports, if the API is public.
	URL string
	// PublicURL is the address for other machines, if that differs.
	PublicURL string
	// Hosts are the names that requests may use beside localhost and IP
	// addresses. Any other name may be a web page's, rebound to this machine.
	Hosts []string
}

// Server answers the API for one node.
type Server struct {
	rates   rates
	node    *node.Node
	options Options
	mux     *http.ServeMux
	origins *http.CrossOriginProtection
	metrics *metrics
	console *console.Console
	ready   atomic.Bool

	mu       sync.Mutex
	running  sync.WaitGroup
	draining context.Context // ends when Drain begins: streams must stop
	drain    context.CancelFunc
	aborted  context.Context // ends when Drain loses patience
	abort    context.CancelFunc
}

// NewServer returns the API of n. Drain it before closing n.
func NewServer(n *node.Node, o Options) *Server {
	o.Holder = cmp.Or(o.Holder, owner.HeldByCommand)
	s := &Server{node: n, options: o, mux: http.NewServeMux(), origins: http.NewCrossOriginProtection()}
	s.metrics = newMetrics(n)
	s.draining, s.drain = context.WithCancel(context.Background())
	s.aborted, s.abort = context.WithCancel(context.Background())
	for _, mount := range mounts {
		mount(s)
	}
	s.mountOperations()
	return s
}

// HTTPServer returns an http.Server for h with the API's limits. ReadTimeout
// also covers the body of a refused request, which net/http waits for before it
// replies. It does not end a stream: the clock stops once the body is read.
func HTTPServer(h http.Handler) *http.Server {
	return &http.Server{Handler: h, ReadHeaderTimeout: headerTimeout, ReadTimeout: bodyTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader}
}

// DrainingHeader marks the refusal of a request that was not run, and can be
// sent again to whoever holds the home next.
const DrainingHeader = "Witan-Draining"

type serverKey struct{}

// serverOf returns the Server that is answering a request.
func serverOf(ctx context.Context) *Server { return ctx.Value(serverKey{}).(*Server) }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.guard(http.HandlerFunc(s.observe), w, r)
}

// guard runs next unless the request comes from a foreign page, or too late.
func (s *Server) guard(next http.Handler, w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	switch {
	case !s.allowsHost(r.Host):
		refuse(w, &Error{http.StatusMisdirectedRequest, "bad_host", "the peer does not answer to that host name", "start it with: peer up --api-host NAME; or, behind a proxy, set console.url"})
	case s.origins.Check(r) != nil:
		refuse(w, &Error{Status: http.StatusForbidden, Code: "cross_origin", Detail: "a page from another origin may not call the peer"})
	case !s.enter():
		header.Set(DrainingHeader, "true")
		header.Set("Retry-After", "1")
		header.Set("Connection", "close")
		refuse(w, &Error{http.StatusServiceUnavailable, "draining", "the peer is stopping and did not run the request", "send it again"})
	default:
		defer s.running.Done()
		ctx, cancel := context.WithCancel(context.WithValue(r.Context(), serverKey{}, s))
		defer cancel()
		defer context.AfterFunc(s.aborted, cancel)()
		next.ServeHTTP(w, r.WithContext(ctx))
	}
}

// route keeps a bug in one handler from ending the process, or from looking
// like a holder that died. It logs the stack and not the panic's value, which
// may be content.
func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	defer func() {
		// Huma also panics when the caller has gone.
		if recover() != nil && r.Context().Err() == nil {
			s.node.Log.Error("a request panicked", "route", r.Pattern, "stack", string(debug.Stack()))
			refuse(w, &Error{http.StatusInternalServerError, "failed", "the peer met a bug of its own", "report it, with the log of: peer up"})
		}
	}()
	s.mux.ServeHTTP(w, r)
}

func (s *Server) allowsHost(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	host = strings.Trim(host, "[]")
	named := func(name string) bool { return strings.EqualFold(name, strings.TrimSuffix(host, ".")) }
	if net.ParseIP(host) != nil || named("localhost") || slices.ContainsFunc(s.options.Hosts, named) {
		return true
	}
	public, err := url.Parse(s.consoleURL())
	return err == nil && public.Hostname() != "" && named(public.Hostname())
}

func (s *Server) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining.Err() != nil {
		return false
	}
	s.running.Add(1)
	return true
}

// Drain refuses new requests and waits for those that are running. When ctx
// ends it cancels them, and still waits.
func (s *Server) Drain(ctx context.Context) {
	s.mu.Lock()
	s.drain()
	s.mu.Unlock()
	defer context.AfterFunc(ctx, s.abort)()
	s.running.Wait()
}
