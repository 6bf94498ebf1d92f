package wrap

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/internal/extern/child"
)

var implementation = &mcp.Implementation{Name: "witan", Version: "1"}

// session is one life of a server.
type session struct {
	*link
	spec   Spec
	client *mcp.ClientSession
}

// connect tries the handshake that nearly every server knows before the newer
// one, since some old servers hang or die on a method that they do not know.
func connect(ctx context.Context, spec Spec) (*session, error) {
	s, refused, err := handshake(ctx, spec, "2025-11-25")
	if refused {
		if s, _, newer := handshake(ctx, spec, ""); newer == nil {
			return s, nil
		}
	}
	return s, err
}

func handshake(ctx context.Context, spec Spec, version string) (_ *session, refused bool, err error) {
	s := &session{link: newLink(), spec: spec}
	if spec.URL != "" {
		s.Connection, err = dial(s.life, spec, s.link)
	} else {
		s.secrets = child.Values(spec.Env)
		s.Connection, err = startProcess(spec, &s.noise)
	}
	if err != nil {
		return nil, false, err
	}
	context.AfterFunc(s.life, func() { s.Connection.Close() })
	client := mcp.NewClient(implementation, &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{}, // no roots, sampling or elicitation
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
	})
	err = s.bounded(ctx, func(ctx context.Context) (err error) {
		s.client, err = client.Connect(ctx, s.link, &mcp.ClientSessionOptions{ProtocolVersion: version})
		return err
	})
	if err != nil {
		s.Close()
		return nil, s.fault() == nil && !errors.Is(err, errTimeout) && !errors.Is(err, ErrSignIn) && ctx.Err() == nil, err
	}
	return s, false, nil
}

// bounded runs an SDK call under the time-out, and words its failure for the owner.
func (s *session) bounded(ctx context.Context, call func(context.Context) error) (err error) {
	timed, stop := s.spec.withTimeout(ctx)
	defer stop()
	ctx, cancel := context.WithCancel(timed)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	defer recoverAs(&err) // the SDK trusts a server's messages more than we do
	switch err = call(ctx); {
	case err == nil:
		return nil
	case errors.Is(err, ErrSignIn):
		needed, _ := errors.AsType[signInError](err)
		return needed
	case s.fault() != nil:
		err = s.fault()
	case errors.Is(context.Cause(timed), errTimeout):
		return s.noise.words.Explain(context.Cause(timed), s.secrets...)
	case timed.Err() != nil:
		return context.Cause(timed)
	case errors.Is(err, context.Canceled) && s.status.Load() != 0: // the SDK closed the link for it
		return fmt.Errorf("the server answered HTTP %d %s", s.status.Load(), http.StatusText(int(s.status.Load())))
	}
	secrets := slices.Concat(s.secrets, s.spec.signIn.secrets())
	worded := errors.New(clip(child.Redact(err.Error(), secrets...), 600))
	if message, ok := serversMessage(err); ok {
		return errorAnswer{worded, clip(child.Redact(message, secrets...), maxOutput)}
	}
	return worded
}

// raw returns the result of an SDK call as the server sent it, but for any token that it echoed.
func (s *session) raw(ctx context.Context, call func(context.Context) error) (json.RawMessage, error) {
	result := make(chan json.RawMessage, 1)
	err := s.bounded(context.WithValue(ctx, resultKey{}, result), call)
	select {
	case raw := <-result:
		if tokens := s.spec.signIn.secrets(); len(tokens) > 0 {
			raw = json.RawMessage(child.Redact(string(raw), tokens...))
		}
		return raw, nil
	default:
		return nil, cmp.Or(err, errors.New("the server's answer was empty"))
	}
}

func (s *session) list(ctx context.Context) (Listing, error) {
	listing := Listing{Tools: []Tool{}, Refused: []Refusal{}}
	// One time-out for all pages, or a slow server could stretch it by paging.
	ctx, cancel := s.spec.withTimeout(ctx)
	defer cancel()
	cursor, count, size := "", 0, 0
	for count <= maxTools {
		raw, err := s.raw(ctx, func(ctx context.Context) error {
			_, err := s.client.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
			return err
		})
		if err != nil {
			return Listing{}, err
		}
		if size += len(raw); size > maxMessage {
			return Listing{}, fmt.Errorf("the server's list of tools is over the limit of %d MiB", maxMessage>>20)
		}
		var page struct {
			Tools      []json.RawMessage
			NextCursor string
		}
		if err := json.Unmarshal(raw, &page); err != nil {
			return Listing{}, fmt.Errorf("the server's list of tools is malformed: %w", err)
		}
		if count += max(len(page.Tools), 1); count > maxTools {
			break
		}
		for _, entry := range page.Tools {
			listing.add(entry)
		}
		if cursor = page.NextCursor; cursor == "" {
			return listing, nil
		}
	}
	return Listing{}, fmt.Errorf("the server lists more than %d tools", maxTools)
}

func (s *session) call(ctx context.Context, tool string, arguments json.RawMessage) (Output, error) {
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	raw, err := s.raw(context.WithValue(ctx, onceKey{}, true), func(ctx context.Context) error {
		_, err := s.client.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		return err
	})
	if answer, ok := errors.AsType[errorAnswer](err); ok {
		return answer.output(), err
	} else if err != nil {
		return Output{}, err
	}
	return output(raw)
}
