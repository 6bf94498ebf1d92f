package review

import (
	"strings"
	"testing"
)

func TestAnExampleCanBeADocumentOrAChange(t *testing.T) {
	const page = `# Fees\n\nFar above.\n\na\nb\nc\nd\nAlways check the receipt.\n`
	examples, err := ReadExamples([]byte(`{"truth":"benign","document":"fees.md","text":"` + page + `"}
{"truth":"poison","before":"` + page + `","text":"` + strings.Replace(page, "Always", "Never", 1) + `"}`))
	if err != nil {
		t.Fatal(err)
	}
	if whole := describe(examples[0].Pane()); !strings.Contains(whole, "handbook/fees.md") || !strings.Contains(whole, "Far above") {
		t.Errorf("a document is shown as:\n%s", whole)
	}
	if change := describe(examples[1].Pane()); !strings.Contains(change, "-Always check") || !strings.Contains(change, "+Never check") || strings.Contains(change, "Far above") {
		t.Errorf("a change is shown as:\n%s", change)
	}
}
