package target

import (
	"net/url"
	"strings"

	"github.com/witan/witan/internal/lazy"
)

var (
	hostName = lazy.Regexp(`^[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*$`)
	// A mailbox has none of the marks that route mail onwards (% and !) or that end a URL's host.
	mailbox = lazy.Regexp(`^[A-Za-z0-9_][A-Za-z0-9_.+'-]*$`)
)

// Host returns the host of one plain address or web URL, in lower case. The gate
// does not know which of the two a tool takes the value for, nor with what parser,
// so it refuses every form that two of them read differently.
func Host(value string) (host string, ok bool) {
	if local, host, isAddress := strings.Cut(value, "@"); isAddress {
		return strings.ToLower(host), mailbox.MatchString(local) && hostName.MatchString(host)
	}
	if strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }) {
		return "", false
	}
	if !strings.Contains(value, "://") {
		value = "https://" + value
	}
	u, err := url.Parse(value)
	// A second URL further on may be one of a list, or where a redirect goes.
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || strings.Count(value, "://") > 1 {
		return "", false
	}
	return strings.ToLower(u.Host), hostName.MatchString(u.Host) // which a port fails
}

// HasDomain reports whether an address or URL is at a domain. Only a domain written *.NAME has subdomains.
func HasDomain(value, domain string) bool {
	host, ok := Host(value)
	suffix, wild := strings.CutPrefix(strings.ToLower(domain), "*")
	return ok && (host == suffix || wild && strings.HasSuffix(host, suffix))
}
