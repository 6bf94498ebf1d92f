// Package llm asks a language model for one JSON answer, over OpenAI's chat
// completions API (which llama.cpp, Ollama and vLLM also speak) or Anthropic's
// messages API. The model is given no tools. It also fetches embeddings.
package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/witan/witan/internal/lazy"
)

// The APIs that an Endpoint can speak.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
)

// Endpoint says where a model is. It holds no secret.
type Endpoint struct {
	Model     string        `json:"model"`
	URL       string        `json:"url"`
	API       string        `json:"api,omitempty" doc:"openai or anthropic. By default the URL decides."`
	KeyEnv    string        `json:"key_env,omitempty" doc:"The variable in the peer's environment that holds the key."`
	Timeout   time.Duration `json:"timeout_ns,omitempty" doc:"For one attempt, in nanoseconds."`
	PerMinute int           `json:"per_minute,omitempty" doc:"The most requests to send a minute."`
}

// A provider's usual variable is read only for that provider's own host, so
// that a mistyped URL is not sent the key.
var usualKeys = map[string]string{"api.openai.com": "OPENAI_API_KEY", "api.anthropic.com": "ANTHROPIC_API_KEY"}

var keyVariable = lazy.Regexp(`^[A-Z_][A-Z0-9_]*$`)

// resolve fills in the defaults, and makes URL the address to post to.
func (e Endpoint) resolve(routes map[string]string) (Endpoint, error) {
	u, err := url.Parse(e.URL)
	switch {
	case e.Model == "":
		return e, errors.New("name the model")
	case err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "":
		return e, errors.New("the model's URL must start with http:// or https://, as in http://127.0.0.1:11434/v1")
	case u.User != nil:
		return e, errors.New("the model's URL holds a credential; put the key in an environment variable and name that")
	case e.KeyEnv != "" && !keyVariable.MatchString(e.KeyEnv):
		return e, errors.New("give the name of the variable that holds the key, such as MODEL_API_KEY, and not the key")
	case e.Timeout < 0 || e.PerMinute < 0:
		return e, errors.New("the time-out and the rate must be positive")
	}
	u.Path = cmp.Or(strings.TrimRight(u.Path, "/"), "/v1")
	if e.API == "" && (u.Hostname() == "api.anthropic.com" || strings.HasSuffix(u.Path, "/messages")) {
		e.API = Anthropic
	}
	e.API = cmp.Or(e.API, OpenAI)
	route, ok := routes[e.API]
	if !ok {
		return e, fmt.Errorf("the API is %s or %s, not %q", OpenAI, Anthropic, e.API)
	}
	u.Path = strings.TrimSuffix(u.Path, route) + route
	e.URL = u.String()
	e.KeyEnv = e.keyVariable(u)
	e.Timeout = cmp.Or(e.Timeout, DefaultTimeout)
	return e, nil
}

// String names the model and its place, without a query, which may hold a key.
func (e Endpoint) String() string {
	place, _, _ := strings.Cut(e.URL, "?")
	return e.Model + " at " + place
}

// Variables names what is read from the peer's environment to reach the model.
func (e Endpoint) Variables() []string {
	if u, err := url.Parse(e.URL); err == nil {
		e.KeyEnv = e.keyVariable(u)
	}
	if e.KeyEnv == "" {
		return nil
	}
	return []string{e.KeyEnv}
}

func (e Endpoint) keyVariable(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(e.KeyEnv, usualKeys[u.Hostname()])
	}
	return e.KeyEnv
}
