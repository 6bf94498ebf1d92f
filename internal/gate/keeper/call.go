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
	"github.com/witan/witan/internal/gate/target"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// undecidedValue stands in a displayed call for a value that the reviewer has yet to pick.
const undecidedValue = "(the value picked)"

// A call is one attempt to run a tool.
type call struct {
	tool      Tool
	arguments *tree
	leaves    []*tree
	// literals holds each leaf as the planner wrote it.
	literals []tree
	// origins holds, for each leaf, the block whose text it now has, if it came by a handle.
	origins []tiers.Block
	// hollow means that a handle for a safe parameter had nothing behind it.
	hollow bool
	// roles and sources hold what the tool's profile says of each leaf.
	roles   []role
	sources [][]string
	// links are those in its content, as leaves that follow the real ones.
	links []tree
	// declared lists the parameters in the tool's schema, once that has been read.
	declared []string
	// id is its key among the calls that are under way.
	id string
}

func newCall(tool Tool, arguments json.RawMessage, defaults ...[]string) (*call, error) {
	if len(defaults) > maxDefaults {
		defaults = defaults[:maxDefaults]
	}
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
		role, sources := c.roleOf(leaf)
		if slices.ContainsFunc(defaults, leaf.isUnder) && !c.couldBeTarget(leaf.path) {
			role = free
		} else if role == content && leaf.isHandle() {
			role = sensitive // nobody has looked at what is behind it
		} else if role == content {
			c.findLinks(leaf)
		}
		c.literals, c.roles, c.sources = append(c.literals, *leaf), append(c.roles, role), append(c.sources, sources)
	}
	return c, c.checkSize()
}

// findLinks looks in a leaf's keys too, since those below a parameter are the planner's.
func (c *call) findLinks(leaf *tree) {
	text := strings.Join(append(slices.Clip(leaf.path[1:]), leaf.text), " ")
	if len(c.links) <= maxGatedLeaves {
		for _, link := range target.Links(text, maxGatedLeaves+1) {
			c.links = append(c.links, tree{text: link, path: leaf.path})
		}
	}
}

func (c *call) isGated(leaf int) bool { return c.roles[leaf] == sensitive || c.roles[leaf] == aimed }

// checkSize looks only at what the planner wrote, so its error tells nothing of a handle's content.
func (c *call) checkSize() error {
	gated, pathBytes := 0, 0
	for i, leaf := range slices.Concat(c.literals, c.links) {
		sensitive := i >= len(c.leaves) || c.isGated(i)
		if sensitive || leaf.isHandle() {
			gated++
		}
		for _, key := range leaf.path {
			pathBytes += len(key)
		}
		switch {
		case sensitive && len(leaf.text) > maxText:
			return fmt.Errorf("a value that needs review is over the limit of %d bytes", maxText)
		case gated > maxGatedLeaves:
			return fmt.Errorf("more than %d values need review, or are handles or links; split the call", maxGatedLeaves)
		case pathBytes > maxPathBytes:
			return fmt.Errorf("the keys, counted for each value under them, are over the limit of %d bytes", maxPathBytes)
		}
	}
	return nil
}

func (c *Conversation) call(ctx context.Context, name string, arguments json.RawMessage) (gate.Reply, error) {
	tool, ok := c.gate.Setup().Tools[name]
	if !ok || tool.IsDeclared() {
		return gate.Reply{}, misuse{errors.New("there is no such tool")}
	}
	made, err := newCall(tool, arguments)
	if err != nil {
		return gate.Reply{}, misuse{err}
	}
	verdict, _, err := c.attempt(ctx, func(t *txn) (*decision, error) { return made.draft(t, c.caller) }, made.authorize)
	if verdict != gate.ReplyAccept {
		return gate.Reply{Reply: verdict}, err
	}
	output, reply, ending := made.run(ctx, c.caller)
	return write(c.gate, func(t *txn) (gate.Reply, error) {
		switch t.logCall(made.id, ending); {
		case !c.Agent.Guarded:
			return t.newHandle(c.caller, t.quarantine(c.caller, output).ID), nil
		case !t.show(c.caller, output):
			return withheld, nil
		}
		return reply, nil
	})
}

