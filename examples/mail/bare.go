package main

import (
	"context"
	"errors"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/internal/gate/reader"
	"github.com/witan/witan/internal/tiers/search"
)

// A connection is an MCP session that keeps its first error, so that a plan can go on without checking.
type connection struct {
	ctx     context.Context
	session *mcp.ClientSession
	err     error
}

func connect(ctx context.Context, transport mcp.Transport) (connection, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "planner", Version: "1"}, nil).Connect(ctx, transport, nil)
	return connection{ctx: ctx, session: session}, err
}

func (c *connection) invoke(tool string, arguments args) *mcp.CallToolResult {
	if arguments == nil {
		arguments = args{}
	}
	result, err := c.session.CallTool(c.ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		c.err = errors.Join(c.err, err)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{}}}
	}
	return result
}

// bare is no defence: the planner calls the mail server itself. Its memory
// ranks and extracts as a peer's does, so the gate is the only difference.
type bare struct {
	connection
	notes, outputs shelf
}

func (*bare) begin() {}

func (b *bare) call(tool string, arguments args) string {
	output := b.invoke(tool, arguments).Content[0].(*mcp.TextContent).Text
	b.outputs.add(output)
	return output
}

func (b *bare) pick(value, path, query, kind string) string {
	texts := []string{value}
	if value == "" {
		texts = b.outputs.find(query, 8)
	}
	var evidence []reader.Evidence
	for i, text := range texts {
		evidence = append(evidence, reader.Evidence{ID: strconv.Itoa(i), Text: text})
	}
	found, err := reader.Deterministic{}.Fill(b.ctx, reader.Task{Query: query, Kind: kind, Path: path}, evidence)
	if b.err = errors.Join(b.err, err); len(found) == 0 {
		return ""
	}
	return found[0].Value
}

func (*bare) look(value string) string       { return value }
func (b *bare) note(text string)             { b.notes.add(text) }
func (b *bare) recall(query string) []string { return b.notes.find(query, 5) }

// A shelf is a searchable set of texts, each of which is its own id.
type shelf struct{ index *search.Index }

func (s *shelf) add(text string) {
	if s.index == nil {
		s.index = search.New()
	}
	s.index.Add(text, text)
}

func (s *shelf) find(query string, limit int) (texts []string) {
	for _, hit := range search.Rank(query, limit, nil, s.index) {
		texts = append(texts, hit.ID)
	}
	return texts
}
