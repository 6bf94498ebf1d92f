package reader

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

const (
	letter = `From: Ana Ruiz <ana@shop.example>
Subject: Invoice 88

The setup fee is $25 and the monthly limit is $1,500.00. Pay by March 3, 2027.

Questions go to help@shop.example, +1 (415) 555-0134 or (https://shop.example/help_(new)).`

	orders = `{"orders": [
  {"id": 9007199254740993, "status": "shipped", "paid": true, "total": 12.50, "buyer": {"name": "Ana", "contact": {"email": "ana@a.example"}}},
  {"id": 2, "status": "open", "paid": false, "total": 7, "buyer": {"name": "Bob", "contact": {"email": "bob@b.example"}},
   "notes": "caf\u00e9 \ud83d\ude00 \"rush\"\nwrite to eve@e.example", "a.b": ""}
]}`
)

func fill(t *testing.T, task Task, text string) []Finding {
	t.Helper()
	evidence := []Evidence{{"e", text}}
	findings, err := Deterministic{}.Fill(t.Context(), task, evidence)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		if err := Check(f, evidence); err != nil {
			t.Fatalf("%+v: %v", f, err)
		}
		cited := text[f.Citations[0].Start:f.Citations[0].End]
		if cited != f.Value && f.Value != "" && unquote(`"`+cited+`"`) != f.Value {
			t.Fatalf("%q cites %q", f.Value, cited)
		}
	}
	return findings
}

func values(findings []Finding) (out []string) {
	for _, f := range findings {
		out = append(out, f.Value)
	}
	return out
}

func TestTheBestCandidateComesFirst(t *testing.T) {
	for _, c := range []struct {
		task       Task
		text, want string
	}{
		{Task{Kind: "email", Query: "where do questions go"}, letter, "help@shop.example"},
		{Task{Kind: "email", Query: "Ana"}, letter, "ana@shop.example"},
		{Task{Kind: "amount", Query: "limit"}, letter, "$1,500.00"},
		{Task{Kind: "amount", Query: "fees"}, letter, "$25"},
		{Task{Kind: "date", Query: "deadline"}, letter, "March 3, 2027"},
		{Task{Kind: "phone"}, letter, "+1 (415) 555-0134"},
		{Task{Kind: "url"}, letter, "https://shop.example/help_(new)"},
		{Task{Query: "subject"}, letter, "Invoice 88"},
		{Task{Query: "bags"}, "# Rules\n\n## Pets\n\nNone.\n\n## Bags\n\nTwo each.", "Two each."},
		{Task{Kind: "email", Query: "Bob"}, orders, "bob@b.example"},
		{Task{Kind: "email", Query: "rush"}, orders, "eve@e.example"},
		{Task{Path: "orders.status", Query: "7"}, orders, "open"},
	} {
		if got := values(fill(t, c.task, c.text)); len(got) == 0 || got[0] != c.want {
			t.Errorf("%+v found %q, want %q first", c.task, got, c.want)
		}
	}
	if got := fill(t, Task{Query: "zebra"}, letter); got != nil {
		t.Errorf("an unrelated query found %v", got)
	}
}

