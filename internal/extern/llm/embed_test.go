package llm

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// embedTwo asks a server that gives this reply for the vectors of two texts.
func embedTwo(t *testing.T, r reply) ([][]float32, error) {
	t.Setenv("MODEL_KEY", key)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, got *http.Request) {
		body, _ := io.ReadAll(got.Body)
		if requests.Add(1) > 1 || got.URL.Path != "/v1/embeddings" || got.Header.Get("Authorization") != "Bearer "+key ||
			string(body) != `{"input":["a","b"],"model":"m"}` {
			t.Errorf("request %d: %s %v %s", requests.Load(), got.URL, got.Header, body)
		}
		w.Header().Set("Retry-After", "7")
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(r.status)
		_, _ = io.WriteString(w, r.body)
	}))
	defer server.Close()
	embedder, err := NewEmbedder(Endpoint{Model: "m", URL: server.URL, KeyEnv: "MODEL_KEY"})
	if err != nil {
		t.Fatal(err)
	}
	return embedder.Embed(t.Context(), []string{"a", "b"})
}

func TestEmbeddingsArePairedWithTheirTexts(t *testing.T) {
	for name, data := range map[string]string{
		"in order":      `{"index":0,"embedding":[1]},{"index":1,"embedding":[2]}`,
		"out of order":  `{"index":1,"embedding":[2]},{"index":0,"embedding":[1]}`,
		"zero left out": `{"index":1,"embedding":[2]},{"embedding":[1]}`,
		"unnumbered":    `{"index":null,"embedding":[1]},{"embedding":[2]}`,
	} {
		if got, err := embedTwo(t, reply{200, `{"data":[` + data + `]}`}); fmt.Sprint(got) != "[[1] [2]]" {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestUnsoundEmbeddingsAreRefused(t *testing.T) {
	long := `{"embedding":[` + strings.Repeat("1,", maxDimensions) + `1]}`
	for _, c := range []struct{ body, want string }{
		{`<html>`, "check the URL"},
		{`{"error":{"message":"no credit for ` + key + `"}}`, "no credit for [hidden]"},
		{`{"data":[{"embedding":[1e99]},{"embedding":[1]}]}`, "not a list"},
		{`{"data":[{"embedding":[1]}]}`, "2 texts with 1"},
		{`{"data":[{"index":1,"embedding":[1]},{"index":1,"embedding":[2]}]}`, "not numbered"},
		{`{"data":[{"embedding":[1]},{"embedding":[1,2]}]}`, "unequal"},
		{`{"data":[{"embedding":[]},{"embedding":null}]}`, "empty"},
		{`{"data":[` + long + `,` + long + `]}`, "the limit is"},
	} {
		if _, err := embedTwo(t, reply{200, c.body}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s: %v", c.body, err)
		}
	}
}

func TestARefusalSaysWhatMightHelp(t *testing.T) {
	for status, input := range map[int]bool{400: true, 413: true, 500: true, 307: false, 401: false, 404: false, 429: false, 503: false} {
		_, err := embedTwo(t, reply{status, `{"error":"bad ` + key + `"}`})
		if r, ok := errors.AsType[Refusal](err); !ok || r.MayBeInput != input || r.Pause != 7*time.Second || strings.Contains(err.Error(), key) {
			t.Errorf("%d: %#v, %v", status, r, err)
		}
	}
}
