package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// Embedder turns texts into vectors, over OpenAI's embeddings API. It is safe for concurrent use.
type Embedder struct{ line }

// NewEmbedder checks the endpoint. It contacts nobody.
func NewEmbedder(e Endpoint) (*Embedder, error) {
	e.API = OpenAI
	l, err := newLine(e, map[string]string{OpenAI: "/embeddings"}, maxEmbeddings)
	if err != nil {
		return nil, err
	}
	return &Embedder{l}, nil
}

// A Refusal is an error that the server answered with.
type Refusal struct {
	error
	// MayBeInput means that fewer or shorter texts might pass. Servers share
	// no way of saying so: llama.cpp answers a long text with a 500.
	MayBeInput bool
	// Pause is how long to wait before another try, if the server said.
	Pause time.Duration
}

// Embed returns a vector for each text, all of one length. It makes one attempt,
// since only the caller knows whether a text may still be sent. No error holds the key.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := e.embed(ctx, texts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.endpoint, err)
	}
	return vectors, nil
}

func (e *Embedder) embed(ctx context.Context, texts []string) ([][]float32, error) {
	key, err := e.key()
	if err != nil {
		return nil, err
	}
	r, err := e.send(ctx, http.MethodPost, e.endpoint.URL, key, object{"model": e.endpoint.Model, "input": texts})
	if err != nil {
		return nil, err
	}
	if r.status == http.StatusOK {
		// Some gateways send their failures with this status.
		if vectors, err := vectorsIn(r.body, len(texts)); err == nil || complaint(r.body) == "" {
			return vectors, err
		}
	}
	pause, _ := r.namedPause()
	return nil, Refusal{r.failure(key), slices.Contains([]int{
		http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusInternalServerError,
	}, r.status), min(pause, maxPause)}
}

func vectorsIn(response []byte, want int) ([][]float32, error) {
	type item struct {
		Index     int
		Embedding []float32
	}
	var answer struct{ Data []item }
	if json.Unmarshal(response, &answer) != nil || answer.Data == nil {
		return nil, errors.New("its answer is not a list of embeddings; check the URL")
	}
	if len(answer.Data) != want {
		return nil, fmt.Errorf("it answered %d texts with %d embeddings", want, len(answer.Data))
	}
	// Items may come in any order. Some servers number none, and keep the texts' order.
	slices.SortStableFunc(answer.Data, func(a, b item) int { return cmp.Compare(a.Index, b.Index) })
	numbered := slices.ContainsFunc(answer.Data, func(d item) bool { return d.Index != 0 })
	vectors := make([][]float32, want)
	for i, d := range answer.Data {
		switch vectors[i] = d.Embedding; {
		case numbered && d.Index != i:
			return nil, errors.New("its embeddings are not numbered as the texts were")
		case len(d.Embedding) == 0 || len(d.Embedding) != len(vectors[0]):
			return nil, errors.New("its embeddings are empty or of unequal lengths")
		case len(d.Embedding) > maxDimensions:
			return nil, fmt.Errorf("its embeddings have %d dimensions, and the limit is %d", len(d.Embedding), maxDimensions)
		}
	}
	return vectors, nil
}
