package embed

import (
	"context"
	"crypto/rand"
	_ "embed" // the anchors
	"errors"
	"math"
	"strings"
	"sync/atomic"
)

// anchors are texts about nothing in common, one to a line.
//
//go:embed anchors.txt
var anchors string

// sameModel is the least cosine between two vectors of the probe from one
// model. It allows for other hardware and for rounded weights.
const sameModel = 0.97

var errOtherModel = errors.New("the endpoint now answers with another model")

// A calibration is what is known of a model. It is stored.
type calibration struct {
	// ID marks the model's vectors in the store and in indexes.
	ID    string    `json:"id"`
	Name  string    `json:"name"`
	Probe []float32 `json:"probe"`
	// Centre is the mean of the anchors' vectors. Some models put all texts in
	// one narrow cone; seen from its centre, a cosine means much the same in any.
	Centre []float32 `json:"centre"`
}

// A model is a calibration, and how far its vectors have got.
type model struct {
	calibration
	// through is the seq of the last block dealt with.
	through atomic.Uint64
	wanted  wanted
}

// calibrate measures the model that the endpoint serves.
func calibrate(ctx context.Context, l *link, probed []float32) (*model, error) {
	m := &model{calibration: calibration{ID: rand.Text()[:10], Name: l.Model, Probe: unit(probed), Centre: make([]float32, len(probed))}}
	texts := strings.Split(strings.TrimSpace(anchors), "\n")
	centre := make([]float32, len(probed))
	for left, size := texts, batchSize; len(left) > 0; {
		vectors, err := m.embed(ctx, l, left[:min(size, len(left))])
		if errors.Is(err, errInput) && size > 1 {
			size /= 2
			continue
		} else if err != nil {
			return nil, err
		}
		for _, v := range vectors {
			for i, x := range v {
				centre[i] += x / float32(len(texts))
			}
		}
		left = left[len(vectors):]
	}
	m.Centre = centre
	return m, nil
}

func (c calibration) answered(probed []float32) bool {
	return len(probed) == len(c.Probe) && dot(unit(probed), c.Probe) >= sameModel
}

// embed returns the direction of each text from the centre, as a unit vector.
func (c calibration) embed(ctx context.Context, l *link, texts []string) ([][]float32, error) {
	probed, vectors, err := l.ask(ctx, texts)
	if err != nil {
		return nil, err
	}
	if !c.answered(probed) {
		return nil, errOtherModel
	}
	for _, v := range vectors {
		for i, x := range unit(v) {
			v[i] = x - c.Centre[i]
		}
		unit(v)
	}
	return vectors, nil
}

func dot(a, b []float32) (sum float64) {
	for i, x := range a {
		sum += float64(x) * float64(b[i])
	}
	return sum
}

// unit scales v to length 1 in place, unless it is zero.
func unit(v []float32) []float32 {
	if length := math.Sqrt(dot(v, v)); length > 0 {
		for i, x := range v {
			v[i] = float32(float64(x) / length)
		}
	}
	return v
}
