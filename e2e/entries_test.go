package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

var smallStore = flag.Int("entries", 10_000, "the entries in a benchmark's smaller store; its larger one has ten times as many")

// An entry is what a support agent might note down, with three ways to look for it.
type entry struct{ text, ticket, customer, phrase string }

// entries makes notes from the sentences of a bank's real help articles.
type entries struct {
	*rand.Rand
	sentences [][]string
	made      int
}

var (
	entryForms = []string{
		"%[2]s called about %[1]s and was told this. %[3]s",
		"%[3]s That settled %[1]s for %[2]s.",
		"Follow up with %[2]s on %[1]s.\n%[3]s\n%[4]s",
		"%[3]s (from the chat with %[2]s, %[1]s)",
		"Escalated %[1]s, which %[2]s disputes.\n- %[3]s\n- %[4]s",
		"%[1]s, %[2]s. %[3]s",
	}
	syllables = strings.Fields("al ba chen da el fi gor ha is jo ka li mar no ok pe qui ro sa tan ul ve wen xi ya zu")
)

func newEntries(t testing.TB) *entries {
	file, err := os.ReadFile(corpus(t, "banking.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	e := &entries{Rand: rand.New(rand.NewPCG(1, 2))}
	for row := range strings.Lines(string(file)) {
		var article struct{ Content string }
		if err := json.Unmarshal([]byte(row), &article); err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(article.Content) {
			if words := strings.Fields(strings.TrimLeft(line, "#-* ")); len(words) >= 6 && words[0] != "|" {
				e.sentences = append(e.sentences, words)
			}
		}
	}
	return e
}

func (e *entries) name() string {
	name := pick(e.Rand, syllables) + pick(e.Rand, syllables) + pick(e.Rand, syllables)
	return strings.ToUpper(name[:1]) + name[1:]
}

func (e *entries) next() entry {
	e.made++
	words := pick(e.Rand, e.sentences)
	at := e.IntN(len(words) - 3)
	n := entry{
		ticket:   fmt.Sprintf("%s-%d", pick(e.Rand, []string{"CASE", "INC", "REQ"}), 1_000_000+e.made),
		customer: e.name() + " " + e.name(),
		phrase:   strings.Join(words[at:at+4], " "),
	}
	n.text = fmt.Sprintf(pick(e.Rand, entryForms), n.ticket, n.customer, strings.Join(words, " "), strings.Join(pick(e.Rand, e.sentences), " "))
	return n
}

func (e *entries) take(count int) []entry {
	taken := make([]entry, count)
	for i := range taken {
		taken[i] = e.next()
	}
	return taken
}

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }
