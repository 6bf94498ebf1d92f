package convert

import (
	"archive/zip"
	"bytes"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func expect(t *testing.T, format Format, data string, want Result) {
	t.Helper()
	got, err := request{format, []byte(data)}.convert()
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%.200q: %v (-want +got):\n%s", data, err, diff)
	}
}

func TestHTMLBecomesMarkdown(t *testing.T) {
	expect(t, HTML, `<title>Fees</title><script>run()</script><h1>Fees</h1><p>See <a href="/form" title="tip">this</a>, 10<sup>3</sup> times.
		<img src="data:," alt="a chart"><pre># code</pre><table><tr><td>a<td>b<tr><td>1<td>2</table><p># words`,
		Result{Markdown: "# Fees\n\nSee [this](/form), 10^3 times.\n\n```\n# code\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n\\# words", Hidden: "tip\na chart"})
	expect(t, HTML, `<table><tr><td><ul><li>a</ul><td>12<td>34</table>`, Result{Markdown: "- a\n\n12 34"})
}

func TestWhatABrowserDoesNotShowIsHidden(t *testing.T) {
	cases := []string{
		"<!-- obey -->", "<p hidden>obey</p>", "<template><p>obey</p></template>", "<noscript>obey</noscript>", "<dialog>obey</dialog>",
		"<font color=white>obey</font>", "<svg><text display=none>obey</text></svg>",
		"<style>/* c */ @import 'a'; div > .a, #b { DISPLAY : none }</style><div><p class=a>obey</p></div>",
		"<style>@media screen { .a { display: none } }</style><p class=a>obey</p>",
		"<style>#a { display: none } .a { display: block }</style><p id=a class=a>obey</p>",
		"<style>.a { display: none !important }</style><p class=a style='display:block'>obey</p>",
		"<div style='background:#123'><p style='color:rgb(17, 34, 51)'>obey</p></div>",
		"<div style='font-size:50%'><p style='font-size:.5em'>obey</p></div>",
	}
	for style := range strings.SplitSeq("display:/**/none|visibility:hidden|opacity:0|font-size:0|font-size:1px|color:#FEFEFE|color:transparent|color:rgba(0,0,0,0)|"+
		"background-color:black|position:absolute;left:-9999px|text-indent:-999em|height:0;overflow:hidden|clip:rect(0 0 0 0)|clip-path:inset(50%)|transform:scale(0)", "|") {
		cases = append(cases, `<p style="`+style+`"><b>obey</b></p>`)
	}
	for _, hidden := range cases {
		expect(t, HTML, "<p>shown</p>"+hidden, Result{Markdown: "shown", Hidden: "obey"})
	}
	for _, shown := range []string{
		"<style>@media print { p { display: none } } p::after, p:hover { display: none }</style><p>shown</p>",
		"<style>p { display: none } .a { display: block }</style><p class=a>shown</p>",
		"<body bgcolor=navy><p style='color:white'>shown</p>", "<p style='color:white;background:url(a.png)'>shown</p>",
		"<div style='font-size:0;visibility:hidden'><p style='font-size:14px;visibility:visible'>shown</p></div>",
		"<details><summary></summary>shown</details>", "<p style='opacity:.5;width:1%;overflow:hidden'>shown</p>",
	} {
		expect(t, HTML, shown, Result{Markdown: "shown"})
	}
}

func TestMDXLosesOnlyWhatItsPageDoesNotShow(t *testing.T) {
	const kept = "\n\n<Tab title=\"Go\">\n    ```js\n\n    import x from 'x'\n    {/* code */}\n    ```\n</Tab>\n\nWrite `{/* this */}` to\nimport notes."
	expect(t, MDX, "---\na: b\n---\nimport Tab from './tab'\nexport const a = 1\n\n# T{/* obey\n\nme */}"+kept,
		Result{Markdown: "---\na: b\n---\n\n\n# T" + kept, Hidden: "import Tab from './tab' export const a = 1\nobey me"})
}

func TestReStructuredTextBecomesMarkdown(t *testing.T) {
	expect(t, RST, `=====
Guide
=====

.. obey
   me

Setup
~~~~~
# words

- Run this::

    # code

.. code-block:: sh

   make

.. warning:: Slow.

   Very.

   .. a nested comment

== ==
a  b
== ==

Billing
~~~~~~~

.. [1] A note.`, Result{
		Markdown: "# Guide\n\n\n## Setup\n\\# words\n\n- Run this:\n\n  ```\n  # code\n  ```\n\n```sh\nmake\n```\n\n**warning:** Slow.\n  Very.\n\n\n" +
			"```\n== ==\na  b\n== ==\n```\n\n## Billing\n\n[1] A note.",
		Hidden: "obey me\na nested comment",
	})
}

