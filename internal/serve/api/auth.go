package api

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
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
	explain(ErrRole, http.StatusForbidden, "wrong_role", "the owner's routes take the owner's token, and an agent's routes an agent's")
}

func (s *Server) authenticate(r *http.Request, who role) (context.Context, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") || token == "" {
		return nil, ErrToken
	}
	ctx, actual := r.Context(), owner
	if subtle.ConstantTimeCompare([]byte(token), []byte(s.node.Home.OwnerToken)) != 1 {
		var err error
		if ctx, err = authenticateAgent(ctx, s.node, token); err != nil {
			return nil, err
		}
		actual = agent
	}
	if actual != who {
		return nil, ErrRole
	}
	return ctx, nil
}

// admit checks a request's credential before any of its body is read.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, who role) (*http.Request, bool) {
	if who == "" {
		return r, true
	}
	ctx, err := s.authenticate(r, who)
	if err != nil {
		w.Header().Set("WWW-Authenticate", `Bearer realm="witan"`)
		refuse(w, Explain(s.refusal(route{id: "authenticate", role: agent}, err)))
		return nil, false
	}
	return r.WithContext(ctx), true
}

func (s *Server) require(who role) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		if r, ok := s.admit(w, r, who); ok {
			next(huma.WithContext(ctx, r.Context()))
		}
	}
}
