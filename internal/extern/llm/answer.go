package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// completion is the union of the APIs' responses.
type completion struct {
	Choices []struct {
		Message struct {
			Content parts
			Refusal string
		}
		FinishReason string `json:"finish_reason"`
		Error        any
	}
	Content    parts
	StopReason string `json:"stop_reason"`
	Message    struct{ Content parts }
	DoneReason string `json:"done_reason"`
	Usage      struct {
		PromptTokens int `json:"prompt_tokens"`
	}
}

// parts is a message's text, which comes as a string or as a list that may also hold reasoning.
type parts string

func (p *parts) UnmarshalJSON(data []byte) error {
	var list []struct{ Type, Text string }
	if json.Unmarshal(data, &list) != nil {
		return json.Unmarshal(data, (*string)(p))
	}
	var text strings.Builder
	for _, part := range list {
		if part.Type == "text" {
			text.WriteString(part.Text)
		}
	}
	*p = parts(text.String())
	return nil
}

// The reasons for stopping that are not the model's own choice.
var (
	outOfTokens = []string{"length", "max_tokens", "model_context_window_exceeded"}
	brokenOff   = []string{"error", "abort", "insufficient_system_resource"}
)

// errBrokenOff is a server's failure after it had sent the status 200.
var errBrokenOff = errors.New("it failed while answering")

// answer returns what the model said, and whether it ran out of tokens in saying it.
func (p Prompt) answer(response []byte) (text string, cut bool, err error) {
	var c completion
	if json.Unmarshal(response, &c) != nil || (len(c.Choices) == 0 && c.StopReason+c.DoneReason == "") {
		if complaint(response) != "" {
			return "", false, errBrokenOff
		}
		return "", false, errors.New("its response is not a completion; check the URL and the API")
	}
	size, seen := len(p.System)+len(p.User), c.Usage.PromptTokens
	if size >= minCheckedPrompt && seen > 0 && seen < size/maxBytesPerToken {
		return "", false, errors.New("the server cut the prompt short; give the model a larger context")
	}
	content, reason, refused, failed := c.Content+c.Message.Content, c.StopReason+c.DoneReason, false, false
	if len(c.Choices) > 0 {
		choice := c.Choices[0]
		content, reason = choice.Message.Content, choice.FinishReason
		refused, failed = choice.Message.Refusal != "", choice.Error != nil
	}
	switch {
	case refused || reason == "refusal" || strings.HasPrefix(reason, "content_filter"):
		return "", false, ErrRefused
	case failed || slices.Contains(brokenOff, reason):
		return "", false, errBrokenOff
	}
	return unwrap(string(content)), slices.Contains(outOfTokens, reason), nil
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
	type problem struct{ Error struct{ Message string } }
	var (
		nested problem
		listed [1]problem
		flat   struct{ Error, Message string }
	)
	for _, shape := range []any{&nested, &listed, &flat} {
		_ = json.Unmarshal(response, shape) // the shapes that do not fit stay empty
	}
	return strings.TrimSpace(cmp.Or(nested.Error.Message, listed[0].Error.Message, flat.Error) + " " + flat.Message)
}
