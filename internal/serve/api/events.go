package api

import (
	"context"
	"io"
	"net/http"
	"time"
)

// EventsPath serves server-sent events. Each is named "changed" and carries
// nothing: a listener then asks again for what it shows. One is sent on
// connecting, so a listener that reconnects has missed nothing.
const EventsPath = "/v1/events"

func init() {
	stream("events", EventsPath, "Hear when something has changed", "text/event-stream", serveEvents)
}

func serveEvents(s *Server, w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.draining, cancel)()
	send := func(text string) {
		if _, err := io.WriteString(w, text); err != nil || http.NewResponseController(w).Flush() != nil {
			cancel()
		}
	}
	changed := make(chan struct{})
	close(changed)
	for next := (<-chan struct{})(changed); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(eventKeepAlive):
			send(":\n\n")
		case <-next:
			next = s.node.NextChange()
			send("event: changed\ndata: {}\n\n")
			select {
			case <-ctx.Done():
			case <-time.After(eventGap):
			}
		}
	}
}
