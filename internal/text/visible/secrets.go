package visible

import (
	"slices"
	"strings"
	"sync"

	"github.com/witan/witan/internal/lazy"
)

var secrets = []struct {
	kind    string
	pattern lazy.Pattern
	verify  func(match string) bool // nil if the pattern is enough
}{
	{"private key", lazy.Regexp(`-----BEGIN [A-Z ]*PRIVATE KEY|AGE-SECRET-KEY-1[0-9A-Z]{20}`), nil},
	{"AWS access key", lazy.Regexp(`\b(?:AKIA|ASIA)[0-9A-Z]{16}\b`), nil},
	{"GitHub token", lazy.Regexp(`\b(?:gh[pousr]_[0-9A-Za-z]{30}|github_pat_\w{30})`), nil},
	{"Slack token", lazy.Regexp(`\bxox[abeprs]-[0-9A-Za-z-]{10}|hooks\.slack\.com/services/\w+/\w+/\w+`), nil},
	{"API key", lazy.Regexp(`\b(?:sk-|[sr]k_(?:live|test)_|AIza|glpat-|hf_|npm_|pypi-)[\w-]{20,}`), hasDigit},
	{"JSON web token", lazy.Regexp(`\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8}`), nil},
	{"bearer token", lazy.Regexp(`(?i)\bbearer [\w.~+/-]{20,}`), hasDigit},
	{"password in a URL", lazy.Regexp(`://[^\s/:@]*:[^\s/@$<{][^\s/@]*@`), nil},
	{"password or key", lazy.Regexp(`(?i)(?:password|passwd|passphrase|secret|token|(?:api|access|secret)[ _-]?key)["']?(?: *[:=]| is) *["']?[^\s"'$<{]{6,}`), hasDigit},
	{"password in a command", lazy.Regexp(`\B(?:(?:-u|--user)[ =]["']?[^\s:]+:\d*[^\s\d$<{]|--password ["']?[^\s$<{"'])\S{3,}|\b(?:mysql|mariadb)\w* (?:\S+ ){0,8}-p["']?[^\s$<{"']\S{3,}`), hasDigit},
	{"payment card number", lazy.Regexp(`\b(?:[3-6]\d{14,15}|[2-6]\d{3}(?:[ -]\d{4}){3}|3\d{3}[ -]\d{6}[ -]\d{5})\b`), passesLuhn},
	{"US social security number", lazy.Regexp(`\b[0-8]\d\d-\d\d-\d{4}\b`), nil},
}

// Secrets names the kinds of credential and personal number that s seems to
// hold, without quoting them. It knows common shapes only: finding none proves nothing.
func Secrets(s string) []string {
	var kinds []string
	for _, secret := range secrets {
		matches := secret.pattern.FindAllString(s, -1)
		if len(matches) > 0 && (secret.verify == nil || slices.ContainsFunc(matches, secret.verify)) {
			kinds = append(kinds, secret.kind)
		}
	}
	return kinds
}

// Mask replaces each thing that [Secrets] would find, and the rest of its word, by the name of its kind.
func Mask(s string) string {
	s = keyBlock.ReplaceAllString(s, "[private key]")
	for i, secret := range secrets {
		if !secret.pattern.MatchString(s) {
			continue
		}
		s = secretWords()[i].ReplaceAllStringFunc(s, func(word string) string {
			if secret.verify != nil && !secret.verify(secret.pattern.FindString(word)) {
				return word
			}
			return "[" + secret.kind + "]"
		})
	}
	return s
}

// secretWords extends each of the patterns to the end of its word.
var secretWords = sync.OnceValue(func() (patterns []lazy.Pattern) {
	for _, secret := range secrets {
		patterns = append(patterns, lazy.Regexp(`(?:`+secret.pattern.String()+`)\S*`))
	}
	return patterns
})

var keyBlock = lazy.Regexp(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|$)`)

// hasDigit tells a real value from prose such as "the password is required".
func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

func passesLuhn(number string) bool {
	sum, double := 0, false
	for _, c := range slices.Backward([]byte(number)) {
		if c == ' ' || c == '-' {
			continue
		}
		digit := int(c - '0')
		if double {
			digit = digit*2/10 + digit*2%10
		}
		sum, double = sum+digit, !double
	}
	return sum%10 == 0
}
