package shared

import (
	"errors"
	"fmt"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
)

// ErrNoContent means that the tier does not hold a content.
var ErrNoContent = errors.New("this peer does not hold the content")

type contentState byte

const (
	contentUnknown contentState = iota // no offer names it
	contentMissing
	contentHeld
	contentErased
)

func loadContent(tx *kv.Tx, id endorse.ContentID) (contentState, []byte) {
	if id.IsEmpty() {
		return contentHeld, nil
	}
	raw, _ := tx.Get(rowKey(contentRows, id[:]))
	if len(raw) == 0 {
		return contentUnknown, nil
	}
	return contentState(raw[0]), raw[1:]
}

func storeContent(tx *kv.Tx, id endorse.ContentID, state contentState, content []byte) {
	tx.Set(rowKey(contentRows, id[:]), append([]byte{byte(state)}, content...))
}

// offerContent notes that an offer names id, and keeps content unless that is
// nil or was erased. It also reports whether earlier offers were waiting for it.
func (u *update) offerContent(id endorse.ContentID, content []byte) (state contentState, waited bool) {
	was, _ := loadContent(u.tx, id)
	switch {
	case content != nil && (was == contentUnknown || was == contentMissing):
		state = contentHeld
	case was == contentUnknown:
		state = contentMissing
	default:
		return was, false
	}
	storeContent(u.tx, id, state, content)
	return state, was == contentMissing
}

// spreadContent tells every claim on a content of its new state, and returns them.
func (u *update) spreadContent(id endorse.ContentID, state contentState) (claims []endorse.ID) {
	for key := range u.tx.Scan(kv.Bounds{Prefix: rowKey(byContent, id[:])}) {
		old := loadClaim(u.tx, claimOf(key))
		row := old
		row.Content = state
		u.save(claimOf(key), old, row)
		claims = append(claims, claimOf(key))
	}
	return claims
}

// Content returns the bytes that id names, or [ErrNoContent].
func (t *Tier) Content(id endorse.ContentID) (content []byte, err error) {
	err = t.read(func(v *view) error {
		var state contentState
		if state, content = loadContent(v.tx, id); state != contentHeld {
			return fmt.Errorf("%w %s", ErrNoContent, id)
		}
		return nil
	})
	return content, err
}

// MissingContent returns up to limit contents that the set offers and the tier
// lacks, in order, starting past after. Erased ones are not missing.
func (t *Tier) MissingContent(after endorse.ContentID, limit int) (missing []endorse.ContentID, err error) {
	err = t.read(func(v *view) error {
		for key := range v.tx.Scan(kv.Bounds{Prefix: []byte{byMissing}, From: rowKey(byMissing, after[:])}) {
			if len(missing) >= limit {
				break
			}
			if id := endorse.ContentID(key[1:]); id != after {
				missing, after = append(missing, id), id
			}
		}
		return nil
	})
	return missing, err
}

// Awaited returns those whose offers in the set name a content, if it is missing.
func (t *Tier) Awaited(id endorse.ContentID) ([]endorse.Key, error) {
	return query(t, func(v *view) (authors []endorse.Key, _ error) {
		for key := range v.tx.Scan(kv.Bounds{Prefix: rowKey(byMissing, id[:])}) {
			for _, e := range loadEntries(v.tx, v.electorate, claimOf(key)) {
				if e.inSet && e.isOffer() && !slices.Contains(authors, e.author) {
					authors = append(authors, e.author)
				}
			}
		}
		return authors, nil
	})
}

// AddContent stores those of the contents that are missing, and ignores the rest.
func (t *Tier) AddContent(contents ...[]byte) error {
	return t.write(func(u *update) {
		for _, content := range contents {
			id := endorse.ContentIDOf(content)
			if was, _ := loadContent(u.tx, id); was == contentMissing && len(content) <= endorse.MaxContent {
				storeContent(u.tx, id, contentHeld, content)
				u.spreadContent(id, contentHeld)
			}
		}
	})
}

// Erase deletes from this peer those of the contents that have been offered, refuses
// them from then on, and returns the claims on them. Each is withheld, and keeps its
// records and status. The bytes leave the store's files at its next scrub.
func (t *Tier) Erase(contents ...endorse.ContentID) (claims []endorse.ID, err error) {
	err = t.write(func(u *update) {
		for _, id := range contents {
			if was, _ := loadContent(u.tx, id); was != contentUnknown && !id.IsEmpty() {
				storeContent(u.tx, id, contentErased, nil)
				claims = append(claims, u.spreadContent(id, contentErased)...)
			}
		}
	})
	return claims, err
}

// Unerase takes back an Erase, for an owner who shares that content again.
func (t *Tier) Unerase(content []byte) error {
	return t.write(func(u *update) {
		id := endorse.ContentIDOf(content)
		if was, _ := loadContent(u.tx, id); was == contentErased {
			storeContent(u.tx, id, contentHeld, content)
			u.spreadContent(id, contentHeld)
		}
	})
}
