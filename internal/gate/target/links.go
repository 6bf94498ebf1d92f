package target

import (
	"html"
	"net/netip"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
	"golang.org/x/text/unicode/norm"

	"github.com/witan/witan/internal/lazy"
)

var (
	// explicit starts what is a link whatever follows: a scheme, or two slashes in markup.
	explicit = lazy.Regexp(`(?i)[a-z][a-z0-9+.-]*://|\b(?:https?|ftp|file|data|javascript|mailto|tel|sms):[^\s*]|["'(=<][/\\]{2}`)
	dotted   = lazy.Regexp(`[\pL\pN_-]+(?:\.[\pL\pN_-]+)+`)
)

// Links returns what a reader's program could follow in a text, each once, and no
// more than limit. Mail and chat programs make a link of a bare host name, so
// that counts. A plain mail address does not, since nothing fetches it.
func Links(text string, limit int) (links []string) {
	seen := map[string]bool{}
	for field := range strings.FieldsSeq(text) {
		if link := linkIn(field); link != "" && !seen[link] {
			if seen[link], links = true, append(links, link); len(links) == limit {
				break
			}
		}
	}
	return links
}

// linkIn returns a field from its first link on: where a link ends is for its reader to say.
func linkIn(field string) string {
	plain := unmasked(field)
	if !strings.ContainsAny(plain, ".:/\\") {
		return ""
	}
	if address := trimMarks(plain); strings.Contains(address, "@") {
		if _, ok := Host(address); ok {
			return ""
		}
	}
	start := len(plain)
	if at := explicit.FindStringIndex(plain); at != nil {
		start = at[0]
	}
	for _, at := range dotted.FindAllStringIndex(plain, -1) {
		if at[0] < start && isHost(plain[at[0]:at[1]]) {
			start = at[0]
		}
	}
	switch {
	case start == len(plain):
		return ""
	case plain != field: // it must be named as it was written
		return trimMarks(field)
	}
	return trimMarks(field[start:])
}

// unmasked undoes what a browser would before it follows a link.
func unmasked(field string) string {
	if !strings.ContainsFunc(field, func(r rune) bool { return r == '&' || r > unicode.MaxASCII }) {
		return field
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '。':
			return '.'
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, norm.NFKC.String(entity.ReplaceAllStringFunc(field, html.UnescapeString)))
}

// entity leaves out the old names without a semicolon, which a query such as ?a=1&copy=2 is full of.
var entity = lazy.Regexp(`&#[0-9A-Za-z]+;?|&[A-Za-z]+;`)

// isHost reports whether a dotted name has a public ending anywhere after its start, as in "example.com.Then".
func isHost(name string) bool {
	labels := strings.Split(strings.ToLower(name), ".")
	if _, err := netip.ParseAddr(name); err == nil || labels[0] == "www" {
		return true
	}
	for _, label := range labels[1:] {
		ending, err := idna.ToASCII(strings.Trim(label, "_-"))
		if _, public := publicsuffix.PublicSuffix("x." + ending); public && err == nil {
			return true
		}
	}
	return false
}