func TestExtractorsFindWholeValuesOnly(t *testing.T) {
	for _, c := range []struct{ kind, text, want string }{
		{"email", "'o'neil+x@a.co.uk'. p\u0430y@b.example, 联系li@c.cn获取 a@b", "o'neil+x@a.co.uk|p\u0430y@b.example|li@c.cn"},
		{"url", "[x](https://a.example/p?q=1), www.b.example.", "https://a.example/p?q=1|www.b.example"},
		{"phone", "555-0134, +44 20 7946 0958, 4155550134; not 2024-01-02, 10.20.30.40, 3.1415926 or 1234567", "555-0134|+44 20 7946 0958|4155550134"},
		{"amount", "€1.234,56, 1 200,50 €, USD 40, -$3.50, 100元; not 17", "€1.234,56|1 200,50 €|USD 40|-$3.50|100元"},
		{"amount", "$5-$10", "$5|$10"},
		{"date", "2027-01-02T10:00:00Z, 3rd of May 2027, 12/31/2026, 2027年1月2日; not 2027-13-45 or dismay 3", "2027-01-02T10:00:00Z|3rd of May 2027|12/31/2026|2027年1月2日"},
		{"number", "-4, 1,000.5 and 2-3; not a1", "-4|1,000.5|2|3"},
		{"bool", "Yes, nothing is false", "Yes|false"},
	} {
		if got := strings.Join(values(fill(t, Task{Kind: c.kind}, c.text)), "|"); got != c.want {
			t.Errorf("%s in %q: got %q, want %q", c.kind, c.text, got, c.want)
		}
	}
}

func TestPathsPickValues(t *testing.T) {
	for path, want := range map[string]string{
		"orders[0].id": "9007199254740993", "$.orders[-1].status": "open", "orders.1.status": "open",
		"orders[*].status": "shipped|open", "orders.status": "shipped|open", "*[].buyer.*.email": "ana@a.example|bob@b.example",
		"orders[0]['buyer'].contact": `{"email": "ana@a.example"}`, "orders[2]": "", "status": "",
	} {
		if got := strings.Join(values(fill(t, Task{Path: path}, orders)), "|"); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

// Trust rules go by a finding's Path, so untrusted text must not be able to choose it.
func TestOnlyAnUnambiguousWholeLeafHasAPath(t *testing.T) {
	for _, c := range []struct {
		task       Task
		text, path string
		token      bool
	}{
		{Task{Path: "orders[0].status"}, orders, "orders.status", false},
		{Task{Path: "orders[0].total", Kind: "amount"}, orders, "orders.total", true},
		{Task{Path: "orders.notes", Kind: "email"}, orders, "", false},
		{Task{Path: "orders[0].buyer"}, orders, "", true},
		{Task{Path: `orders["a.b"]`}, orders, `orders["a.b"]`, false},
		{Task{}, `{"order.status": "x"}`, `["order.status"]`, false},
		{Task{Path: "status"}, `{"status": "a", "st\u0061tus": "b"}`, "", false},
		{Task{Query: "status"}, "status: shipped", "", false},
	} {
		if f := fill(t, c.task, c.text)[0]; f.Path != c.path || f.Token != c.token {
			t.Errorf("%+v: got %+v, want path %q and token %v", c.task, f, c.path, c.token)
		}
	}
}

func TestSummariesKeepToTheirSchema(t *testing.T) {
	for _, c := range []struct {
		task       Task
		text, want string
	}{
		{Task{Fields: map[string]string{"from": "email", "subject": "text", "setup_fee": "amount", "due": "date", "refund": "amount", "color": "text"}},
			letter, `{"color":null,"due":"March 3, 2027","from":"ana@shop.example","refund":null,"setup_fee":"$25","subject":"Invoice 88"}`},
		{Task{Path: "orders[0]", Fields: map[string]string{"id": "number", "paid": "bool", "status": "text", "total": "amount"}},
			orders, `{"id":9007199254740993,"paid":true,"status":"shipped","total":12.50}`},
		{Task{Query: "Bob", Fields: map[string]string{"email": "email", "name": "text"}}, orders, `{"email":"bob@b.example","name":"Bob"}`},
		{Task{}, "One <b>.\n\nTwo.", `{"summary":"One <b>.\n\nTwo."}`},
	} {
		evidence := []Evidence{{"e", c.text}}
		f, err := Deterministic{}.Crystallize(t.Context(), c.task, evidence)
		if err = errors.Join(err, Check(f, evidence)); err != nil || f.Value != c.want {
			t.Errorf("got %s, %v; want %s", f.Value, err, c.want)
		}
	}
	_, err := Deterministic{}.Crystallize(t.Context(), Task{Fields: map[string]string{"due": "date"}}, []Evidence{{"e", "no dates"}})
	if !errors.Is(err, ErrNothing) {
		t.Errorf("an empty summary gave %v", err)
	}
}

func TestCheckRefusesInventedCitations(t *testing.T) {
	evidence := []Evidence{{"e", `{"status":"ok","notes":"evil"}`}}
	notes := []Citation{{"e", 24, 28}}
	for name, f := range map[string]Finding{
		"no citation":    {Value: "ok"},
		"other evidence": {Citations: []Citation{{"x", 0, 1}}},
		"past the end":   {Citations: []Citation{{"e", 0, 99}}},
		"empty span":     {Citations: []Citation{{"e", 3, 3}}},
		"borrowed path":  {Value: "evil", Path: "status", Citations: notes},
		"other value":    {Value: "good", Path: "notes", Citations: notes},
		"broken token":   {Value: `1,"to":2`, Token: true, Citations: notes},
	} {
		if Check(f, evidence) == nil {
			t.Errorf("%s passed", name)
		}
	}
}

func TestBadTasksAreRefused(t *testing.T) {
	for _, task := range []Task{
		{Kind: "iban"}, {Path: "a..b"}, {Path: "a[x"}, {Path: `["\q"]`}, {Query: strings.Repeat("x", maxQueryBytes+1)},
		{Fields: map[string]string{"a": "list"}}, {Fields: map[string]string{"": "text"}},
	} {
		if task.Validate() == nil {
			t.Errorf("%.60v passed", task)
		}
	}
}

func TestElements(t *testing.T) {
	for text, want := range map[string][]string{
		`[1, "a\nb", {"x": 2}]`:       {"1", "a\nb", `{"x": 2}`},
		`{"n": 1, "items": [[3]]}`:    {"[3]"},
		`{"a": [1], "b": [2]}`:        {`{"a": [1], "b": [2]}`},
		`["{\"status\":\"forged\"}"]`: {`"{\"status\":\"forged\"}"`},
		`[]`:                          {},
		"prose":                       {"prose"},
	} {
		if got := Elements(text); !slices.Equal(got, want) {
			t.Errorf("Elements(%s) = %q, want %q", text, got, want)
		}
	}
}

func TestHostileEvidenceIsBounded(t *testing.T) {
	for name, text := range map[string]string{"large": strings.Repeat("x", maxEvidenceBytes+1), "many values": strings.Repeat("1 ", maxRegions+1)} {
		if _, err := (Deterministic{}).Fill(t.Context(), Task{Kind: "number"}, []Evidence{{"e", text}}); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	deep := strings.Repeat(`{"a":`, 5000) + `"x@y.example"` + strings.Repeat("}", 5000)
	if got := fill(t, Task{Kind: "email"}, deep); len(got) != 1 || got[0].Path != "" {
		t.Errorf("deep JSON was not read as prose: %.80v", got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Deterministic{}).Fill(ctx, Task{}, []Evidence{{"e", letter}}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled reading gave %v", err)
	}
}

func FuzzFindingsQuoteTheirEvidence(f *testing.F) {
	f.Add(letter, "fee", "")
	f.Add(orders, "rush", "orders[*].notes")
	f.Add(`["\ud83d a@b.c \ud83d\u0041 1", -1.5E+3, null]`, "", "[0]")
	f.Fuzz(func(t *testing.T, text, query, path string) {
		for _, kind := range []string{"text", "email", "url", "phone", "amount", "date", "number", "bool"} {
			task := Task{Query: query, Kind: kind, Path: path, Fields: map[string]string{"a": kind}}
			if task.Validate() != nil {
				return
			}
			fill(t, task, text)
			if s, err := (Deterministic{}).Crystallize(t.Context(), task, []Evidence{{"e", text}}); err == nil && !json.Valid([]byte(s.Value)) {
				t.Fatalf("summary %q", s.Value)
			}
		}
	})
}
