package embed

import (
	"sync"

	"github.com/witan/witan/internal/tiers/search"
)

// supply gives the new documents of each index their stored vectors, and wants the rest.
func (e *Embedder) supply(m *model, indexes []*search.Index) error {
	for _, index := range indexes {
		for index != nil {
			ids := index.Unembedded(m.ID, pageSize)
			if len(ids) == 0 {
				break
			}
			found, err := e.load(m, ids)
			for _, id := range ids {
				if vector, ok := found[id]; ok {
					index.SetVector(id, m.ID, vector)
				} else {
					m.wanted.add(id, index)
					e.wake()
				}
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// deliver ends the wait of ids, with a vector if the store now has one.
func (e *Embedder) deliver(m *model, ids []string) error {
	found, err := e.load(m, ids)
	if err != nil {
		return err
	}
	for _, id := range ids {
		m.wanted.take(id).SetVector(id, m.ID, found[id])
	}
	return nil
}

// wanted holds the documents that wait for a vector, each with its index.
type wanted struct {
	mu sync.Mutex
	by map[string]*search.Index
}

func (w *wanted) add(id string, index *search.Index) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.by == nil {
		w.by = map[string]*search.Index{}
	}
	w.by[id] = index
}

func (w *wanted) some(n int) (ids []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for id := range w.by {
		if ids = append(ids, id); len(ids) == n {
			break
		}
	}
	return ids
}

func (w *wanted) take(id string) *search.Index {
	w.mu.Lock()
	defer w.mu.Unlock()
	index := w.by[id]
	if delete(w.by, id); len(w.by) == 0 {
		w.by = nil // a map never shrinks
	}
	return index
}

func (w *wanted) len() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.by)
}
