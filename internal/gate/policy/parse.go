package policy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
	"github.com/cedar-policy/cedar-go/x/exp/schema"
	"github.com/cedar-policy/cedar-go/x/exp/schema/validate"

	"github.com/witan/witan/internal/lazy"
)

// Error says why a text was refused. Line is 0 if no one line is at fault.
type Error struct {
	Line   int
	Reason string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return "policy: " + e.Reason
	}
	return fmt.Sprintf("policy, line %d: %s", e.Line, e.Reason)
}

// Parse checks rules against the schema and tries them on sample facts. Every
// error is an *Error.
func Parse(text string) (*Policy, error) {
	p, err := compile(text)
	if err != nil {
		return nil, err
	}
	for _, r := range p.rules {
		tree := (*ast.Policy)(r.AST())
		if err := errors.Join(validator().Policy("", tree), checkSpelling(tree)); err != nil {
			first, _, _ := strings.Cut(err.Error(), "\n")
			return nil, &Error{r.Position().Line, fmt.Sprintf("rule %q: %s", r.id, first)}
		}
	}
	for _, action := range Actions() {
		for _, facts := range samples {
			if _, why := p.evaluate(action, facts); len(why.Errors) > 0 {
				e := why.Errors[0]
				return nil, &Error{e.Position.Line, fmt.Sprintf("rule %q fails on ordinary facts: %s", e.PolicyID, e.Message)}
			}
		}
	}
	return p, nil
}

func compile(text string) (*Policy, error) {
	if len(text) > maxText {
		return nil, &Error{Reason: fmt.Sprintf("the text is over the limit of %d KiB", maxText>>10)}
	}
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r", "")
	if err := checkComplexity(text); err != nil {
		return nil, err
	}
	list, err := cedar.NewPolicyListFromBytes("", []byte(text))
	if err != nil {
		return nil, syntaxError(err)
	}
	if len(list) == 0 {
		return nil, &Error{Reason: "there are no rules; to deny everything, write: forbid (principal, action, resource);"}
	}
	p := &Policy{text: text, version: versionOf(text)}
	taken := map[string]bool{ReasonError: true, ReasonNoPermit: true}
	for _, parsed := range list {
		at := parsed.Position()
		id := string(parsed.Annotations()["id"])
		if id == "" {
			id = fmt.Sprintf("line-%d-%d", at.Line, at.Column)
		}
		if taken[id] {
			return nil, &Error{at.Line, fmt.Sprintf("the id %q is taken; each rule needs its own", id)}
		}
		taken[id] = true
		p.rules = append(p.rules, rule{cedar.PolicyID(id), parsed})
	}
	return p, nil
}

// Cedar reports a syntax error's place only within its message.
var syntaxPlace = lazy.Regexp(`(?s)<input>:(\d+):\d+:? *(.*)`)

func syntaxError(err error) error {
	match := syntaxPlace.FindStringSubmatch(err.Error())
	if match == nil {
		return &Error{Reason: err.Error()}
	}
	line, _ := strconv.Atoi(match[1])
	return &Error{line, "syntax error: " + match[2]}
}

var validator = sync.OnceValue(func() *validate.Validator {
	var s schema.Schema
	if err := s.UnmarshalCedar([]byte(schemaText)); err != nil {
		panic(err)
	}
	resolved, err := s.Resolve()
	if err != nil {
		panic(err)
	}
	return validate.New(resolved)
})

// closedSets are the attributes with a fixed list of values.
var closedSets = map[cedar.String][]string{
	"impact": {"normal", "high"},
	"label":  {"untrusted", "typed", "confirmed", "composed", "community"},
	"origin": {"import", "tool", "planner", "reader", "community", "owner"},
}

// checkSpelling catches a comparison such as impact == "hihg", which is well
// typed and would leave a forbid silently idle.
func checkSpelling(tree *ast.Policy) (err error) {
	compare := func(left, right ast.IsNode) {
		access, _ := left.(ast.NodeTypeAccess)
		literal, _ := right.(ast.NodeValue)
		value, isString := literal.Value.(cedar.String)
		if known := closedSets[access.Value]; isString && known != nil && !slices.Contains(known, string(value)) {
			err = fmt.Errorf("%s is never %q; it is one of: %s", string(access.Value), string(value), strings.Join(known, ", "))
		}
	}
	for _, condition := range tree.Conditions {
		ast.Inspect(ast.NewNode(condition.Body), func(node ast.IsNode) bool {
			var sides ast.BinaryNode
			switch n := node.(type) {
			case ast.NodeTypeEquals:
				sides = n.BinaryNode
			case ast.NodeTypeNotEquals:
				sides = n.BinaryNode
			}
			compare(sides.Left, sides.Right)
			compare(sides.Right, sides.Left)
			return true
		})
	}
	return err
}

// samples find what types cannot, such as arithmetic that overflows.
var samples = []Facts{
	{},
	{
		Agent: "assistant", Namespace: "default", Type: "note", Label: "composed", Origin: "planner",
		Readers: []string{"default"}, Size: 200, Use: "read", Impact: "normal", Reviewers: []string{"person"},
	},
	{
		Agent: "assistant", Mediated: true, Namespace: "support", Subject: "customer-1", Type: "email",
		Label: "untrusted", Source: "read_mail", Origin: "tool", AgeSeconds: 10 * 365 * 86400, Size: 1 << 20,
		Conflict: true, Use: "send_mail.to", Tool: "send_mail", Impact: "high", Reviewers: []string{"model", "command"},
	},
}