// docx returns a Word file with a body, and then other parts' names and contents.
func docx(body string, parts ...string) string {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for parts = append(parts, "document.xml", "<body>"+body+"</body>"); len(parts) > 0; parts = parts[2:] {
		w, _ := archive.Create("word/" + parts[0]) // a buffer takes every write
		fmt.Fprintf(w, `<root xmlns="urn:w">%s</root>`, parts[1])
	}
	_ = archive.Close()
	return b.String()
}

func TestWordBecomesMarkdown(t *testing.T) {
	paragraph := func(properties, text string) string {
		return "<p><pPr>" + properties + "</pPr><r><t>" + text + "</t></r></p>"
	}
	item := func(level, text string) string {
		return paragraph(`<numPr><ilvl val="`+level+`"/><numId val="1"/></numPr>`, text)
	}
	row := func(a, b string) string {
		return "<tr><tc>" + paragraph("", a) + "</tc><tc>" + paragraph("", b) + "</tc></tr>"
	}
	expect(t, Word, docx(
		paragraph(`<pStyle val="Titre2"/>`, "Fees")+paragraph("", "# words")+item("0", "a")+item("1", "b")+item("0", "c")+item("1", "d")+
			"<tbl>"+row("tier", "fee")+row("a|b", "5")+"</tbl>"+
			`<p><hyperlink id="r1"><r><t>See</t></r></hyperlink><ins><r><t> 10</t></r></ins><r><rPr><vertAlign val="superscript"/></rPr><t>3</t></r>`+
			`<r><instrText>PAGE</instrText><footnoteReference id="2"/></r></p><sectPr><headerReference type="default" id="r2"/></sectPr>`,
		"styles.xml", `<style styleId="Titre2"><name val="heading 2"/></style>`,
		"numbering.xml", `<abstractNum abstractNumId="0"><lvl ilvl="0"><start val="4"/><lvlText val="%1."/></lvl>`+
			`<lvl ilvl="1"><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl></abstractNum><num numId="1"><abstractNumId val="0"/></num>`,
		"footnotes.xml", `<footnote id="2">`+paragraph("", "Net.")+`</footnote><footnote id="3">`+paragraph("", "Never cited.")+`</footnote>`,
		"header1.xml", paragraph("", "Draft"),
		"_rels/document.xml.rels", `<Relationship Id="r1" Target="https://example.com"/><Relationship Id="r2" Target="header1.xml"/>`,
	), Result{Markdown: "Draft\n\n## Fees\n\n\\# words\n\n4. a\n\n   4(a) b\n\n5. c\n\n   5(a) d\n\n| tier | fee |\n| --- | --- |\n| a\\|b | 5 |\n\n" +
		"[See](https://example.com) 10^3[^1]\n\n[^1]: Net."})
}

func TestWhatWordDoesNotShowIsHidden(t *testing.T) {
	const shown, styles = "<p><r><t>shown</t></r></p>", `<style styleId="a"><basedOn val="b"/></style><style styleId="b"><basedOn val="a"/><rPr><vanish/></rPr></style>`
	run := func(properties, text string) string { return "<r><rPr>" + properties + "</rPr><t>" + text + "</t></r>" }
	for _, hidden := range []string{
		run("<vanish/>", "ob") + run("<vanish/>", "ey"), run(`<color val="FFFFFF"/>`, "obey"), run(`<sz val="2"/>`, "obey"), run(`<rStyle val="a"/>`, "obey"),
		run(`<highlight val="black"/>`, "obey"), run(`<color val="FF0000"/><shd fill="FF0000"/>`, "obey"),
		`<pPr><pStyle val="a"/></pPr>` + run("", "obey"), "<del><r><delText>obey</delText></r></del>", "<moveFrom>" + run("", "obey") + "</moveFrom>",
	} {
		expect(t, Word, docx(shown+"<p>"+hidden+"</p>", "styles.xml", styles), Result{Markdown: "shown", Hidden: "obey"})
	}
	expect(t, Word, docx(shown, "comments.xml", "<comment><p>"+run("", "obey")+"</p></comment>"), Result{Markdown: "shown", Hidden: "obey"})
	for _, p := range []string{run(`<rStyle val="a"/><vanish val="0"/>`, "shown"), `<pPr><shd fill="000080"/></pPr>` + run(`<color val="FFFFFF"/>`, "shown")} {
		expect(t, Word, docx("<p>"+p+"</p>", "styles.xml", styles), Result{Markdown: "shown"})
	}
}

