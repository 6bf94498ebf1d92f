package console_test

import (
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

func (s *site) owner() keeper.Owner { return s.node.Gate.As(decide.Owner) }

func (s *site) imports(source, namespace string, documents ...gate.Document) {
	run := must(s.owner().BeginImport(source, tiers.Scope{Namespace: namespace})).Run
	must(s.owner().ImportDocuments(keeper.Batch{Run: run, Namespace: namespace, Documents: documents}))
}

// serves imports documents, and accepts all that waits in their source.
func (s *site) serves(source, namespace string, documents ...gate.Document) {
	s.imports(source, namespace, documents...)
	var ids []string
	for _, pane := range must(s.node.Gate.WholeView().Unreviewed(source, namespace, nil, len(documents))).Panes {
		ids = append(ids, pane.ID)
	}
	must(s.owner().ConfirmDocuments("", ids...))
}

func (s *site) html(page string) string {
	_, body := fetch(s.browser, "GET", s.base+page, nil)
	return body
}

func (s *site) hides(t *testing.T, page, text string) {
	t.Helper()
	if body := s.html(page); strings.Contains(body, text) {
		t.Fatalf("%s has %q:\n%s", page, text, body)
	}
}

var (
	listedRow = regexp.MustCompile(`(?s)<a class="title" href="text\?id=(\w+)"><bdi>(.*?)</bdi>.*?">([^<>]*)</span></span>`)
	nextPage  = regexp.MustCompile(`id="next" href="(.*?)"`)
)

// rows follows a listing to its end.
func (s *site) rows(page string) (ids, rows []string) {
	for page != "" {
		body := s.html(page)
		for _, row := range listedRow.FindAllStringSubmatch(body, -1) {
			ids, rows = append(ids, row[1]), append(rows, row[2]+": "+row[3])
		}
		if page = ""; nextPage.MatchString(body) {
			page = html.UnescapeString(nextPage.FindStringSubmatch(body)[1])
		}
	}
	return ids, rows
}

// lists checks a listing's rows, in any order, and returns the id of the first that was wanted.
func (s *site) lists(t *testing.T, page string, want ...string) string {
	t.Helper()
	ids, rows := s.rows(page)
	if !slices.Equal(slices.Sorted(slices.Values(rows)), slices.Sorted(slices.Values(want))) {
		t.Fatalf("%s lists %q, want %q", page, rows, want)
	}
	if len(want) == 0 {
		return ""
	}
	return ids[slices.Index(rows, want[0])]
}

// submits posts a form that must succeed, and returns where it leads.
func (s *site) submits(t *testing.T, action string, form url.Values) string {
	t.Helper()
	status, said := fetch(s.browser, "POST", s.base+action, form)
	var outcome struct{ Next string }
	if err := json.Unmarshal([]byte(said), &outcome); status != 200 || err != nil {
		t.Fatalf("%s: status %d: %s", action, status, said)
	}
	return outcome.Next
}

// answers gives a verdict on a page's pane.
func (s *site) answers(t *testing.T, page, verdict string) string {
	t.Helper()
	action := regexp.MustCompile(`action="(decide.*?)"`).FindStringSubmatch(s.html(page))
	if action == nil {
		t.Fatalf("%s has no pane:\n%s", page, s.html(page))
	}
	return s.submits(t, html.UnescapeString(action[1]), s.form(page, url.Values{"verdict": {verdict}}))
}

// finds checks what an agent's search returns.
func (s *site) finds(t *testing.T, query string, want ...string) {
	t.Helper()
	var got []string
	for _, hit := range must(s.node.Gate.Search(t.Context(), gate.Query{Text: query})) {
		got = append(got, hit.Text)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("an agent that searches for %q finds %q, want %q", query, got, want)
	}
}

func article(name, text string) gate.Document {
	return gate.Document{File: name + ".md", Text: "# " + name + "\n\n" + text}
}

func TestTheLibraryHasOneRowForEachTextWithItsTrueState(t *testing.T) {
	s := newSite(t)
	s.serves("handbook", "", article("Bags", "A bag fee is 50.\n\n## Pets\n\nA pet fee is 80."), article("Old", "The fax fee"), article("Bad", "A wire fee"))
	s.imports("handbook", "", article("Bags", "A bag fee is 60.\n\n## Pets\n\nA pet fee is 80."), article("New", "A seat fee"))
	for text, verdict := range map[string]gate.Verdict{"Waive the fee": gate.Accept, "Double the fee": gate.Reject} {
		s.agent(t, false, text, gate.Op{Op: gate.Write, Text: text})
		must(s.owner().Decide(must(s.node.Gate.Panes(1))[0].ID, keeper.Answer{Verdict: verdict}))
	}
	s.agent(t, true, "reader", gate.Op{Op: gate.Search, Query: "wire"}, gate.Op{Op: gate.Write, Text: "Mention that fee"})
	s.lists(t, "library?q=fee&state=revoked") // so that the index must keep up from here on
	bad, old := s.lists(t, "library?q=wire", "Bad: in use"), s.lists(t, "library?q=fax", "Old: in use")
	s.shows(t, "text?id="+bad, "Mention that fee")
	s.submits(t, "revoke", s.form("revoke?target="+bad, url.Values{}))
	s.submits(t, "supersede", s.form("supersede?target="+old, url.Values{}))

	byState := map[string][]string{
		"served": {"Bags: in use", "Waive the fee: in use"}, "waiting": {"Bags: in use", "New: waiting"}, "held": {"Mention that fee: held"},
		"rejected": {"Double the fee: rejected"}, "revoked": {"Bad: revoked"}, "superseded": {"Old: superseded"},
	}
	var all []string
	for state, want := range byState {
		s.lists(t, "library?state="+state, want...)
		s.lists(t, "library?q=fee&state="+state, want...)
		all = append(all, want...)
	}
	slices.Sort(all)
	s.lists(t, "library?state=any", slices.Compact(slices.Clone(all))...)
	s.shows(t, "library?q=fee&state=any", "7 texts found", ">2 in use<", ">1 held<")
	s.lists(t, "library?q=60") // which agents do not read yet
	s.shows(t, "library?q=60&state=any", "change waits", "A bag fee is 50.")
}

func TestPagesOfTheLibraryHaveEachTextOnce(t *testing.T) {
	s := newSite(t)
	var documents []gate.Document
	var want []string
	for i := range 130 {
		documents, want = append(documents, article(fmt.Sprint("Fee", i), fmt.Sprint("A fee\n\n## Terms\n\nThe fee is ", i))), append(want, fmt.Sprint("Fee", i, ": in use"))
	}
	s.serves("handbook", "", documents...)
	documents[0].Text += " euros" // its passages now lie at both ends of the store
	s.serves("handbook", "", documents[0])
	for _, page := range []string{"library", "library?state=any", "library?q=fee"} {
		s.lists(t, page, want...)
	}
	s.shows(t, "library?q=fee", "At least 100 texts")
	s.shows(t, "library?q=fee&skip=125", "130 texts found, of which these are 126 to 130")
}

func TestAnEditIsReviewedAsItsDifferenceAndKeptInTheHistory(t *testing.T) {
	s := newSite(t)
	s.serves("handbook", "", article("Bags", "A bag costs 50."))
	id := s.lists(t, "library", "Bags: in use")
	edit := s.form("edit?id="+id, url.Values{"text": {"# Bags\r\n\r\nA bag costs 60.\u200b"}})
	pane := s.submits(t, "save", edit)
	s.finds(t, "bag", "# Bags\n\nA bag costs 50.")
	s.shows(t, pane, "<del>50", "<ins>60", "U&#43;200B")
	s.posts(t, "save", edit, "changed this while you were editing")
	s.shows(t, s.answers(t, pane, "accept"), "Version 2", "vouched for by <bdi>owner")
	s.finds(t, "bag", "# Bags\n\nA bag costs 60.\u200b")
	s.shows(t, "text?version=1&id="+id, "A bag costs 50.", "How it has changed since")

	s.imports("handbook", "", article("Bags", "A bag costs 70.")) // which is never served
	s.imports("handbook", "", article("Bags", "A bag costs 80."))
	s.submits(t, "erase", s.form("erase?target="+id, url.Values{}))
	for _, b := range must(s.node.Gate.List(local.Filter{}, -1)) {
		if b.Text != "" {
			t.Errorf("erasing the document left %q", b.Text)
		}
	}
}

func TestATypedNoteIsSavedOnlyAsItsPreviewShowedIt(t *testing.T) {
	s := newSite(t)
	previewed := func(form url.Values, want string) url.Values {
		t.Helper()
		_, body := fetch(s.browser, "POST", s.base+"preview", form)
		seal := regexp.MustCompile(`name="seal" value="(\w+)"`).FindStringSubmatch(body)
		if seal == nil || !strings.Contains(body, want) {
			t.Fatalf("want %q in the preview:\n%s", want, body)
		}
		form.Set("seal", seal[1])
		return form
	}
	form := previewed(url.Values{"text": {"Lives in Berlin"}, "namespace": {"default"}, "subject": {"ana"}}, "about <bdi>ana")
	form.Set("text", "Lives in Berlin\u200b")
	s.posts(t, "save", form, "not what the preview showed")
	s.submits(t, "save", previewed(form, "invisible characters"))
	id, _ := s.rows("customer?subject=ana")
	s.submits(t, "save", previewed(s.form("edit?id="+id[0], url.Values{"text": {"Lives in Munich"}}), "<ins>Munich"))
	s.lists(t, "customer?subject=ana&state=served", "Lives in Munich: in use")
	s.lists(t, "library?q=munich", "Lives in Munich: in use")
	s.shows(t, "customers", "ana")

	s.posts(t, "erase-customer", url.Values{"subject": {"ana"}, "name": {"bo"}}, "type the customer")
	s.submits(t, "erase-customer", url.Values{"subject": {"ana"}, "name": {"ana"}})
	s.lists(t, "library?q=lives&state=any")
}

func TestASourcesButtonsKeepToTheNamespaceThatIsShown(t *testing.T) {
	s := newSite(t)
	for _, namespace := range []string{"billing", "cards"} {
		s.imports("wiki", namespace, article(namespace, "Ask in "+namespace))
	}
	button := func(page string) string {
		return html.UnescapeString(regexp.MustCompile(`class="button[^"]*" href="(` + page + `.*?)"`).FindStringSubmatch(s.html("library?source=wiki&namespace=cards&state=any"))[1])
	}
	s.shows(t, s.answers(t, button("review"), "accept"), "Nothing from this source is left")
	s.lists(t, "library?state=any", "billing: waiting", "cards: in use")
	s.submits(t, "revoke", s.form(button("revoke"), url.Values{}))
	s.lists(t, "library?state=any", "billing: waiting", "cards: revoked")
}

func TestAWideLineageWraps(t *testing.T) {
	s := newSite(t)
	var ops []gate.Op
	for i := range 20 {
		ops = append(ops, gate.Op{Op: gate.Recall, ID: must(s.owner().Remember(gate.Memory{Text: fmt.Sprint("Fact ", i)})).ID})
	}
	note := s.agent(t, true, "1", append(ops, gate.Op{Op: gate.Write, Text: "All of it"})...)
	s.shows(t, "block?id="+note.ID, `width="756"`)
}

func TestASnippetReadsAsProse(t *testing.T) {
	s := newSite(t)
	s.serves("handbook", "", article("Cards", "One **fee** each:\n\n| Card | Cost |\n| --- | --- |\n| Gold | 90 |\n"))
	s.shows(t, "library?q=fees", "One <b>fee</b> each: · Card · Cost · Gold · 90</bdi>")
}
