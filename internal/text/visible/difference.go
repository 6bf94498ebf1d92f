package visible

import (
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Difference returns the lines that differ between two texts, as a unified diff
// whose hunks name the heading that they are under. It is empty if none does.
// Each line starts with a mark of ours, so no text can pass for unchanged.
func Difference(before, after string) string {
	ended := func(text string) []byte {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		return []byte(text)
	}
	var (
		out     strings.Builder
		lines   = strings.Split(after, "\n")
		heading string
		passed  int
	)
	_, hunks, _ := strings.Cut(string(diff.Diff("a", ended(before), "b", ended(after))), "+++ b\n")
	for line := range strings.Lines(hunks) {
		if _, place, isHeader := strings.Cut(line, " +"); isHeader && strings.HasPrefix(line, "@@") {
			var start int
			_, _ = fmt.Sscanf(place, "%d", &start) // the library wrote it
			for ; passed < start-1; passed++ {
				if strings.HasPrefix(lines[passed], "#") {
					heading = " " + lines[passed]
				}
			}
			line = fmt.Sprintf("@@ line %d%s\n", max(start, 1), heading)
		}
		out.WriteString(line)
	}
	return out.String()
}

// Sides returns the lines that a [Difference] takes away, and those that it adds.
func Sides(difference string) (removed, added string) {
	var sides [2]strings.Builder
	for line := range strings.Lines(difference) {
		if side := strings.IndexByte("-+", line[0]); side >= 0 {
			sides[side].WriteString(line[1:])
		}
	}
	return sides[0].String(), sides[1].String()
}
