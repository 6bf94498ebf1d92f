package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/witan/witan/internal/extern/child"
)

// A line carries requests to one route of an endpoint.
type line struct {
	endpoint  Endpoint
	http      *http.Client
	maxAnswer int
}

// newLine takes the route for each API that the caller speaks.
func newLine(e Endpoint, routes map[string]string, maxAnswer int) (line, error) {
	e, err := e.resolve(routes)
	// A redirect would carry the key and the content to a place that nobody named.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return line{e, &http.Client{Timeout: e.Timeout, CheckRedirect: stay}, maxAnswer}, err
}

func (l line) key() (string, error) {
	if l.endpoint.KeyEnv == "" {
		return "", nil
	}
	key, err := child.Getenv(l.endpoint.KeyEnv)
	return strings.TrimSpace(key), err
}

func (l line) header(key string) http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	name, value := "Authorization", "Bearer "+key
	if l.endpoint.API == Anthropic {
		header.Set("Anthropic-Version", "2023-06-01")
		name, value = "X-Api-Key", key
	}
	if key != "" {
		header.Set(name, value)
	}
	return header
}

// response is zero when none arrived.
type response struct {
	status int
	header http.Header
	body   []byte
}

func (l line) send(ctx context.Context, method, to, key string, body object) (response, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return response{}, err
	} else if body == nil {
		encoded = nil
	}
	request, err := http.NewRequestWithContext(ctx, method, to, bytes.NewReader(encoded))
	if err != nil {
		return response{}, err
	}
	request.Header = l.header(key)
	r, err := l.http.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		if failed.Timeout() {
			return response{}, fmt.Errorf("no answer within %s", l.endpoint.Timeout)
		}
		return response{}, fmt.Errorf("it cannot be reached (%w); check that it is running, and the URL", failed.Err)
	}
	defer r.Body.Close()
	content, err := io.ReadAll(io.LimitReader(r.Body, int64(l.maxAnswer)+1))
	if len(content) > l.maxAnswer {
		return response{status: r.StatusCode}, fmt.Errorf("its answer is over the limit of %d MiB", l.maxAnswer>>20)
	} else if err != nil {
		return response{}, fmt.Errorf("its answer broke off: %w", err)
	}
	return response{r.StatusCode, r.Header, content}, nil
}

func (r response) mentions(codes ...string) bool {
	for _, code := range codes {
		if bytes.Contains(r.body, []byte(strconv.Quote(code))) {
			return true
		}
	}
	return false
}

// filtered reports whether a provider's filter stopped the prompt before the model saw it.
func (r response) filtered() bool {
	return r.status == http.StatusBadRequest && r.mentions("content_filter", "content_policy_violation", "invalid_prompt") ||
		r.status == http.StatusForbidden && r.mentions("flagged_input")
}

func (r response) failure(key string) error {
	if r.status == http.StatusUnauthorized { // whose message often quotes part of the key
		return errors.New("it wants a valid key (HTTP 401); check the variable that holds it")
	}
	return fmt.Errorf("it answered HTTP %d %.300q", r.status, child.Redact(complaint(r.body), key))
}

// pause says whether another try could help, and when.
func (r response) pause(retries int) (time.Duration, bool) {
	passing := r.status == 0 || r.status >= 500 ||
		r.status == http.StatusRequestTimeout || r.status == http.StatusConflict || r.status == http.StatusTooManyRequests
	if told, err := strconv.ParseBool(r.header.Get("X-Should-Retry")); err == nil {
		passing = told
	}
	// These come as 429s too, but waiting does not bring money back.
	if !passing || r.mentions("insufficient_quota", "credit_balance_exhausted", "enforced_spend_limit_reached") {
		return 0, false
	}
	pause, named := r.namedPause()
	if !named {
		pause = firstPause << retries
		pause -= rand.N(pause / 4)
	}
	return pause, pause <= maxPause
}

// namedPause returns the pause that the server asks for.
func (r response) namedPause() (time.Duration, bool) {
	pause, err := time.ParseDuration(r.header.Get("Retry-After-Ms") + "ms")
	if err != nil {
		pause, err = time.ParseDuration(r.header.Get("Retry-After") + "s")
	}
	if at, dateErr := http.ParseTime(r.header.Get("Retry-After")); dateErr == nil {
		pause, err = time.Until(at), nil
	}
	return pause, err == nil && pause > 0 // a date has passed if the two clocks differ
}
