package search

import (
	"os"
	"strings"
	"testing"
)

// BenchmarkAnalyze reads the turns of a conversation, with and without a letter that is not ASCII.
func BenchmarkAnalyze(b *testing.B) {
	data, err := os.ReadFile("testdata/conversations/tuning/developer.txt")
	if err != nil {
		b.Fatal(err)
	}
	for name, ending := range map[string]string{"ascii": "", "accented": "café"} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				for line := range strings.Lines(string(data)) {
					analyze(line + ending)
				}
			}
		})
	}
}

func BenchmarkParseQuery(b *testing.B) {
	for b.Loop() {
		parseQuery("What did Priya say about CASE-1000123 and the hosting bill?")
	}
}
