package console_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/serve/api"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A site is a peer's API with one browser signed in. The tests in real Chromium are in e2e.
type site struct {
	node    *node.Node
	server  *api.Server
	browser *http.Client
	base    string
	elapsed atomic.Int64
}

func newSite(t testing.TB) *site {
	s := &site{browser: &http.Client{Jar: must(cookiejar.New(nil))}}
	s.node = must(node.Open(must(home.InMemory(nil)), node.Options{Now: func() time.Time { return time.Now().Add(time.Duration(s.elapsed.Load())) }}))
	web := httptest.NewUnstartedServer(nil)
	s.server = api.NewServer(s.node, api.Options{URL: "http://" + web.Listener.Addr().String()})
	web.Config.Handler = s.server
	web.Start()
	t.Cleanup(func() {
		web.Close()
		_ = s.node.Close()
	})
	s.signIn(t)
	return s
}

func (s *site) signIn(t testing.TB) {
	landed := must(s.browser.Get(s.link(t)))
	defer landed.Body.Close()
	s.base = strings.TrimSuffix(landed.Request.URL.String(), "review")
}

func (s *site) link(t testing.TB) string {
	return must(api.SignIn.Call(t.Context(), s.server.Client(s.node.Home.OwnerToken), api.None{})).URL
}

func fetch(client *http.Client, method, address string, form url.Values, headers ...string) (int, string) {
	request := must(http.NewRequest(method, address, strings.NewReader(form.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(headers, 2) {
		if request.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			request.Host = pair[1]
		}
	}
	response := must(client.Do(request))
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// waitingNote queues a note, and returns the form that accepts it.
func (s *site) waitingNote(t testing.TB) url.Values {
	agent := must(s.node.Gate.Conversation(gate.Agent{Name: "coder"}, gate.Session{ID: "1"}))
	must(agent.Do(t.Context(), gate.Op{Op: gate.Write, Text: "The card fee is waived for the first year on every account"}))
	return s.form("review", url.Values{"verdict": {"accept"}})
}

// form adds a page's hidden fields to values.
func (s *site) form(page string, values url.Values) url.Values {
	_, html := fetch(s.browser, "GET", s.base+page, nil)
	for _, field := range regexp.MustCompile(`type="hidden" name="(\w+)" value="(\w*)"`).FindAllStringSubmatch(html, -1) {
		values.Set(field[1], field[2])
	}
	return values
}

func TestOnlyTheSignedInBrowserCanDecide(t *testing.T) {
	s := newSite(t)
	accept := s.waitingNote(t)
	token := must(s.node.Registry.AddAgent(gate.Agent{Name: "coder"})).Token
	unshown := url.Values{"id": accept["id"], "verdict": {"accept"}}
	for name, attempt := range map[string]struct {
		client  *http.Client
		form    url.Values
		headers []string
		want    int
	}{
		"no cookie":              {http.DefaultClient, accept, nil, 401},
		"an agent's token":       {http.DefaultClient, accept, []string{"Authorization", "Bearer " + token, "Cookie", "witan-console=" + token}, 401},
		"a page on another port": {s.browser, accept, []string{"Sec-Fetch-Site", "same-site"}, 403},
		"a rebound name":         {s.browser, accept, []string{"Host", "evil.example"}, 421},
		"a pane never shown":     {s.browser, unshown, nil, 409},
	} {
		if got, _ := fetch(attempt.client, "POST", s.base+"decide", attempt.form, attempt.headers...); got != attempt.want {
			t.Errorf("%s: status %d, want %d", name, got, attempt.want)
		}
	}
	if _, err := api.SignIn.Call(t.Context(), s.server.Client(token), api.None{}); err == nil {
		t.Error("an agent got a sign-in link")
	}
	if must(s.node.Gate.Waiting()) != 1 {
		t.Fatal("the note was decided")
	}
	for _, want := range []int{200, 409} {
		if got, body := fetch(s.browser, "POST", s.base+"decide", accept); got != want {
			t.Fatalf("status %d, want %d: %s", got, want, body)
		}
	}
}

func TestLinksWorkOnceAndSessionsExpire(t *testing.T) {
	s := newSite(t)
	used, old := s.link(t), s.link(t)
	expect := func(what, address string, want int) {
		t.Helper()
		if got, body := fetch(s.browser, "GET", address, nil); got != want || want == 401 && !strings.Contains(body, "peer console") {
			t.Errorf("%s: status %d, want %d", what, got, want)
		}
	}
	expect("a new link", used, 200)
	expect("a used link", used, 401)
	s.elapsed.Store(int64(11 * time.Minute))
	expect("an old link", old, 401)
	expect("a young session", s.base+"library", 200)
	for day, want := range []int{29: 200, 58: 200, 89: 401} {
		if s.elapsed.Store(int64(day) * int64(24*time.Hour)); want != 0 {
			expect(fmt.Sprint("a session on day ", day), s.base+"account", want)
		}
	}
}

func TestCookieGoesNowhereElseAndPagesCannotBeFramed(t *testing.T) {
	s := newSite(t)
	for _, path := range []string{"/", "/console/", "/v1/status"} {
		if cookies := s.browser.Jar.Cookies(&url.URL{Scheme: "http", Host: "127.0.0.1:1", Path: path}); len(cookies) > 0 {
			t.Errorf("another port's %s would be sent the cookie", path)
		}
	}
	response := must(s.browser.Get(s.base + "review"))
	defer response.Body.Close()
	policy := response.Header.Get("Content-Security-Policy")
	if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestRevokeRefusesAnOutdatedPreview(t *testing.T) {
	s := newSite(t)
	must(s.node.Gate.As(decide.Owner).Import("forum", "", []gate.Piece{{Text: "one"}}))
	previewed := s.form("revoke?target=forum", url.Values{})
	must(s.node.Gate.As(decide.Owner).Import("forum", "", []gate.Piece{{Text: "two"}}))
	if got, _ := fetch(s.browser, "POST", s.base+"revoke", previewed); got != 409 {
		t.Fatalf("status %d", got)
	}
}

func TestABlockDecidedInAnotherTabIsNotDecidedAgain(t *testing.T) {
	for _, verdicts := range [][2]string{{"accept", "accept"}, {"accept", "reject"}, {"reject", "accept"}} {
		s := newSite(t)
		must(s.node.Gate.As(decide.Owner).Import("forum", "", []gate.Piece{{Text: "one"}}))
		form := s.form("review?source=forum", url.Values{})
		for i, want := range []int{200, 409} {
			form.Set("verdict", verdicts[i])
			if got, body := fetch(s.browser, "POST", s.base+"decide", form); got != want {
				t.Errorf("%v, answer %d: status %d, want %d: %s", verdicts, i, got, want, body)
			}
		}
		if _, html := fetch(s.browser, "GET", s.base+"review?source=forum", nil); !strings.Contains(html, "Nothing from this source is left") {
			t.Errorf("%v: the source is not shown as done", verdicts)
		}
	}
}

func TestAContradictionThatCameAfterThePaneMustBeSeen(t *testing.T) {
	s := newSite(t)
	must(s.node.Gate.As(decide.Owner).Import("forum", "", []gate.Piece{{Text: "The card fee is 90 euros"}}))
	accept := s.form("review?source=forum", url.Values{"verdict": {"accept"}})
	must(s.node.Gate.As(decide.Owner).Remember(gate.Memory{Text: "The card fee is 9 euros"}))
	if got, body := fetch(s.browser, "POST", s.base+"decide", accept); got != 409 {
		t.Fatalf("status %d: %s", got, body)
	}
	if _, html := fetch(s.browser, "GET", s.base+"review?source=forum", nil); !strings.Contains(html, "It contradicts") {
		t.Error("the contradiction is not shown")
	}
}

func TestEmptyPagesSayWhatToDoNext(t *testing.T) {
	s := newSite(t)
	for _, page := range []string{"review", "library", "community", "activity", "safety"} {
		if status, html := fetch(s.browser, "GET", s.base+page, nil); status != 200 || !strings.Contains(html, "</noscript>") || strings.Count(html, "<code>peer ") < 2 {
			t.Errorf("%s: status %d, or it names no command", page, status)
		}
	}
}

func TestSafetySaysOnceWhatIsWrongWithARule(t *testing.T) {
	s := newSite(t)
	for query, want := range map[string]string{"quorum=2&hostile=2": "mpossible parameters", "voters=100000": "at most 1000 voters"} {
		if _, html := fetch(s.browser, "GET", s.base+"safety?"+query, nil); strings.Count(html, want) != 1 {
			t.Errorf("%s: the page does not say %q once", query, want)
		}
	}
}
