package gate

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/witan/witan/tiers/local"
)

// Errors for the owner. A planner never sees them.
var (
	ErrNotFound  = local.ErrNotFound
	ErrAmbiguous = local.ErrAmbiguous
	// ErrInvalid means that the input is malformed or past a limit.
	ErrInvalid = errors.New("invalid input")
	// ErrDenied means that policy forbids it. No reviewer can override that.
	ErrDenied = errors.New("denied by policy")
	// ErrUnavailable means that the block was revoked, erased or has expired.
	ErrUnavailable = errors.New("no longer available")
	// ErrDecided means that the request no longer waits.
	ErrDecided = errors.New("the request no longer waits")
	// ErrPick means that an accept did not say which one candidate it is for.
	ErrPick = errors.New("pick one candidate for each value")
	// ErrObjected means that this peer's signed objection to the same content stands.
	ErrObjected = errors.New("this peer has objected to the same content in its community")
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// plainName is the form of a namespace, an agent's name and each part of a use.
var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func checkPlain(what, name string) error {
	if !plainName.MatchString(name) {
		return invalid("%s %.80q must be 1 to 64 letters, digits, _ or -", what, name)
	}
	return nil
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
