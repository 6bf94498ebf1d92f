package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// A tab is one page in real Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
	// base is the address of the session's pages, once signed in.
	base string
}

func newBrowser(t *testing.T) *tab {
	t.Helper()
	var chromium string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil && chromium == "" {
			chromium = path
		}
	}
	if chromium == "" {
		lacks(t, "Chromium")
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-gpu", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(stop)
	return (&tab{t: t, ctx: allocator}).another()
}

// another opens a tab in the same browser.
func (b *tab) another() *tab {
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.t.Cleanup(closeTab)
	opened := &tab{b.t, ctx, b.base}
	opened.do(chromedp.EmulateViewport(1280, 860))
	return opened
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) signIn(p *peer) *tab {
	b.t.Helper()
	return b.follow(ask[struct{ URL string }](p, "console").URL)
}

// follow opens a sign-in link.
func (b *tab) follow(link string) *tab {
	b.t.Helper()
	b.do(chromedp.Navigate(link))
	address := evaluate[string](b, "location.origin + location.pathname")
	if b.base = strings.TrimSuffix(address, "review"); b.base == address {
		b.t.Fatalf("signing in led to %s", address)
	}
	return b
}

func (b *tab) open(page string) *tab {
	b.t.Helper()
	b.do(chromedp.Navigate(b.base + page))
	return b
}

func (b *tab) front() {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, page.BringToFront, cdp.Empty{}); err != nil {
		b.t.Fatal(err)
	}
}

func evaluate[T any](b *tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// holds is false also while the tab is between pages.
func (b *tab) holds(condition string) bool {
	holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && Boolean(`+condition+`)`))
	return err == nil && holds
}

func (b *tab) until(condition string) {
	b.t.Helper()
	eventually(b.t, condition, func() bool { return b.holds(condition) })
}

func (b *tab) shows(text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

// glances waits for the moment in which a pane takes no verdict to pass.
func (b *tab) glances() {
	b.t.Helper()
	b.until(`performance.now() - performance.getEntriesByType("navigation")[0].loadEventEnd > 500`)
}

func (b *tab) press(key string) {
	b.t.Helper()
	b.glances()
	b.do(chromedp.KeyEvent(key))
}

// invoke waits for an element and calls one of its methods. Chromedp's own selectors can wait for ever after a navigation.
func (b *tab) invoke(selector, method string) {
	b.t.Helper()
	element := fmt.Sprintf("document.querySelector(%q)", selector)
	b.until(element + "?.checkVisibility()")
	evaluate[bool](b, element+"."+method+"(); true")
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.invoke(selector, "click")
}

// confirm says yes to the question that a form asks.
func (b *tab) confirm() {
	b.t.Helper()
	b.click("#confirm [value=yes]")
}

func (b *tab) types(selector, text string) {
	b.t.Helper()
	b.invoke(selector, "focus")
	b.do(chromedp.KeyEvent(text))
}

func (b *tab) look(scheme string, width, height int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height))
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.t.Fatal(err)
	}
}

// photograph saves a screenshot if WITAN_SCREENSHOTS names a folder.
func (b *tab) photograph(name string) {
	b.t.Helper()
	if dir := os.Getenv("WITAN_SCREENSHOTS"); dir != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		if err != nil {
			b.t.Fatal(err)
		}
		putFile(b.t, filepath.Join(dir, name+".png"), string(picture))
	}
}
