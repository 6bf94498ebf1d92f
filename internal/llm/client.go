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
	"sync"
	"time"

	"github.com/witan/witan/internal/child"
	"golang.org/x/time/rate"
)

// ErrRefused means that the model, or its provider's filter, declined to answer.
var ErrRefused = errors.New("the model refused to answer")

// Client asks one model. It is safe for concurrent use.
type Client struct {
	endpoint Endpoint
	http     *http.Client
	rate     *rate.Limiter
	slots    chan struct{}
	refused  sync.Map // names of the optional parameters that the server refused
}

// New checks the endpoint. It contacts nobody.
func New(e Endpoint) (*Client, error) {
	e, err := e.resolve()
	if err != nil {
		return nil, err
	}
	c := &Client{endpoint: e, rate: rate.NewLimiter(rate.Inf, 1), slots: make(chan struct{}, maxAtOnce)}
	// A redirect would carry the key and the content to a place that nobody named.
	c.http = &http.Client{Timeout: e.Timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if e.PerMinute > 0 {
		c.rate.SetLimit(rate.Limit(e.PerMinute) / 60)
	}
	return c, nil
}

// Model returns the model's name.
func (c *Client) Model() string { return c.endpoint.Model }

// Ask returns the model's answer. Any error but ErrRefused is an outage: the
// model has said nothing. No error holds the key.
func (c *Client) Ask(ctx context.Context, p Prompt) (answer string, err error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if answer, err = c.ask(ctx, p); err != nil {
		return "", fmt.Errorf("%s: %w", c.endpoint, err)
	}
	return answer, nil
}

// errNoRoom is a server's refusal of the tokens allowed for the answer.
var errNoRoom = errors.New("give the model a larger context")

// ask fits the tokens allowed for the answer to the model: fewer for a small
// context, and more for a model that used them all up in reasoning.
func (c *Client) ask(ctx context.Context, p Prompt) (string, error) {
	answer, cut, err := c.complete(ctx, p, usualTokens)
	if errors.Is(err, errNoRoom) {
		answer, _, err = c.complete(ctx, p, minTokens)
	} else if cut {
		if longer, _, err := c.complete(ctx, p, maxTokens); !errors.Is(err, errNoRoom) {
			return longer, err
		}
	}
	return answer, err
}

func (c *Client) complete(ctx context.Context, p Prompt, tokens int) (answer string, cut bool, err error) {
	var key string
	if c.endpoint.KeyEnv != "" {
		if key, err = child.Getenv(c.endpoint.KeyEnv); err != nil {
			return "", false, err
		}
		key = strings.TrimSpace(key)
	}
	for retries := 0; ; {
		if err := c.rate.Wait(ctx); err != nil {
			return "", false, err
		}
		body := c.body(p, tokens)
		r, err := c.post(ctx, key, body)
		switch invalid := r.status == http.StatusBadRequest || r.status == http.StatusUnprocessableEntity; {
		case err != nil:
		case r.status == http.StatusOK:
			if answer, cut, err = p.answer(r.body); !errors.Is(err, errBrokenOff) {
				return answer, cut, err
			}
			r.status, err = http.StatusBadGateway, fmt.Errorf("%w %.300q", err, child.Redact(complaint(r.body), key))
		case r.filtered():
			return "", false, ErrRefused
		case invalid && c.adapt(body, complaint(r.body)):
			continue
		case invalid && lacksRoom(complaint(r.body)):
			return "", false, fmt.Errorf("%w; %w", r.failure(key), errNoRoom)
		default:
			err = r.failure(key)
		}
		pause, again := r.pause(retries)
		if retries++; !again || retries > maxRetries {
			return "", false, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return "", false, ctx.Err()
		}
	}
}

// response is zero when none arrived.
type response struct {
	status int
	header http.Header
	body   []byte
}

func (c *Client) post(ctx context.Context, key string, body object) (response, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return response{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.URL, bytes.NewReader(encoded))
	if err != nil {
		return response{}, err
	}
	request.Header = c.header(key)
	r, err := c.http.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		if failed.Timeout() {
			return response{}, fmt.Errorf("no answer within %s", c.endpoint.Timeout)
		}
		return response{}, fmt.Errorf("it cannot be reached (%w); check that it is running, and the URL", failed.Err)
	}
	defer r.Body.Close()
	content, err := io.ReadAll(io.LimitReader(r.Body, maxResponse+1))
	if len(content) > maxResponse {
		return response{status: r.StatusCode}, fmt.Errorf("its answer is over the limit of %d MiB", maxResponse>>20)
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
	pause, err := time.ParseDuration(r.header.Get("Retry-After-Ms") + "ms")
	if err != nil {
		pause, err = time.ParseDuration(r.header.Get("Retry-After") + "s")
	}
	if at, dateErr := http.ParseTime(r.header.Get("Retry-After")); dateErr == nil {
		pause, err = time.Until(at), nil
	}
	if err != nil || pause <= 0 { // a date has passed if the two clocks differ
		pause = firstPause << retries
		pause -= rand.N(pause / 4)
	}
	return pause, pause <= maxPause
}
