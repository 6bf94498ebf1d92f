// Package markdown renders untrusted Markdown as HTML that loads nothing and runs nothing.
//
// The output has a few fixed elements, and no attribute that the text chose. A link or an
// image is shown as its words and its address. HTML and the definitions of links are not
// parsed, so they stay in sight as text, as they are for an agent.
package markdown

import (
	"fmt"
	"html"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/text/visible"
)

var parse = sync.OnceValue(func() parser.Parser {
	prioritized := func(parsers ...any) (all []util.PrioritizedValue) {
		for i, p := range parsers {
			all = append(all, util.Prioritized(p, i))
		}
		return all
	}
	return parser.NewParser(
		parser.WithBlockParsers(prioritized(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
			parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(), parser.NewParagraphParser())...),
		parser.WithInlineParsers(prioritized(parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewEmphasisParser())...),
		parser.WithParagraphTransformers(prioritized(extension.NewTableParagraphTransformer())...),
	)
})

// HTML renders a text, with its headings below h1. It is false for one that would take too long.
func HTML(markdown string) (string, bool) {
	if len(markdown) > maxBytes {
		return "", false
	}
	r := renderer{source: []byte(visible.Text(markdown))}
	if !isTame(string(r.source)) {
		return "", false
	}
	_ = ast.Walk(parse().Parse(text.NewReader(r.source)), r.visit) // which returns no error
	return r.out.String(), true
}

// isTame bounds what the parser takes quadratic time or memory for: nesting, long paragraphs, and wide tables with short rows.
func isTame(markdown string) bool {
	run, widest, cells := 0, 0, 0
	for line := range strings.Lines(markdown) {
		if strings.TrimSpace(line) == "" {
			run, widest = 0, 0
			continue
		}
		run += strings.Count(line, "[") + strings.Count(line, "*") + strings.Count(line, "_") + strings.Count(line, "`")
		widest = max(widest, strings.Count(line, "|"))
		words := strings.TrimLeft(line, " \t>-+*.)0123456789")
		isRule := strings.Trim(line, "-*\r\n") == ""
		if cells += widest; run > maxDelimiters || cells > maxCells || len(line)-len(words) > maxIndent && !isRule {
			return false
		}
	}
	return true
}

type renderer struct {
	source []byte
	out    strings.Builder
}

var elements = map[ast.NodeKind]string{
	ast.KindParagraph: "p", ast.KindBlockquote: "blockquote", ast.KindListItem: "li", ast.KindCodeSpan: "code",
	tables.KindTableHeader: "tr", tables.KindTableRow: "tr", tables.KindTableCell: "td",
}

func (r *renderer) visit(node ast.Node, entering bool) (ast.WalkStatus, error) {
	either := func(opening, closing string) {
		if entering {
			r.out.WriteString(opening)
		} else {
			r.out.WriteString(closing)
		}
	}
	element := elements[node.Kind()]
	switch n := node.(type) {
	case *ast.Text:
		if entering {
			r.text(n)
		}
	case *ast.Heading:
		element = fmt.Sprint("h", min(max(n.Level, 2), 6))
	case *ast.Emphasis:
		element = []string{"em", "strong"}[min(n.Level, 2)-1]
	case *ast.List:
		if n.IsOrdered() {
			either(fmt.Sprintf(`<ol start="%d">`, n.Start), "</ol>")
		} else {
			element = "ul"
		}
	case *ast.ThematicBreak:
		either("<hr>", "")
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		either("<pre>"+escape(n.Lines().Value(r.source)), "</pre>")
	case *ast.Link:
		either("", address(n.Destination, n.Title))
	case *ast.Image:
		either("[image: ", "]"+address(n.Destination, n.Title))
	case *tables.Table:
		either(`<div class="table" tabindex="0"><table>`, "</table></div>")
	case *tables.TableCell:
		if n.Parent().Kind() == tables.KindTableHeader {
			element = "th"
		}
	}
	if element != "" {
		either("<"+element+">", "</"+element+">")
	}
	return ast.WalkContinue, nil
}

func (r *renderer) text(n *ast.Text) {
	words := n.Segment.Value(r.source)
	if !n.IsRaw() {
		words = util.UnescapePunctuations(words)
	}
	switch r.out.WriteString(escape(words)); {
	case n.HardLineBreak():
		r.out.WriteString("<br>")
	case n.SoftLineBreak():
		r.out.WriteString("\n")
	}
}

func address(destination, title []byte) string {
	return ` <span class="address">(` + strings.TrimSpace(escape(destination)+" "+escape(title)) + `)</span>`
}

// spelledOut matches what package visible has put in the place of a hidden character. No text can forge that.
var spelledOut = lazy.Regexp(`⟦[^⟧]*⟧`)

func escape(words []byte) string {
	return spelledOut.ReplaceAllString(html.EscapeString(string(words)), "<mark>$0</mark>")
}
