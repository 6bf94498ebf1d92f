package api

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/registry"
)

var (
	// ErrToken means that a request's token is missing, unknown or revoked.
	ErrToken = errors.New("the token is missing or not valid")
	// ErrRole means that a valid token was shown to the other role's route.
	ErrRole = errors.New("that token is not for this route")
)

func init() {
	explain(ErrToken, http.StatusUnauthorized, "bad_token",
		"send Authorization: Bearer TOKEN; the owner's is in owner.token in the home, and an agent's comes from: peer agent add")
	explain(ErrRole, http.StatusForbidden, "wrong_role", "the owner's routes take the owner's token, and an agent's routes an agent's; a request takes the owner's or a front end's")
}

// role is whose credential a route takes. The owner can also do what a front end can, and no other route takes two.
type role string

const (
	ownerRole    role = "owner"
	agentRole    role = "agent"
	frontEndRole role = "front-end"
)

// A caller is all that a token lets its bearer reach.
type caller interface {
	*owner.Owner | planner | frontEnd
}

// planner is an agent that has shown its token.
type planner struct {
	agent gate.Agent
	node  *node.Node
}

// frontEnd is whoever has shown a token that can vouch for a user's words.
type frontEnd struct {
	registry.Agent
	who  decide.Principal
	node *node.Node
}

func roleOf[C caller]() role {
	switch any(*new(C)).(type) {
	case planner:
		return agentRole
	case frontEnd:
		return frontEndRole
	}
	return ownerRole
}

type callerKey struct{}

// callerOf returns who made a request that [Server.admit] has let in.
func callerOf[C caller](ctx context.Context) C { return ctx.Value(callerKey{}).(C) }

// authenticate returns the caller whose token r bears, and its role.
func (s *Server) authenticate(r *http.Request) (any, role, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") || token == "" {
		return nil, "", ErrToken
	}
	if subtle.ConstantTimeCompare([]byte(token), []byte(s.node.Home.OwnerToken)) == 1 {
		o, err := owner.As(s.node, decide.Owner)
		return o, ownerRole, err
	}
	agent, err := s.node.Authenticate(token)
	if errors.Is(err, registry.ErrUnknownToken) {
		err = ErrToken
	}
	if agent.FrontEnd {
		return frontEnd{agent, decide.Principal{Role: decide.FrontEnd, Name: agent.Name}, s.node}, frontEndRole, err
	}
	return planner{agent.Agent, s.node}, agentRole, err
}

// admit checks a request's credential before any of its body is read.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, who role) (*http.Request, bool) {
	if who == "" {
		return r, true
	}
	c, actual, err := s.authenticate(r)
	if actual == ownerRole && who == frontEndRole {
		c = frontEnd{who: decide.Owner, node: s.node}
	} else if err == nil && actual != who {
		err = ErrRole
	}
	if err != nil {
		w.Header().Set("WWW-Authenticate", `Bearer realm="witan"`)
		refuse(w, Explain(s.refusal(route{id: "authenticate", role: agentRole}, err)))
		return nil, false
	}
	return r.WithContext(context.WithValue(r.Context(), callerKey{}, c)), true
}

// traced gives an operation a span, which holds its name and status and never its URL.
func (s *Server) traced(id string) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		inner, span := s.node.Traces.Start(ctx.Context(), id, ctx.Header("traceparent"))
		if span == nil {
			next(ctx)
			return
		}
		if p, ok := inner.Value(callerKey{}).(planner); ok {
			span.Set("witan.agent", p.agent.Name)
		}
		ctx = huma.WithContext(ctx, inner)
		next(ctx)
		span.Set("witan.status", strconv.Itoa(ctx.Status()))
		s.node.Traces.End(span, ctx.Status() >= http.StatusInternalServerError)
	}
}

func (s *Server) require(who role) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		if r, ok := s.admit(w, r, who); ok && s.overRate(r.Context()) {
			w.Header().Set("Retry-After", "1")
			refuse(w, Explain(ErrRate))
		} else if ok {
			next(huma.WithContext(ctx, r.Context()))
		}
	}
}
