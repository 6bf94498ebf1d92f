package visible

import (
	"fmt"
	"slices"

	"github.com/witan/witan/internal/lazy"
)

var kindWarnings = []struct {
	kind   Kind
	phrase string
}{
	{Control, "has control characters or terminal escapes"},
	{Direction, "has characters that change the direction of text"},
	{Invisible, "has invisible characters"},
	{Tag, "has hidden text in tag characters"},
	{LookAlike, "has look-alike characters"},
	{Invalid, "has bytes that are not valid UTF-8"},
}

var (
	longGap  = lazy.Regexp(fmt.Sprintf(`(?:\n[\pZ\t\r]*){%d}\S|[\pZ\t]{%d}\S`, suspectBlankLines+1, suspectSpaces))
	punycode = lazy.Regexp(`(?i)\bxn--[a-z0-9-]+\.|\.xn--`)
	userInfo = lazy.Regexp(`(?i)\bhttps?://[^\s/@:]+\.[^\s/@]+@`)

	// The second is a link's definition that leads nowhere, which is Markdown's own way to write one.
	comment       = lazy.Regexp(`<!--|(?m)^[ >]*\[[^\]\n]*\]: *(?:#|<>)\s+["'(]`)
	hiddenElement = lazy.Regexp(`(?i)<(?:script|template)\b|<[a-z][^<>]*(?:\shidden[\s=>]|display\s*:\s*["']?none|visibility\s*:\s*["']?hidden|(?:opacity|font-size)\s*:\s*0[^.\d])`)
)

// Cautions is all that a pane points out about s: its Warnings, any markup that
// hides text from someone who reads s as a page, then its Secrets.
func Cautions(s string) []string {
	cautions := Warnings(s)
	if comment.MatchString(s) {
		cautions = append(cautions, "has a comment, which a page does not show and an agent reads")
	}
	if hiddenElement.MatchString(s) {
		cautions = append(cautions, "has HTML that hides text, which an agent reads")
	}
	for _, kind := range Secrets(s) {
		cautions = append(cautions, "seems to hold a secret ("+kind+")")
	}
	return cautions
}

// Warnings says what a reviewer of s could overlook. The phrases are fixed and
// never quote s, so they may stand among attested facts.
func Warnings(s string) []string {
	var warnings []string
	chars := classify(s)
	for _, w := range kindWarnings {
		if slices.ContainsFunc(chars, func(c char) bool { return c.kind == w.kind }) {
			warnings = append(warnings, w.phrase)
		}
	}
	if longGap.MatchString(s) {
		warnings = append(warnings, "has more text after a long blank gap")
	}
	if punycode.MatchString(s) || userInfo.MatchString(s) {
		warnings = append(warnings, "has an address that may disguise its host")
	}
	return warnings
}
