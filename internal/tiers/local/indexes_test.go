package local

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// interrupted is a context that runs something in the middle of a build, which looks at it for each block.
type interrupted struct {
	context.Context
	meanwhile func()
}

func (c interrupted) Err() error {
	c.meanwhile()
	return c.Context.Err()
}

// Writers go on while an index is built, and it has their changes at the end.
// A build that was abandoned leaves nothing behind.
func TestAnIndexHasWhatWasWrittenWhileItWasBuilt(t *testing.T) {
	db, err := kv.InMemory()
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	tier := Open(db, time.Now)
	write := func(change func(*Tx)) {
		if err := tier.Update(func(tx *Tx) error { change(tx); return nil }); err != nil {
			t.Fatal(err)
		}
	}
	trust := func(tx *Tx, id string) tiers.Block {
		return tx.Add(tiers.Block{ID: id, Namespace: "n", Text: "parcel", Status: tiers.Active, Uses: []string{tiers.Read}})
	}
	var gone tiers.Block
	write(func(tx *Tx) { trust(tx, "kept"); gone = trust(tx, "gone") })

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := tier.Warm(ended); !errors.Is(err, context.Canceled) {
		t.Fatalf("warming after the end: %v", err)
	}
	meanwhile := sync.OnceFunc(func() {
		write(func(tx *Tx) { trust(tx, "new"); tx.SetStatus(gone, tiers.Invalid) })
	})
	if err := tier.Warm(interrupted{t.Context(), meanwhile}); err != nil {
		t.Fatal(err)
	}
	indexes, err := tier.Indexes(Reach{Namespaces: []string{"n"}}.Trusted()...)
	if hits := search.Rank("parcel", 5, nil, indexes...); err != nil || len(hits) != 2 || hits[0].ID != "new" || hits[1].ID != "kept" {
		t.Errorf("found %v, %v; want new and kept", hits, err)
	}
}
