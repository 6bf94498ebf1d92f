package keeper

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/lazy"
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", gate.ErrInvalid, fmt.Sprintf(format, args...))
}

// plainName is the form of a namespace, an agent's name and each part of a use.
var plainName = lazy.Regexp(`^[A-Za-z0-9_-]{1,64}$`)

func checkPlain(what, name string) error {
	if !plainName.MatchString(name) {
		return invalid("%s %.80q must be 1 to 64 letters, digits, _ or -", what, name)
	}
	return nil
}

// CheckNamespace says why nothing can be stored in a namespace of that name.
func CheckNamespace(name string) error {
	if strings.HasPrefix(name, "-") { // no flag could name it
		return invalid("namespace %.80q cannot start with -", name)
	}
	return checkPlain("namespace", name)
}

// checkName accepts any short printable text, the empty text included.
func checkName(what, name string) error {
	if len(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return invalid("a %s must be at most %d bytes of text without control characters", what, maxName)
	}
	return nil
}

func checkText(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return invalid("the text is empty")
	case len(text) > maxText:
		return invalid("the text is over the limit of %d bytes; split it", maxText)
	case !utf8.ValidString(text):
		return invalid("the text is not UTF-8")
	}
	return nil
}

// misuse is a planner's own mistake. It is the only error that a planner is
// shown, so it must be made from the operation alone.
type misuse struct{ error }

func asMisuse(err error) error {
	if err == nil {
		return nil
	}
	return misuse{err}
}

// checkExpiry refuses a time that neither CBOR nor JSON can write, though JSON reads some of them.
func checkExpiry(t time.Time) error {
	_, asGiven := t.MarshalText()
	if _, inUTC := t.UTC().MarshalText(); asGiven != nil || inUTC != nil {
		return invalid("the expiry must be an RFC 3339 time, in a year up to 9999")
	}
	return nil
}
