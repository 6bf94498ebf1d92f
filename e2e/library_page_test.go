package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// uploads sends one file from the page that asks for it, and arrives at its pane.
func (b *tab) uploads(name, text string) {
	b.t.Helper()
	evaluate[bool](b.open("add?kind=upload"), fmt.Sprintf(`const files = new DataTransfer();
		files.items.add(new File([%q], %q));
		document.querySelector("[type=file]").files = files.files; true`, text, name))
	b.click("#upload")
	b.shows("1 document to review")
}

// rewrites changes some words in the page's text area.
func (b *tab) rewrites(old, with string) {
	b.t.Helper()
	b.until(`document.querySelector("textarea") !== null`)
	evaluate[bool](b, fmt.Sprintf(`{ const area = document.querySelector("textarea"); area.value = area.value.replace(%q, %q); } true`, old, with))
}

// The content policy is switched off, so that it is the rendering alone that loads and runs nothing.
func TestARenderedDocumentLoadsNothingAndRunsNothing(t *testing.T) {
	browser := newBrowser(t)
	var requests atomic.Int64
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer elsewhere.Close()
	document := strings.ReplaceAll(`# Fees

A bag is **50 euros**. ![logo](URL/a.png) [pay](URL/b) <URL/c> [go](javascript:ran=1) ![r][r]

[r]: URL/d.png

<img src="URL/e.png" onerror="ran=1"><iframe src="URL/f"></iframe><link rel="stylesheet" href="URL/g.css">

| a |
| - |
| <svg onload="ran=1"><form action="sign-out"><meta http-equiv="refresh" content="0;URL/h"> |
`, "URL", elsewhere.URL)
	p := newPeer(t).up()
	browser.signIn(p).uploads("fees.md", document)
	if shown := evaluate[string](browser, `document.querySelector("#pane .content").textContent`); shown != document {
		t.Errorf("the pane does not show the exact text:\n%s", shown)
	}
	browser.accept()
	browser.shows("Nothing from this source is left")

	if _, err := chromedp.Call(browser.ctx, page.SetBypassCSP, page.SetBypassCSPParams{Enabled: true}); err != nil {
		t.Fatal(err)
	}
	browser.open("library?q=bag").click(".texts .title")
	browser.until(`document.querySelector(".prose strong")?.innerText == "50 euros"`)
	browser.shows("javascript:ran=1")
	made := evaluate[[]string](browser, `[...document.querySelectorAll(".prose *")].filter(e => !e.matches("p, strong, span, div, table, tbody, tr, th, td")
		|| e.getAttributeNames().some(name => name != "class" && name != "tabindex")).map(e => e.outerHTML)`)
	if len(made) > 0 || requests.Load() > 0 || !browser.holds(`window.ran === undefined`) {
		t.Errorf("the document made %q, loaded %d things, or ran", made, requests.Load())
	}
}

func TestADocumentIsSharedAndCorrectedByAnotherMemberInTheBrowser(t *testing.T) {
	browser := newBrowser(t)
	peers := newCommunity(t, 2, "--preset", "pair")
	reads := func(fee string) {
		t.Helper()
		onAll(t, peers, fee, func(p *peer) bool {
			found := ask[[]struct{ Text string }](p, "search", "bag")
			return len(found) == 1 && strings.Contains(found[0].Text, fee)
		})
	}
	browser.signIn(peers[0]).uploads("bags.md", "# Bags\n\nA bag costs 50 euros.\n")
	browser.accept()
	browser.shows("Accepted.")
	browser.open("library").click(".texts .title")
	browser.click(`a[href^="share"]`)
	browser.click("#share")
	browser.shows("Offered 1 document")

	browser.signIn(peers[1]).shows("final: signed")
	browser.accept()
	reads("50 euros")
	browser.open("library?q=bag").click(".texts .title")
	browser.shows("MEMBERS WHO VOUCHED")
	browser.click(`a[href^="edit"]`)
	browser.rewrites("50", "60")
	browser.click("[data-preview]")
	browser.until(`document.querySelector("#preview ins")?.textContent == "60"`)
	browser.photograph("correction")
	browser.click("#save")
	browser.shows("Offered to the members")

	browser.signIn(peers[0]).until(`document.querySelector("#pane ins")?.textContent == "60"`)
	browser.accept()
	reads("60 euros")
	if rows := evaluate[[]string](browser.open("library"), `[...document.querySelectorAll(".texts p")].map(p => p.innerText)`); len(rows) != 1 || !strings.Contains(rows[0], "60") {
		t.Errorf("the library lists %q", rows)
	}
}

func TestAnAgentsCorrectionOfAClaimSaysThatTheClaimStays(t *testing.T) {
	t.Parallel()
	browser := newBrowser(t)
	peers := newCommunity(t, 2, "--preset", "pair")
	claim := peers[0].share("A bag costs 50 euros")
	browser.signIn(peers[1]).shows("50 euros")
	browser.accept()
	onAll(t, peers, "the release", func(p *peer) bool { return p.claim(claim).Released })
	browser.open("library?q=bag").shows("1 text found")

	peers[1].mcp("").call("ack", "memory_flag", arguments{"id": claim, "reason": "The till says more", "text": "A bag costs 60 euros"})
	browser.look("light", 1280, 1400) // so that all of the pane is on screen
	browser.open("review").shows("until its members replace it")
	browser.shows("The till says more")
	browser.photograph("claim-correction")
	browser.glances()
	browser.click("#share")
	browser.shows("offered to the community")
	browser.signIn(peers[0]).until(`document.querySelector("#pane ins")?.textContent.endsWith("60")`)
}
