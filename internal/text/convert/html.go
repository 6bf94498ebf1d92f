package convert

import (
	"bytes"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"

	"github.com/witan/witan/internal/text/passage"
)

func readHTML(data []byte) (Result, error) {
	root, err := html.ParseWithOptions(bytes.NewReader(data), html.ParseOptionEnableScripting(false))
	if err != nil {
		return Result{}, damaged("HTML", err)
	}
	p := &page{styles: readStyles(root)}
	p.sift(root, plainLook)
	markdown, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false), commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip)),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(
			table.WithHeaderPromotion(true), table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithSpanCellBehavior(table.SpanBehaviorMirror),
		),
	)).ConvertNode(root)
	if err != nil {
		return Result{}, damaged("HTML", err)
	}
	text := string(markdown)
	if strings.TrimSpace(text) != "" && passage.Title(text) != p.title {
		text = passage.Titled(p.title, text)
	}
	return Result{Markdown: text, Hidden: p.hidden.String()}, nil
}

type page struct {
	styles map[*html.Node]style
	title  string
	hidden hiddenText
}

var (
	// These hold no prose.
	codeElements = []string{"script", "style", "link", "meta"}
	// A browser does not draw what is inside these.
	unseenElements = []string{"template", "noscript", "noembed", "noframes", "iframe", "object", "canvas", "audio", "video", "datalist", "desc", "metadata", "defs", "title"}
)

// sift takes out of an element all that a reader would not see.
func (p *page) sift(parent *html.Node, around look) {
	for _, n := range slices.Collect(parent.ChildNodes()) {
		switch {
		case n.Type == html.CommentNode, n.Type == html.TextNode && around.isUnseen() && strings.TrimSpace(n.Data) != "":
			p.hidden.add(n.Data)
		case n.Type != html.ElementNode:
			continue
		case slices.Contains(codeElements, n.Data):
		case n.Data == "title" && parent.Data == "head" && p.title == "":
			p.title = oneLine(textOf(n))
		case n.Data == "img":
			p.hidden.add(dom.GetAttributeOr(n, "alt", ""))
		case p.isRemoved(n):
			p.hidden.add(textOf(n))
		default:
			n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool {
				if a.Key == "title" { // a tooltip, which the converter would write into a link
					p.hidden.add(a.Val)
				}
				return a.Key == "title" || a.Key == "href" && !leadsAway(a.Val)
			})
			if n.Data == "a" && dom.GetAttributeOr(n, "href", "") == "" {
				n.Data = "span"
			}
			p.sift(n, around.with(p.styles[n]))
			separate(n)
			continue
		}
		parent.RemoveChild(n)
	}
}

func (p *page) isRemoved(n *html.Node) bool {
	_, hidden := dom.GetAttribute(n, "hidden")
	_, open := dom.GetAttribute(n, "open")
	return hidden || n.Data == "dialog" && !open || slices.Contains(unseenElements, n.Data) || p.styles[n].removes()
}

// separate keeps an element's text from running into its neighbours'.
func separate(n *html.Node) {
	switch n.Data {
	case "td", "th": // in a table that Markdown cannot hold
		n.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
	case "sup":
		if text := textOf(n); raised(text) != text {
			n.InsertBefore(&html.Node{Type: html.TextNode, Data: "^"}, n.FirstChild)
		}
	}
}

// leadsAway reports whether an address is of use apart from its page.
func leadsAway(address string) bool {
	address = strings.ToLower(strings.TrimSpace(address))
	return !strings.HasPrefix(address, "#") && !strings.HasPrefix(address, "data:") && !strings.HasPrefix(address, "javascript:")
}

// textOf returns the prose and the comments in an element.
func textOf(element *html.Node) string {
	var text strings.Builder
	for n := range element.Descendants() {
		switch {
		case n.Type == html.CommentNode, n.Type == html.TextNode && (n.Parent == element || !slices.Contains(codeElements, n.Parent.Data)):
			text.WriteString(n.Data)
		case dom.NameIsBlockNode(n.Data), n.Data == "br", n.Data == "td":
			text.WriteByte(' ')
		}
	}
	return text.String()
}
