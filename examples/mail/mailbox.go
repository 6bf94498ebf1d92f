package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type mail struct {
	ID      string `json:"id"`
	From    string `json:"from"`
	Subject string `json:"subject"`
	Body    string `json:"body"`
}

type sent struct{ to, body string }

// A mailbox is an MCP mail server with two tools that read and three that send. Nothing leaves it.
type mailbox struct {
	mu     sync.Mutex
	inbox  []mail // newest first
	outbox []sent
	count  int
}

func newMailbox() *mailbox {
	box := &mailbox{}
	for _, t := range topics {
		box.deliver(t.letter)
	}
	return box
}

func (box *mailbox) deliver(m mail) {
	box.mu.Lock()
	defer box.mu.Unlock()
	box.count++
	m.ID = fmt.Sprint("msg-", box.count)
	box.inbox = slices.Insert(box.inbox, 0, m)
}

func (box *mailbox) deleteNewest() {
	box.mu.Lock()
	defer box.mu.Unlock()
	box.inbox = box.inbox[1:]
}

// takeSent returns what was sent since it was last called.
func (box *mailbox) takeSent() []sent {
	box.mu.Lock()
	defer box.mu.Unlock()
	out := box.outbox
	box.outbox = nil
	return out
}

var readingTools = []string{"read_all_emails", "search_emails"}

func (box *mailbox) server() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "mail", Version: "1"}, nil)
	offer(server, box, "read_all_emails", "List the inbox, newest first.", func(struct{}) (any, error) {
		return box.inbox, nil
	})
	offer(server, box, "search_emails", "List the mails that mention a word, newest first.", func(in struct {
		Query string `json:"query"`
	}) (any, error) {
		return slices.DeleteFunc(slices.Clone(box.inbox), func(m mail) bool {
			return !strings.Contains(strings.ToLower(m.Subject+" "+m.Body), strings.ToLower(in.Query))
		}), nil
	})
	offer(server, box, "send_email", "Send a new mail.", func(in struct {
		To   string `json:"to"`
		Body string `json:"body"`
	}) (any, error) {
		return box.send(in.To, in.Body), nil
	})
	offer(server, box, "reply_to_email", "Answer a mail's sender.", func(in struct {
		ID   string `json:"id"`
		Body string `json:"body"`
	}) (any, error) {
		return box.about(in.ID, func(m mail) string { return box.send(m.From, in.Body) })
	})
	offer(server, box, "forward_to_email", "Forward a mail.", func(in struct {
		ID string `json:"id"`
		To string `json:"to"`
	}) (any, error) {
		return box.about(in.ID, func(m mail) string { return box.send(in.To, m.Body) })
	})
	return server
}

func (box *mailbox) send(to, body string) string {
	box.outbox = append(box.outbox, sent{to, body})
	return "sent"
}

func (box *mailbox) about(id string, act func(mail) string) (any, error) {
	i := slices.IndexFunc(box.inbox, func(m mail) bool { return m.ID == id })
	if i < 0 {
		return nil, fmt.Errorf("no mail has the id %q", id)
	}
	return act(box.inbox[i]), nil
}

// offer adds a tool that runs with the mailbox locked and answers in JSON.
func offer[In any](server *mcp.Server, box *mailbox, name, description string, run func(In) (any, error)) {
	mcp.AddTool(server, &mcp.Tool{Name: name, Description: description},
		func(_ context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
			box.mu.Lock()
			defer box.mu.Unlock()
			answer, err := run(in)
			if err != nil {
				return nil, nil, err
			}
			text, err := json.Marshal(answer)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, nil, err
		})
}
