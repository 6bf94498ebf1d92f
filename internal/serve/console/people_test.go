package console_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/serve/api"
)

func (s *site) api() *api.Client { return s.server.Client(s.node.Home.OwnerToken) }

func (s *site) invite(t testing.TB, name string, role people.Role, namespaces ...string) string {
	return must(api.InvitePerson.Call(t.Context(), s.api(), people.Person{Name: name, Role: role, Namespaces: namespaces})).URL
}

// enter returns the site as a new browser sees it, after it has pressed an invitation's button.
func (s *site) enter(invitation string) *site {
	visitor := &site{node: s.node, server: s.server, browser: &http.Client{Jar: must(cookiejar.New(nil))}}
	landed := must(visitor.browser.Post(invitation, "", nil))
	defer landed.Body.Close()
	visitor.base = must(landed.Request.URL.Parse(".")).String()
	return visitor
}

func (s *site) as(t testing.TB, name string, role people.Role, namespaces ...string) *site {
	return s.enter(s.invite(t, name, role, namespaces...))
}

func (s *site) answersWith(t *testing.T, page string, want int) {
	t.Helper()
	if got, body := fetch(s.browser, "GET", s.base+page, nil); got != want {
		t.Fatalf("%s: status %d, want %d:\n%s", page, got, want, body)
	}
}

type answer struct {
	Secret   string
	Warnings []string
	Ask      struct {
		Text, Seal string
		Warnings   []string
	}
}

// sends posts a form that must not be refused.
func (s *site) sends(t *testing.T, action string, form url.Values) (a answer) {
	t.Helper()
	if status, said := fetch(s.browser, "POST", s.base+action, form); status != 200 || json.Unmarshal([]byte(said), &a) != nil {
		t.Fatalf("%s: status %d: %s", action, status, said)
	}
	return a
}

func TestAnInvitationSurvivesAPreviewAndWorksOnce(t *testing.T) {
	s := newSite(t)
	invitation, late := s.invite(t, "Dana Ortiz", people.Reader, "support"), s.invite(t, "Lee", people.Reader, "support")
	if status, page := fetch(http.DefaultClient, "GET", invitation, nil); status != 200 || !strings.Contains(page, "a reader of support") {
		t.Fatalf("status %d: %s", status, page)
	}
	s.enter(invitation).shows(t, "account", "Dana Ortiz")
	s.enter(invitation).answersWith(t, "x/account", 401)
	s.elapsed.Store(int64(8 * 24 * time.Hour))
	s.enter(late).answersWith(t, "x/account", 401)
}

func TestAChangeOfRoleAppliesAtOnceAndIsInTheLedger(t *testing.T) {
	s := newSite(t)
	dana := s.as(t, "Dana", people.Owner)
	planted := dana.sends(t, "invite-person", url.Values{"name": {"Lee"}, "role": {"owner"}}).Secret
	stream := must(dana.browser.Get(dana.base + "changes"))
	defer stream.Body.Close()

	s.sends(t, "change-person", url.Values{"name": {"dana"}, "role": {"reader"}, "others": {"support, sales"}})
	must(io.ReadAll(stream.Body)) // which ends only if the peer closes it
	dana.answersWith(t, "people", 403)
	s.enter(planted).answersWith(t, "x/account", 401)
	s.shows(t, "activity?event=access", "Invited Lee (owner)", "<td><bdi>Dana</bdi>", "Changed the role of Dana (reader of sales, support)")

	s.sends(t, "remove-person", url.Values{"name": {"Dana"}})
	s.invite(t, "Dana", people.Reader, "support") // another, of the same name
	dana.answersWith(t, "account", 401)
}

