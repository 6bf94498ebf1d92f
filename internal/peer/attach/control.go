package attach

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"slices"

	"github.com/witan/witan/internal/extern/child"
)

// A peer with no terminal has two routes beside the API, on its endpoint alone.
// They take the key in the endpoint's file, which only the home's user can read.
const (
	leavePath = "/leave"
	// variablesPath is how it gets the variables that the owner named for servers,
	// reviewers and models: it says which, and the processes that reach it lend theirs.
	variablesPath = "/variables"

	keyHeader = "Witan-Endpoint-Key"
)

// A loan is the values that a process has for some variables.
type loan struct {
	Filling   map[string]string `json:"filling"` // only for variables that the holder lacks
	Replacing map[string]string `json:"replacing"`
}

// controlled adds those routes to next.
func (h *Host) controlled(key string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != leavePath && r.URL.Path != variablesPath:
			next.ServeHTTP(w, r)
		case subtle.ConstantTimeCompare([]byte(r.Header.Get(keyHeader)), []byte(key)) != 1:
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Path == leavePath:
			h.leave()
		case h.leaving.Err() != nil:
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Method == http.MethodGet:
			_ = json.NewEncoder(w).Encode(h.Node.Variables()) // the caller has gone
		default:
			var l loan
			if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxLoan)).Decode(&l) != nil {
				w.WriteHeader(http.StatusBadRequest)
				return
			}
			child.Borrow(l.Filling, false)
			child.Borrow(l.Replacing, true)
			h.greet()
		}
	})
}

// control reports whether the holder did as it was asked.
func (to *remote) control(ctx context.Context, method, path string, in, out any) bool {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	var body bytes.Buffer
	if in != nil && json.NewEncoder(&body).Encode(in) != nil {
		return false
	}
	r, err := http.NewRequestWithContext(ctx, method, "https://"+to.Address+path, &body)
	if err != nil {
		return false
	}
	r.Header.Set(keyHeader, to.Key)
	resp, err := to.RoundTrip(r)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return err == nil && resp.StatusCode == http.StatusOK && (out == nil || json.Unmarshal(text, out) == nil)
}

// answers tells a holder from the endpoint that a dead one has left.
func (to *remote) answers(ctx context.Context) bool {
	return to.control(ctx, http.MethodGet, "/healthz", nil, nil)
}

// askToLeave may fail: the peer may be leaving already.
func (to *remote) askToLeave(ctx context.Context) bool {
	defer to.CloseIdleConnections()
	return to.control(ctx, http.MethodPost, leavePath, nil, nil)
}

// lend gives the holder this process's values of the variables that it names, and of no other but those in more.
// The latter always replace the holder's, and the former if this process prevails.
func (to *remote) lend(ctx context.Context, prevails bool, more []string) bool {
	var named []string
	if !to.control(ctx, http.MethodGet, variablesPath, nil, &named) {
		return false
	}
	if prevails {
		named, more = nil, slices.Concat(named, more)
	}
	return to.control(ctx, http.MethodPost, variablesPath, loan{valuesOf(named), valuesOf(more)}, nil)
}

func valuesOf(names []string) map[string]string {
	values := map[string]string{}
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			values[name] = value
		}
	}
	return values
}
