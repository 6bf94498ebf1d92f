package embed

import (
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
)

// The store holds one model at a time. A new one's vectors replace the old one's as they come.
const (
	calibrations kv.Table[calibration] = "model"
	progress     kv.Table[uint64]      = "through"
	vectors      kv.Table[stored]      = "vectors" // content
)

type stored struct {
	Model string `json:"model"`
	// Vector is empty for a text that the endpoint would not take.
	Vector search.Vector `json:"vector"`
}

// model returns the stored model, if it has the name that l asks for.
func (e *Embedder) model(l *link) (*model, error) {
	e.loading.Lock()
	defer e.loading.Unlock()
	if e.current == nil {
		m := new(model)
		err := e.store.View(func(tx *kv.Tx) error {
			m.calibration, _ = calibrations.Get(tx, nil)
			through, _ := progress.Get(tx, nil)
			m.through.Store(through)
			return nil
		})
		if err != nil {
			return nil, err
		}
		e.current = m
	}
	if e.current.Name != l.Model {
		return nil, nil
	}
	return e.current, nil
}

// adopt makes m the stored model, with nothing embedded yet.
func (e *Embedder) adopt(m *model) error {
	err := e.store.Update(func(tx *kv.Tx) error {
		calibrations.Put(tx, nil, m.calibration)
		progress.Delete(tx, nil)
		return nil
	})
	if err == nil {
		e.loading.Lock()
		defer e.loading.Unlock()
		e.current = m
	}
	return err
}

func (e *Embedder) advance(m *model, through uint64) error {
	err := e.store.Update(func(tx *kv.Tx) error {
		progress.Put(tx, nil, through)
		return nil
	})
	if err == nil {
		m.through.Store(through)
	}
	return err
}

// load returns the vectors that the store has for ids, by id.
func (e *Embedder) load(m *model, ids []string) (map[string]search.Vector, error) {
	contents, err := e.source.Contents(ids)
	if err != nil {
		return nil, err
	}
	found := make(map[string]search.Vector, len(ids))
	return found, e.store.View(func(tx *kv.Tx) error {
		for i, content := range contents {
			if row, _ := vectors.Get(tx, kv.Key{content}); row.Model == m.ID {
				found[ids[i]] = row.Vector
			}
		}
		return nil
	})
}

// save stores the vectors of those ids that are still trusted. It asks as the
// writer, so a text that was erased meanwhile is either left out here or seen by Forget.
func (e *Embedder) save(m *model, ids []string, directions [][]float32) error {
	contents, err := e.source.Contents(ids)
	if err != nil {
		return err
	}
	return e.store.Update(func(tx *kv.Tx) error {
		texts, err := e.source.TrustedTexts(ids)
		for i, text := range texts {
			if text != "" {
				vectors.Put(tx, kv.Key{contents[i]}, stored{m.ID, search.Quantize(directions[i])})
			}
		}
		return err
	})
}

// Forget deletes the vectors of contents that have just been erased, since much of
// a text can be guessed from one. It works while the embedder is off. The bytes
// stay in the store's files until it is scrubbed.
func (e *Embedder) Forget(contents ...string) error {
	return e.store.Update(func(tx *kv.Tx) error {
		for _, content := range contents {
			if vectors.Has(tx, kv.Key{content}) {
				vectors.Delete(tx, kv.Key{content})
			}
		}
		return nil
	})
}
