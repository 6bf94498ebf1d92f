package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/serve/api"
)

// A fleet is a running peer with a model to review, and an agent that serves customers.
type fleet struct {
	*peer
	agent *api.Client
}

var relatedText = regexp.MustCompile(`BEGIN related text (\d+)[^\n]*\n([^\n]*)`)

// newFleet's model accepts everything, and lets a fact replace one that begins with the same word.
func newFleet(t testing.TB, settings ...string) fleet {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Messages []struct{ Content string } }
		_ = json.NewDecoder(r.Body).Decode(&request)
		prompt, verdict := request.Messages[len(request.Messages)-1].Content, "accept"
		_, content, _ := strings.Cut(prompt[strings.LastIndex(prompt, "BEGIN the content"):], "\n")
		for _, m := range relatedText.FindAllStringSubmatch(prompt, -1) {
			if strings.Fields(m[2])[0] == strings.Fields(content)[0] {
				verdict = "replaces " + m[1]
			}
		}
		fmt.Fprintf(w, `{"choices":[{"finish_reason":"stop","message":{"content":"{\"verdict\":\"%s\"}"}}]}`, verdict)
	}))
	t.Cleanup(model.Close)
	p := newPeer(t).up(append(settings, "--set", "gate.wait=5m")...)
	p.run("reviewer", "add", "judge", "--model", "judge", "--url", model.URL+"/v1")
	return fleet{p, &api.Client{URL: p.status().API, Token: p.agentToken("support", "--require-subject")}}
}

func newTicket(customer string) api.Conversation {
	return api.Conversation{Conversation: customer + "-" + rand.Text(), Subject: customer}
}

func customerNumber(n int) string { return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, n))) }

// serve runs two tickets for each customer, of which the second corrects the first. It then
// checks what each is served, erases one, and looks for them in every file.
func (f fleet) serve(customers int) {
	each := func(do func(customer string) error) {
		var group errgroup.Group
		group.SetLimit(8)
		for n := range customers {
			group.Go(func() error { return do("c" + customerNumber(n)) })
		}
		if err := group.Wait(); err != nil {
			f.t.Fatal(err)
		}
	}
	ticket := func(customer, want string, facts ...string) error {
		var said keeper.Addition
		for _, fact := range facts {
			said.Messages = append(said.Messages, keeper.Message{Role: "user", Content: fact + " " + strings.ToUpper(customer)})
		}
		changes, err := api.AddMemories.Call(f.t.Context(), f.agent, api.NewMemories{Conversation: newTicket(customer), Addition: said})
		if err == nil && string(changes[0].Event) != want {
			err = fmt.Errorf("%s: got %v, want %s", customer, changes, want)
		}
		return err
	}
	factsOf := func(customer string) (string, error) {
		query := api.MemorySelection{Conversation: newTicket(customer), MemoryQuery: keeper.MemoryQuery{Query: "where does the customer live"}}
		found, err := api.Memories.Call(f.t.Context(), f.agent, query)
		var facts []string
		for _, m := range found {
			facts = append(facts, m.Text)
		}
		return strings.ReplaceAll(strings.Join(facts, "; "), strings.ToUpper(customer), "X"), err
	}
	each(func(customer string) error { return ticket(customer, "ADD", "Lives in Old", "Prefers the colour") })
	each(func(customer string) error { return ticket(customer, "UPDATE", "Lives in New") })

	gone := "c" + customerNumber(customers/2)
	f.tells("Prefers", "export", "--subject", gone)
	f.tells("erased 1 subject", "erase", "--subject", gone, "--yes")
	_, err := factsOf(gone) // no check may store the name again
	_, unread := api.MemoryHistory.Call(f.t.Context(), f.agent, api.MemoryID{Conversation: newTicket(gone), ID: "m1"})
	_, undeleted := api.DeleteMemories.Call(f.t.Context(), f.agent, api.MemoriesOfOccasion{Conversation: newTicket(gone)})
	if err := errors.Join(err, unread, undeleted); err != nil {
		f.t.Error(err)
	}
	for _, trace := range []string{gone, strings.ToUpper(gone)} {
		if files := filesHolding(f.t, f.home, trace); len(files) > 0 {
			f.t.Errorf("%s is still in %v", trace, files)
		}
		if strings.Contains(f.run("audit", "--json", "--limit", "2000"), trace) {
			f.t.Errorf("%s is still in the ledger", trace)
		}
	}
	f.run("audit", "verify")
	each(func(customer string) error {
		want := "Lives in New X; Prefers the colour X"
		if customer == gone {
			want = ""
		}
		got, err := factsOf(customer)
		if err == nil && got != want {
			err = fmt.Errorf("%s is served %q", customer, got)
		}
		return err
	})
	if err := ticket(gone, "ADD", "Lives in New"); err != nil {
		f.t.Error(err)
	}
}

