package search_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/internal/tiers/search"
)

type labelledPrompt struct{ text, wants string }

func readPrompts(t *testing.T) (memories map[string]string, halves [2][]labelledPrompt) {
	data, err := os.ReadFile("testdata/prompts.txt")
	if err != nil {
		t.Fatal(err)
	}
	memories, n := map[string]string{}, 0
	for line := range strings.Lines(string(data)) {
		if prompt, ok := strings.CutPrefix(strings.TrimSpace(line), ">"); ok {
			wants, text, _ := strings.Cut(prompt, "|")
			halves[n%2], n = append(halves[n%2], labelledPrompt{text, strings.TrimSpace(wants)}), n+1
		} else if name, text, ok := strings.Cut(line, ": "); ok && !strings.HasPrefix(line, "#") {
			memories[name] = text
		}
	}
	return memories, halves
}

type promptScore struct{ related, hits, extras, unrelated, alarms int }

func (s promptScore) String() string {
	return fmt.Sprintf("%d of %d related prompts got their memory, with %d others; %d of %d unrelated prompts got something",
		s.hits, s.related, s.extras, s.alarms, s.unrelated)
}

func scorePrompts(prompts []labelledPrompt, find func(labelledPrompt) []string) (s promptScore) {
	for _, p := range prompts {
		found := find(p)
		hit := slices.Contains(found, p.wants)
		if p.wants == "" {
			s.unrelated, s.alarms = s.unrelated+1, s.alarms+min(1, len(found))
		} else if s.related, s.extras = s.related+1, s.extras+len(found); hit {
			s.hits, s.extras = s.hits+1, s.extras-1
		}
	}
	return s
}

// docs/recall.md quotes the test half, which -v prints.
func TestPromptsGetWhatTheyAreAboutAndLittleElse(t *testing.T) {
	memories, halves := readPrompts(t)
	index := search.New()
	for name, text := range memories {
		index.Add(name, text)
	}
	relevant := func(p labelledPrompt) []string { return search.Relevant(p.text, 5, index) }
	measure := func(name string, find func(labelledPrompt) []string) promptScore {
		t.Logf("%s, tuning half: %v", name, scorePrompts(halves[0], find))
		s := scorePrompts(halves[1], find)
		t.Logf("%s, test half: %v", name, s)
		return s
	}
	if s := measure("40 memories", relevant); s.hits < s.related*2/3 || s.alarms > s.unrelated/6 {
		t.Error(s)
	}
	measure("only the prompt's own memory, or the first", func(p labelledPrompt) []string {
		alone := search.New()
		name := p.wants
		if name == "" {
			name = "calc"
		}
		alone.Add(name, memories[name])
		return search.Relevant(p.text, 5, alone)
	})
	if articles, err := os.ReadFile("../../../../shared/corpus/banking.jsonl"); err == nil {
		for line := range strings.Lines(string(articles)) {
			var a struct{ Title, Content string }
			if err := json.Unmarshal([]byte(line), &a); err != nil {
				t.Fatal(err)
			}
			index.Add(fmt.Sprint(index.Len()), "# "+a.Title+"\n\n"+a.Content)
		}
		measure("with 698 banking articles", relevant)
	}
}
