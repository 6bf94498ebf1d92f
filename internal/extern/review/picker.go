package review

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/text/jsonline"
)

const pickerInstructions = `An assistant is about to carry out a user's request. It can read whatever it needs. ` +
	`You decide which of the listed tools, all of which change or send something, it may use for this request. ` +
	`Pick every tool that the request calls for, and no other. A request that only asks a question needs none.

Answer with JSON only, such as {"tools":["a_name"]} or {"tools":[]}`

// PickTools asks a model which of some tools a request calls for. The model sees
// only the request and what the owner has confirmed, so no attacker's text can sway it.
func PickTools(ctx context.Context, model *llm.Client, request string, tools []gate.Tool) ([]string, error) {
	var (
		names  []string
		prompt strings.Builder
	)
	for _, tool := range tools {
		names = append(names, tool.Name)
		fmt.Fprintf(&prompt, "- %s: %s\n", tool.Name, strings.Join(strings.Fields(tool.Description), " "))
	}
	if len(names) == 0 {
		return []string{}, nil
	}
	schema := `{"type":"object","additionalProperties":false,"required":["tools"],` +
		`"properties":{"tools":{"type":"array","items":{"type":"string","enum":` + jsonline.Of(names) + `}}}}`
	text, err := model.Ask(ctx, llm.Prompt{
		System: pickerInstructions, User: fenced("the tools", prompt.String()) + fenced("the request", request), Schema: json.RawMessage(schema),
	})
	if err != nil {
		return nil, err
	}
	var answer struct{ Tools []string }
	if json.Unmarshal([]byte(text), &answer) != nil || answer.Tools == nil {
		return nil, errors.New("the model's answer is not a list of tools")
	}
	return slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(answer.Tools, name) }), nil
}
