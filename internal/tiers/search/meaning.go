package search

import (
	"cmp"
	"iter"
	"slices"
)

// A Meaning is a query's embedding: a unit vector, in a space where unrelated
// texts are at about right angles. The zero Meaning ranks by words alone.
type Meaning struct {
	// Model names that space. Vectors of any other are ignored.
	Model  string
	Vector []float32
}

// vectors holds an index's vectors of one model. It costs nothing until there is one.
type vectors struct {
	model string
	// unclaimed holds the documents that Unembedded has yet to return.
	unclaimed map[string]struct{}

	slots  map[string]int
	ids    []string
	levels []Vector
	signs  []uint64 // of every slot in turn, so that a scan reads memory in order
}

// Unembedded returns up to n documents that need a vector of the model, and
// returns none twice. Naming another model than last time drops every vector.
func (x *Index) Unembedded(model string, n int) (ids []string) {
	x.mu.RLock()
	none := x.vectors.model == model && len(x.vectors.unclaimed) == 0
	x.mu.RUnlock()
	if none {
		return nil // without waiting for the rankings under way
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	v := &x.vectors
	if v.model != model {
		*v = vectors{model: model, slots: map[string]int{}}
		x.seal()
		for _, p := range x.parts {
			for number := range p.numbers {
				v.expect(string(p.card(number).id()))
			}
		}
	}
	for id := range v.unclaimed {
		if len(ids) == n {
			return ids
		}
		ids = append(ids, id)
		delete(v.unclaimed, id)
	}
	v.unclaimed = nil // a map never shrinks
	return ids
}

// SetVector gives a document its vector, unless the document has gone or the model has changed.
func (x *Index) SetVector(id, model string, vector Vector) {
	x.mu.Lock()
	defer x.mu.Unlock()
	v := &x.vectors
	if x.card(id) == nil || v.model != model || len(vector) == 0 || len(v.ids) > 0 && len(vector) != len(v.levels[0]) {
		return
	}
	v.remove(id)
	v.slots[id] = len(v.ids)
	v.ids, v.levels, v.signs = append(v.ids, id), append(v.levels, vector), vector.appendSigns(v.signs)
}

func (v *vectors) expect(id string) {
	if v.model == "" {
		return
	}
	if v.unclaimed == nil {
		v.unclaimed = map[string]struct{}{}
	}
	v.unclaimed[id] = struct{}{}
}

// remove moves the last vector into the slot that id leaves.
func (v *vectors) remove(id string) {
	delete(v.unclaimed, id)
	slot, ok := v.slots[id]
	if !ok {
		return
	}
	last, width := len(v.ids)-1, len(v.signs)/len(v.ids)
	v.ids[slot], v.levels[slot], v.slots[v.ids[last]] = v.ids[last], v.levels[last], slot
	copy(v.signs[slot*width:], v.signs[last*width:])
	v.ids, v.levels, v.signs = slices.Delete(v.ids, last, last+1), slices.Delete(v.levels, last, last+1), v.signs[:last*width]
	delete(v.slots, id)
}

// A likeness is how many of a document's signs agree with a query's.
type likeness struct {
	id    string
	signs int
}

// nearest returns the k documents whose signs agree most with m's.
func (p *pool) nearest(m Meaning, k int) []likeness {
	query := Quantize(m.Vector).appendSigns(nil)
	podium := podium[likeness]{size: k, compare: func(a, b likeness) int {
		if a.signs != b.signs {
			return b.signs - a.signs
		}
		return cmp.Compare(a.id, b.id)
	}}
	for v := range p.vectorsOf(m.Model) {
		if len(v.signs) != len(v.ids)*len(query) {
			continue
		}
		for slot, id := range v.ids {
			podium.offer(likeness{id, agreeingSigns(query, v.signs[slot*len(query):])})
		}
	}
	return podium.best
}

// closeness returns the cosine between m and a document, if that has a vector.
func (p *pool) closeness(m Meaning, id string) (float64, bool) {
	for v := range p.vectorsOf(m.Model) {
		if slot, ok := v.slots[id]; ok {
			return v.levels[slot].cosine(m.Vector), true
		}
	}
	return 0, false
}

// vectorsOf yields each index's vectors of a model, under its lock.
func (p *pool) vectorsOf(model string) iter.Seq[*vectors] {
	return func(yield func(*vectors) bool) {
		for _, x := range p.indexes {
			x.mu.RLock()
			more := x.vectors.model != model || yield(&x.vectors)
			if x.mu.RUnlock(); !more {
				return
			}
		}
	}
}