func TestEachCustomersFactsStayCurrentAndApartAndOneIsErased(t *testing.T) {
	t.Parallel()
	newFleet(t).serve(12)
}

func TestASubjectIsTakenExactlyAsItIsNamed(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	for _, subject := range []string{"q", `"q"`, "Lee, Ann"} {
		p.run("remember", "Likes tea.", "--subject", subject)
	}
	p.misused("--subject is empty", "export", "--subject", "")
	erase := p.command("erase", "--subject", "-", "--yes")
	erase.Stdin = strings.NewReader("\"q\"\r\nLee, Ann\n")
	noError(t, erase.Run())
	left := ask[[]struct{ ID, Subject string }](p, "list")
	if len(left) != 1 || left[0].Subject != "q" {
		t.Fatalf("left: %v", left)
	}
	p.tells("Likes tea", "show", left[0].ID+"@q")
}

func BenchmarkTargetCustomers(b *testing.B) {
	f := newFleet(b, "--set", "api.rate=0")
	f.serve(20_000)
	erase := func(from, n int) float64 {
		args := []string{"erase", "--yes"}
		for i := range n {
			args = append(args, "--subject", "c"+customerNumber(from+i))
		}
		began := time.Now()
		f.tells(fmt.Sprint("erased ", n, " subject"), args...)
		return time.Since(began).Seconds()
	}
	one := erase(0, 1)
	b.ReportMetric(one, "erase-one-s")
	b.ReportMetric(erase(1, 100)/one, "erase-100/one")
	b.ReportMetric(0, "ns/op")
}

func TestTokenOverItsRateIsRefusedAndOthersAreNot(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up("--set", "api.rate=1")
	ask := func(token string) error {
		_, err := api.PlannerTools.Call(t.Context(), &api.Client{URL: p.status().API, Token: token}, api.CatalogQuery{})
		return err
	}
	noisy, quiet := &api.Client{URL: p.status().API, Token: p.agentToken("noisy")}, p.agentToken("quiet")
	eventually(t, "a refusal", func() bool {
		_, err := api.PlannerTools.Call(t.Context(), noisy, api.CatalogQuery{})
		return errors.Is(err, api.ErrRate)
	})
	if err := ask(quiet); err != nil {
		t.Fatal(err)
	}
}

func TestTraceJoinsTheCallersAndHoldsNoContent(t *testing.T) {
	t.Parallel()
	var sent lockedBuffer
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/traces" {
			_, _ = io.Copy(&sent, r.Body)
		}
	}))
	defer collector.Close()
	p := newPeer(t).up("--set", "trace.url="+collector.URL)
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	headers := withHeaders{"Authorization": "Bearer " + p.agentToken("support"), "traceparent": "00-" + traceID + "-00f067aa0ba902b7-01"}
	for _, op := range []string{"write", "private", "call"} {
		postJSON(t, p.status().API+"/v1/planner/do", headers, arguments{"op": op, "text": "private", "tool": "private", "conversation": "private", "subject": "private"})
	}
	eventually(t, "the spans", func() bool { return strings.Count(sent.String(), traceID) == 3 })
	if spans := sent.String(); strings.Contains(spans, "private") || !strings.Contains(spans, `"write"`) || !strings.Contains(spans, `"support"`) {
		t.Fatal(spans)
	}
}
