package attach

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync"

	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/serve/api"
)

// Host is the holder of a home: an open node and its API.
type Host struct {
	Node   *node.Node
	Server *api.Server

	options api.Options
	// leaving ends when another process has asked for the home, and greeted when one has lent its variables.
	leaving, greeted context.Context
	leave, greet     context.CancelFunc
	use              use

	mu      sync.Mutex
	servers []*http.Server
	unused  sync.Map // the connections that have sent no request
	closing sync.Once
	err     error
}

// NewHost answers for n, and owns it from now on.
func NewHost(n *node.Node, o api.Options) *Host {
	h := &Host{Node: n, Server: api.NewServer(n, o), options: o}
	h.leaving, h.leave = context.WithCancel(context.Background())
	h.greeted, h.greet = context.WithCancel(context.Background())
	h.use.add(0)
	return h
}

// Serve runs handler on l until the host closes.
func (h *Host) Serve(l net.Listener, handler http.Handler) {
	server := api.HTTPServer(h.use.counting(handler))
	server.ErrorLog = log.New(io.Discard, "", 0) // it quotes what strangers send
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			h.unused.Store(conn, nil)
		} else {
			h.unused.Delete(conn)
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.servers = append(h.servers, server)
	go func() {
		if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
			h.Node.Log.Error("the API stopped listening", "address", l.Addr().String(), "error", err)
		}
	}()
}

// Publish lets the home's other processes reach the host.
func (h *Host) Publish() error { return h.publish("", h.Server) }

func (h *Host) publish(key string, handler http.Handler) error {
	listener, e, err := listen()
	if err != nil {
		return err
	}
	e.Holder, e.API, e.Key = h.options.Holder, h.options.URL, key
	h.Serve(listener, handler)
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return h.Node.Home.Dir.Post(home.EndpointFile, text)
}

// Close finishes the running requests, closes the node and releases the home.
// Every caller waits until that is done.
func (h *Host) Close() error {
	h.closing.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		h.mu.Lock()
		defer h.mu.Unlock()
		hangUp := func() {
			for _, server := range h.servers {
				server.Close()
			}
		}
		defer context.AfterFunc(ctx, hangUp)() // a reader that stalls holds its handler
		h.Node.StopWaiting()
		h.Server.Drain(ctx)
		for conn := range h.unused.Range {
			conn.(net.Conn).Close() // or flush would wait for it
		}
		for _, server := range h.servers {
			flush(server)
		}
		hangUp()
		if h.Node.Home.InPlace() {
			h.err = os.RemoveAll(h.Node.Home.Dir.Path(home.EndpointFile))
		}
		h.err = errors.Join(h.err, h.Node.Close())
	})
	return h.err
}

// flush lets the last replies leave. It does not wait long, since the home
// is still locked.
func flush(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	_ = server.Shutdown(ctx) // the caller closes what is left
}
