package local

import (
	"slices"
	"strings"

	"golang.org/x/net/idna"
)

// SitePrefix starts the name of a source that is a web site which a host reported.
const SitePrefix = "host:web:"

// spellings returns every name under which a source may have been stored.
// A site is the same with or without "www.", and in Unicode or in Punycode.
func spellings(source string) []string {
	host, isSite := strings.CutPrefix(source, SitePrefix)
	if !isSite {
		return []string{source}
	}
	host = strings.TrimPrefix(strings.ToLower(host), "www.")
	ascii, _ := idna.ToASCII(host) // a name that is malformed only matches nothing
	unicode, _ := idna.ToUnicode(host)
	names := []string{source}
	for _, name := range []string{host, ascii, unicode} {
		names = append(names, SitePrefix+name, SitePrefix+"www."+name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
