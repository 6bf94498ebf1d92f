package keeper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// The types of what a tool returns.
const (
	typeOutput = "output"
	typeError  = "error"
)

// undecidedValue stands in a displayed call for a value that the reviewer has yet to pick.
const undecidedValue = "(the value picked)"

// A call is one attempt to run a tool.
type call struct {
	tool      gate.Tool
	arguments *tree
	leaves    []*tree
	// literals holds each leaf as the planner wrote it.
	literals []tree
	// origins holds, for each leaf, the block whose text it now has, if it came by a handle.
	origins []tiers.Block
	// hollow means that a handle for a safe parameter had nothing behind it.
	hollow bool
}

func newCall(tool gate.Tool, arguments json.RawMessage) (*call, error) {
	if len(arguments) > maxArguments {
		return nil, fmt.Errorf("the arguments are over the limit of %d bytes", maxArguments)
	}
	if text := strings.TrimSpace(string(arguments)); text == "" || text == "null" {
		arguments = json.RawMessage("{}")
	}
	root, _, err := parseTree(arguments, maxLeaves)
	if err != nil {
		return nil, fmt.Errorf("the arguments are refused: %w", err)
	}
	if !root.isObject() {
		return nil, errors.New("the arguments must be a JSON object")
	}
	// Parsed again in sorted order, so that a retry numbers its leaves alike.
	c := &call{tool: tool}
	if c.arguments, c.leaves, err = parseTree(root.json(), maxLeaves); err != nil {
		return nil, err
	}
	for _, leaf := range c.leaves {
		c.literals = append(c.literals, *leaf)
	}
	return c, c.checkSize()
}

// checkSize looks only at what the planner wrote, so its error tells nothing of a handle's content.
func (c *call) checkSize() error {
	gated, pathBytes := 0, 0
	for _, leaf := range c.leaves {
		sensitive := isSensitive(c.tool, leaf.path)
		if sensitive || !leaf.token && isHandle(leaf.text) {
			gated++
		}
		for _, key := range leaf.path {
			pathBytes += len(key)
		}
		switch {
		case sensitive && len(leaf.text) > maxText:
			return fmt.Errorf("a value that needs review is over the limit of %d bytes", maxText)
		case gated > maxGatedLeaves:
			return fmt.Errorf("more than %d values need review or are handles; split the call", maxGatedLeaves)
		case pathBytes > maxPathBytes:
			return fmt.Errorf("the keys, counted for each value under them, are over the limit of %d bytes", maxPathBytes)
		}
	}
	return nil
}

func (c *Conversation) call(ctx context.Context, name string, arguments json.RawMessage) (gate.Reply, error) {
	tool, ok := c.gate.Setup().Tools[name]
	if !ok {
		return gate.Reply{}, misuse{errors.New("there is no such tool")}
	}
	attempt, err := newCall(tool, arguments)
	if err != nil {
		return gate.Reply{}, misuse{err}
	}
	answer, err := c.petition(ctx,
		func(t *txn) (petition, error) { return attempt.draft(t, c.caller) },
		attempt.authorize)
	if answer != gate.ReplyAccept {
		return gate.Reply{Reply: answer}, err
	}
	if err := ctx.Err(); err != nil {
		return gate.Reply{}, err
	}
	output := attempt.run(ctx, c.caller)
	return write(c.gate, func(t *txn) (gate.Reply, error) {
		return t.newHandle(c.caller, t.quarantine(c.caller, output).ID), nil
	})
}

// draft resolves the handles, and lists the sensitive leaves.
func (c *call) draft(t *txn, p caller) (petition, error) {
	r := t.newRequest(gate.KindCall, p)
	r.Tool, r.High = c.tool.Name, c.tool.High
	pet := petition{request: r}
	c.origins, c.hollow = make([]tiers.Block, len(c.leaves)), false
	for i, literal := range c.literals {
		w := want{value: value{Leaf: i, Hidden: !literal.token && isHandle(literal.text)}}
		w.Use, w.Odd = useOf(c.tool.Name, literal.path)
		sensitive := isSensitive(c.tool, literal.path)
		if w.Hidden {
			var err error
			w.handle = literal.text
			if w.options, err = t.reviewable(p, w.handle); err != nil {
				return pet, err
			}
			c.leaves[i].text, c.leaves[i].token = undecidedValue, false
			if len(w.options) == 1 || len(w.options) > 1 && !sensitive {
				c.fill(i, w.options[0])
			}
			c.hollow = c.hollow || len(w.options) == 0 && !sensitive
		} else {
			b := p.block(tiers.Composed, tiers.ByArgument, "literal", literal.text, p.source())
			b.Token = literal.token
			w.options = []tiers.Block{b}
		}
		if sensitive {
			pet.wants = append(pet.wants, w)
		}
	}
	whole := p.block(tiers.Untrusted, tiers.ByArgument, string(gate.KindCall), string(c.arguments.json()), p.source())
	whole.Derivation.Parents = slices.DeleteFunc(idsOf(c.origins), func(id string) bool { return id == "" })
	pet.whole = &whole
	return pet, nil
}

func (c *call) fill(leaf int, b tiers.Block) {
	c.leaves[leaf].text, c.leaves[leaf].token, c.origins[leaf] = b.Text, b.Token, b
}

// authorize puts the values that passed into the call, and logs it before it runs.
func (c *call) authorize(t *txn, p petition, passes []pass) {
	arguments := make([]local.Argument, len(c.leaves))
	for i, origin := range c.origins {
		arguments[i] = local.Argument{Reason: reasonNotSensitive, Basis: origin.ID}
	}
	e := p.For.entry(local.EventCall, "run", p.For.source())
	for i, granted := range passes {
		leaf := p.wants[i].Leaf
		c.fill(leaf, granted.text)
		arguments[leaf] = local.Argument{Reason: granted.reason, Basis: granted.basis.ID}
		e.Sources = append(e.Sources, granted.basis.Sources...)
		e.Checks = append(e.Checks, granted.checks...)
	}
	for i, leaf := range c.leaves {
		arguments[i].Use, _ = useOf(c.tool.Name, leaf.path)
		arguments[i].Content = local.ContentID(leaf.text)
	}
	slices.Sort(e.Sources)
	e.Sources, e.Tool, e.Arguments = slices.Compact(e.Sources), c.tool.Name, arguments
	t.log(e)
}

// run returns the tool's output as a block. A failure is output like any other.
func (c *call) run(ctx context.Context, p caller) tiers.Block {
	output, err := []byte(nil), errors.New("the tool was not run: nothing was found for one of its handles")
	if !c.hollow {
		output, err = c.tool.Run(ctx, c.arguments.json())
	}
	kind := typeOutput
	if err != nil {
		kind, output = typeError, []byte(strings.TrimSpace(err.Error()+"\n"+string(output)))
	}
	text := strings.ToValidUTF8(string(output[:min(len(output), maxOutput)]), "\uFFFD")
	b := p.block(tiers.Untrusted, tiers.ByCall, kind, text, toolSource(c.tool.Name))
	b.Derivation.Where = c.tool.Name
	return b
}
