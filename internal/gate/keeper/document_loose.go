package keeper

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// isLoose reports whether b was imported before its source had documents, as all of the first release's were.
func isLoose(b tiers.Block) bool {
	return b.Derivation.Op == tiers.ByImport && b.Derivation.Document == ""
}

// findLoose gathers the blocks that were imported from the same files before the
// source had documents. They say only where they came from, as that was typed then.
func (t *txn) findLoose(f *findings, s Sweep, scopes map[tiers.Scope]bool) {
	files := placesOf(slices.Collect(local.Distinct(t.Tx, documentsOf, s.Run.Source)))
	looked, unread := placesOf(s.Places), placesOf(s.Unread)
	for b := range t.List(local.Filter{Source: s.Run.Source, Label: tiers.Untrusted}) {
		if !isLoose(b) {
			continue
		}
		file, ok := s.nameOf(b.Derivation.Where, files)
		if _, no := t.standing(b); no && ok {
			f.refused[file]++
			f.tidy = f.tidy && looked.hold(file)
		}
		if !b.Sound(t.Now) {
			continue
		}
		if f.tidy = f.tidy && !ok; !ok || !scopes[b.Scope()] || !looked.hold(file) || unread.hold(file) {
			continue
		}
		id := t.looseID(s.Run.Source, b.Scope(), file)
		if documents.Has(t.rows, kv.Key{id}) {
			continue // it waits already
		}
		if f.loose[id] == nil {
			f.loose[id] = &document{ID: id, Source: s.Run.Source, File: file, Scope: b.Scope(), Import: s.Run.Scope, Served: &version{Number: 1}}
			f.looseIDs = append(f.looseIDs, id)
		}
		f.loose[id].Served.Passages = append(f.loose[id].Served.Passages, passageRef{Block: b.ID, Appended: true})
	}
}

// nameOf returns the name that the file in a block's place has, or would have, in its source.
func (s Sweep) nameOf(where string, files places) (string, bool) {
	at := strings.LastIndexByte(where, ':')
	if at < 0 || where[:at] == StandardInput {
		return "", false
	}
	typed := path.Clean(filepath.ToSlash(where[:at]))
	for _, root := range s.Roots {
		// It was typed in full, or from some folder above the root.
		for folder, more := filepath.ToSlash(root.Folder), true; more; _, folder, more = strings.Cut(folder, "/") {
			if rest, ok := strings.CutPrefix(typed, folder+"/"); ok && folder != "" {
				return root.Prefix + rest, true
			}
		}
	}
	for name, more := typed, true; more; _, name, more = strings.Cut(name, "/") {
		if files[name] {
			return name, true
		}
	}
	// If the source is named after its folder, all that it has came from there.
	return typed, len(s.Roots) == 1 && s.Roots[0].Folder == s.Run.Source && filepath.IsLocal(typed)
}

// StandardInput is the name of the file that was piped in.
const StandardInput = "standard input"

// adoptLoose puts the loose blocks' deletion up for review, since documents now hold their files' text, and stores the source's roots.
func (o Owner) adoptLoose(s Sweep, found findings) error {
	for ids := range slices.Chunk(found.looseIDs, sweptAtOnce) {
		err := o.update(func(t *txn) error {
			for _, id := range ids {
				d := found.loose[id]
				documentsOf.Put(t.rows, kv.Key{d.Source, d.File, id}, 0)
				t.proposeDeletion(o.who, d)
				t.saveDocument(d)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return o.update(func(t *txn) error {
		state := t.sourceState(s.Run.Source)
		state.Roots, state.Tidy = s.Roots, found.tidy
		sourceStates.Put(t.rows, kv.Key{s.Run.Source}, state)
		return nil
	})
}

// rejectRecut keeps a file's first version out of every batch, if some no to its loose blocks has met none of its passages.
// The file may now be converted or cut otherwise, and only a person can tell whether it still has that text.
func (o Owner) rejectRecut(found findings) error {
	if len(found.refused) == 0 {
		return nil
	}
	return o.update(func(t *txn) error {
		for _, id := range found.waiting {
			d, _ := t.document(id)
			isProse := id == t.documentID(d.Source, d.Scope, d.File, "")
			if !isProse || d.Served != nil || !d.waits() {
				continue
			}
			unmet := found.refused[d.File]
			for _, ref := range d.Pending.refs() {
				b, _ := t.Block(ref.Block)
				if _, no := t.standing(b); no {
					unmet--
				}
			}
			if unmet > 0 {
				t.rejectVersion(decide.Gate, d)
			}
		}
		return nil
	})
}

func (t *txn) looseID(source string, scope tiers.Scope, file string) string {
	return t.documentID(source, scope, file, "", "loose")
}

// looseRows returns, by block, the rows that a source's loose blocks have been given. Each only proposes their deletion.
func (t *txn) looseRows(source string) map[string]*document {
	rows := map[string]*document{}
	for d := range t.documentsIn(source, tiers.Scope{}) {
		if d.ID == t.looseID(source, d.Scope, d.File) {
			for _, ref := range d.Served.refs() {
				rows[ref.Block] = d
			}
		}
	}
	return rows
}

// documentsWith returns the ids of some blocks' documents, or for loose blocks of their rows.
func (t *txn) documentsWith(blocks []tiers.Block) (ids []string) {
	rows := map[string]map[string]*document{} // by source
	for _, b := range blocks {
		if !isLoose(b) {
			ids = append(ids, b.Derivation.Document)
			continue
		}
		for _, source := range b.Sources {
			if rows[source] == nil {
				rows[source] = t.looseRows(source)
			}
			if d := rows[source][b.ID]; d != nil {
				ids = append(ids, d.ID)
			}
		}
	}
	return ids
}
