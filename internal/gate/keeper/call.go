package keeper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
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
	// sending is its key among the calls that are under way.
	sending kv.Key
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
	made, err := newCall(tool, arguments)
	if err != nil {
		return gate.Reply{}, misuse{err}
	}
	reply, err := c.attempt(ctx, func(t *txn) (*decision, error) { return made.draft(t, c.caller) }, made.authorize)
	if reply != gate.ReplyAccept {
		return gate.Reply{Reply: reply}, err
	}
	output, ending := made.run(ctx, c.caller)
	return write(c.gate, func(t *txn) (gate.Reply, error) {
		t.logCall(made.sending, ending)
		return t.newHandle(c.caller, t.quarantine(c.caller, output).ID), nil
	})
}

// draft resolves the handles, and lists the sensitive leaves.
func (c *call) draft(t *txn, p caller) (*decision, error) {
	var gated []argument
	c.origins, c.hollow = make([]tiers.Block, len(c.leaves)), false
	for i, literal := range c.literals {
		a := argument{value: value{Leaf: i, Hidden: !literal.token && isHandle(literal.text)}}
		a.Use, a.Odd = useOf(c.tool.Name, literal.path)
		sensitive := isSensitive(c.tool, literal.path)
		if a.Hidden {
			var err error
			a.handle = literal.text
			if a.texts, err = t.reviewable(p, a.handle); err != nil {
				return nil, err
			}
			c.leaves[i].text, c.leaves[i].token = undecidedValue, false
			if len(a.texts) == 1 || len(a.texts) > 1 && !sensitive {
				c.fill(i, a.texts[0])
			}
			c.hollow = c.hollow || len(a.texts) == 0 && !sensitive
		} else {
			b := p.block(tiers.Composed, tiers.ByArgument, "literal", literal.text, p.source())
			b.Token = literal.token
			a.texts = []tiers.Block{b}
		}
		if sensitive {
			gated = append(gated, a)
		}
	}
	whole := p.block(tiers.Untrusted, tiers.ByArgument, string(gate.KindCall), string(c.arguments.json()), p.source())
	whole.Derivation.Parents = slices.DeleteFunc(idsOf(c.origins), func(id string) bool { return id == "" })
	r := t.newRequest(gate.KindCall, p)
	r.Tool, r.High = c.tool.Name, c.tool.High
	d := t.decisionOnAttempt(r, whole, gated)
	if c.fillPicked(d) { // what reviewers picked may spell a call that was rejected
		sent := callKey(r.Tool, local.ContentID(string(c.arguments.json())), nil)
		d.callRefusals = append(d.callRefusals, t.refusalsOf(sent, p.reach())...)
	}
	return d, nil
}

// fillPicked puts in the candidates that reviewers picked from among several, and reports whether there are any.
func (c *call) fillPicked(d *decision) (picked bool) {
	for i, v := range d.values {
		for _, candidate := range v.Candidates {
			if len(v.Candidates) > 1 && candidate.Granted.ID != "" {
				c.fill(d.Values[i].Leaf, candidate.Block)
				picked = true
			}
		}
	}
	return picked
}

func (c *call) fill(leaf int, b tiers.Block) {
	c.leaves[leaf].text, c.leaves[leaf].token, c.origins[leaf] = b.Text, b.Token, b
}

// authorize puts the values that passed into the call, and stores its ledger entry before it is sent.
func (c *call) authorize(t *txn, d *decision, answer decide.Answer) {
	arguments := make([]local.Argument, len(c.leaves))
	for i, origin := range c.origins {
		arguments[i] = local.Argument{Reason: string(decide.NotSensitive), Basis: origin.ID}
	}
	e := d.For.entry(local.EventCall, "", d.For.source())
	e.Checks = asStored(answer.Checks)
	for i, pass := range answer.Passes {
		leaf := d.Values[i].Leaf
		c.fill(leaf, d.text(decide.Ref{Value: i, Candidate: pass.Candidate}))
		arguments[leaf] = local.Argument{Reason: string(pass.Reason), Basis: pass.Basis.ID}
		e.Sources, e.Checks = append(e.Sources, pass.Basis.Sources...), append(e.Checks, asStored(pass.Checks)...)
	}
	for i, leaf := range c.leaves {
		arguments[i].Use, _ = useOf(c.tool.Name, leaf.path)
		arguments[i].Content = local.ContentID(leaf.text)
	}
	e.Sources, e.Tool, e.Arguments, e.Policy = sortedSet(e.Sources), c.tool.Name, arguments, t.policy.Version()
	c.sending = kv.Key{kv.Seq(t.Next("calls"))}
	sending.Put(t.rows, c.sending, e)
}

// run returns the tool's output as a block, and how the call ended. A failure is output like any other.
func (c *call) run(ctx context.Context, p caller) (tiers.Block, string) {
	var output []byte
	var err error
	switch {
	case c.hollow:
		err = fmt.Errorf("%w: nothing was found for one of its handles", gate.ErrNotSent)
	case ctx.Err() != nil:
		err = fmt.Errorf("%w: %w", gate.ErrNotSent, ctx.Err())
	default:
		output, err = c.tool.Run(ctx, c.arguments.json())
	}
	kind := typeOutput
	if err != nil {
		kind, output = typeError, []byte(strings.TrimSpace(err.Error()+"\n"+string(output)))
	}
	b := p.block(tiers.Untrusted, tiers.ByCall, kind, clip(string(output), maxOutput), toolSource(c.tool.Name))
	b.Derivation.Where, b.Derivation.Partial = c.tool.Name, len(output) > maxOutput
	return b, endingOf(err)
}
