package target

import (
	"net/mail"
	"net/url"
	"strings"
	"testing"
)

// Whichever a tool takes the value for, it must not reach another host than the gate saw.
func FuzzAHostIsTheOneThatOtherParsersFind(f *testing.F) {
	for _, value := range []string{"ana@example.com", "https://example.com/a?b#c", "example.com/a", "https://a.example@b.example", "0#:;"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		host, ok := Host(value)
		if !ok {
			return
		}
		// An empty group, as in "a#:;", is mail to nobody.
		if addresses, _ := mail.ParseAddressList(value); len(addresses) > 0 && (len(addresses) > 1 || !strings.HasSuffix(strings.ToLower(addresses[0].Address), "@"+host)) {
			t.Errorf("%q is at %s, and as mail goes to %v", value, host, addresses)
		}
		for _, link := range []string{value, "https://" + value} {
			if u, err := url.Parse(link); err == nil && u.Host != "" {
				if strings.ToLower(u.Host) != host {
					t.Errorf("%q is at %s, and as a link goes to %s", value, host, u.Host)
				}
				break
			}
		}
	})
}

func FuzzARequestNamesOnlyWhatItHolds(f *testing.F) {
	f.Add("Pay (ana@example.com) $1,200.50 at www.example.org/a&amp;b", "ana@example.com")
	f.Add("给ana发-5", "1200.5")
	f.Fuzz(func(t *testing.T, text, value string) {
		if at := Find(text, value); at >= 0 && !strings.HasPrefix(text[at:], value) {
			t.Errorf("%q is not at %d", value, at)
		}
		if WordsOf(text).Name(value, false) == Named && !strings.Contains(text, value) {
			t.Errorf("%q names %q", text, value)
		}
		if amount, ok := Amount(value); ok && amount.Sign() < 0 {
			t.Errorf("%q is an amount", value)
		}
		if len(Links(text+" https://example.com", 3)) == 0 {
			t.Errorf("%q hides the link after it", text)
		}
		_ = Check(value)
	})
}
