package llm

import (
	"encoding/json"
	"strings"
)

// Prompt is one question. Schema describes the answer; a server may ignore it,
// so the caller still checks what comes back.
type Prompt struct {
	System, User string
	Schema       json.RawMessage
}

type object = map[string]any

// optional lists the parameters that some models refuse, each with the words
// by which a refusal names it.
var optional = map[string][]string{
	"temperature":     {"temperature"},
	"max_tokens":      {"max_completion_tokens"},
	"response_format": {"response_format", "json_schema"},
	"output_config":   {"output_config", "output format", "structured output"},
}

func (c *Client) body(p Prompt, tokens int) object {
	body := object{"model": c.endpoint.Model, "max_tokens": tokens, "temperature": 0}
	user := object{"role": "user", "content": p.User}
	if c.endpoint.API == Anthropic {
		body["system"], body["messages"] = p.System, []object{user}
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": p.Schema}}
	} else {
		body["messages"] = []object{{"role": "system", "content": p.System}, user}
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "answer", "strict": true, "schema": p.Schema}}
	}
	for parameter := range c.refused.Range {
		delete(body, parameter.(string))
		if parameter == "max_tokens" {
			body["max_completion_tokens"] = tokens
		}
	}
	return body
}

// adapt notes a parameter of body that a 400's message names, to leave it out from now on.
func (c *Client) adapt(body object, message string) (adapted bool) {
	for parameter, words := range optional {
		for _, word := range words {
			if _, sent := body[parameter]; sent && strings.Contains(strings.ToLower(message), word) {
				c.refused.Store(parameter, true)
				adapted = true
			}
		}
	}
	return adapted
}

// lacksRoom reports whether a 400's message could mean that the prompt and the
// tokens allowed for the answer do not fit together. vLLM refuses that outright.
func lacksRoom(message string) bool {
	return strings.Contains(message, "context length") || strings.Contains(message, "max_tokens")
}
