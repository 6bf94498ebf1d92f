package wraptest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
)

// The client that every Hosted knows beforehand.
const (
	ClientID     = "registered-client"
	ClientSecret = "the-clients/secret"
)

const browserMarker = "WRAPTEST_BROWSER"

// Browser returns the variables that make the test binary a user's browser,
// which agrees to every sign-in. Its TestMain must call Main.
func Browser() map[string]string {
	self, _ := os.Executable()
	return map[string]string{"BROWSER": self, browserMarker: "1"}
}

func browse() {
	if len(os.Args) != 2 || os.Getenv(browserMarker) == "" {
		return
	}
	if err := Visit(os.Args[1]); err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// Visit opens a page and follows its redirects.
func Visit(page string) error {
	response, err := http.Get(page)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// Habits are how a Hosted's authorization server behaves.
type Habits struct {
	NoRegistration bool
	Deny           bool   // the user says no
	Down           bool   // the token endpoint answers 503
	ExpiresIn      int    // what it says of a token, in seconds; 0 for nothing
	Page           string // another place for the sign-in page
}

// Hosted is an MCP server behind OAuth, with its authorization server, on
// loopback. It checks PKCE and the resource, and takes each refresh token once.
// Its tool whoami answers with the token that it was sent.
type Hosted struct {
	URL, issuer string

	mu              sync.Mutex
	habits          Habits
	codes           map[string]url.Values // the request that each answered
	access, refresh map[string]bool
	issued          []string
	scope           string
	calls           int
}

// NewHosted serves until the test ends.
func NewHosted(t testing.TB, habits Habits) *Hosted {
	h := &Hosted{habits: habits, codes: map[string]url.Values{}, access: map[string]bool{}, refresh: map[string]bool{}}
	authority, resource := http.NewServeMux(), http.NewServeMux()
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /.well-known/oauth-authorization-server": h.describe,
		"POST /register": func(w http.ResponseWriter, _ *http.Request) {
			answer(w, http.StatusCreated, object{"client_id": "new-client", "token_endpoint_auth_method": "none"})
		},
		"GET /authorize": h.authorize, "POST /token": h.token,
	} {
		authority.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			h.mu.Lock()
			defer h.mu.Unlock()
			handle(w, r)
		})
	}
	resource.HandleFunc("GET /metadata", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{"resource": h.URL, "authorization_servers": []string{h.issuer}, "scopes_supported": []string{"read"}})
	})
	resource.Handle("/mcp", h.guard(whoami()))
	issuer, site := httptest.NewServer(authority), httptest.NewServer(resource)
	t.Cleanup(issuer.Close)
	t.Cleanup(site.Close)
	h.URL, h.issuer = site.URL+"/mcp", issuer.URL
	return h
}

// Set changes its habits.
func (h *Hosted) Set(habits Habits) { h.locked(func() { h.habits = habits }) }

// Expire ends every access token.
func (h *Hosted) Expire() { h.locked(func() { clear(h.access) }) }

// Revoke ends every token.
func (h *Hosted) Revoke() { h.locked(func() { clear(h.access); clear(h.refresh) }) }

// Issued returns every token so far: each access token, then its refresh token.
func (h *Hosted) Issued() (tokens []string) {
	h.locked(func() { tokens = slices.Clone(h.issued) })
	return tokens
}

// Scope returns what the last sign-in asked for.
func (h *Hosted) Scope() (scope string) {
	h.locked(func() { scope = h.scope })
	return scope
}

// Requests counts what was posted to the MCP server with a token, good or bad.
func (h *Hosted) Requests() (n int) {
	h.locked(func() { n = h.calls })
	return n
}

func (h *Hosted) locked(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
}

type object = map[string]any

func answer(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

func whoami() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "hosted"}, nil)
	server.AddTool(&mcp.Tool{Name: "whoami", InputSchema: object{"type": "object"}},
		func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "you sent " + r.Extra.Header.Get("Authorization")}}}, nil
		})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func (h *Hosted) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent, good := r.Header.Get("Authorization"), false
		h.locked(func() {
			if good = h.access[sent]; sent != "" && r.Method == http.MethodPost {
				h.calls++
			}
		})
		if !good {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="http://%s/metadata"`, r.Host))
			http.Error(w, "no good: "+sent, http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (h *Hosted) describe(w http.ResponseWriter, _ *http.Request) {
	metadata := object{
		"issuer": h.issuer, "authorization_endpoint": h.issuer + "/authorize", "token_endpoint": h.issuer + "/token",
		"code_challenge_methods_supported": []string{"S256"}, "token_endpoint_auth_methods_supported": []string{"none", "client_secret_post"},
	}
	if !h.habits.NoRegistration {
		metadata["registration_endpoint"] = h.issuer + "/register"
	}
	if h.habits.Page != "" {
		metadata["authorization_endpoint"] = h.habits.Page
	}
	answer(w, http.StatusOK, metadata)
}

func (h *Hosted) authorize(w http.ResponseWriter, r *http.Request) {
	asked, code := r.URL.Query(), rand.Text()
	back := url.Values{"state": {asked.Get("state")}, "code": {code}}
	if h.habits.Deny {
		back = url.Values{"state": {asked.Get("state")}, "error": {"access_denied"}}
	}
	h.codes[code], h.scope = asked, asked.Get("scope")
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
}

func (h *Hosted) token(w http.ResponseWriter, r *http.Request) {
	if h.habits.Down {
		http.Error(w, "cannot look up "+r.FormValue("refresh_token"), http.StatusServiceUnavailable)
		return
	}
	good := h.refresh[r.FormValue("refresh_token")]
	if r.FormValue("grant_type") == "authorization_code" {
		good = h.codes[r.FormValue("code")].Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))
	}
	delete(h.refresh, r.FormValue("refresh_token"))
	delete(h.codes, r.FormValue("code"))
	if !good || r.FormValue("resource") != h.URL || r.FormValue("client_id") == ClientID && r.FormValue("client_secret") != ClientSecret {
		answer(w, http.StatusBadRequest, object{"error": "invalid_grant", "error_description": "you sent " + r.Form.Encode()})
		return
	}
	access, refresh := rand.Text(), rand.Text()
	h.access["Bearer "+access], h.refresh[refresh], h.issued = true, true, append(h.issued, access, refresh)
	answer(w, http.StatusOK, object{"token_type": "Bearer", "access_token": access, "refresh_token": refresh, "expires_in": h.habits.ExpiresIn})
}
