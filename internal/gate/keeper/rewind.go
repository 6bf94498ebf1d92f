package keeper

import (
	"slices"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
)

// rewindStep is how many blocks one write expires.
const rewindStep = 256

// Rewind prepares for the gate's clock going back, so that what has expired by
// from is still expired at to. It reads every block, and can be repeated.
func (g *Gate) Rewind(from, to time.Time) error {
	expired, err := read(g, func(t *txn) (ids []string, _ error) {
		for b := range t.List(local.Filter{}) {
			if b.ExpiresAt.After(to) && !b.ExpiresAt.After(from) {
				ids = append(ids, b.ID)
			}
		}
		return ids, nil
	})
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(expired, rewindStep) {
		err := g.update(func(t *txn) error {
			for _, id := range ids {
				t.Expire(id, to)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	g.workers.hurryAll()
	return g.update(func(t *txn) error {
		// No answer covers a retry any longer, and a waiting conversation must ask again.
		for key, id := range retries.Under(t.rows) {
			if r, ok := t.request(id); ok && r.State != gate.Waiting && r.Created.Add(r.life()).After(to) {
				retries.Delete(t.rows, key)
			}
		}
		for _, id := range queue.Under(t.rows) {
			if r, ok := t.request(id); ok && (r.priority() == callsFirst || !r.Expires.IsZero() && !r.Expires.After(from)) {
				t.conclude(r, gate.Expired, decide.Gate)
				retries.Delete(t.rows, kv.Key{r.Key})
			}
		}
		return nil
	})
}
