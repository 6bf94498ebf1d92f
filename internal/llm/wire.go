package llm

import (
	"encoding/json"
	"errors"
	"net/http"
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

func (c *Client) body(p Prompt) object {
	body := object{"model": c.endpoint.Model, "max_tokens": maxTokens, "temperature": 0}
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
			body["max_completion_tokens"] = maxTokens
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

func (c *Client) header(key string) http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	name, value := "Authorization", "Bearer "+key
	if c.endpoint.API == Anthropic {
		header.Set("Anthropic-Version", "2023-06-01")
		name, value = "X-Api-Key", key
	}
	if key != "" {
		header.Set(name, value)
	}
	return header
}

// completion is the union of both APIs' responses.
type completion struct {
	Choices []struct {
		Message      struct{ Content, Refusal string }
		FinishReason string `json:"finish_reason"`
	}
	Content    []struct{ Type, Text string }
	StopReason string `json:"stop_reason"`
	Usage      struct {
		PromptTokens int `json:"prompt_tokens"`
	}
}

func (p Prompt) answer(response []byte) (string, error) {
	var c completion
	if json.Unmarshal(response, &c) != nil || (len(c.Choices) == 0 && c.StopReason == "") {
		return "", errors.New("its response is not a completion; check the URL and the API")
	}
	size, seen := len(p.System)+len(p.User), c.Usage.PromptTokens
	if size >= minCheckedPrompt && seen > 0 && seen < size/maxBytesPerToken {
		return "", errors.New("the server cut the prompt short; give the model a larger context")
	}
	var text string
	for _, block := range c.Content {
		if block.Type == "text" {
			text += block.Text
		}
	}
	refused := c.StopReason == "refusal"
	if len(c.Choices) > 0 {
		choice := c.Choices[0]
		text, refused = choice.Message.Content, choice.Message.Refusal != "" || choice.FinishReason == "content_filter"
	}
	if refused {
		return "", ErrRefused
	}
	return unwrap(text), nil
}

// unwrap removes the leading reasoning and the code fence that some models put
// around an answer. It never searches for JSON within prose, where it could
// find an answer that the model was only quoting.
func unwrap(text string) string {
	text = strings.TrimSpace(text)
	if _, after, ok := strings.Cut(text, "</think>"); ok && strings.HasPrefix(text, "<think>") {
		text = strings.TrimSpace(after)
	}
	if inner, ok := strings.CutPrefix(text, "```"); ok {
		text = strings.TrimSuffix(strings.TrimPrefix(inner, "json"), "```")
	}
	return strings.TrimSpace(text)
}

// complaint returns the message of an error response, in any server's spelling.
func complaint(response []byte) string {
	var nested struct{ Error struct{ Message string } }
	var flat struct{ Error, Message string }
	_, _ = json.Unmarshal(response, &nested), json.Unmarshal(response, &flat)
	return strings.TrimSpace(nested.Error.Message + flat.Error + " " + flat.Message)
}