// draft resolves the handles, and lists the sensitive leaves.
func (c *call) draft(t *txn, p caller) (*decision, error) {
	var gated []argument
	c.origins, c.hollow = make([]tiers.Block, len(c.leaves)), false
	for i, literal := range c.literals {
		a := argument{value: value{Leaf: i, Hidden: literal.isHandle(), Target: c.roles[i] == aimed, Sources: c.sources[i]}}
		a.Use, a.Odd = useOf(c.tool.Name, literal.path)
		sensitive := c.isGated(i)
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
		} else if sensitive {
			a.texts = []tiers.Block{p.literal(literal)}
		}
		if sensitive {
			gated = append(gated, a)
		}
	}
	for i, link := range c.links {
		a := argument{value: value{Leaf: len(c.leaves) + i, Sources: []string{string(target.InRequest)}, Link: true}, texts: []tiers.Block{p.literal(link)}}
		a.Use, a.Odd = useOf(c.tool.Name, link.path)
		gated = append(gated, a)
	}
	whole := p.block(tiers.Untrusted, tiers.ByArgument, string(gate.KindCall), string(c.arguments.json()), p.source())
	whole.Derivation.Parents = slices.DeleteFunc(idsOf(c.origins), func(id string) bool { return id == "" })
	r := t.newRequest(gate.KindCall, p)
	r.about(c.tool)
	d := t.decisionOnAttempt(r, whole, gated)
	for _, v := range d.values {
		for i := range v.Candidates {
			if candidate := &v.Candidates[i]; v.Target {
				candidate.Place = t.placeOf(c.tool.Profile, v.Sources, candidate.Text)
				r.High = r.High || candidate.Protected
			}
		}
	}
	if c.fillPicked(d) { // what reviewers picked may spell a call that was rejected
		sent := callKey(r.Tool, local.ContentID(string(c.arguments.json())), nil)
		d.callRefusals = append(d.callRefusals, t.refusalsOf(sent, p.reach())...)
	}
	return d, nil
}

func (p caller) literal(leaf tree) tiers.Block {
	b := p.block(tiers.Composed, tiers.ByArgument, "literal", leaf.text, p.source())
	b.Token = leaf.token
	return b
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
	arguments := make([]local.Argument, len(c.leaves)+len(c.links))
	for i, origin := range c.origins {
		arguments[i] = local.Argument{Reason: string(decide.NotSensitive), Basis: origin.ID}
	}
	e := d.For.entry(local.EventCall, "", d.For.source())
	e.Checks = asStored(answer.Checks)
	for i, pass := range answer.Passes {
		leaf, text := d.Values[i].Leaf, d.text(decide.Ref{Value: i, Candidate: pass.Candidate})
		if leaf < len(c.leaves) {
			c.fill(leaf, text)
		}
		// Where no block vouches for a value, it needs one of its own, or nobody could find out later what it was.
		if pass.Basis.ID == "" && text.Content != "" && (c.tool.Profile.Effect != gate.Reads || pass.Reason == decide.Shadowed) {
			if text.Derivation.Where = paramOf(d.Values[i].Use); pass.Reason == decide.Shadowed && i < maxTracedValues {
				text.Derivation.Cited = cite(text.Text, d.read(t))
			}
			pass.Basis = t.noteRuled(d.For, d.Values[i].Use, text)
		}
		arguments[leaf] = local.Argument{Reason: string(pass.Reason), Basis: pass.Basis.ID, Source: pass.Source}
		e.Sources, e.Checks = append(e.Sources, pass.Basis.Sources...), append(e.Checks, asStored(pass.Checks)...)
	}
	for i := range arguments {
		leaf := c.leafOrLink(i)
		arguments[i].Use, _ = useOf(c.tool.Name, leaf.path)
		arguments[i].Content = local.ContentID(leaf.text)
	}
	if c.tool.IsDeclared() && !d.For.Agent.Mediated { // its output may never be brought back
		t.notePrivate(d.For, toolSource(c.tool.Name))
	}
	if t.Shadow && len(answer.Doubts) > 0 {
		e.Reason = string(answer.Doubts[0])
	}
	e.Sources, e.Tool, e.Arguments, e.Policy, e.Time = sortedSet(e.Sources), c.tool.Name, arguments, t.policy.Version(), t.Now
	c.id = t.newID('c', d.For.scope(), "calls")
	sending.Put(t.rows, kv.Key{c.id}, e)
}

func (c *call) leafOrLink(i int) *tree {
	if i < len(c.leaves) {
		return c.leaves[i]
	}
	return &c.links[i-len(c.leaves)]
}