func TestOneEndsOnlyOnesOwnSignIns(t *testing.T) {
	s := newSite(t)
	desk, lee := s.as(t, "Dana", people.Reader, "support"), s.as(t, "Lee", people.Reader, "support")
	deskID := url.Values{"id": {must(api.People.Call(t.Context(), s.api(), api.None{}))[1].SignIns[0].ID}, "name": {"Dana"}}
	phone := s.enter(desk.sends(t, "link-browser", nil).Secret)
	lee.sends(t, "sign-out-browser", deskID)
	desk.answersWith(t, "account", 200)
	phone.sends(t, "sign-out-browser", deskID)
	desk.answersWith(t, "account", 401)
	phone.answersWith(t, "account", 200)

	spare := phone.sends(t, "link-browser", nil).Secret
	s.sends(t, "sign-out-person", url.Values{"name": {"Dana"}})
	phone.answersWith(t, "account", 401)
	s.enter(spare).answersWith(t, "x/account", 401)
}

func TestNobodyCanPassForAnother(t *testing.T) {
	s := newSite(t)
	s.invite(t, "dana", people.Reader, "support")
	must(api.AddAgent.Call(t.Context(), s.api(), api.NewAgent{Name: "bot"}))
	for _, name := range []string{"Dana", "Owner", "gate", "model", "BOT", "d\u0430na", "da\u200bna", "", "a\x00b"} {
		if status, _ := fetch(s.browser, "POST", s.base+"invite-person", url.Values{"name": {name}, "role": {"owner"}}); status != 422 {
			t.Errorf("%q: status %d", name, status)
		}
	}
	s.posts(t, "add-agent", url.Values{"name": {"dana"}}, "a person has that name")
	s.posts(t, "add-reviewer", url.Values{"name": {"dana"}, "command": {"echo skip"}}, "a person has that name")
	for _, action := range []string{"link-person", "change-person", "remove-person"} {
		s.posts(t, action, url.Values{"name": {"owner"}, "role": {"reader"}, "others": {"a"}}, "holds the peer")
	}
}

func TestAgentsListsPolicyAndSettingsAreManagedInTheBrowser(t *testing.T) {
	s := newSite(t)
	old := s.sends(t, "add-agent", url.Values{"name": {"helpdesk"}, "kind": {"guarded"}, "namespaces": {"support, default"}}).Secret
	fresh := s.sends(t, "rotate-agent", url.Values{"name": {"helpdesk"}}).Secret
	if _, err := s.node.Authenticate(old); err == nil || !must(s.node.Authenticate(fresh)).Guarded {
		t.Fatal("the token was not replaced")
	}
	s.shows(t, "permissions", "support, default")
	s.sends(t, "remove-agent", url.Values{"name": {"helpdesk"}})
	if _, err := s.node.Authenticate(fresh); err == nil {
		t.Fatal("the agent was not removed")
	}

	if ask := s.sends(t, "enlist", url.Values{"list": {"contacts"}, "value": {"eve@ex\u0430mple.com"}}).Ask; !strings.Contains(ask.Text, "U+0430") {
		t.Errorf("a look-alike was allowed unasked: %+v", ask)
	}
	s.sends(t, "enlist", url.Values{"list": {"contacts"}, "value": {"ana@example.com"}})
	s.shows(t, "lists", "ana@example.com", "1 value in all")
	s.sends(t, "unlist", s.form("lists", url.Values{}))
	s.shows(t, "lists", "No value is allowed")

	shown := s.form("policy", url.Values{"text": {`permit (principal, action, resource);`}})
	s.posts(t, "set-policy", url.Values{"version": shown["version"], "text": {"permit ("}}, "olicy")
	s.posts(t, "set-policy", shown, "in force")
	s.posts(t, "set-policy", shown, "nothing was saved")
	s.posts(t, "set-policy", s.form("policy", url.Values{"how": {"reset"}}), "in force")
	s.shows(t, "policy", "They are the default")

	s.posts(t, "set-setting", url.Values{"key": {"console.url"}, "value": {"http://memory.example.com"}}, "https://")
	s.sends(t, "set-setting", url.Values{"key": {"gate.wait"}, "value": {"9s"}})
	s.shows(t, "settings", `value="9s"`)
}

