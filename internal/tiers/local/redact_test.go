package local

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/witan/witan/internal/tiers/kv"
)

func TestRedactionHidesNoOtherChange(t *testing.T) {
	for name, forge := range map[string]func(*Tx){
		"": func(*Tx) {},
		"a redacted entry": func(tx *Tx) {
			l, _ := ledger.Get(tx.Tx, kv.Key{kv.Seq(3)})
			l.Entry = bytes.Replace(l.Entry, []byte("agent"), []byte("other"), 1)
			ledger.Put(tx.Tx, kv.Key{kv.Seq(3)}, l)
		},
		"the entry before one, with its hash": func(tx *Tx) {
			l, _ := ledger.Get(tx.Tx, kv.Key{kv.Seq(2)})
			l.Entry = bytes.Replace(l.Entry, []byte("agent"), []byte("other"), 1)
			l.Hash = chain(tx.hashBefore(2), l.Entry)
			ledger.Put(tx.Tx, kv.Key{kv.Seq(2)}, l)
		},
		"one more redaction": func(tx *Tx) {
			l, _ := ledger.Get(tx.Tx, kv.Key{kv.Seq(4)})
			l.Entry, l.RedactedBy = []byte(`{"seq":4,"redacted":true}`), 99
			ledger.Put(tx.Tx, kv.Key{kv.Seq(4)}, l)
		},
	} {
		db, err := kv.InMemory()
		if err != nil {
			t.Fatal(err)
		}
		err = Open(db, time.Now).Update(func(tx *Tx) error {
			for range 4 {
				tx.Log(Entry{Event: EventWrite, Actor: "agent", Subject: "ana"})
			}
			tx.Redact([]uint64{1, 3}, Entry{Event: EventErase})
			tx.Prune(tx.Now.Add(time.Second), 1)
			forge(tx)
			_, err := tx.VerifyLedger(func(Entry) error { return nil })
			return err
		})
		if errors.Is(err, ErrLedgerBroken) != (name != "") {
			t.Errorf("altering %q: %v", name, err)
		}
		db.Close()
	}
}
