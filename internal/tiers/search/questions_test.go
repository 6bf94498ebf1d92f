package search_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/internal/text/importer"
)

const corpusPath = "../../../../shared/corpus/banking.jsonl"

// The halves of each set of questions. Never tune on the second.
const tuning, heldOut = "tuning", "held-out"

// A quiz is a memory, and model-labelled questions about it.
type quiz struct {
	files     [][]text              // the articles or conversations, each with its texts in order
	questions map[string][]question // by half
}

type text struct{ id, body string }

// A question is answered by the texts with those ids, up to any "#".
type question struct {
	text, kind string
	answers    []string
}

func (z quiz) texts() []text { return slices.Concat(z.files...) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// articles has the blocks that importing the corpus gives, named "article#n".
func articles(tb testing.TB) quiz {
	data, err := os.ReadFile(corpusPath)
	if err != nil {
		tb.Skip("the corpus is absent")
	}
	z := quiz{questions: map[string][]question{}}
	for line := range bytes.Lines(data) {
		var article struct{ ID string }
		must(0, json.Unmarshal(line, &article))
		var blocks []text
		for d, err := range importer.Read("article", bytes.NewReader(line), importer.Options{}) {
			for _, p := range must(d, err).Passages() {
				blocks = append(blocks, text{fmt.Sprintf("%s#%d", article.ID, len(blocks)), p.Text})
			}
		}
		z.files = append(z.files, blocks)
	}
	for line := range strings.Lines(string(must(os.ReadFile("testdata/questions.tsv")))) {
		cells := strings.Split(strings.TrimSpace(line), "\t")
		z.questions[cells[0]] = append(z.questions[cells[0]], question{text: cells[2], answers: cells[1:2]})
	}
	return z
}

// conversations has the turns of testdata/conversations, all in one memory, each after its date and speaker.
func conversations(tb testing.TB) quiz {
	z := quiz{questions: map[string][]question{}}
	for _, half := range []string{tuning, heldOut} {
		for _, path := range must(filepath.Glob(filepath.Join("testdata", "conversations", half, "*.txt"))) {
			turns, questions := readConversation(tb, path)
			z.files, z.questions[half] = append(z.files, turns), append(z.questions[half], questions...)
		}
	}
	return z
}

func readConversation(tb testing.TB, path string) (turns []text, questions []question) {
	var date string
	named := map[string]string{}
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		switch line = strings.TrimSpace(line); {
		case line == "":
		case line[0] == '@':
			date = line[len("@ "):]
		case line[0] == '?':
			label, asked, _ := strings.Cut(line[len("? "):], ": ")
			kind, names, _ := strings.Cut(label, " ")
			q := question{text: asked, kind: kind}
			for name := range strings.SplitSeq(names, ",") {
				if named[name] == "" {
					tb.Fatalf("%s has no turn named %q", path, name)
				}
				q.answers = append(q.answers, named[name])
			}
			questions = append(questions, q)
		default:
			said, name, _ := strings.Cut(strings.TrimSuffix(line, "}"), " {")
			id := fmt.Sprintf("%s:%03d", filepath.Base(path), len(turns))
			turns, named[name] = append(turns, text{id, "[" + date + "] " + said}), id
		}
	}
	return turns, questions
}

var plainWord = regexp.MustCompile(`[\pL\pN]+`)

// mistyped drops, doubles or swaps a letter in every third word of five letters or more.
func mistyped(qs []question) (out []question) {
	random, long := rand.New(rand.NewPCG(1, 2)), 0
	for _, q := range qs {
		q.text = plainWord.ReplaceAllStringFunc(q.text, func(w string) string {
			if len(w) < 5 {
				return w
			}
			if long++; long%3 != 0 {
				return w
			}
			i := 1 + random.IntN(len(w)-2)
			return w[:i] + []string{w[i+1:], w[i:i+1] + w[i:], w[i+1:i+2] + w[i:i+1] + w[i+2:]}[random.IntN(3)]
		})
		out = append(out, q)
	}
	return out
}
