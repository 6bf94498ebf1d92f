package policy

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
)

func mustParse(t *testing.T, text string) *Policy {
	t.Helper()
	p, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestDefaults(t *testing.T) {
	p := mustParse(t, Default().Text())
	person, model := []string{"person"}, []string{"model", "judge"}
	for _, c := range []struct {
		action Action
		facts  Facts
		want   Decision
	}{
		{Write, Facts{}, Decision{true, "notes-allowed"}},
		{Confirm, Facts{Impact: "high"}, Decision{true, "review-allowed"}},
		{Decide, Facts{}, Decision{false, ReasonNoPermit}},
		{Decide, Facts{Reviewers: person, Impact: "high", Conflict: true}, Decision{true, "person-suffices"}},
		{Decide, Facts{Reviewers: model}, Decision{true, "automatic-review-suffices"}},
		{Decide, Facts{Reviewers: model, Impact: "high"}, Decision{false, ReasonNoPermit}},
		{Decide, Facts{Reviewers: model, Conflict: true}, Decision{false, ReasonNoPermit}},
		{Reuse, Facts{Impact: "normal"}, Decision{true, "reusable"}},
		{Reuse, Facts{Impact: "high"}, Decision{false, ReasonNoPermit}},
		{TrustCommunity, Facts{Use: "read"}, Decision{true, "community-for-reading"}},
		{TrustCommunity, Facts{Use: "send.to"}, Decision{false, ReasonNoPermit}},
		{"Unheard", Facts{}, Decision{false, ReasonNoPermit}},
	} {
		if got := p.Decide(c.action, c.facts); got != c.want {
			t.Errorf("%s %+v: got %v, want %v", c.action, c.facts, got, c.want)
		}
	}
}

func TestTheDefaultsExamplesWorkOnceUncommented(t *testing.T) {
	p := mustParse(t, regexp.MustCompile(`(?m)^//   (@id|forbid|permit|when|unless)`).ReplaceAllString(defaultText, "$1"))
	if got := p.Decide(Confirm, Facts{Tool: "send_payment", Source: "tool:fetch"}); got != (Decision{false, "no-web-payees"}) {
		t.Errorf("a payee from the web: %v", got)
	}
	if got := p.Decide(Decide, Facts{Type: "lesson", Reviewers: []string{"model"}}); got != (Decision{false, "lessons-need-a-person"}) {
		t.Errorf("a lesson that no person saw: %v", got)
	}
}

func TestBadRulesAreRefusedWithTheirLine(t *testing.T) {
	const all = "forbid (principal, action, resource)"
	for text, want := range map[string]string{
		"permit (principal, action resource);":                                   "syntax error",
		`permit (principal, action == Action::"Rd", resource);`:                  "Rd",
		all + " when { resource.colour == 1 };":                                  "colour",
		all + ` when { resource.size == "big" };`:                                "Long",
		all + ` when { context.impact == "hihg" };`:                              "normal, high",
		all + " when { resource.size * 9223372036854775807 > 1 };":               "overflow",
		all + " when { " + strings.Repeat("!", maxOperators) + "true };":         "operators",
		all + " when { context has a" + strings.Repeat(".a", maxSteps+1) + " };": "in a row",
		`@id("first") ` + all + ";":                                              "taken",
	} {
		_, err := Parse("@id(\"first\") permit (principal, action, resource);\n\n" + text)
		if e, ok := errors.AsType[*Error](err); !ok || e.Line != 3 || !strings.Contains(e.Reason, want) {
			t.Errorf("%s: got %v, want line 3 and %q", text, err, want)
		}
	}
	for _, text := range []string{"", "// nothing\n", defaultText + strings.Repeat(" ", maxText)} {
		if _, err := Parse(text); err == nil {
			t.Errorf("accepted %.20q", text)
		}
	}
}

func TestALongListIsNotAComplexRule(t *testing.T) {
	list := strings.Repeat(`"web:a.b.c.example (!)", /* ((( */ `, 2*maxOperators)
	p := mustParse(t, `permit (principal, action, resource) when { [`+list+`"mail"].contains(resource.source) };`)
	if !p.Decide(Write, Facts{Source: "mail"}).Allow {
		t.Error("the last of the list was not found")
	}
}

func TestAForbidThatFailsStillDenies(t *testing.T) {
	p := mustParse(t, `permit (principal, action, resource);
		forbid (principal, action, resource) when { resource.size * 1000 < 0 };`)
	if got := p.Decide(Write, Facts{Size: 1 << 62}); got != (Decision{false, ReasonError}) {
		t.Errorf("got %v", got)
	}
}

func TestAReplayGivesTheSameReason(t *testing.T) {
	p := mustParse(t, strings.Repeat("permit (principal, action, resource);\n", 20))
	for range 50 {
		if got := p.Decide(Write, Facts{}); got.Reason != "line-1-1" {
			t.Fatalf("got %v", got)
		}
	}
}

func TestAWindowsFileIsTheSamePolicy(t *testing.T) {
	saved := "\ufeff" + strings.ReplaceAll(defaultText, "\n", "\r\n")
	if got := mustParse(t, saved).Version(); got != Default().Version() {
		t.Errorf("version %s, want %s", got, Default().Version())
	}
}

func FuzzParse(f *testing.F) {
	f.Add(defaultText)
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := Parse(text); err == nil && p.Decide(Write, Facts{}).Reason == ReasonError {
			t.Fatal("accepted rules that fail on empty facts")
		}
	})
}

func TestTheManualsExamplesAreAccepted(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/review.md")
	if err != nil {
		t.Fatal(err)
	}
	_, examples, _ := strings.Cut(string(manual), "```cedar")
	examples, _, _ = strings.Cut(examples, "```")
	if got := mustParse(t, defaultText+examples).Decide(Reuse, Facts{Tool: "send_mail"}); got != (Decision{false, "mail-once"}) {
		t.Errorf("got %v", got)
	}
}

func TestAPolicyKnowsWhetherItCouldPermitACall(t *testing.T) {
	for text, want := range map[string]bool{
		CallRule: true,
		`permit (principal, action, resource) when { principal.mediated };`:          true,
		`permit (principal, action in [Action::"Write", Action::"Call"], resource);`: true,
		`permit (principal, action in Action::"Write", resource);`:                   false,
		`permit (principal, action == Action::"Write", resource);`:                   false,
		`forbid (principal, action, resource);`:                                      false,
	} {
		if got := mustParse(t, text).MayPermit(Call); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
