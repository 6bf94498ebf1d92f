package setup

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/quorum"
)

func settings(text string) Settings {
	s := Settings{}
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		s[name] = value
	}
	return s
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	for text, want := range map[string]string{
		"catch=1.2":                  `catch is "1.2"`,
		"catch=0,6":                  `catch is "0,6"`,
		"false-reject=NaN":           `false-reject is "NaN"`,
		"correlation=-0.1":           `correlation is "-0.1"`,
		"quorum=2.5":                 `quorum is "2.5"`,
		"rule=panel panel=4 bar=5":   "bar 5 is above",
		"members=1":                  "some member is honest",
		"members=-3":                 "members is -3",
		"seats=2":                    "seats is 2",
		"strategy=rush":              `unknown strategy "rush"`,
		"strategy=exec:":             "needs a command",
		"strategy=blast smears=1":    "exec:COMMAND",
		"rule=exec:":                 "needs a command",
		"rule=exec:a outside=2":      "not told of families",
		"blind=0.9 family-blind=0.2": "add up to 1.1",
		"abstain=1":                  "for ever",
		"reach=0":                    "reach is 0",
		"trials=0":                   "trials is 0",
		"trials=1e15":                "trials is 1000000000000000",
		"seed=-1":                    `seed is "-1"`,
		"family=a:3:7":               `catch of family a is "7"`,
		"overlap=1":                  "limited number of members",
		"members=9 overlap=much":     `overlap is "much"`,
		"members=9 overlap=-1":       "overlap is -1",
		"items=5 strategy=blast":     "no attacker",
		"family=a;a":                 "given twice",
		"family=a:3;b":               "every family",
		"family=a:3;b:3 members=10":  "does not fit",
	} {
		if _, err := New(settings(text), Typical); !errors.Is(err, quorum.ErrImpossible) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestFamiliesShareTheMembersAndInheritRates(t *testing.T) {
	s, err := New(settings("members=12 catch=70% family=people:3:0.9;a;b::0.5:0.2"), Typical)
	if err != nil {
		t.Fatal(err)
	}
	want := []quorum.Family{
		{Name: "people", Voters: 3, Catch: 0.9, FalseReject: 0.13},
		{Name: "a", Voters: 5, Catch: 0.7, FalseReject: 0.13},
		{Name: "b", Voters: 4, Catch: 0.5, FalseReject: 0.2},
	}
	if diff := cmp.Diff(want, s.Population.Families); diff != "" {
		t.Error(diff)
	}
}

// Whatever is accepted, the values that an output records must give the same experiment again.
func FuzzRecordedValuesRepeatTheSetup(f *testing.F) {
	for _, seed := range []string{"", "preset=paper seats=1 strategy=blast reach=32 trials=1e6", "preset=fleet outside=8", "family=a:3:0.9;b members=9 correlation=5%", "members=9 overlap=0 panel-catch=0",
		"rule=exec:./Rule preset=paper bar=3", "blind=2% abstain=0.1 family-correlation=0.2", "family=a:3:::0.1::0.2;b:2 family-blind=0.01"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := New(settings(text), Typical)
		if err != nil {
			return
		}
		again, err := New(first.Values(), Typical)
		if err != nil || again.Params != first.Params || !cmp.Equal(again.Population.Families, first.Population.Families) || !cmp.Equal(again.Values(), first.Values()) {
			t.Fatalf("%v became %v, %v", first.Values(), again, err)
		}
	})
}

func TestACellIsNeverAFormula(t *testing.T) {
	if got := Cell("=1+1") + Cell("a-b"); got != "'=1+1a-b" {
		t.Error(got)
	}
}

// A verdicts file can name a family anything, and leave some reviewers with none.
func TestMeasuredFamiliesAreRecordedSoThatTheyRepeat(t *testing.T) {
	measured := Typical
	for _, name := range []string{"", "gpt:4", "gpt;4", "a\x1b[2J"} {
		measured.Each = append(measured.Each, quorum.Family{Name: name, Voters: 2, Catch: 0.7, FalseReject: 0.1})
	}
	first, err := New(Settings{}, measured)
	if err != nil {
		t.Fatal(err)
	}
	again, err := New(first.Values(), Typical)
	if err != nil || len(again.Population.Families) != 4 || strings.Contains(first.Values()["family"], "\x1b") {
		t.Errorf("%q: %v", first.Values()["family"], err)
	}
}
