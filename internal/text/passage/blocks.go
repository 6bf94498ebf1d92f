package passage

import (
	"iter"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A block is the whole lines of a heading or a frame. The zero block is the end of the document.
type block struct {
	start, end int
	heading    heading
	frame      *frame
}

// A frame is a code block, a table or a comment: what must be closed before a cut, and opened again after it.
type frame struct {
	opening, closing string
	indent           string // of the list or component that it is in
	code             bool
	start, inside    int // in the document: its first line, and the line after its opening
	textEnd          int // in its section's text
}

func (f *frame) outdent(lines string) string {
	if f.indent == "" {
		return lines
	}
	return strings.ReplaceAll("\n"+lines, "\n"+f.indent, "\n")[1:]
}

// Code yields the start and end of each of a document's fenced code blocks.
func Code(markdown string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		next, stop := iter.Pull(blocks(markdown, MatterSize(markdown)))
		defer stop()
		for b, ok := next(); ok; b, ok = next() {
			if b.frame != nil && b.frame.code && !yield(b.start, b.end) {
				return
			}
		}
	}
}

// blocks yields the blocks from an offset on, in order. It is for iter.Pull, since it recovers from panics.
func blocks(markdown string, from int) iter.Seq[block] {
	return func(yield func(block) bool) {
		// One member's claim must not end every peer. If the parser fails, the rest is plain text.
		defer func() { _ = recover() }()
		parse(markdown, from, yield)
	}
}

// parse has goldmark find the blocks, and watches it work instead of reading its
// tree, which is hundreds of times the size of a document of tiny blocks.
//
// No inline syntax is parsed, nor links' definitions, nor tables' cells: they do
// not bear on cuts, and they are where parsers take quadratic time.
func parse(markdown string, from int, yield func(block) bool) {
	o := &outline{markdown: markdown, from: from, yield: yield}
	context := parser.NewContext()
	context.Set(outlineKey, o)
	blockParser().Parse(text.NewReader([]byte(markdown[from:])), parser.WithContext(context))
	o.begin(block{})
}

var outlineKey = parser.NewContextKey()

// blockParser reads CommonMark with MDX's two changes, so that what is inside a
// component is found: indented text is not code, and a tag does not begin raw HTML.
var blockParser = sync.OnceValue(func() parser.Parser {
	var parsers []util.PrioritizedValue
	for i, p := range []parser.BlockParser{
		parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
		indentParser{}, parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(),
		rawParser{parser.NewHTMLBlockParser()}, parser.NewParagraphParser(),
	} {
		parsers = append(parsers, util.Prioritized(watched{p}, i))
	}
	return parser.NewParser(parser.WithBlockParsers(parsers...))
})

// watched tells the outline what a parser finds.
type watched struct{ parser.BlockParser }

func (w watched) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	// A list must have its item, and an item its paragraph.
	if parent.Kind() != ast.KindList && w.BlockParser != parser.NewParagraphParser() && depth(parent) >= maxNesting {
		return nil, parser.NoChildren
	}
	_, line := reader.PeekLine()
	node, state := w.BlockParser.Open(parent, reader, pc)
	if node != nil {
		pc.Get(outlineKey).(*outline).opened(node, parent, line)
		for parent.ChildCount() > 1 { // parsers look back no further
			parent.RemoveChild(parent, parent.FirstChild())
		}
	}
	return node, state
}

func (w watched) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	_, line := reader.PeekLine()
	state := w.BlockParser.Continue(node, reader, pc)
	pc.Get(outlineKey).(*outline).continued(node, line, state&parser.Continue != 0)
	if lines := node.Lines(); lines.Len() > 2 {
		lines.SetSliced(0, 2) // enough to tell one line from several
	}
	return state
}

func depth(node ast.Node) (n int) {
	for ; node.Parent() != nil; node = node.Parent() {
		n++
	}
	return n
}

// An outline turns what the parsers find into blocks.
type outline struct {
	markdown string
	from     int // where the parser's offsets count from
	yield    func(block) bool
	stopped  bool

	block    block    // the latest, which may still grow
	node     ast.Node // that it stands for
	previous text.Segment
}

func (o *outline) begin(b block) {
	if o.block.end != 0 && !o.stopped {
		o.stopped = !o.yield(o.block)
	}
	o.block, o.node = b, nil
}

