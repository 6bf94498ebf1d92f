package llm

import "testing"

func FuzzEmbeddingsAreEvenAndBounded(f *testing.F) {
	f.Add([]byte(`{"data":[{"index":1,"embedding":[1,2]},{"index":0,"embedding":[3,4e-3]}]}`), uint8(2))
	f.Fuzz(func(t *testing.T, response []byte, texts uint8) {
		vectors, err := vectorsIn(response, int(texts))
		if err == nil && len(vectors) != int(texts) {
			t.Fatalf("%d vectors for %d texts", len(vectors), texts)
		}
		for _, v := range vectors {
			if len(v) == 0 || len(v) > maxDimensions || len(v) != len(vectors[0]) {
				t.Fatalf("vectors of %d and %d dimensions", len(vectors[0]), len(v))
			}
		}
	})
}
