// Package target tests a value against the sources from which a profile lets it
// have authority. All of it is pure, and when in doubt it says no: that costs a question.
package target

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/witan/witan/internal/lazy"
)

// A Kind is a kind of source.
type Kind string

// The kinds of source.
const (
	InRequest Kind = "request"
	InList    Kind = "list"
	InDomain  Kind = "domain"
	Under     Kind = "under"
	AtMost    Kind = "max"
)

// Split returns a source's kind, and what follows its colon.
func Split(source string) (kind Kind, argument string) {
	name, argument, _ := strings.Cut(source, ":")
	return Kind(name), argument
}

// Arguments returns the arguments of the sources of one kind.
func Arguments(sources []string, kind Kind) (arguments []string) {
	for _, source := range sources {
		if k, argument := Split(source); k == kind {
			arguments = append(arguments, argument)
		}
	}
	return arguments
}

// IsList reports whether a source, or a use, is a list. A list's entries are the blocks that are trusted for that use.
func IsList(use string) bool { return strings.HasPrefix(use, string(InList)+":") }

var listName = lazy.Regexp(`^[A-Za-z0-9_-]{1,64}$`)

// Check says what is wrong with a source, if anything.
func Check(source string) error {
	var (
		ok   bool
		want string
	)
	switch kind, argument := Split(source); kind {
	case InRequest:
		ok, want = source == string(InRequest), "nothing after it"
	case InList:
		ok, want = listName.MatchString(argument), "a name of 1 to 64 letters, digits, _ or -"
	case InDomain:
		ok, want = hostName.MatchString(strings.TrimPrefix(argument, "*.")), "a name in ASCII, such as example.com or *.example.com"
	case Under:
		ok, want = filepath.IsAbs(argument), "a folder's full path"
	case AtMost:
		_, ok = Amount(argument)
		want = "a number such as 100 or 49.90"
	default:
		return fmt.Errorf("there is no source %.80q; write request, list:NAME, domain:NAME, under:PATH or max:NUMBER", source)
	}
	if !ok {
		return fmt.Errorf("the source %.80q needs %s", source, want)
	}
	return nil
}

// Within reports whether a clean path is a folder, or lies below it.
func Within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator)))
	return ok && folder != "" && (rest == "" || rest[0] == filepath.Separator)
}