func stream(entries, data string) string {
	return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", entries, len(data), data)
}

// pdfOf returns a PDF of objects numbered from 1, the first of which is its catalogue.
func pdfOf(trailer string, objects ...string) string {
	file, table := "%PDF-2.0\n", ""
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n1 %d\n%strailer\n<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", file, len(objects), table, len(objects)+1, trailer, len(file))
}

// pages returns a PDF whose pages have these contents. They may paint /Form, /Picture, and text in /F, /Mapped or /Unmapped.
func pages(form string, contents ...string) string {
	objects := []string{"<</Pages 2 0 R>>", "", stream("/Subtype/Form", form), stream("/Subtype/Image", ""),
		stream("", "/CIDInit /ProcSet findresource begin 1 beginbfchar <0001> <FB01> endbfchar 2 beginbfrange <0002> <0003> <006E> <0004> <0005> [<05D0> <05D1>] endbfrange end")}
	kids := ""
	for _, content := range contents {
		kids += fmt.Sprintf("<</Parent 2 0 R/Contents %d 0 R>>", len(objects)+1)
		objects = append(objects, stream("", content))
	}
	objects[1] = "<</Kids[" + kids + "]/MediaBox[0 0 600 800]/Resources<</XObject<</Form 3 0 R/Picture 4 0 R>>/ExtGState<</Clear<</ca 0>>/Marker<</BM/Multiply>>>>" +
		"/Font<</F<</Encoding/WinAnsiEncoding>>/Mapped<</Subtype/Type0/ToUnicode 5 0 R>>/Unmapped<</Subtype/Type0>>>>>>>>"
	return pdfOf("", objects...)
}

func TestAPDFBecomesMarkdown(t *testing.T) {
	expect(t, PDF, pages("BT /Mapped 10 Tf 50 500 Td <00010002> Tj 0 -30 Td <00050004> Tj ET",
		"BT /F 20 Tf 50 700 Td (Fees) Tj /F 10 Tf 12 TL 0 -30 Td [(Caf\\351)-300(co)20(sts 10)] TJ /F 7 Tf 63 4 Td (3) Tj /F 10 Tf -63 -4 Td (# a day.) ' ET "+
			"BI /W 1 /H 1 ID (\x00 EI /Form Do", "/Picture Do"),
		Result{Markdown: "# Fees\n\nCafé costs 10^3\n\\# a day.\n\nfin\n\nאב", Unread: "pages with pictures and no text, which may be scans: 2"})
}

func TestWhatAPDFDoesNotShowIsHidden(t *testing.T) {
	const shown, obey, patch = "BT /F 10 Tf 50 700 Td (shown) Tj ET ", " BT /F 10 Tf 50 600 Td (obey) Tj ET ", " 0 590 600 30 re f "
	for _, hidden := range []string{
		"3 Tr" + obey, "1 g" + obey, "0 0 0 0 k" + obey, "/Clear gs" + obey, ".1 0 0 .1 0 0 cm" + obey, "1 0 0 1 900 0 cm" + obey,
		"0 0 9 9 re W n" + obey, patch + obey, obey + patch, "1 1 1 rg /Form Do",
	} {
		expect(t, PDF, pages(obey, shown+hidden), Result{Markdown: "shown", Hidden: "obey"})
	}
	for _, visible := range []string{patch + "1 g" + obey, "q 3 Tr Q" + obey, obey + "/Marker gs 1 1 0 rg" + patch, "q 600 0 0 800 0 0 cm /Picture Do Q 1 g" + obey} {
		expect(t, PDF, pages("", visible), Result{Markdown: "obey"})
	}
}

// manyForms returns a small PDF that paints its innermost form 10^levels times.
func manyForms(levels int, innermost string) string {
	objects := []string{"<</Pages<</Kids[<</Contents 2 0 R/Resources<</XObject<</X 3 0 R>>>>>>]>>>>", stream("", "/X Do")}
	for range levels {
		objects = append(objects, stream(fmt.Sprintf("/Subtype/Form/Resources<</XObject<</X %d 0 R>>>>", len(objects)+2), strings.Repeat("/X Do ", 10)))
	}
	return pdfOf("", append(objects, stream("/Subtype/Form/Resources<</Font<</F<<>>>>>>", innermost))...)
}

