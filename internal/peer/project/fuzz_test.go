package project

import (
	"net/url"
	"strings"
	"testing"
)

func FuzzARemotesPasswordIsNoPartOfItsName(f *testing.F) {
	f.Add("p@ss/word", "git@example.com:a/b.git")
	f.Fuzz(func(t *testing.T, password, other string) {
		address := url.URL{Scheme: "https", User: url.UserPassword("ana", password), Host: "example.com:8443", Path: "/a/b.git"}
		if got := normalise(address.String()); got != "example.com/a/b" {
			t.Errorf("%s is named %q", &address, got)
		}
		if isRemote(other) {
			if name := propose(normalise(other)); len(name) > 64 || unfit.MatchString(strings.ReplaceAll(name, "-", "")) {
				t.Errorf("%q gives the namespace %q", other, name)
			}
		}
	})
}
