package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/witan/witan/internal/extern/child"
)

// ErrRefused means that the model, or its provider's filter, declined to answer.
var ErrRefused = errors.New("the model refused to answer")

var chatRoutes = map[string]string{OpenAI: "/chat/completions", Anthropic: "/messages"}

// Client asks one model. It is safe for concurrent use.
type Client struct {
	line
	rate    *rate.Limiter
	slots   chan struct{}
	native  atomic.Bool // the server has shown itself to be Ollama
	refused sync.Map    // names of the optional parameters that the server refused
}

// New checks the endpoint. It contacts nobody.
func New(e Endpoint) (*Client, error) {
	l, err := newLine(e, chatRoutes, maxResponse)
	if err != nil {
		return nil, err
	}
	c := &Client{line: l, rate: rate.NewLimiter(rate.Inf, 1), slots: make(chan struct{}, maxAtOnce)}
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
	key, err := c.key()
	if err != nil {
		return "", false, err
	}
	for retries := 0; ; {
		if err := c.rate.Wait(ctx); err != nil {
			return "", false, err
		}
		native, to, body := c.native.Load(), c.endpoint.URL, c.body(p, tokens)
		if native {
			to, body = c.ollamaURL("chat"), c.ollamaBody(p, tokens)
		}
		r, err := c.send(ctx, http.MethodPost, to, key, body)
		switch invalid := r.status == http.StatusBadRequest || r.status == http.StatusUnprocessableEntity; {
		case err != nil:
		case r.status == http.StatusOK && !native && r.fromOllama():
			if err := c.goNative(ctx, key); err != nil {
				return "", false, err
			}
			continue // that answer may be to half a prompt
		case r.status == http.StatusOK:
			if answer, cut, err = p.answer(r.body); !errors.Is(err, errBrokenOff) {
				return answer, cut, err
			}
			r.status, err = http.StatusBadGateway, fmt.Errorf("%w %.300q", err, child.Redact(complaint(r.body), key))
		case r.filtered():
			return "", false, ErrRefused
		case invalid && strings.Contains(complaint(r.body), "higher max_"): // OpenAI's word for a model that ran out while reasoning
			return "", true, nil
		case native && strings.Contains(complaint(r.body), "context length"):
			return "", false, fmt.Errorf("%w; start Ollama with a larger OLLAMA_CONTEXT_LENGTH", r.failure(key))
		case invalid && !native && c.adapt(body, complaint(r.body)):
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