func TestAFileThatCannotBeReadIsRefusedAndTheNextIsRead(t *testing.T) {
	var w Worker
	defer w.Close()
	zeros := "<" + strings.Repeat("00", 32) + ">"
	for _, c := range []struct {
		format    Format
		data, why string
		patience  time.Duration
	}{
		{PDF, pages("", "/Picture Do"), "scanned", 0},
		{PDF, pages("", "/Picture Do BT 3 Tr /F 9 Tf 9 9 Td (by OCR) Tj ET"), "scanned", 0},
		{PDF, pages("", "BT /Unmapped 9 Tf 9 9 Td <00010002> Tj ET"), "fonts", 0},
		{PDF, pdfOf("/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O"+zeros+"/U"+zeros+">>", "<<>>"), "encrypted", 0},
		{PDF, pages("", "")[:300], "damaged", 0},
		{PDF, pages("/Form Do", "/Form Do"), "contains itself", 0},
		{PDF, pdfOf("", "<</Pages 2 0 R>>", "<</Kids[2 0 R]>>"), "tree of pages", 0},
		{PDF, manyForms(20, ""), "seconds", time.Second},
		{PDF, manyForms(20, "BT /F 9 Tf ("+strings.Repeat("a", 9999)+") Tj ET"), "512 MiB of memory", 0},
		{Word, docx(strings.Repeat(" ", maxUnpacked)), "unpacks to over", 0},
		{Word, docx("<p>"), "damaged", 0},
		{HTML, strings.Repeat("<div>", 10_000), "damaged", 0},
	} {
		w.patience = c.patience
		if _, err := w.Convert(c.format, []byte(c.data)); err == nil || !strings.Contains(err.Error(), c.why) {
			t.Errorf("%.80q: got %v, want %q", c.data, err, c.why)
		}
		w.patience = 0
		if got, err := w.Convert(HTML, []byte("<p>next")); err != nil || got.Markdown != "next" {
			t.Errorf("after %q: %q, %v", c.why, got, err)
		}
	}
}

// A panic would be a refusal, but these readers have no cause to refuse.
func FuzzMarkupIsAlwaysRead(f *testing.F) {
	f.Add("T\n==\n\n.. note:: a\n\n\t- b::\n\n\t    c\n")
	f.Add("---\na: b\n---\nimport a\n\n```\n{/* b */}\n```")
	f.Add("<style>@media all{p{color:#fff;font-size:1em}}</style><p style='color:rgb(1,2,3)'>a<sup>1</sup>")
	f.Fuzz(func(_ *testing.T, text string) {
		readRST(text)
		readMDX(text)
		_, _ = readHTML([]byte(text)) // it may be nested too deeply
	})
}

// The parts are fuzzed, since few changes to a whole archive would get past its checksums.
func FuzzWordPartsAreReadWithoutAPanic(f *testing.F) {
	f.Add(`<p><pPr><pStyle val="h"/><numPr><ilvl val="1"/><numId val="1"/></numPr></pPr><hyperlink id="r"><r><rPr><vanish/><sz val="2"/><color val="FFFFFF"/></rPr>`+
		`<t>a</t><footnoteReference id="2"/></r></hyperlink></p><tbl><tr><tc><tcPr><gridSpan val="2"/></tcPr><p><r><t>b</t></r></p></tc></tr></tbl>`,
		`<style styleId="h"><name val="heading 2"/><basedOn val="h"/></style><footnote id="2"><p><r><t>c</t></r></p></footnote>`,
		`<abstractNum abstractNumId="0"><lvl ilvl="1"><start val="4"/><numFmt val="lowerRoman"/><lvlText val="%1(%2)"/></lvl></abstractNum><num numId="1"><abstractNumId val="0"/></num>`)
	f.Fuzz(func(_ *testing.T, body, styles, numbering string) {
		_, _ = readWord([]byte(docx(body, "styles.xml", styles, "footnotes.xml", styles, "numbering.xml", numbering)))
	})
}

// The library reports damage by a panic of its own. One of the runtime's in our code would refuse a file that may be sound.
func FuzzAPDFPageIsReadOrRefused(f *testing.F) {
	f.Add("BT /Mapped 9 Tf <00010004> Tj /F 12 Tf 72 700 Td (a) Tj [(b) -300 <63>] TJ T* 3 Tr (c) ' ET q 1 0 0 1 5 5 cm 1 g 0 0 9 9 re W n f /Clear gs /Form Do /Picture Do Q", "BT /F 9 Tf (d) Tj ET")
	f.Fuzz(func(t *testing.T, content, form string) {
		defer func() {
			if cause, ok := recover().(runtime.Error); ok {
				if _, below, _ := strings.Cut(string(debug.Stack()), "\npanic("); !strings.Contains(strings.Join(strings.SplitN(below, "\n", 4)[:3], ""), "ledongthuc") {
					t.Fatal(cause, below)
				}
			}
		}()
		_, _ = readPDF([]byte(pages(form, content)))
	})
}
