package local

// IsRoot reports whether id is one of the blocks or claims that the fallout was found from.
func (f Fallout) IsRoot(id string) bool { return f.roots[id] }

// Spares reports whether revoking leaves b for the owner to restore: a note
// that merely depends on what is revoked may well be sound.
func (f Fallout) Spares(b Block) bool { return b.IsNote() && !f.IsRoot(b.ID) }

// Changes reports whether revoking changes b, one of f.Blocks.
func (f Fallout) Changes(b Block) bool {
	if f.Spares(b) {
		return !b.Held && (b.Status == Active || b.Status == Quarantined)
	}
	return b.Status != Invalid
}

// Revoke makes all of a fallout unavailable. Notes that it spares are held in
// quarantine, and so is any that their conversations write later.
func (tx *Tx) Revoke(f Fallout) {
	for _, b := range f.Blocks {
		switch {
		case !f.Changes(b):
		case f.Spares(b):
			tx.rewrite(b, func(b *Block) { b.Status, b.Held = Quarantined, true })
		default:
			tx.SetStatus(b, Invalid)
		}
	}
	for conversation := range f.earliest {
		tx.taint(conversation)
	}
}

// Without returns the fallout less the given blocks, keeping their descendants.
func (f Fallout) Without(drop func(Block) bool) Fallout {
	var kept []Block
	for _, b := range f.Blocks {
		if !drop(b) {
			kept = append(kept, b)
		}
	}
	f.Blocks = kept
	return f
}

// Copies returns the ids of the blocks that can hold b's bytes: b, every block
// with the same content, and whatever was cut from or built around those.
func (tx *Tx) Copies(b Block) (ids []string) {
	visited := map[string]bool{}
	visit := func(b Block) {
		if !visited[b.ID] {
			visited[b.ID], ids = true, append(ids, b.ID)
		}
	}
	for twin := range tx.WithContent(b.Content, Untrusted, Typed, Confirmed, Composed) {
		visit(twin)
	}
	for i := 0; i < len(ids); i++ {
		for child := range tx.Children(ids[i]) {
			visit(child)
		}
	}
	return ids
}

// Erase removes a block's text for good, and leaves the rest of its record.
// The bytes stay in the database's files until those are rewritten.
func (tx *Tx) Erase(id string) {
	if b, ok := tx.Block(id); ok {
		tx.rewrite(b, func(b *Block) {
			b.Text, b.Derivation.Task, b.Status, b.Held, b.Erased = "", nil, Invalid, false, true
		})
	}
}
