package home

import "github.com/witan/witan/internal/tiers/kv"

// restoredMark is in a store from before its restore counts as finished until
// [Home.AfterRestore] has succeeded, so no crash leaves a restored home that
// passes for an ordinary one.
const restoredMark kv.Set = "home.restored" // one row

func markRestored(store *kv.DB) error {
	return store.Space(kv.Node).Update(func(tx *kv.Tx) error {
		restoredMark.Add(tx, nil)
		return nil
	})
}

// AfterRestore runs prepare if the home was restored from a backup, and no
// prepare has succeeded since. A crash can make it run again, so nothing may be
// served until AfterRestore has returned nil.
func (h *Home) AfterRestore(prepare func() error) error {
	space, restored := h.Store.Space(kv.Node), false
	err := space.View(func(tx *kv.Tx) error {
		restored = restoredMark.Has(tx, nil)
		return nil
	})
	if err != nil || !restored {
		return err
	}
	if err := prepare(); err != nil {
		return err
	}
	return space.Update(func(tx *kv.Tx) error {
		restoredMark.Delete(tx, nil)
		return nil
	})
}
