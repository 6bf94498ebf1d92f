// Command server is an MCP memory server on SQLite FTS5, and the baseline of
// Witan's benchmarks. It is as fast as we could fairly make it. Like a peer, it
// syncs each write, and a log row for each search, before it answers.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var (
	file      = flag.String("db", "memory.db", "the database's `file`")
	load      = flag.Bool("load", false, "add the JSON list of texts on standard input, and exit")
	everyWord = flag.Bool("every-word", false, "search for stop words too")
)

func main() {
	flag.Parse()
	s, err := open(*file)
	if err != nil {
		log.Fatal(err)
	}
	run := serve
	if *load {
		run = loadAll
	}
	if err := errors.Join(run(s), s.db.Close()); err != nil {
		log.Fatal(err)
	}
}

func loadAll(s *store) error {
	var texts []string
	if err := json.NewDecoder(os.Stdin).Decode(&texts); err != nil {
		return err
	}
	return s.load(texts)
}

type (
	note struct {
		Text string `json:"text"`
	}
	stored struct {
		ID int64 `json:"id"`
	}
	query struct {
		Query string `json:"query"`
		Limit int    `json:"limit,omitempty"`
	}
	results struct {
		Memories []memory `json:"memories"`
	}
)

func serve(s *store) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "fts5"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "memory_write", Description: "Store a note."},
		func(_ context.Context, _ *mcp.CallToolRequest, n note) (*mcp.CallToolResult, stored, error) {
			id, err := s.write(n.Text)
			return nil, stored{id}, err
		})
	mcp.AddTool(server, &mcp.Tool{Name: "memory_search", Description: "Find the notes that best match a query."},
		func(_ context.Context, _ *mcp.CallToolRequest, q query) (*mcp.CallToolResult, results, error) {
			found, err := s.search(q.Query, cmp.Or(q.Limit, 5))
			return nil, results{found}, err
		})
	return server.Run(context.Background(), &mcp.StdioTransport{})
}