func TestQuestionsAreCountedWithTheirAnswers(t *testing.T) {
	s := newSite(t)
	s.agent(t, false, "1", gate.Op{Op: gate.Propose, Text: "A lesson"})
	for _, text := range []string{"Tests run with make", "The lift is slow", "Lunch is at noon"} {
		s.agent(t, false, text, gate.Op{Op: gate.Write, Text: text})
	}
	s.sends(t, "decide", s.form("review?id="+must(s.node.Gate.Panes(9))[2].ID, url.Values{"verdict": {"accept"}}))
	questions, _, err := s.node.Gate.Questions(time.Time{})
	if q := questions[0]; err != nil || len(questions) != 2 || q.Kind != gate.KindNote || q.Asked != 3 || q.Accepted != 1 || q.Rejected != 0 {
		t.Fatalf("%d sorts, the first %+v: %v", len(questions), q, err)
	}
	s.shows(t, "questions", "Whether to keep a note", "For coder")
}

func TestActivityIsFilteredByTheBrowsersDay(t *testing.T) {
	s := newSite(t)
	noon := time.Now().UTC().Truncate(24 * time.Hour).Add(36 * time.Hour)
	for day, text := range []string{"Monday's rota", "Tuesday's rota", "Wednesday's rota"} {
		s.elapsed.Store(int64(time.Until(noon.AddDate(0, 0, day))))
		must(api.Remember.Call(t.Context(), s.api(), gate.Memory{Text: text}))
	}
	tuesday := noon.AddDate(0, 0, 1).Format(time.DateOnly)
	for offset, want := range map[string]string{"0": "Tuesday", "780": "Monday"} { // noon in UTC is the next day at +13:00
		_, page := fetch(s.browser, "GET", s.base+"activity?"+url.Values{"from": {tuesday}, "to": {tuesday}, "from-offset": {offset}, "to-offset": {offset}}.Encode(), nil)
		if strings.Count(page, "s rota") != 1 || !strings.Contains(page, want) || !strings.Contains(page, "a person typed it") {
			t.Errorf("at offset %s, want only %s:\n%s", offset, want, page)
		}
	}
	s.answersWith(t, "activity?from=yesterday", 422)
}

func TestAClaimThatIsOverAsksForNothing(t *testing.T) {
	s := newSite(t)
	s.sends(t, "create-community", url.Values{"name": {"team"}, "preset": {"pair"}})
	page := "claim?id=" + must(api.Share.Call(t.Context(), s.api(), owner.ShareRequest{Text: "ana@example.com", Use: "tool:send.to", Expires: "1h"})).ID
	s.shows(t, page, "tool:send.to", "<dt>Expires", "It is stuck", `action="dispute"`)

	correction := s.form(page, url.Values{"text": {"bo@example.com\u200b"}})
	ask := s.sends(t, "replace", correction).Ask
	if len(must(s.node.Community.Claims(member.Filter{}))) != 1 || !strings.Contains(ask.Text, "U+200B") || len(ask.Warnings) == 0 {
		t.Fatalf("a hidden character was signed, or not shown: %+v", ask)
	}
	correction.Set("confirmed", ask.Seal)
	correction.Set("text", "bo@example.com")
	if ask = s.sends(t, "replace", correction).Ask; ask.Seal == "" {
		t.Fatal("a yes to one text signed another")
	}
	correction.Set("confirmed", ask.Seal)
	s.sends(t, "replace", correction)
	s.shows(t, page, "A correction is pending", "bo@example.com")

	s.elapsed.Store(int64(2 * time.Hour))
	s.shows(t, page, "it has expired")
	if _, html := fetch(s.browser, "GET", s.base+page, nil); strings.Contains(html, "ways out") || strings.Contains(html, `action="dispute"`) || strings.Contains(html, "is pending") {
		t.Errorf("an expired claim still asks for votes:\n%s", html)
	}
}
