// Package embedtest serves embedding endpoints on loopback: a mock that
// records what it is sent, and a real small model.
package embedtest

import (
	"encoding/json"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"
)

// A Mock embeds a text as the sum of its words, each a fixed random direction.
// It knows that a paycheck is a salary, and that a puppy is a dog.
type Mock struct {
	URL string

	mu        sync.Mutex
	sent      []string
	behaviour Behaviour
}

// Behaviour is how a [Mock] answers.
type Behaviour struct {
	// Dimensions is 384 unless set. With another Seed the mock is another model.
	Dimensions int
	Seed       uint64
	// Refuse, if set, sees each request once it is recorded, and returns a status other than 0 to fail it.
	Refuse func(r *http.Request, texts []string) int
}

var synonyms = map[string]string{"paycheck": "salary", "puppy": "dog"}

// NewMock serves until tb ends.
func NewMock(tb testing.TB) *Mock {
	m := new(Mock)
	server := httptest.NewServer(m)
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.URL = server.URL + "/v1"
	return m
}

// Behave applies to all later requests.
func (m *Mock) Behave(b Behaviour) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.behaviour = b
}

// Sent returns every text received so far that contains part.
func (m *Mock) Sent(part string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.sent), func(text string) bool { return !strings.Contains(text, part) })
}

func (m *Mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || r.URL.Path != "/v1/embeddings" {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	m.sent = append(m.sent, request.Input...)
	b := m.behaviour
	m.mu.Unlock()
	if b.Refuse != nil {
		if status := b.Refuse(r, request.Input); status != 0 {
			http.Error(w, `{"error":{"message":"the mock refuses"}}`, status)
			return
		}
	}
	var data []map[string]any
	for i, text := range slices.Backward(request.Input) { // the API promises no order
		data = append(data, map[string]any{"index": i, "embedding": b.embed(text)})
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
}

func (b Behaviour) embed(text string) []float32 {
	if b.Dimensions == 0 {
		b.Dimensions = 384
	}
	sum := make([]float32, b.Dimensions)
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if same, ok := synonyms[word]; ok {
			word = same
		}
		hash := fnv.New64a()
		hash.Write([]byte(word))
		random := rand.New(rand.NewPCG(hash.Sum64(), b.Seed))
		for i := range sum {
			sum[i] += float32(random.NormFloat64())
		}
	}
	return sum
}
