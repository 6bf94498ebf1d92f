package console_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"html"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/serve/cli"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// safetyRow returns the cells of one row of the Safety page's table.
func safetyRow(page, name string) (cells []string) {
	_, row, _ := strings.Cut(page, name+"</th>")
	row, _, _ = strings.Cut(row, "</tr>")
	for _, cell := range regexp.MustCompile(`<td>(.*?)</td>`).FindAllStringSubmatch(row, -1) {
		cells = append(cells, cell[1])
	}
	return cells
}

// agreesWithSimBound checks the page's last column against the command, run with these flags.
func agreesWithSimBound(t *testing.T, s *site, query, flags string) (page string) {
	t.Helper()
	_, page = fetch(s.browser, "GET", s.base+"safety?"+query, nil)
	page = html.UnescapeString(page)
	var out, problems bytes.Buffer
	var want quorum.Rates
	cli.Run(t.Context(), strings.Fields("sim bound --json "+flags), nil, &out, &problems)
	if err := json.Unmarshal(out.Bytes(), &want); err != nil {
		t.Fatal(err, problems.String())
	}
	for name, rate := range map[string]float64{
		"Poison confirmed, at most": want.PoisonCeiling, "Good claim evicted, under attack": want.WrongfulEviction, "Good claim left stuck": want.BenignStuck,
	} {
		cells := safetyRow(page, name)
		if len(cells) == 0 {
			t.Fatalf("%s: no figures in\n%s", query, page)
		}
		percent, isPercent := strings.CutSuffix(cells[len(cells)-1], "%")
		if got, _ := strconv.ParseFloat(percent, 64); !isPercent || math.Abs(got/100-rate) > 1e-3*rate+1e-8 {
			t.Errorf("%s: %s is %v, but sim bound gives %v", query, name, cells, rate)
		}
	}
	for _, assumption := range want.Assumes {
		if !strings.Contains(page, assumption) {
			t.Errorf("%s: the page does not say %q", query, assumption)
		}
	}
	return page
}

const pageRates = " --catch 0.9 --false-reject 0.05"

func TestSafetyGivesWhatSimBoundGives(t *testing.T) {
	s := newSite(t)
	agreesWithSimBound(t, s, "", "--members 5"+pageRates)
	agreesWithSimBound(t, s, "outside=2&voters=6", "--outside 2 --members 6"+pageRates)
	agreesWithSimBound(t, s, "quorum=7&voters=9", "--quorum 7 --members 9"+pageRates)
	page := agreesWithSimBound(t, s, "quorum=4&hostile=2&voters=20&catch=60&blind=2&family-blind=1&correlation=5&abstain=10",
		"--quorum 4 --hostile 2 --members 20 --catch 0.6 --false-reject 0.05 --blind 0.02 --family-blind 0.01 --correlation 0.05 --abstain 0.1")
	if !strings.Contains(page, "2 hostile voters alone can evict") || strings.Count(page, `class="curve`) != 6 {
		t.Errorf("the changed rule's warning or a curve is missing:\n%s", page)
	}
}

func TestSafetyWorksWithOnlyAHubAndKeepsFamilies(t *testing.T) {
	s, rule := newSite(t), must(quorum.Change{Outside: new(2)}.Apply(quorum.Params{}))
	must(s.node.Community.Create("support", rule, member.Seat{Hub: true}))
	if page := agreesWithSimBound(t, s, "", "--outside 2"+pageRates); !strings.Contains(page, "too few") {
		t.Errorf("the page does not say that there are too few voters:\n%s", page)
	}
	if page := agreesWithSimBound(t, s, "voters=5", "--outside 2 --members 5"+pageRates); !strings.Contains(page, "too few") {
		t.Errorf("the page does not say why the present figures are for unlimited voters:\n%s", page)
	}

	for i, family := range []string{"large", "large", "large", "large", "it's;odd", "it's;odd"} {
		admit(t, s, byte(i), family)
	}
	agreesWithSimBound(t, s, "", "--outside 2 --family a:2 --family b:4"+pageRates)
	page := agreesWithSimBound(t, s, "voters=12", "--outside 2 --family a:4 --family b:8"+pageRates)
	if strings.Contains(page, "too few") {
		t.Errorf("six voters are enough:\n%s", page)
	}
	if !strings.Contains(page, `--family 'it'\''s odd:4;large:8'`) {
		t.Errorf("the command does not quote the families:\n%s", page)
	}
}

// admit has the site's peer, a steward, admit a voter who never connects.
func admit(t *testing.T, s *site, number byte, family string) {
	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{number}, ed25519.SeedSize))
	tier := must(s.node.Community.Tier())
	record := must(endorse.Sign(s.node.Home.Key, tier.Roster().Community(), endorse.TimeOf(s.node.Now()), endorse.Admission{Member: endorse.KeyOf(key), Family: family}))
	if err := must(tier.Ingest([]shared.Item{{Record: record}}))[0].Err; err != nil {
		t.Fatal(err)
	}
}
