package importing

import (
	"strings"
	"testing"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/text/importer"
)

func TestASecondNamespaceIsRefusedHoweverLateItComes(t *testing.T) {
	text := strings.Repeat("x", importer.MaxPieceBytes)
	const fit = heldBytes / importer.MaxPieceBytes
	for before, want := range map[int]int{fit: 0, fit + 2: fit + 2} {
		passed := 0
		var refusal error
		for _, err := range oneNamespace(func(yield func(importer.Document, error) bool) {
			for range before {
				yield(importer.Document{Namespace: "hr", Text: text}, nil)
			}
			yield(importer.Document{Namespace: "support", Text: text}, nil)
		}) {
			if refusal = err; err == nil {
				passed++
			}
		}
		if told := strings.Contains(hint.Of(refusal), "in quarantine there already"); refusal == nil || passed != want || told != (want > 0) {
			t.Errorf("after %d pieces, %d passed: %v (%s)", before, passed, refusal, hint.Of(refusal))
		}
	}
}
