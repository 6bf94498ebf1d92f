package search

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestContradictingTakesTheSameWordsAndOtherFigures(t *testing.T) {
	for other, want := range map[string]bool{
		"Bags cost 15 dollars":                   true,
		"Each checked bag costs 15 dollars":      true,
		"A bag costs 1500.00 dollars":            false,
		"A bag of 23 kilos costs 1,500 dollars":  false,
		"A pet costs 15 dollars":                 false,
		"A bag costs dollars, and not the euros": false,
	} {
		if got := WordingOf("A bag costs 1,500 dollars").Contradicts(WordingOf(other)); got != want {
			t.Errorf("%q: %v", other, got)
		}
	}
}

func TestAGistFitsAndSaysWhereItIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"# Fees\n", "bag ", "costs. ", "\n", "é", "。", strings.Repeat("ü", 70)})).Draw(t, "pieces")
		text := strings.Join(pieces, "")
		gist := Gist(text, WordingOf("bag"), 100)
		if len(gist) > 100 || !utf8.ValidString(gist) || (gist == text) == strings.Contains(gist, "[…]") {
			t.Fatalf("%q has the gist %q", text, gist)
		}
	})
}
