// Package wrap runs tools on other MCP servers, which it treats as hostile.
//
// The owner confirms what Inspect found. A Server then calls a tool only while
// the live one still matches its pin. Outputs and errors hold the server's
// words: they are for quarantine and for the owner, never for a planner.
package wrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Spec says how to reach a server: by Command or by URL.
type Spec struct {
	Command []string `json:"command,omitempty"`
	Dir     string   `json:"dir,omitempty" doc:"The command's working directory."`
	Env     []string `json:"env,omitempty" doc:"NAME=VALUE, or a NAME to pass on from the peer's environment."`

	URL     string   `json:"url,omitempty" doc:"A streamable HTTP endpoint."`
	Headers []string `json:"headers,omitempty" doc:"Name: value, in which ${NAME} is read from the peer's environment."`
	OAuth   OAuth    `json:"oauth,omitzero"`

	Timeout time.Duration `json:"timeout_ns,omitempty" doc:"For a start or a call, in nanoseconds."`

	signIn *SignIn
}

// With returns the spec of a server that is sent the tokens of a sign-in, if it takes one.
func (s Spec) With(signIn *SignIn) Spec {
	if s.signsIn() {
		s.signIn = signIn
	}
	return s
}

// signsIn reports whether a 401 calls for a sign-in, and not for a better key.
func (s Spec) signsIn() bool {
	return s.URL != "" && !slices.ContainsFunc(s.Headers, func(line string) bool {
		name, _, _ := strings.Cut(line, ":")
		return strings.EqualFold(strings.TrimSpace(name), "Authorization")
	})
}

// Validate checks what can be checked without contacting the server.
func (s Spec) Validate() error {
	switch {
	case (len(s.Command) == 0) == (s.URL == ""):
		return errors.New("give the server's command or its URL, and not both")
	case s.Timeout < 0:
		return errors.New("the time-out must be positive")
	case s.URL == "" && len(s.Headers) > 0:
		return errors.New("headers are for a server at a URL")
	case s.OAuth.isSet() && !s.signsIn():
		return errors.New("a sign-in is for a server at a URL, with no Authorization header")
	case s.URL == "":
		return nil
	case len(s.Env) > 0:
		return errors.New("environment variables are for a command; for a URL, use a header")
	}
	u, err := url.Parse(s.URL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return errors.New("the URL must start with http:// or https:// and name a host")
	}
	if u.User != nil {
		return errors.New("the URL holds a credential; send it in a header")
	}
	return s.OAuth.validate()
}

// String names the server's place, without a URL's query, which may hold a key.
func (s Spec) String() string {
	place, _, _ := strings.Cut(s.URL, "?")
	return cmp.Or(place, strings.Join(s.Command, " "))
}

// errTimeout counts as a deadline, so that the ledger tells it from a failure.
var errTimeout error = timeout{}

type timeout struct{}

func (timeout) Error() string        { return "the server gave no answer" }
func (timeout) Is(target error) bool { return target == context.DeadlineExceeded }

func (s Spec) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := cmp.Or(s.Timeout, DefaultTimeout)
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w within %s", errTimeout, timeout))
}
