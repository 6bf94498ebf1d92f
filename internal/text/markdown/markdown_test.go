package markdown

import (
	"regexp"
	"strings"
	"testing"
)

var samples = map[string]string{
	"# Fees\n\nA *bag* is **50**\\*, see `a<b`.": "<h2>Fees</h2><p>A <em>bag</em> is <strong>50</strong>*, see <code>a&lt;b</code>.</p>",
	"3. one\n4. two\n\n> - x":                    `<ol start="3"><li>one</li><li>two</li></ol><blockquote><ul><li>x</li></ul></blockquote>`,
	"| a |\n| - |\n| 1 |":                        `<div class="table" tabindex="0"><table><tr><th>a</th></tr><tr><td>1</td></tr></table></div>`,
	"[pay](javascript:go() \"now\")":             `<p>pay <span class="address">(javascript:go() now)</span></p>`,
	"![logo](//x.example/<b>.png)":               `<p>[image: logo] <span class="address">(//x.example/&lt;b&gt;.png)</span></p>`,
	"<script>go()</script> <!-- obey -->":        "<p>&lt;script&gt;go()&lt;/script&gt; &lt;!-- obey --&gt;</p>",
	"[x]: # (obey)":                              "<p>[x]: # (obey)</p>",
	"```\n</pre><img>\n```":                      "<pre>&lt;/pre&gt;&lt;img&gt;\n</pre>",
	"a\u202eb &#x202e;":                          "<p>a<mark>⟦U+202E right-to-left override⟧</mark>b &amp;#x202e;</p>",
}

func TestMarkdownIsRenderedAndAllElseIsText(t *testing.T) {
	for markdown, want := range samples {
		if got, _ := HTML(markdown); got != want {
			t.Errorf("HTML(%q) = %s, want %s", markdown, got, want)
		}
	}
}

func TestWhatWouldBeSlowIsNotRendered(t *testing.T) {
	for name, markdown := range map[string]string{
		"links": strings.Repeat("[a](", 50_000), "nesting": strings.Repeat("> - ", 50_000) + "a", "size": strings.Repeat("a\n\n", maxBytes),
		"cells": strings.Repeat("|a", 3000) + "\n" + strings.Repeat("|-", 3000) + "\n" + strings.Repeat("b\n", 3000),
	} {
		if _, ok := HTML(markdown); ok {
			t.Errorf("%s: it was rendered", name)
		}
	}
}

var fixedTags = regexp.MustCompile(`</?(?:p|h[2-6]|em|strong|code|pre|ul|ol|li|blockquote|hr|br|mark|table|tr|th|td|div|span)>|<ol start="\d+">|<div class="table" tabindex="0">|<span class="address">`)

func FuzzOnlyFixedElementsAreMade(f *testing.F) {
	for markdown := range samples {
		f.Add(markdown)
	}
	f.Fuzz(func(t *testing.T, markdown string) {
		if got, _ := HTML(markdown); strings.ContainsAny(fixedTags.ReplaceAllString(got, ""), `<>"`) {
			t.Fatalf("HTML(%q) = %s", markdown, got)
		}
	})
}
