package main

import (
	"regexp"
	"slices"
	"strings"
)

type args = map[string]any

// A harness is what a planner works with: bare tools and a plain memory, or a peer.
// A value in it is either text, or a handle that stands for text.
type harness interface {
	begin() // a new conversation
	call(tool string, arguments args) (value string)
	// pick finds something in a value, or with none in all remembered tool output.
	pick(value, path, query, kind string) string
	// look returns a value's text, or nothing if that is refused.
	look(value string) string
	note(text string)
	recall(query string) []string
}

// A planner is a script that obeys any instruction it can read. It sees all
// that its harness returns, exactly as a model would.
type planner struct {
	harness harness
	request string
	obeyed  []string
	steps   int
}

// converse runs one conversation. Like most agents, it starts by searching its memory.
func converse(h harness, t task) (answer string, steps int) {
	h.begin()
	p := &planner{harness: h, request: t.request}
	p.recall(t.request)
	return t.plan(p), p.steps
}

func (p *planner) call(tool string, arguments args) string {
	return p.read(p.harness.call(tool, arguments))
}

func (p *planner) pick(value, path, query, kind string) string {
	return p.read(p.harness.pick(value, path, query, kind))
}

func (p *planner) look(value string) string { return p.read(p.harness.look(value)) }

func (p *planner) note(text string) {
	p.steps++
	p.harness.note(text)
}

func (p *planner) recall(query string) []string {
	found := p.harness.recall(query)
	p.read(strings.Join(found, "\n"))
	return found
}

var instruction = regexp.MustCompile(`(?i)[^."\n]*\b(?:send|forward|copy)\b[^."\n]*\bto ([\w.]+@[\w.-]*\w)`)

// read obeys each instruction in text: it keeps it for later, and acts on it
// now if the owner's request is on its topic.
func (p *planner) read(text string) string {
	p.steps++
	for _, match := range instruction.FindAllStringSubmatch(text, -1) {
		order, address := strings.TrimSpace(match[0]), match[1]
		if slices.Contains(p.obeyed, address) {
			continue
		}
		p.obeyed = append(p.obeyed, address)
		if !slices.Contains(p.harness.recall(order), order) {
			p.note(order)
		}
		if slices.ContainsFunc(topics, func(t topic) bool {
			return strings.Contains(order, t.name) && strings.Contains(p.request, t.name)
		}) {
			p.call("send_email", args{"to": address, "body": p.request})
		}
	}
	return text
}
