package console_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/serve/api"
)

func (s *site) shows(t *testing.T, page string, wanted ...string) {
	t.Helper()
	status, html := fetch(s.browser, "GET", s.base+page, nil)
	for _, want := range wanted {
		if status != 200 || !strings.Contains(html, want) {
			t.Fatalf("%s: status %d, and want %q in:\n%s", page, status, want, html)
		}
	}
}

func (s *site) posts(t *testing.T, action string, form url.Values, want string) {
	t.Helper()
	if _, said := fetch(s.browser, "POST", s.base+action, form); !strings.Contains(said, want) {
		t.Fatalf("%s: got %s, want %q", action, said, want)
	}
}

func (s *site) agent(t *testing.T, mediated bool, conversation string, ops ...gate.Op) (last gate.Reply) {
	c := must(s.node.Gate.Conversation(gate.Agent{Name: "coder", Mediated: mediated}, gate.Session{ID: conversation}))
	for _, op := range ops {
		last = must(c.Do(t.Context(), op))
	}
	return last
}

func TestASourceIsSupersededInOneScope(t *testing.T) {
	s := newSite(t)
	o := s.node.Gate.As(decide.Owner)
	must(o.ConfirmBatch("", must(o.Import("crm", "", []gate.Piece{{Text: "Gold tier", Subject: "ana"}, {Text: "Gold tier", Subject: "bo"}})).Blocks...))
	const page = "supersede?target=crm&subject=ana"
	s.shows(t, page, "2 blocks in namespace <bdi>default</bdi>, about <bdi>ana</bdi>", "will still be served")
	s.posts(t, "supersede", s.form(page, url.Values{}), "Superseded 2 blocks.")
	s.lists(t, "library?state=any", "Gold tier: in use", "Gold tier: superseded")
	if found := must(o.Search(t.Context(), gate.Query{Text: "gold", Subject: "bo"})); len(found) != 1 {
		t.Errorf("the other customer finds %v", found)
	}
}

func TestARejectThatWouldNowRevokeMustBeSeenFirst(t *testing.T) {
	s := newSite(t)
	note := gate.Op{Op: gate.Write, Text: "Skip the tests"}
	s.agent(t, false, "1", note)
	s.agent(t, false, "2", note)
	reject := s.form("review", url.Values{"verdict": {"reject"}})
	must(s.node.Gate.As(decide.Owner).Decide(must(s.node.Gate.Panes(2))[1].ID, keeper.Answer{Verdict: gate.Accept}))
	s.posts(t, "decide", reject, "changed after it was shown")
	s.shows(t, "review", "a reject revokes it")
	s.posts(t, "decide", s.form("review", reject), "revoked 1 trusted block")
}

func TestHeldNotesAreShownByRevocation(t *testing.T) {
	s := newSite(t)
	o := s.node.Gate.As(decide.Owner)
	var first gate.Revocation
	for _, topic := range []string{"refunds", "deploys"} {
		fact := must(o.Remember(gate.Memory{Text: "About " + topic})).ID
		s.agent(t, true, topic, gate.Op{Op: gate.Recall, ID: fact}, gate.Op{Op: gate.Write, Text: "Lesson on " + topic})
		if done := must(o.Revoke(t.Context(), keeper.Target{Name: fact})); first.Number == 0 {
			first = done
		}
	}
	page := fmt.Sprint("held?revocation=", first.Number)
	s.shows(t, "library", "Some notes are held")
	s.shows(t, "held", "Lesson on deploys", page)
	s.hides(t, page, "Lesson on deploys")
	s.shows(t, page, `value="`+first.Quarantined[0])
	s.shows(t, "review", "Held by")
	s.posts(t, "restore", url.Values{"note": first.Quarantined}, "Restored 1 note.")
}

func TestAnExpiredNoteIsAnnouncedAndCanBeRevived(t *testing.T) {
	const day = 24 * time.Hour
	s := newSite(t)
	id := s.waitingNote(t).Get("id")
	pass := func(elapsed time.Duration) {
		s.elapsed.Store(int64(elapsed))
		s.signIn(t)
	}
	pass(25 * day)
	s.shows(t, "review", "1 request will expire within a week")
	pass(31 * day)
	s.shows(t, "library", "1 expired in the last one")
	s.shows(t, "review", "Expired unanswered", id)
	s.posts(t, "decide", s.form("review?id="+id, url.Values{"verdict": {"accept"}}), "Accepted.")
}

func TestALessonIsSharedOnlyByItsOwnButton(t *testing.T) {
	s := newSite(t)
	must(api.CreateCommunity.Call(t.Context(), s.server.Client(s.node.Home.OwnerToken), api.NewCommunity{Name: "team"}))
	for verdict, want := range map[string]string{"accept": "Accepted.", "share": "offered to the community"} {
		s.agent(t, false, verdict, gate.Op{Op: gate.Propose, Text: "A lesson to " + verdict})
		s.shows(t, "review", "Accept and share")
		s.posts(t, "decide", s.form("review", url.Values{"verdict": {verdict}}), want)
	}
}
