package quorum

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEveryWorkedCase(t *testing.T) {
	data, err := os.ReadFile("testdata/rules.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Params
		Name     string
		Verdicts [][3]any // time, voter, kind; a voter's family is its first letter
		Status   Status
		Score    *int
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) != 173 {
		t.Fatalf("read %d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		var verdicts []Verdict
		for _, row := range c.Verdicts {
			v := Verdict{Time: int64(row[0].(float64)), Voter: row[1].(string), Family: row[1].(string)[:1]}
			if err := v.Kind.UnmarshalText([]byte(row[2].(string))); err != nil {
				t.Fatal(err)
			}
			verdicts = append(verdicts, v)
		}
		d := c.Decide(verdicts)
		if d.Status != c.Status || c.Params.Status(verdicts) != c.Status || c.Score != nil && d.Score != *c.Score {
			t.Errorf("%s: %v with score %d, want %v", c.Name, d.Status, d.Score, c.Status)
		}
	}
}

// story reads "a1+ a2- b1! a2w": an accept, a reject, a dispute and a withdrawal, in that order.
func story(text string) []Verdict {
	var verdicts []Verdict
	for i, word := range strings.Fields(text) {
		kind := Kind(strings.IndexByte(" +-!w", word[len(word)-1]))
		verdicts = append(verdicts, Verdict{int64(i), word[:len(word)-1], word[:1], kind})
	}
	return verdicts
}

func roster(names string) map[string]string {
	voters := map[string]string{}
	for name := range strings.FieldsSeq(names) {
		voters[name] = name[:1]
	}
	return voters
}

func preset(name string) Params {
	p, err := Preset(name)
	if err != nil {
		panic(err)
	}
	return p
}

const everyone = "a1 a2 a3 b1 b2 c1"

func drawClaim(t *rapid.T) (Params, []Verdict) {
	upTo := func(n int, label string) int { return rapid.IntRange(1, n).Draw(t, label) }
	p := Params{Rule: Margin, Quorum: upTo(4, "quorum")}
	if rapid.Bool().Draw(t, "panel") {
		p.Rule, p.Panel = Panel, upTo(4, "seats")
		p.Bar = upTo(p.Panel, "bar")
	} else {
		p.Weight, p.Evict, p.Outside = upTo(2, "weight"), upTo(4, "evict"), upTo(p.Quorum+1, "outside")-1
	}
	verdicts := make([]Verdict, upTo(8, "verdicts")-1)
	for i := range verdicts {
		voter := rapid.SampledFrom(strings.Fields(everyone)).Draw(t, "voter")
		kind := rapid.SampledFrom([]Kind{Accept, Accept, Accept, Reject, Dispute, Withdraw}).Draw(t, "kind")
		verdicts[i] = Verdict{int64(upTo(4, "time")), voter, voter[:1], kind}
	}
	return p, verdicts
}

func TestOrderAndRepeatsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, verdicts := drawClaim(t)
		mixed := rapid.Permutation(slices.Concat(verdicts, verdicts)).Draw(t, "mixed")
		if a, b := fmt.Sprint(p.Decide(verdicts)), fmt.Sprint(p.Decide(mixed)); a != b {
			t.Fatalf("%s\n%s", a, b)
		}
	})
}

// The twin tries every subset of the voters who are left.
func TestOutlookAgreesWithTryingEveryFuture(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, verdicts := drawClaim(t)
		left := slices.DeleteFunc(strings.Fields(everyone), func(name string) bool {
			return slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.Voter == name })
		})
		fewest, settles := -1, false
		for subset := range 1 << len(left) {
			for _, kind := range []Kind{Accept, Reject} {
				future := slices.Clone(verdicts)
				for i, name := range left {
					if subset>>i&1 == 1 {
						future = append(future, Verdict{9, name, name[:1], kind})
					}
				}
				status, n := p.Status(future), len(future)-len(verdicts)
				settles = settles || status.Settled()
				if status == Confirmed && (fewest < 0 || n < fewest) {
					fewest = n
				}
			}
		}
		o := p.Outlook(verdicts, roster(everyone))
		if o.Stuck == settles || o.Left != len(left) || fewest >= 0 && !p.Status(verdicts).Settled() && o.Needs != fewest {
			t.Fatalf("%+v, but settles=%v and fewest=%d", o, settles, fewest)
		}
	})
}

func TestStuckClaimsNameOnlyWaysThatCanConfirm(t *testing.T) {
	for _, c := range []struct{ story, voters, want string }{
		{"a1+ a2+ a3+ a4!", "a1 a2 a3 a4", "withdraw revoke admit replace"},
		{"a1+ a2+ a3+ a3!", "a1 a2 a3", "admit replace"}, // without the objector only two are left
		{"a1+ a2+", "a1 a2", "admit"},
		{"a1+ a2+ a3+ a4!", "a1 a2 a3 a4 a5", ""},
	} {
		var got []string
		for _, way := range preset("team").Outlook(story(c.story), roster(c.voters)).Ways {
			got = append(got, way.Action)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s among %s: %v, want %s", c.story, c.voters, got, c.want)
		}
	}
}

func TestAFamilyThatCannotHelpIsNotWanted(t *testing.T) {
	p := Params{Rule: Margin, Quorum: 2, Weight: 1, Evict: 2, Outside: 1}
	if o := p.Outlook(story("a1+ a2+"), roster(everyone)); o.Wants("a") || !o.Wants("b") || o.Needs != 1 {
		t.Errorf("%+v", o)
	}
	if o := p.Outlook(story("a1+ b1+"), roster(everyone)); o.Wants("c") {
		t.Errorf("a confirmed claim wants verdicts: %+v", o)
	}
}

func TestImpossibleParametersAreRefusedWithTheReason(t *testing.T) {
	for want, c := range map[string]Change{
		"bar 5 is above the panel of 4":   {Rule: Panel, Panel: new(4), Bar: new(5)},
		"hostile 3 is not below quorum 3": {Hostile: new(3)},
		"hostile is -1":                   {Hostile: new(-1)},
		"quorum is 0":                     {Quorum: new(0)},
		"weight is 101":                   {Weight: new(101)},
		"outside is 1":                    {Outside: new(1)},
		"outside is 4":                    {Outside: new(4)},
		"belong to the rule panel":        {Bar: new(2)},
		"belong to the rule margin":       {Preset: "paper", Outside: new(3)},
		`unknown rule "vote"`:             {Rule: "vote"},
		`unknown preset "crowd"`:          {Preset: "crowd"},
	} {
		if _, err := c.Apply(Params{}); !errors.Is(err, ErrImpossible) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRulesThatTheVotersCannotMeetAreWarnedOf(t *testing.T) {
	p := preset("team")
	if w := p.Warnings(roster("a1 a2 a3")); w != nil {
		t.Error(w)
	}
	if w := p.Warnings(roster("a1 a2")); len(w) != 1 || !strings.Contains(w[0], "2 voters") {
		t.Error(w)
	}
	p.Outside = 2
	if w := p.Warnings(roster("a1 a2 b1")); len(w) != 1 || !strings.Contains(w[0], "largest family") {
		t.Error(w)
	}
}

func TestCountingDoesNotAllocate(t *testing.T) {
	tally := Params{Rule: Margin, Quorum: 4, Weight: 2, Evict: 4, Outside: 2}.Tally()
	if n := testing.AllocsPerRun(10, func() {
		tally.Reset()
		for i := range 9 {
			tally.Add(Accept, i%3)
		}
	}); n != 0 || tally.State().Status != Confirmed {
		t.Errorf("%v allocations, %v", n, tally.State())
	}
}
