package wrap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/internal/extern/child"
)

// remote sends a URL server's requests with the owner's headers and sign-in.
type remote struct {
	header http.Header
	send   func(*http.Request) (*http.Response, error)
	link   *link
}

func dial(ctx context.Context, spec Spec, l *link) (mcp.Connection, error) {
	r := remote{header: http.Header{}, send: http.DefaultTransport.RoundTrip, link: l}
	if spec.signIn != nil {
		r.send = spec.signIn.send
	}
	for _, line := range spec.Headers {
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return nil, errors.New(`a header is written "Name: value"`)
		}
		var unset error
		value = os.Expand(strings.TrimSpace(value), func(variable string) string {
			secret, err := child.Getenv(variable)
			unset = errors.Join(unset, err)
			l.secrets = append(l.secrets, secret)
			return secret
		})
		if unset != nil {
			return nil, unset
		}
		r.header.Add(strings.TrimSpace(name), value)
		l.secrets = append(l.secrets, value)
	}
	if _, query, ok := strings.Cut(spec.URL, "?"); ok {
		l.secrets = append(l.secrets, query)
	}
	transport := mcp.StreamableClientTransport{
		Endpoint: spec.URL, MaxEventSize: maxMessage, DisableStandaloneSSE: true,
		HTTPClient: &http.Client{Transport: r, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
			// It would carry headers and arguments to a place that the owner never named.
			return fmt.Errorf("the server redirects to %q; if that is right, add it by that URL", next.URL.Redacted())
		}},
	}
	return transport.Connect(ctx)
}

func (r remote) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, values := range r.header {
		request.Header[name] = values
	}
	// The SDK tells only its own, unwrapped connections which version was agreed.
	const versionHeader = "Mcp-Protocol-Version"
	if version := r.link.version.Load(); version != nil && request.Header.Get(versionHeader) == "" {
		request.Header.Set(versionHeader, *version)
	}
	response, err := r.send(request)
	if err == nil {
		if response.StatusCode >= http.StatusBadRequest && request.Method == http.MethodPost {
			r.link.status.Store(int32(response.StatusCode))
		}
		response.Body = &boundedBody{ReadCloser: response.Body, link: r.link}
	}
	return response, err
}

// boundedBody ends the link when one response is too large.
type boundedBody struct {
	io.ReadCloser
	link *link
	read int
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.read += n; b.read > maxMessage {
		b.link.fail(errTooLarge)
		return 0, errTooLarge
	}
	return n, err
}
