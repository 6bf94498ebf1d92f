package wrap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/witan/witan/internal/extern/child"
	"github.com/witan/witan/internal/text/jsonshape"
)

var (
	errTooLarge = fmt.Errorf("the server sent a message of over %d MiB", maxMessage>>20)
	errFlood    = errors.New("the server sent a flood of output that nobody asked for")
	errClosed   = errors.New("the server was closed")
)

var jsonLimits = jsonshape.Limits{Depth: maxDepth, Values: maxValues}

func refusedAnswer(why error) error { return fmt.Errorf("the server's answer is refused: %w", why) }

// link stands between the SDK and a server's connection. It keeps each result's
// raw JSON, because the SDK rounds integers above 2^53, and it drops what nobody
// asked for, which the SDK would queue without bound.
type link struct {
	mcp.Connection
	noise   noise
	secrets []string

	life context.Context // its cause is why the link ended
	fail context.CancelCauseFunc

	waiting sync.Map               // jsonrpc.ID → *exchange
	version atomic.Pointer[string] // the protocol agreed on
	changed atomic.Bool            // the server announced new tools
	status  atomic.Int32           // of the last request that was refused over HTTP
}

// exchange is one request, and where its raw result goes.
type exchange struct {
	method string
	result chan json.RawMessage
	forget func() bool
}

type resultKey struct{}

func newLink() *link {
	l := new(link)
	l.life, l.fail = context.WithCancelCause(context.Background())
	l.noise.budget, l.noise.fail = rate.NewLimiter(noisePerSecond, noiseBurst), l.fail
	return l
}

// Connect makes a link its own mcp.Transport.
func (l *link) Connect(context.Context) (mcp.Connection, error) { return l, nil }

// Close returns once a child has ended.
func (l *link) Close() error {
	l.fail(errClosed)
	return l.Connection.Close()
}

// fault returns what the server did to end the link, if anything.
func (l *link) fault() error {
	if cause := context.Cause(l.life); !errors.Is(cause, errClosed) {
		return cause
	}
	return nil
}

func (l *link) Write(ctx context.Context, message jsonrpc.Message) error {
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		result, _ := ctx.Value(resultKey{}).(chan json.RawMessage)
		forget := context.AfterFunc(ctx, func() { l.waiting.Delete(request.ID) })
		l.waiting.Store(request.ID, &exchange{request.Method, result, forget})
	}
	return l.Connection.Write(ctx, message)
}

func (l *link) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		message, err := l.Connection.Read(ctx)
		switch message := message.(type) {
		case *jsonrpc.Response:
			if waiter, ok := l.waiting.LoadAndDelete(message.ID); ok {
				if err := jsonLimits.Check(message.Result); err != nil {
					message.Result, message.Error = nil, refusedAnswer(err)
				}
				l.deliver(waiter.(*exchange), message)
				return message, nil
			}
			err = l.noise.message(len(message.Result))
		case *jsonrpc.Request:
			if message.Method == "notifications/tools/list_changed" {
				l.changed.Store(true)
			}
			if err = l.noise.message(len(message.Params)); err == nil && message.IsCall() {
				message.Params = nil // the SDK answers a ping; nothing else is on offer
				return message, nil
			}
		}
		if err != nil {
			l.fail(err)
			return nil, err
		}
	}
}

func (l *link) deliver(e *exchange, response *jsonrpc.Response) {
	e.forget()
	if response.Error != nil {
		return
	}
	select {
	case e.result <- response.Result:
	default:
	}
	var members map[string]json.RawMessage
	switch e.method {
	case "initialize":
		var version string
		if json.Unmarshal(response.Result, &members) == nil && json.Unmarshal(members["protocolVersion"], &version) == nil {
			l.version.Store(&version)
		}
	case "tools/list":
		// A list that the SDK cached would hide a change for as long as the server liked.
		if json.Unmarshal(response.Result, &members) == nil {
			delete(members, "ttlMs")
			response.Result, _ = json.Marshal(members)
		}
	case "tools/call":
		response.Result = json.RawMessage(`{"content":[]}`) // spare the SDK decoding it
	}
}

// noise meters what a server sends unasked. As a Writer it takes standard error.
type noise struct {
	budget *rate.Limiter
	fail   context.CancelCauseFunc
	words  child.Tail // standard error and stray lines, which often explain a failure
}

func (n *noise) message(size int) error { return n.spend(max(size, minMessageCost)) }

func (n *noise) Write(p []byte) (int, error) {
	_, _ = n.words.Write(p)
	return len(p), n.spend(len(p))
}

func (n *noise) spend(size int) error {
	if n.budget.AllowN(time.Now(), size) {
		return nil
	}
	n.fail(errFlood)
	return errFlood
}
