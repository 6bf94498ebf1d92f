package console_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/peer/people"
)

type uploaded struct {
	Message, Next string
	Ask           struct{ Title, Text, Seal string }
}

// uploads sends a form's fields, and files as pairs of a name and a text.
func (s *site) uploads(t *testing.T, fields url.Values, files ...string) (u uploaded) {
	t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	fields.Set("namespace", "default")
	for name := range fields {
		_ = form.WriteField(name, fields.Get(name))
	}
	for i := 0; i < len(files); i += 2 {
		must(must(form.CreateFormFile("file", files[i])).Write([]byte(files[i+1])))
	}
	_ = form.Close()
	response := must(s.browser.Post(s.base+"upload", form.FormDataContentType(), &body))
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&u); err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("status %d: %+v, %v", response.StatusCode, u, err)
	}
	return u
}

func (s *site) writes(t *testing.T, title, text string) uploaded {
	t.Helper()
	return s.uploads(t, url.Values{"title": {title}, "text": {text}})
}

func TestSavingOpensWhatWasJustSaved(t *testing.T) {
	s := newSite(t)
	s.writes(t, "Alpha", "Someone else's fee")
	s.answers(t, s.writes(t, "Zulu", "My fee").Next, "accept")
	s.lists(t, "library", "Zulu: in use")
	s.answers(t, s.answers(t, s.uploads(t, url.Values{}, "x.md", "# X\n\nOne", "y.md", "# Y\n\nTwo").Next, "accept"), "accept")
	s.lists(t, "library?state=waiting", "Alpha: waiting")
}

func TestNothingIsDisplacedUnasked(t *testing.T) {
	s := newSite(t)
	s.as(t, "dana", people.Reviewer, "default").writes(t, "Bags", "Her draft")
	asked := s.writes(t, "bags", "My draft").Ask
	if upload := s.uploads(t, url.Values{}, "bags.md", "My file").Ask; asked.Text != "bags.md" || upload.Text != "bags.md" {
		t.Fatalf("asked %+v and %+v", asked, upload)
	}
	s.shows(t, "review?source=library", "Her draft")
	s.lists(t, "library?state=superseded")

	yes := url.Values{"title": {"bags"}, "text": {"My draft"}, "confirmed": {asked.Seal}}
	pane := s.uploads(t, yes).Next
	if yes.Set("text", "Another"); s.uploads(t, yes).Ask.Seal == "" {
		t.Fatal("a yes about one draft displaced the next")
	}
	s.answers(t, pane, "accept")
	s.finds(t, "draft", "# bags\n\nMy draft")
	if s.writes(t, "Bags", "A new text").Ask.Seal == "" {
		t.Error("the title of a served document was taken unasked")
	}
	s.shows(t, s.uploads(t, url.Values{}, "bags.md", "Its next version").Next, "What changes")
}

// revokesAfterEdits leaves a revoked document of four versions, and returns its id.
func (s *site) revokesAfterEdits(t *testing.T) string {
	t.Helper()
	for days := range 4 {
		s.answers(t, s.uploads(t, url.Values{}, "refunds.md", fmt.Sprint("# Refunds\n\nDays: ", days)).Next, "accept")
	}
	id := s.lists(t, "library", "Refunds: in use")
	if n := strings.Count(s.html("revoke?target="+id), "will be revoked"); n != 1 {
		t.Errorf("the preview has %d rows", n)
	}
	s.submits(t, "revoke", s.form("revoke?target="+id, url.Values{}))
	return id
}

func TestARevokedDocumentStaysOutUntilItIsConfirmedAlone(t *testing.T) {
	s := newSite(t)
	id := s.revokesAfterEdits(t)
	if again := s.uploads(t, url.Values{}, "refunds.md", "# Refunds\n\nDays: 1"); again.Next != "" {
		t.Errorf("there is nothing to review, but: %+v", again)
	}
	s.lists(t, "library?state=any", "Refunds: revoked")
	pane := regexp.MustCompile(`href="(review\?block=.*?)"`).FindStringSubmatch(s.html("text?id=" + id))
	if pane == nil {
		t.Fatal("its page has no way to confirm it")
	}
	s.answers(t, html.UnescapeString(pane[1]), "accept")
	s.finds(t, "refunds", "# Refunds\n\nDays: 3")
	s.lists(t, "library", "Refunds: in use")
}

func TestEarlierVersionsAddNoRows(t *testing.T) {
	s := newSite(t)
	s.revokesAfterEdits(t)
	for range 2 {
		s.lists(t, "library?state=revoked", "Refunds: revoked")
		s.lists(t, "library?state=revoked&q=days", "Refunds: revoked")
		if next := s.uploads(t, url.Values{}, "refunds.md", "# Refunds\n\nDays: 9").Next; next != "" {
			s.answers(t, next, "accept")
		}
	}
	s.lists(t, "library?state=any", "Refunds: in use")
}

func TestAnErasedDocumentLosesItsName(t *testing.T) {
	s := newSite(t)
	s.answers(t, s.writes(t, "Salary bands", "Band A is 90").Next, "accept")
	s.submits(t, "erase", s.form("erase?target="+s.lists(t, "library", "Salary bands: in use"), url.Values{}))
	s.writes(t, "Salary bands", "Band A is 90")
	s.hides(t, "library?state=any", "salary-bands")
	s.hides(t, "decisions", ">Undo<")
}

func TestUndoIsOfferedOnlyWhereItWorks(t *testing.T) {
	s := newSite(t)
	s.answers(t, s.writes(t, "Bags", "50").Next, "accept")
	pane := s.submits(t, "save", s.form("edit?id="+s.lists(t, "library", "Bags: in use"), url.Values{"text": {"# Bags\n\n60"}}))
	s.shows(t, pane, "edited by owner")
	s.answers(t, pane, "accept")
	if n := strings.Count(s.html("decisions"), ">Undo<"); n != 1 {
		t.Errorf("%d answers can be undone, want only the latest", n)
	}
}

func TestTheOwnerIsOfferedNamespacesThatHaveNoTextYet(t *testing.T) {
	s := newSite(t)
	s.hides(t, "people", `value="default" checked`)
	must(s.node.Registry.AddAgent(gate.Agent{Name: "bot", Namespaces: []string{"support"}}))
	dana := s.as(t, "dana", people.Reviewer, "sales")
	s.shows(t, "add", ">support<", ">sales<", "selected>default<")
	s.shows(t, "add?namespace=legal", "selected>legal<")
	dana.hides(t, "add?namespace=support", ">support<")
}
