package gate

import (
	"errors"
)

// Errors for the owner. A planner never sees them.
var (
	// ErrNotFound means that nothing has the given id.
	ErrNotFound = errors.New("no such id")
	// ErrAmbiguous means that a shortened id fits more than one thing.
	ErrAmbiguous = errors.New("more than one id starts that way")
	// ErrInvalid means that the input is malformed or past a limit.
	ErrInvalid = errors.New("invalid input")
	// ErrDenied means that policy forbids it. No reviewer can override that.
	ErrDenied = errors.New("denied by policy")
	// ErrUnavailable means that the block was revoked, erased or has expired.
	ErrUnavailable = errors.New("no longer available")
	// ErrErased means that the same text was erased in that scope. Nothing lifts an erasure.
	ErrErased = errors.New("this text was erased here, and cannot be stored again")
	// ErrDecided means that the request no longer waits.
	ErrDecided = errors.New("the request no longer waits")
	// ErrPick means that an accept did not say which one candidate it is for.
	ErrPick = errors.New("pick one candidate for each value")
	// ErrObjected means that this peer's signed objection to the same content stands.
	ErrObjected = errors.New("this peer has objected to the same content in its community")
)
