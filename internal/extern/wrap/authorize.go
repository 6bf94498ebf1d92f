package wrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/witan/witan/internal/extern/child"
)

// OAuth says how to sign in to a server. Most need none of it, and it holds no secret.
type OAuth struct {
	ClientID  string   `json:"client_id,omitempty" doc:"A client registered beforehand. Without one, the peer registers itself."`
	SecretEnv string   `json:"client_secret_env,omitempty" doc:"The variable that holds that client's secret when the owner signs in."`
	Redirect  string   `json:"redirect,omitempty" doc:"The loopback URL that the browser returns to; by default one on a free port."`
	Scopes    []string `json:"scopes,omitempty" doc:"What to ask for; by default what the server names."`
}

func (o OAuth) isSet() bool { return o.ClientID+o.SecretEnv+o.Redirect != "" || len(o.Scopes) > 0 }

func (o OAuth) validate() error {
	if o.SecretEnv != "" && o.ClientID == "" {
		return errors.New("a client's secret needs its id")
	}
	_, err := o.redirect()
	return err
}

func (o OAuth) redirect() (*url.URL, error) {
	u, err := url.Parse(cmp.Or(o.Redirect, "http://127.0.0.1:0/callback"))
	if err != nil || u.Scheme != "http" || !onLoopback(u) || u.Port() == "" {
		return nil, errors.New("the redirect must be a loopback URL with a port, such as http://127.0.0.1:8123/callback")
	}
	return u, nil
}

func onLoopback(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname())
	return address.IsLoopback() || u.Hostname() == "localhost"
}

// private reports whether what is sent to u is hidden from the network.
func private(u *url.URL) bool { return u.Scheme == "https" || u.Scheme == "http" && onLoopback(u) }

// oauthClient follows no redirect, which would carry a secret to another place.
var oauthClient = &http.Client{
	Timeout:       oauthTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Authorize has the owner sign in to a server. It calls show with the page to
// open, and returns once their browser has come back to this process.
func Authorize(ctx context.Context, spec Spec, show func(page string)) (grant Grant, err error) {
	if !spec.signsIn() {
		return Grant{}, errors.New("only a server at a URL, with no Authorization header, takes a sign-in")
	}
	ctx, cancel := context.WithTimeout(ctx, signInWait)
	defer cancel()
	back, err := listenForBrowser(spec.OAuth)
	if err != nil {
		return Grant{}, err
	}
	defer back.close()
	config, err := spec.OAuth.config(back.url.String())
	if err != nil {
		return Grant{}, err
	}
	config.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		page, err := url.Parse(args.URL)
		if err != nil || !private(page) { // the system would open any scheme, with any program
			return nil, errors.New("the server's sign-in page is not at an https:// URL")
		}
		grant.Resource = page.Query().Get("resource")
		return back.await(ctx, page.Query().Get("state"), func() { show(page.String()) })
	}
	config.NewTokenSource = func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		grant.TokenURL, grant.AuthStyle = c.Endpoint.TokenURL, c.Endpoint.AuthStyle
		grant.ClientID, grant.ClientSecret = c.ClientID, c.ClientSecret
		grant = grant.with(token)
		return oauth2.StaticTokenSource(token), nil
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return Grant{}, err
	}
	request, refusal, err := challenge(ctx, spec)
	if err == nil {
		err = handler.Authorize(ctx, request, refusal)
	}
	if err != nil {
		why := child.Redact(withoutBody(err).Error(), os.Getenv(spec.OAuth.SecretEnv))
		return Grant{}, fmt.Errorf("the sign-in failed: %s", clip(why, 600))
	}
	return grant, nil
}

func (o OAuth) config(redirect string) (*auth.AuthorizationCodeHandlerConfig, error) {
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true,
		AcceptUnadvertisedIss: true, // it must still match
		Client:                &http.Client{Timeout: oauthTimeout},
	}
	if len(o.Scopes) > 0 {
		config.ScopeFilter = func([]string) []string { return o.Scopes }
	}
	if o.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Witan", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return config, nil
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: o.ClientID}
	if o.SecretEnv != "" {
		secret := os.Getenv(o.SecretEnv)
		if secret == "" {
			return nil, fmt.Errorf("the variable %s is not set; it must hold the client's secret while you sign in", o.SecretEnv)
		}
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: secret}
	}
	return config, nil
}

// challenge asks a server how to sign in. It returns a 401 whatever the status
// was, since some servers refuse only calls, and the SDK then looks in the usual places.
func challenge(ctx context.Context, spec Spec) (*http.Request, *http.Response, error) {
	// The query is left off: it may hold a key, and the URL goes to the authorization server.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, spec.String(), strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	if err != nil {
		return nil, nil, err
	}
	if !private(request.URL) {
		return nil, nil, errors.New("tokens would cross the network unencrypted; use the server's https:// URL")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := oauthClient.Do(request)
	if err != nil {
		return nil, nil, err
	}
	response.Body.Close()
	return request, &http.Response{StatusCode: http.StatusUnauthorized, Header: response.Header, Body: http.NoBody}, nil
}

// callback is the loopback address that the owner's browser comes back to.
type callback struct {
	url      *url.URL
	listener net.Listener
	server   http.Server
}

func listenForBrowser(o OAuth) (*callback, error) {
	u, err := o.redirect()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", u.Host)
	if err != nil {
		return nil, fmt.Errorf("the browser would have nowhere to return to: %w", err)
	}
	if u.Port() == "0" {
		u.Host = listener.Addr().String()
	}
	return &callback{url: u, listener: listener, server: http.Server{ReadHeaderTimeout: oauthTimeout}}, nil
}

// await calls begin, and returns the answer that carries state.
func (c *callback) await(ctx context.Context, state string, begin func()) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	c.server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Any web page can reach this port, and must not be able to end the wait.
		if r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the sign-in that Witan is waiting for.", http.StatusBadRequest)
			return
		}
		const page = "You can close this page, and go back to the terminal.\n"
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		fmt.Fprint(w, page)
		_ = http.NewResponseController(w).Flush() // before the server closes
		select {
		case answers <- r.URL.Query():
		default:
		}
	})
	go func() { _ = c.server.Serve(c.listener) }() // it ends with close
	begin()
	select {
	case answer := <-answers:
		if answer.Has("error") {
			return nil, fmt.Errorf("the authorization server answered %q", strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description")))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: state, Iss: answer.Get("iss")}, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("the browser did not come back: %w", ctx.Err())
	}
}

func (c *callback) close() {
	c.server.Close()
	c.listener.Close() // in case it was never served
}
