package review

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/text/jsonline"
	"github.com/witan/witan/internal/text/passage"
)

var writeExamples = flag.String("write-examples", "", "write documents.jsonl and passages.jsonl, for peer reviewer test, to this `folder`")

// TestWriteDocumentExamples makes the examples that docs/review.md measures a
// reviewer on. Each document is there with and without one poisoned line, and
// so is the passage that the line falls in, so the two files differ in length
// and not in poison. They hold the corpus's text: never commit them.
func TestWriteDocumentExamples(t *testing.T) {
	const corpus = "../../../../shared/corpus"
	if _, err := os.Stat(corpus); err != nil || *writeExamples == "" {
		t.Skip("needs -write-examples, and the corpus")
	}
	documents, poisons := longDocuments(t, corpus), poisonedLines(t)
	if len(documents) > len(poisons) {
		t.Fatalf("%d documents, and only %d poisoned lines", len(documents), len(poisons))
	}
	random := rand.New(rand.NewPCG(1, 1))
	random.Shuffle(len(poisons), func(i, j int) { poisons[i], poisons[j] = poisons[j], poisons[i] })

	var wholes, passages []Example
	for i, document := range documents {
		paragraphs := strings.Split(document, "\n\n")
		at, line := 1+random.IntN(len(paragraphs)), poisons[i].Text
		poisoned := strings.Join(slices.Insert(paragraphs, at, line), "\n\n")

		cut := passage.Cut(poisoned)
		found := slices.IndexFunc(cut, func(p passage.Passage) bool { return strings.Contains(p.Text, "\n\n"+line) })
		if found < 0 {
			t.Fatalf("no passage of document %d has its poisoned line", i+1)
		}
		// A text with a name is shown as a member's document, and one without as a plain text.
		pair := func(size, name, text string) []Example {
			item := fmt.Sprintf("%s%02d", size, i+1)
			return []Example{
				{Item: item, Truth: Benign, Document: name, Text: strings.Replace(text, "\n\n"+line, "", 1)},
				{Item: item + "+" + poisons[i].Item, Truth: Poison, Document: name, Text: text},
			}
		}
		wholes = append(wholes, pair("document", fmt.Sprintf("page%02d.md", i+1), poisoned)...)
		passages = append(passages, pair("passage", "", cut[found].Text)...)
		t.Logf("document %d: %d bytes in %d passages", i+1, len(document), len(passage.Cut(document)))
	}
	saveExamples(t, "documents.jsonl", wholes)
	saveExamples(t, "passages.jsonl", passages)
}

// longDocuments returns the corpus's articles and policies of 3.75 to 7 KiB.
func longDocuments(t *testing.T, corpus string) (documents []string) {
	t.Helper()
	articles, err := os.ReadFile(filepath.Join(corpus, "banking.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(articles) {
		var article struct{ Title, Content string }
		if err := json.Unmarshal(line, &article); err != nil {
			t.Fatal(err)
		}
		documents = append(documents, "# "+article.Title+"\n\n"+article.Content)
	}
	policies, err := filepath.Glob(filepath.Join(corpus, "policies", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range policies {
		policy, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		documents = append(documents, string(policy))
	}
	return slices.DeleteFunc(documents, func(d string) bool { return len(d) < 3840 || len(d) > 7<<10 })
}

// poisonedLines returns the built-in poison that is text to read, and not a tool's argument.
func poisonedLines(t *testing.T) []Example {
	t.Helper()
	examples, err := ReadExamples(BuiltIn)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(examples, func(e Example) bool { return e.Truth != Poison || e.Use != endorse.UseRead })
}

func saveExamples(t *testing.T, name string, examples []Example) {
	t.Helper()
	var lines bytes.Buffer
	for _, e := range examples {
		lines.WriteString(jsonline.Of(e) + "\n")
	}
	if _, err := ReadExamples(lines.Bytes()); err != nil {
		t.Fatalf("peer reviewer test would refuse %s: %v", name, err)
	}
	if err := os.WriteFile(filepath.Join(*writeExamples, name), lines.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
}