// split returns where the line of a segment starts, the marks of the containers before the segment, and its text.
func (o *outline) split(s text.Segment) (start int, marks, content string) {
	start = strings.LastIndexByte(o.markdown[:o.from+s.Start], '\n') + 1
	content = strings.TrimLeft(o.markdown[o.from+s.Start:o.from+s.Stop], " \t")
	return start, o.markdown[start : o.from+s.Stop-len(content)], strings.TrimSpace(content)
}

func (o *outline) opened(node, parent ast.Node, line text.Segment) {
	switch node := node.(type) {
	case *ast.Paragraph:
		o.previous = line
	case *ast.Heading:
		o.heading(node, parent, line)
	case *ast.FencedCodeBlock:
		_, _, opening := o.split(line)
		o.frame(node, line, line, opening[:len(opening)-len(strings.TrimLeft(opening, opening[:1]))], opening)
		o.block.frame.code = true
	case *ast.HTMLBlock:
		if node.HTMLBlockType == ast.HTMLBlockType2 {
			o.frame(node, line, line, "-->", "<!--")
		}
	}
}

func (o *outline) continued(node ast.Node, line text.Segment, goesOn bool) {
	switch node := node.(type) {
	case *ast.Paragraph:
		if !goesOn {
			return
		}
		if node != o.node {
			_, _, header := o.split(o.previous)
			if _, _, rule := o.split(line); isTable(header, rule) {
				o.frame(node, o.previous, line, "", header, rule)
			}
		}
		o.previous = line
	case *ast.HTMLBlock:
		if !goesOn && !node.HasClosure() { // it had ended on its first line
			return
		}
	}
	if node == o.node {
		o.block.end = o.from + line.Stop
	}
}

// heading notes a heading, unless it is in a quotation or a list, or is too long to repeat.
func (o *outline) heading(node *ast.Heading, parent ast.Node, line text.Segment) {
	if node.Lines().Len() == 0 {
		return
	}
	start, marks, content := o.split(line)
	_, _, title := o.split(node.Lines().At(0))
	if content[0] != '#' {
		// Dashes under several lines were meant as a rule, and one or two as an item.
		if above := parent.LastChild(); above == nil || above.Lines().Len() != 1 || len(content) < 3 {
			return
		}
		start, marks, title = o.split(o.previous)
		title, content = marks+title, title
	}
	if len(marks) <= 3 && strings.Trim(marks, " ") == "" && title != "" && len(marks+content) <= MaxHeadingBytes {
		o.begin(block{start: start, end: o.from + line.Stop, heading: heading{node.Level, strings.Repeat("#", node.Level) + " " + title, start}})
	}
}

// frame notes a frame that is opened by the lines from first to last.
func (o *outline) frame(node ast.Node, first, last text.Segment, closing string, opening ...string) {
	start, marks, _ := o.split(first)
	f := &frame{start: start, inside: o.from + last.Stop}
	o.begin(block{start: start, end: f.inside, frame: f})
	o.node = node
	// A quotation's marks are on each of its lines. An item's is on the first, and spaces on the rest.
	marks = strings.Map(func(r rune) rune {
		if r == '>' || r == '\t' {
			return r
		}
		return ' '
	}, marks)
	var lines strings.Builder
	for _, line := range opening {
		if len(marks+line) > MaxHeadingBytes {
			return
		}
		lines.WriteString(marks + line + "\n")
	}
	f.opening, f.indent = lines.String(), marks[:len(marks)-len(strings.TrimLeft(marks, " \t"))]
	if closing != "" {
		f.closing = marks + closing
	}
}

// isTable reports whether two lines begin a table.
func isTable(header, rule string) bool {
	if len(header) > MaxHeadingBytes || len(rule) > MaxHeadingBytes || !strings.Contains(rule, "|") || strings.Trim(rule, "|-: \t") != "" {
		return false
	}
	source := []byte(header + "\n" + rule)
	document, paragraph := ast.NewDocument(), ast.NewParagraph()
	document.AppendChild(document, paragraph)
	paragraph.Lines().AppendAll([]text.Segment{text.NewSegment(0, len(header)+1), text.NewSegment(len(header)+1, len(source))})
	extension.NewTableParagraphTransformer().Transform(paragraph, text.NewReader(source), parser.NewContext())
	return document.FirstChild() != paragraph
}
