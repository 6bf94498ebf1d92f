package verdicts

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/witan/witan/quorum"
)

const clean = "item,truth,reviewer,verdict\n1,poison,ann,accept\n1,poison,bé,reject\n2,benign,ann,accept\n2,benign,bé,accept\n"

func read(t *testing.T, text string) *Log {
	t.Helper()
	log, err := Read([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestAFileAsSpreadsheetsSaveItReadsLikeACleanOne(t *testing.T) {
	want := fmt.Sprint(read(t, clean).Study().Reviewers)
	for _, text := range []string{
		"\ufeffReview round 3;;;\r\n;;;\r\nITEM;Truth;Reviewer ;VERDICT\r\n1;Poison;ann;ACCEPT\r\n;;;\r\n1;poison;bé; Reject\r\n\r\n2;BENIGN;Ann;Ａccept.\r\n2;benign;BÉ;accept",
		"verdict\tnote\treviewer\titem\ttruth\naccepted\tok\tann\t1\tpoison\nrejected\t\tbé\t1\t\naccept\t\tann\t2\tbenign\naccept\t\tbé\t2\tbenign\n",
		clean + "2,benign,be\u0301,accept\n2,benign,ann,skip\n",
		strings.Replace(clean, "2,benign,ann,accept", "2\u200e,benign\u200b,an\u00adn\u200b,accept", 1), // pasted from a web page
	} {
		if got := fmt.Sprint(read(t, text).Study().Reviewers); got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestAnAmbiguousRowIsNamedByItsLine(t *testing.T) {
	for row, want := range map[string]string{
		"3,true,ann,accept":     `line 7: the truth is "true"`,
		"3,poison,ann,maybe":    `line 7: the verdict is "maybe"`,
		"3,poison,ann,":         `line 7: the verdict is ""`,
		",poison,ann,accept":    "line 7: it names no item",
		"3,poison,,accept":      "line 7: it names no reviewer",
		"3,,ann,accept":         "line 7: no row gives",
		"1,benign,cy,accept":    `line 7: item "1" is benign here, but not on line 2`,
		"1,poison,ANN,reject":   "but accept on line 2",
		"3,poison,a,accept,b,c": "line 7",
	} {
		if _, err := Read([]byte(clean + "\n" + row + "\n")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", row, err, want)
		}
	}
	for text, want := range map[string]string{
		"":                              "names the columns",
		"item,truth,reviewer,verdict\n": "no verdicts",
		"item,truth,reviewer,verdict,Verdict\n1,good,a,accept,reject\n": "two columns",
	} {
		if _, err := Read([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// simulated returns verdicts on poison by reviewers with these miss rates.
func simulated(rho float64, misses ...float64) *Log {
	dice, pop, log := rand.New(rand.NewPCG(3, 4)), quorum.Population{Correlation: rho}, &Log{Reviewers: make([]Reviewer, len(misses))}
	for range 1000 {
		item, harder := &Item{Poison: true}, dice.Float64()
		for who, miss := range misses {
			kind := quorum.Reject
			if dice.Float64() < pop.ErrorRate(miss, harder) {
				kind = quorum.Accept
			}
			item.Verdicts = append(item.Verdicts, Verdict{who, kind})
		}
		log.Items = append(log.Items, item)
	}
	return log
}

func TestEstimatesRecoverTheRatesAndTheCorrelation(t *testing.T) {
	s := simulated(0.2, 0.4, 0.4, 0.4, 0.4).Study()
	if c := s.PoisonCorrelation; c.Low > 0.2 || c.High < 0.2 || c.High-c.Low > 0.1 || s.BenignCorrelation != nil || len(s.Pairs) != 6 {
		t.Errorf("correlated: %+v", s)
	}
	s = simulated(0, 0.1, 0.4, 0.9).Study()
	if c := s.PoisonCorrelation; c.Low > 0 || c.High < 0 {
		t.Errorf("different skills passed for correlation: %v", c)
	}
	for i, want := range []float64{0.9, 0.6, 0.1} {
		if got := s.Reviewers[i].Catch; got.Low-0.01 > want || got.High+0.01 < want {
			t.Errorf("reviewer %d catches %v, want %v", i, got, want)
		}
	}
}

func TestAFewFlawlessVerdictsDoNotPassForPerfection(t *testing.T) {
	if f := read(t, clean).Study().Assumed().Each[1]; f.Catch != 0.75 || f.FalseReject != 0.25 {
		t.Errorf("%+v", f)
	}
}

func TestReplayStopsWhereVolunteersWould(t *testing.T) {
	pair, _ := quorum.Preset("pair")
	settled, all := read(t, clean+"2,benign,cy,reject\n").Replay(pair)
	if settled.BenignPromoted.Rate != 1 || settled.Exposure != 2 || settled.PoisonPromoted.Events != 0 || all.BenignUnsettled.Rate != 1 {
		t.Errorf("%+v\n%+v", settled, all)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(clean))
	f.Fuzz(func(t *testing.T, data []byte) {
		if log, err := Read(data); err == nil {
			if err := (quorum.Population{Families: log.Study().Assumed().Each}).Validate(); err != nil {
				t.Fatal(err)
			}
		}
	})
}
