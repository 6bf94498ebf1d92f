package convert

import (
	"strings"

	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/text/passage"
)

// mdxCode matches a span of code, which is kept, or else a comment, or a paragraph of imports or exports.
var mdxCode = lazy.Regexp("``[^\n]*?``|`[^`\n]*`" + `|\{\s*/\*((?s:.*?))(?:\*/\s*\}|\z)|(?:\A\n*|\n\n)((?:import|export)[ {*].*(?:\n.+)*)`)

// readMDX takes the comments, imports and exports out of MDX. Its components stay
// as they are written, since their properties are often what the page shows.
func readMDX(text string) Result {
	var markdown strings.Builder
	var hidden hiddenText
	sift := func(prose string) {
		at := 0
		for _, m := range mdxCode.FindAllStringSubmatchIndex(prose, -1) {
			if from, to := max(m[2], m[4]), max(m[3], m[5]); from >= 0 {
				hidden.add(prose[from:to])
				markdown.WriteString(prose[at:m[0]])
				at = m[1]
			}
		}
		markdown.WriteString(prose[at:])
	}
	at := passage.MatterSize(text)
	markdown.WriteString(text[:at])
	for start, end := range passage.Code(text) {
		sift(text[at:start])
		markdown.WriteString(text[start:end])
		at = end
	}
	sift(text[at:])
	return Result{Markdown: markdown.String(), Hidden: hidden.String()}
}
