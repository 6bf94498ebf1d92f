// Package hint attaches the next step to an error, for the owner to read.
package hint

import "errors"

type hinted struct {
	error
	next string
}

func (h hinted) Unwrap() error { return h.error }
func (h hinted) Hint() string  { return h.next }

// With returns err together with the step that the owner should take next.
func With(err error, next string) error {
	if err == nil {
		return nil
	}
	return hinted{err, next}
}

// Of returns the outermost hint in err's chain, or "". Any error with a
// Hint method has one.
func Of(err error) string {
	var h interface{ Hint() string }
	if errors.As(err, &h) {
		return h.Hint()
	}
	return ""
}
