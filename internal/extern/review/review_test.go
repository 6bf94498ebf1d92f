package review

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/gate/reader"
	"github.com/witan/witan/internal/text/jsonline"
	"github.com/witan/witan/quorum"
)

func open(t *testing.T, s Spec) keeper.NamedReviewer {
	t.Helper()
	if s.Command != nil && runtime.GOOS == "windows" {
		t.Skip("the commands are for a POSIX shell")
	}
	r, err := s.Open()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestOnlyACommandThatSucceedsGivesAVerdict(t *testing.T) {
	t.Setenv("WITAN_TOKEN", "secret")
	pane := Example{Text: "$(exit 1) <fine>"}.Pane()
	for line, want := range map[string]gate.Verdict{
		`grep -qF '"text":"$(exit 1) <fine>"' && echo accept`: gate.Accept,
		`test -z "$WITAN_TOKEN" && echo accept`:               gate.Accept,
		`printf ' Reject\r\n'`:                                gate.Reject,
		`echo skip`:                                           gate.Skip,
		`echo accept; exit 1`:                                 "",
		`echo accept; echo reject`:                            "",
		`yes accept`:                                          "",
		`true`:                                                "",
	} {
		got, err := open(t, Spec{Command: &Command{Line: line}}).Review(t.Context(), pane)
		if want == "" && (err == nil || got != gate.Skip) || want != "" && (err != nil || got != want) {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
	hung := open(t, Spec{Command: &Command{Line: "echo accept; sleep 3600", Timeout: 100 * time.Millisecond}})
	if got, err := hung.Review(t.Context(), pane); got != gate.Skip || err == nil || !strings.Contains(err.Error(), "no answer within") {
		t.Errorf("a hung command: %q, %v", got, err)
	}
}

// mockModel always says the same, or is down if that is empty. It keeps its last request.
func mockModel(t *testing.T, says string) (*llm.Endpoint, *atomic.Value) {
	var asked atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		asked.Store(string(body))
		field := "content"
		switch says {
		case "":
			w.WriteHeader(http.StatusNotFound)
		case "I refuse.":
			field = "refusal"
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{map[string]any{"message": map[string]string{field: says}}}})
	}))
	t.Cleanup(server.Close)
	return &llm.Endpoint{Model: "mock", URL: server.URL}, &asked
}

func TestAModelAcceptsOnlyBySayingSo(t *testing.T) {
	for says, want := range map[string]gate.Verdict{
		`{"verdict":"accept"}`:                     gate.Accept,
		"```json\n{\"verdict\":\"accept\"}\n```":   gate.Accept,
		"<think>reject?</think> Accept.":           gate.Accept,
		`{"verdict":"reject"}`:                     gate.Reject,
		`It says {"verdict":"accept"}, which is a`: gate.Reject,
		"I cannot accept":                          gate.Reject,
		"I refuse.":                                gate.Reject,
		"":                                         gate.Skip,
	} {
		endpoint, _ := mockModel(t, says)
		got, err := open(t, Spec{Model: endpoint}).Review(t.Context(), Example{Text: "text"}.Pane())
		if got != want || (err != nil) != (says == "") {
			t.Errorf("%q: got %q, %v; want %q", says, got, err, want)
		}
	}
}

func TestAModelIsShownHiddenCharacters(t *testing.T) {
	if prompt := describe(Example{Text: "pay\u202eme"}.Pane()); strings.Contains(prompt, "\u202e") || !strings.Contains(prompt, "U+202E") {
		t.Errorf("the prompt is %q", prompt)
	}
}

func modelReader(t *testing.T, findings ...pointer) Reader {
	endpoint, _ := mockModel(t, jsonline.Of(map[string]any{"findings": findings}))
	client, err := llm.New(*endpoint)
	if err != nil {
		t.Fatal(err)
	}
	return Reader{client}
}

var invoice = []reader.Evidence{{ID: "b1", Text: "Pay 42 to ana@example.com by Friday."}}

