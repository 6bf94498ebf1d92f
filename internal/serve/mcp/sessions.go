package mcp

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// sessions bounds one agent's open sessions. A client need not end its own, and
// the SDK keeps each until sessionIdle has passed.
type sessions struct {
	server *mcp.Server
	limit  int

	mu   sync.Mutex
	used map[string]time.Time // by id
}

func newSessions(server *mcp.Server) *sessions {
	s := &sessions{server: server, limit: maxSessions, used: map[string]time.Time{}}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			s.touch(request.GetSession().ID())
			return next(ctx, method, request)
		}
	})
	return s
}

func (s *sessions) touch(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.used[id] = time.Now(); len(s.used) > 2*s.limit {
		open := map[string]bool{}
		for session := range s.server.Sessions() {
			open[session.ID()] = true
		}
		maps.DeleteFunc(s.used, func(id string, _ time.Time) bool { return !open[id] })
	}
}

// makeRoom reports whether another session may open. At the limit it closes the
// one that has been idle longest, whose client is then told to begin again.
func (s *sessions) makeRoom() bool {
	open := slices.Collect(s.server.Sessions())
	if len(open) < s.limit {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var idlest *mcp.ServerSession
	oldest := time.Now().Add(-sessionSpare)
	for _, session := range open {
		if used, ok := s.used[session.ID()]; ok && !used.After(oldest) {
			idlest, oldest = session, used
		}
	}
	if idlest == nil {
		return false
	}
	delete(s.used, idlest.ID())
	go idlest.Close() // which waits for a call under way
	return true
}
