package passage

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// indentParser reads indented lines as a container of blocks, where CommonMark reads them as code.
type indentParser struct{}

// An indented is such a container. To the other parsers it is a quotation.
type indented struct {
	ast.Blockquote
	width int
}

func (indentParser) Trigger() []byte                             { return nil }
func (indentParser) CanInterruptParagraph() bool                 { return true }
func (indentParser) CanAcceptIndentedLine() bool                 { return true }
func (indentParser) Close(ast.Node, text.Reader, parser.Context) {}

func (p indentParser) Open(_ ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	width, _ := util.IndentWidth(line, reader.LineOffset())
	if width < 4 || util.IsBlank(line) {
		return nil, parser.NoChildren
	}
	node := &indented{width: width}
	p.Continue(node, reader, pc)
	return node, parser.HasChildren
}

func (indentParser) Continue(node ast.Node, reader text.Reader, _ parser.Context) parser.State {
	line, _ := reader.PeekLine()
	if util.IsBlank(line) {
		return parser.Continue | parser.HasChildren
	}
	at, padding := util.IndentPosition(line, reader.LineOffset(), node.(*indented).width)
	if at < 0 {
		return parser.Close
	}
	reader.AdvanceAndSetPadding(at, padding)
	return parser.Continue | parser.HasChildren
}

// rawParser reads only the HTML that has no Markdown inside it: comments, and such elements as pre and script.
type rawParser struct{ parser.BlockParser }

func (p rawParser) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, position := reader.Position()
	node, state := p.BlockParser.Open(parent, reader, pc)
	if html, ok := node.(*ast.HTMLBlock); ok && html.HTMLBlockType <= ast.HTMLBlockType2 {
		return node, state
	}
	reader.SetPosition(line, position)
	return nil, parser.NoChildren
}
