package keeper

import (
	"crypto/rand"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// An agent sees ids, so each is made from what that agent may know: a count of
// like things in one scope. The salt, which is the home's own, keeps an id that
// is pasted into another home from naming anything there.
const salts kv.Table[string] = "salt" // one row

// Seed gives a new store its salt, so that two runs of a test make the same ids.
func Seed(db *kv.DB, salt string) error {
	return db.Space(kv.Local).Update(func(tx *kv.Tx) error {
		salts.Put(tx, nil, salt)
		return nil
	})
}

func (g *Gate) loadSalt() error {
	return g.tier.Update(func(tx *local.Tx) error {
		var ok bool
		if g.salt, ok = salts.Get(tx.Tx, nil); !ok {
			g.salt = rand.Text()
			salts.Put(tx.Tx, nil, g.salt)
		}
		return nil
	})
}

// newID returns the next id of a series in a scope, starting with the letter kind.
// Erasing a subject restarts their series, so the erasures count too, lest an old id name something new.
func (t *txn) newID(kind byte, scope tiers.Scope, series ...string) string {
	name := append(series, scope.Namespace, scope.Subject)
	number := t.Count("erased series")<<32 + t.Next(name...)
	return local.NewID(kind, append(name, t.gate.salt, kv.Seq(number))...)
}
