package wrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/witan/witan/internal/extern/child"
)

// ErrSignIn means that a server will not answer until the owner signs in.
var ErrSignIn = errors.New("the server needs you to sign in")

// Grant is what a sign-in leaves: the tokens, and all that it takes to renew them.
type Grant struct {
	AccessToken  string           `json:"access_token"`
	RefreshToken string           `json:"refresh_token,omitempty"`
	Expiry       time.Time        `json:"expiry,omitzero"`
	TokenURL     string           `json:"token_url"`
	Resource     string           `json:"resource"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
}

func (g Grant) with(token *oauth2.Token) Grant {
	g.AccessToken, g.Expiry = token.AccessToken, token.Expiry
	g.RefreshToken = cmp.Or(token.RefreshToken, g.RefreshToken)
	return g
}

// refresh goes through clientcredentials because oauth2.Config cannot name the
// resource when it refreshes, as MCP requires.
func (g Grant) refresh(ctx context.Context) (*oauth2.Token, error) {
	config := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}, "resource": {g.Resource}},
	}
	return config.Token(context.WithValue(ctx, oauth2.HTTPClient, oauthClient))
}

// withoutBody keeps a token endpoint's answer, which can hold tokens, out of an error.
func withoutBody(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the authorization server answered %.60q", cmp.Or(refusal.ErrorCode, refusal.Response.Status))
	}
	return err
}

// SignIn keeps a server's grant fresh. All that reach the server must share
// one, since a refresh token is often good only once. It is safe for concurrent use.
type SignIn struct {
	server string
	save   func(Grant) error

	turn          chan struct{} // held while the grant is replaced
	grant, former atomic.Pointer[Grant]
}

// NewSignIn begins with a grant, which is zero if the owner has not signed in,
// and gives each later one to save. Server is the name that its errors use.
func NewSignIn(server string, grant Grant, save func(Grant) error) *SignIn {
	s := &SignIn{server: server, save: save, turn: make(chan struct{}, 1)}
	s.grant.Store(&grant)
	s.former.Store(&grant)
	return s
}

// Set replaces the grant with that of a new sign-in.
func (s *SignIn) Set(grant Grant) error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	return s.replace(grant)
}

// replace keeps a grant even if it cannot be saved, since the one before may be spent.
func (s *SignIn) replace(grant Grant) error {
	s.former.Store(s.grant.Swap(&grant))
	if err := s.save(grant); err != nil {
		return fmt.Errorf("the sign-in cannot be saved: %w", err)
	}
	return nil
}

// secrets are what the server could echo: an answer may quote a token that has since been renewed.
func (s *SignIn) secrets() (secrets []string) {
	if s == nil {
		return nil
	}
	for _, g := range []*Grant{s.grant.Load(), s.former.Load()} {
		for _, secret := range []string{g.AccessToken, g.RefreshToken, g.ClientSecret} {
			if secret != "" {
				secrets = append(secrets, secret, strings.ReplaceAll(secret, "/", `\/`)) // as some JSON has it
			}
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// signInError is ErrSignIn, with why and the command that mends it.
type signInError struct{ server, why string }

func (e signInError) Error() string {
	return fmt.Sprintf("%v (%s); run: peer tool sign-in %s", ErrSignIn, e.why, e.server)
}

func (signInError) Unwrap() error { return ErrSignIn }

// renew returns a newer grant than stale.
func (s *SignIn) renew(ctx context.Context, stale *Grant) (*Grant, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if current := s.grant.Load(); current != stale {
		return current, nil
	}
	// It outlives its caller: an answer that nobody read would lose the only good refresh token.
	token, err := stale.refresh(context.WithoutCancel(ctx))
	if err == nil {
		err = s.replace(stale.with(token))
		return s.grant.Load(), err
	}
	why := child.Redact(withoutBody(err).Error(), s.secrets()...)
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	if answered && refusal.Response.StatusCode < http.StatusInternalServerError && refusal.Response.StatusCode != http.StatusTooManyRequests {
		return nil, signInError{s.server, "the last sign-in has lapsed: " + why}
	}
	return nil, fmt.Errorf("the sign-in could not be renewed, and a later call will try again: %s", why)
}

// onceKey marks the context of a request that must not be sent twice.
type onceKey struct{}

// send makes a request with the access token, which it renews if that is about
// to expire or is refused. It may change the request.
func (s *SignIn) send(request *http.Request) (_ *http.Response, err error) {
	ctx, grant := request.Context(), s.grant.Load()
	renewable := grant.RefreshToken != "" && request.Method == http.MethodPost // ending a session is not worth it
	if renewable && !grant.Expiry.IsZero() && time.Until(grant.Expiry) < renewBefore {
		if grant, err = s.renew(ctx, grant); err != nil {
			return nil, err
		}
		renewable = false
	}
	for ; ; renewable = false {
		if grant.AccessToken != "" {
			request.Header.Set("Authorization", "Bearer "+grant.AccessToken)
		}
		response, err := http.DefaultTransport.RoundTrip(request)
		if err != nil || response.StatusCode != http.StatusUnauthorized {
			return response, err
		}
		response.Body.Close()
		if !renewable {
			return nil, signInError{s.server, "it answered HTTP 401 Unauthorized"}
		}
		if grant, err = s.renew(ctx, grant); err != nil {
			return nil, err
		}
		if ctx.Value(onceKey{}) != nil {
			return nil, errors.New("the server refused its token, which has been renewed for the next call")
		}
		request = request.Clone(ctx)
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
}
