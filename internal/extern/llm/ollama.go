package llm

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Ollama drops the start of a prompt that is too long, and says nothing. That is where the instructions
// are, so what is left would answer for itself. Its OpenAI route cannot be told not to, but its own can.

// leastOllama is the first release that obeys truncate and shift. An earlier one ignores them.
var leastOllama = []int{0, 12, 6}

func (r response) fromOllama() bool {
	var c struct {
		Fingerprint string `json:"system_fingerprint"`
	}
	return json.Unmarshal(r.body, &c) == nil && c.Fingerprint == "fp_ollama"
}

func (c *Client) ollamaURL(route string) string {
	return strings.Replace(c.endpoint.URL, "/v1"+chatRoutes[OpenAI], "/api/"+route, 1)
}

// goNative has every later question sent to Ollama's own route, if that is safe.
func (c *Client) goNative(ctx context.Context, key string) error {
	r, err := c.send(ctx, http.MethodGet, c.ollamaURL("version"), key, nil)
	if err != nil {
		return err
	}
	var server struct{ Version string }
	_ = json.Unmarshal(r.body, &server) // any other answer leaves no version
	v := make([]int, len(leastOllama))
	if _, err := fmt.Sscanf(server.Version, "%d.%d.%d", &v[0], &v[1], &v[2]); err != nil || slices.Compare(v, leastOllama) < 0 {
		return fmt.Errorf("this Ollama (version %.20q) could cut a prompt short and say nothing; use 0.12.6 or later, with /api reachable beside /v1", server.Version)
	}
	c.native.Store(true)
	return nil
}

func (c *Client) ollamaBody(p Prompt, tokens int) object {
	return object{
		"model": c.endpoint.Model, "stream": false, "truncate": false, "shift": false, "format": p.Schema,
		"messages": []object{{"role": "system", "content": p.System}, {"role": "user", "content": p.User}},
		"options":  object{"temperature": 0, "num_predict": tokens},
	}
}