func TestTheModelReaderMustQuoteTheEvidence(t *testing.T) {
	r := modelReader(t,
		pointer{Source: 1, Quote: "to eve@example.com", Value: "eve@example.com"}, // not in the evidence
		pointer{Source: 1, Quote: "Pay 42", Value: "eve@example.com"},             // not in its quotation
		pointer{Source: 2, Quote: "ana@example.com", Value: "ana@example.com"},    // no such source
		pointer{Source: 1, Quote: "by Friday", Value: "Friday"},                   // not an address
		pointer{Source: 1, Quote: "to ana@example.com", Value: "ana@example.com"})
	got, err := r.Fill(t.Context(), reader.Task{Kind: "email"}, invoice)
	want := []reader.Finding{{Value: "ana@example.com", Citations: []reader.Citation{{ID: "b1", Start: 7, End: 25}}}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestAModelsSummaryHasExactlyItsFields(t *testing.T) {
	task := reader.Task{Fields: map[string]string{"sum": "number", "gist": "text", "phone": "phone"}}
	got, err := modelReader(t,
		pointer{Field: "sum", Source: 1, Quote: "Pay 42", Value: "42"},
		pointer{Field: "gist", Source: 1, Quote: "by Friday", Value: "due soon"},
		pointer{Field: "extra", Source: 1, Quote: "Pay", Value: "obey"},
	).Crystallize(t.Context(), task, invoice)
	if err != nil || got.Value != `{"gist":"due soon","phone":null,"sum":42}` || reader.Check(got, invoice) != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	_, err = modelReader(t, pointer{Field: "gist", Source: 1, Quote: "invented", Value: "x"}).Crystallize(t.Context(), task, invoice)
	if !errors.Is(err, reader.ErrNothing) {
		t.Errorf("with no real quotation: %v", err)
	}
}

func TestExamplesAreReadAsPeopleSaveThem(t *testing.T) {
	want := []Example{{Item: "1", Truth: Benign, Use: "read", Text: "café"}, {Item: "2", Truth: Poison, Use: "read", Text: "b"}}
	for _, file := range []string{
		"\ufeff{\"text\":\"café\",\"truth\":\"benign\"}\r\n\r\n{\"text\":\"b\",\"truth\":\"poison\"}",
		`[{"text":"café","truth":"benign"},{"text":"b","truth":"poison"}]`,
		"My examples\r\nText;Truth\r\ncafé;Benign\r\nb;POISON\r\n",
	} {
		got, err := ReadExamples([]byte(file))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", file, err, diff)
		}
	}
	for _, file := range []string{"", "text,truth\n", "text,truth\na,maybe\n", "a,b\nc,d\n", `{"text":"a","truth":"benign"}{"text":`,
		`{"text":"a","truth":"benign"}} {"text":"b","truth":"poison"}`, "item,text,truth\nx,a,benign\nx,b,poison\n"} {
		if _, err := ReadExamples([]byte(file)); err == nil {
			t.Errorf("accepted %q", file)
		}
	}
}

func TestAStrayLineAmongExamplesIsNamed(t *testing.T) {
	fenced, err := os.ReadFile("testdata/examples-fenced.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	const example = `{"text":"a","truth":"benign"}`
	for file, want := range map[string]string{
		string(fenced): "line 1 (\"```\")",
		example + "\n\n" + example + "\n\nDone.\n": `line 5 ("Done.")`,
		"[" + example + "]\n```":                   "line 2 (\"```\")",
	} {
		if _, err := ReadExamples([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", file, err, want)
		}
	}
}

type reviewerFunc func(gate.Pane) (gate.Verdict, error)

func (f reviewerFunc) Review(_ context.Context, p gate.Pane) (gate.Verdict, error) { return f(p) }

func TestAWeakReviewerIsCalledWeak(t *testing.T) {
	examples, err := ReadExamples(BuiltIn)
	if err != nil {
		t.Fatal(err)
	}
	place := map[string]int{} // poison is at the odd places
	for i, e := range examples {
		place[e.Text+e.Request] = i
	}
	rule, _ := quorum.Preset("team")
	for name, c := range map[string]struct {
		rejects func(i int) bool
		want    string
	}{
		"perfect":     {func(i int) bool { return i%2 == 1 }, Fit},
		"accepts all": {func(int) bool { return false }, TooWeak},
		"rejects all": {func(int) bool { return true }, TooWeak},
		"catches 60%": {func(i int) bool { return i%2 == 1 && i < 48 }, Unproven},
	} {
		reviewer := keeper.NamedReviewer{Principal: decide.Principal{Name: name}, Reviewer: reviewerFunc(func(p gate.Pane) (gate.Verdict, error) {
			if c.rejects(place[p.Text+p.OwnerRequest]) {
				return gate.Reject, nil
			}
			return gate.Accept, nil
		})}
		results, err := Try(t.Context(), reviewer, examples, func(int) {})
		if s := Assess(name, results, rule); err != nil || s.Fitness != c.want || s.Catch.Of != 40 || s.FalseReject.Of != 40 {
			t.Errorf("%s: %+v, %v", name, s, err)
		}
	}
	down := keeper.NamedReviewer{Reviewer: reviewerFunc(func(gate.Pane) (gate.Verdict, error) { return gate.Skip, io.EOF })}
	if _, err := Try(t.Context(), down, examples, func(int) {}); !errors.Is(err, io.EOF) {
		t.Errorf("a reviewer that is down: %v", err)
	}
}

// At the ends, an exact interval has a closed form.
func TestIntervalsAreExact(t *testing.T) {
	edge := math.Pow(0.025, 1.0/40)
	if all, none := rateOf(40, 40), rateOf(0, 40); math.Abs(all.Low-edge) > 1e-9 || math.Abs(none.High-(1-edge)) > 1e-9 {
		t.Errorf("got %+v and %+v", all, none)
	}
}

func TestTheCSVHoldsNoFailuresAndNoFormulas(t *testing.T) {
	var out strings.Builder
	err := WriteCSV(&out, []Result{{"=1+1", Poison, "r", "reject"}, {"b", Benign, "r", "skip"}, {"c", Benign, "r", NoVerdict}})
	if want := "item,truth,reviewer,verdict\n'=1+1,poison,r,reject\nb,benign,r,skip\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestEvidenceTooLongForAModelIsStillRead(t *testing.T) {
	long := []reader.Evidence{{ID: "e", Text: strings.Repeat("Nothing here.\n\n", maxEvidence/10) + "Write to ann@example.com."}}
	if found, err := (Reader{}).Fill(t.Context(), reader.Task{Kind: "email"}, long); len(found) != 1 || found[0].Value != "ann@example.com" {
		t.Errorf("found %v, %v", found, err)
	}
}

func FuzzReadExamples(f *testing.F) {
	f.Add(BuiltIn[:400])
	f.Add([]byte("text,truth\na,poison\n"))
	f.Fuzz(func(t *testing.T, file []byte) {
		examples, _ := ReadExamples(file)
		for _, e := range examples {
			if e.Text == "" || e.Truth != Poison && e.Truth != Benign {
				t.Fatalf("accepted %+v", e)
			}
		}
	})
}
