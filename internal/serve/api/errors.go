package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/tiers/kv"
)

// Error is every refusal of the API. On the client's side errors.Is still
// matches the sentinel that caused it, if that was explained.
type Error struct {
	Status int    `json:"status"`
	Code   string `json:"code" doc:"A stable name for the cause"`
	Detail string `json:"detail" doc:"The cause, for a person"`
	Next   string `json:"hint,omitempty" doc:"What to do next"`
}

func (e *Error) Error() string { return e.Detail }

// Hint returns the next step, if one is known.
func (e *Error) Hint() string { return e.Next }

// GetStatus returns the HTTP status.
func (e *Error) GetStatus() int { return e.Status }

// Is reports whether target is the sentinel behind the error's code.
func (e *Error) Is(target error) bool {
	for _, c := range causes {
		if c.code == e.Code && errors.Is(c.err, target) {
			return true
		}
	}
	return false
}

type cause struct {
	err        error
	status     int
	code, next string
}

var causes []cause

// explain gives a sentinel its status, code and next step. Call it from init.
// An error's own hint wins over next.
func explain(sentinel error, status int, code, next string) {
	causes = append(causes, cause{sentinel, status, code, next})
}

// codes lists each status and code, for the OpenAPI document.
func codes() []string {
	list := []string{"403 cross_origin", "413 too_large", "421 bad_host", "500 failed", "503 draining"} // these have no sentinel
	for _, c := range causes {
		list = append(list, fmt.Sprint(c.status, " ", c.code))
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// ErrInvalid means that a request is well formed but asks for something impossible.
var ErrInvalid = errors.New("invalid request")

// invalid marks err as the caller's mistake.
func invalid(err error) error {
	return &Error{http.StatusUnprocessableEntity, "invalid", err.Error(), hint.Of(err)}
}

func init() {
	explain(ErrInvalid, http.StatusUnprocessableEntity, "invalid", "")
	explain(home.ErrBadSetting, http.StatusUnprocessableEntity, "bad_setting", "see what each key means with: peer config get")
	explain(kv.ErrFailed, http.StatusServiceUnavailable, "store_failed", "check the disk and its free space, then restart the peer")
	explain(kv.ErrMissing, http.StatusServiceUnavailable, "store_missing", home.MissingStoreHint)
	explain(kv.ErrDamaged, http.StatusServiceUnavailable, "store_damaged", "check the disk; then move the home aside and run: peer restore BACKUP")
	explain(context.Canceled, http.StatusRequestTimeout, "cancelled", "")

	// Huma's own refusals get the same shape. They name the place of a bad
	// value and do not echo it.
	huma.NewError = func(status int, message string, errs ...error) huma.StatusError {
		var places []string
		for _, err := range errs[:min(len(errs), 5)] {
			if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
				places = append(places, detail.Location+": "+detail.Message)
			}
		}
		if places != nil {
			message += ": " + strings.Join(places, "; ")
		}
		code := "invalid"
		if status == http.StatusRequestEntityTooLarge {
			code = "too_large"
		}
		return &Error{Status: status, Code: code, Detail: message}
	}
}

// Explain returns err as the API would report it to the owner.
func Explain(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{e.Status, e.Code, err.Error(), hint.Of(err)}
	}
	for _, c := range causes {
		if errors.Is(err, c.err) {
			return &Error{c.status, c.code, err.Error(), cmp.Or(hint.Of(err), c.next)}
		}
	}
	return &Error{http.StatusInternalServerError, "failed", err.Error(), hint.Of(err)}
}

// refusal is what the caller of a route is told. An agent is told nothing of
// an unforeseen error, whose text nobody has checked for untrusted content.
func (s *Server) refusal(r route, err error) error {
	if err == nil {
		return nil
	}
	e := Explain(err)
	if e.Status < http.StatusInternalServerError {
		return e
	}
	s.node.Log.Error("request failed", "operation", r.id, "code", e.Code)
	if r.role == agentRole && !errors.Is(err, keeper.ErrExtraction) { // whose words are fixed
		e.Detail, e.Next = "the peer could not do that", "ask the peer's owner to run: peer doctor"
	}
	return e
}

func refuse(w http.ResponseWriter, e *Error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(e.Status)
	_ = WriteJSON(w, e) // the caller has gone
}
