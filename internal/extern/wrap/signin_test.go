package wrap

import (
	"errors"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/witan/witan/internal/extern/wrap/wraptest"
)

func agree(t *testing.T) func(string) {
	return func(page string) {
		if err := wraptest.Visit(page); err != nil {
			t.Error(err)
		}
	}
}

// signedIn starts a server at hosted. Saved always holds the latest grant.
func signedIn(t *testing.T, hosted *wraptest.Hosted) (w wrapped, saved *Grant) {
	t.Helper()
	spec := Spec{URL: hosted.URL}
	grant, err := Authorize(t.Context(), spec, agree(t))
	if err != nil {
		t.Fatal(err)
	}
	return start(t, spec.With(NewSignIn("shop", grant, func(g Grant) error { grant = g; return nil }))), &grant
}

func wantNoTokens(t *testing.T, hosted *wraptest.Hosted, text string) {
	t.Helper()
	for _, token := range hosted.Issued() {
		if strings.Contains(text, token) {
			t.Errorf("a token is in %s", text)
		}
	}
}

func TestATokenIsInNoOutput(t *testing.T) {
	hosted := wraptest.NewHosted(t, wraptest.Habits{})
	w, _ := signedIn(t, hosted)
	out, err := w.Call(t.Context(), w.tool("whoami"), nil)
	if err != nil || out.Text != "you sent Bearer [hidden]" {
		t.Errorf("got %q, %v", out.Text, err)
	}
	wantNoTokens(t, hosted, string(out.Result))
}

func TestATokenAboutToExpireIsRenewedBeforeACall(t *testing.T) {
	hosted := wraptest.NewHosted(t, wraptest.Habits{ExpiresIn: 1})
	w, saved := signedIn(t, hosted)
	hosted.Set(wraptest.Habits{ExpiresIn: 3600})
	hosted.Expire()
	before := len(hosted.Issued())
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			if _, err := w.run("whoami", ""); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	if issued := hosted.Issued(); len(issued) != before+2 || saved.RefreshToken != issued[before+1] {
		t.Errorf("want one renewal, and saved: %d tokens became %d", before, len(issued))
	}
}

func TestARefusedTokenIsRenewedButNoCallIsSentTwice(t *testing.T) {
	hosted := wraptest.NewHosted(t, wraptest.Habits{})
	w, _ := signedIn(t, hosted)
	hosted.Expire()
	session := w.session
	if _, err := w.List(t.Context()); err != nil || w.session != session {
		t.Fatalf("a renewal must not cost the session: %v", err)
	}
	hosted.Expire()
	before := hosted.Requests()
	out, err := w.session.call(t.Context(), "whoami", nil)
	if wantError(t, err, "renewed for the next call"); hosted.Requests() != before+1 || out.Result != nil {
		t.Errorf("%d requests gave %s", hosted.Requests()-before, out.Result)
	}
	if _, err := w.run("whoami", ""); err != nil {
		t.Error(err)
	}
}

func TestOnlyARefusedRenewalNeedsTheOwner(t *testing.T) {
	hosted := wraptest.NewHosted(t, wraptest.Habits{})
	w, _ := signedIn(t, hosted)
	hosted.Expire()
	hosted.Set(wraptest.Habits{Down: true})
	_, err := w.List(t.Context())
	if wantError(t, err, "will try again"); errors.Is(err, ErrSignIn) {
		t.Errorf("an outage gave %v", err)
	}
	wantNoTokens(t, hosted, err.Error())
	hosted.Set(wraptest.Habits{})
	if _, err := w.List(t.Context()); err != nil {
		t.Fatal(err)
	}

	hosted.Revoke()
	out, err := w.Call(t.Context(), w.tool("whoami"), nil)
	if wantError(t, err, "peer tool sign-in shop"); !errors.Is(err, ErrSignIn) || out.Result != nil {
		t.Errorf("a lapse gave %s, %v", out.Result, err)
	}
	wantNoTokens(t, hosted, err.Error())
}

func TestTheOwnersOwnHeaderIsNeverReplacedByASignIn(t *testing.T) {
	spec := Spec{URL: wraptest.NewHosted(t, wraptest.Habits{}).URL, Headers: []string{"authorization: Bearer mistyped"}}
	_, err := Inspect(t.Context(), spec.With(NewSignIn("shop", Grant{}, nil)))
	if wantError(t, err, "Unauthorized"); errors.Is(err, ErrSignIn) {
		t.Errorf("got %v", err)
	}
}

func TestAFailedSignInIsExplained(t *testing.T) {
	t.Setenv("SECRET", "a-wrong/secret")
	for want, c := range map[string]struct {
		habits wraptest.Habits
		oauth  OAuth
	}{
		"access_denied":      {habits: wraptest.Habits{Deny: true}},
		"registration":       {habits: wraptest.Habits{NoRegistration: true}},
		"not at an https://": {habits: wraptest.Habits{Page: "file://localhost/page"}},
		"invalid_grant":      {oauth: OAuth{ClientID: wraptest.ClientID, SecretEnv: "SECRET"}},
		"ABSENT is not set":  {oauth: OAuth{ClientID: wraptest.ClientID, SecretEnv: "ABSENT"}},
		"loopback URL":       {oauth: OAuth{Redirect: "http://127.0.0.1/callback"}},
	} {
		_, err := Authorize(t.Context(), Spec{URL: wraptest.NewHosted(t, c.habits).URL, OAuth: c.oauth}, agree(t))
		if wantError(t, err, want); strings.Contains(err.Error(), "a-wrong") {
			t.Errorf("the secret is in %v", err)
		}
	}
}

func TestTokensTravelOnlyEncryptedOrOnLoopback(t *testing.T) {
	for place, want := range map[string]bool{
		"https://shop.example": true, "http://localhost:1": true, "http://[::1]:1": true,
		"http://shop.example": false, "http://localhost.example": false, "ftp://localhost": false,
	} {
		if u, _ := url.Parse(place); private(u) != want {
			t.Errorf("%s: want %t", place, want)
		}
	}
}

func TestAStrayVisitDoesNotEndASignIn(t *testing.T) {
	hosted := wraptest.NewHosted(t, wraptest.Habits{})
	_, err := Authorize(t.Context(), Spec{URL: hosted.URL + "?key=a-secret-key"}, func(page string) {
		if strings.Contains(page, "a-secret-key") {
			t.Errorf("the key is in %s", page)
		}
		u, _ := url.Parse(page)
		agree(t)(u.Query().Get("redirect_uri") + "?state=another&error=access_denied")
		agree(t)(page)
	})
	if err != nil {
		t.Error(err)
	}
}
