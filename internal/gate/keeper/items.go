package keeper

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/text/jsonline"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// An Item is a note filed under a path, for frameworks that need a key-value
// store. It is written and reviewed like any other note, and no search or
// recall finds it. The path is the note's first line, so reviewers see it and it carries nothing past them.
type Item struct {
	gate.Released
	Path    []string  `json:"path"`
	Time    time.Time `json:"time"`
	Created time.Time `json:"created" doc:"When the first of its versions was filed"`
	Score   float64   `json:"score,omitempty" doc:"From 0 to 1, within one search, if it matched"`
	// Waiting means that no other conversation can see this version yet.
	Waiting bool `json:"waiting"`
}

// An ItemQuery selects items: the latest first, or with Query the best match.
type ItemQuery struct {
	// Path is a prefix of the paths wanted, or with Exact the whole of one.
	Path  []string `json:"path,omitempty"`
	Exact bool     `json:"exact,omitempty"`
	Query string   `json:"query,omitempty"`
	// Unmatched goes on past a query's matches with the other items, the latest first.
	Unmatched bool `json:"unmatched,omitempty"`
	Offset    int  `json:"offset,omitempty"`
	Limit     int  `json:"limit,omitempty"`
}

// filings lists each version of an item under its path and every prefix of it.
// Paths are hashed so that erased text lingers in no key.
//
// A version that waits is filed in folders of its conversation's own, so that
// nobody else's listing has to pass over it. It moves when it is accepted.
const filings kv.Table[filing] = "filings" // folder, seq

type filing struct {
	Block   string    `json:"block"`
	Item    string    `json:"item"` // the same for all versions
	Time    time.Time `json:"time"`
	Created time.Time `json:"created,omitzero"`
	key     kv.Key
}

const itemHeading = "Filed under "

func folder(namespace, subject string, path []string, exact bool) string {
	return local.NewID('f', slices.Concat([]string{namespace, subject, fmt.Sprint(exact)}, path)...)
}

func checkPath(path []string, exact bool) error {
	if len(path) > maxItemDepth || exact && len(path) == 0 {
		return invalid("a path has 1 to %d parts", maxItemDepth)
	}
	for _, part := range path {
		if err := checkName("part of a path", part); err != nil {
			return err
		}
	}
	return nil
}

// itemText is the note that holds an item. Its first line is the path.
func itemText(path []string, text string) string {
	return itemHeading + jsonline.Of(path) + "\n" + text
}

func parseItem(note string) (path []string, text string, ok bool) {
	heading, text, _ := strings.Cut(note, "\n")
	heading, ok = strings.CutPrefix(heading, itemHeading)
	ok = ok && json.Unmarshal([]byte(heading), &path) == nil
	return path, text, ok
}

// PutItem writes a new version of the item at path. Until that version passes
// the gate, other conversations go on seeing the last one that did.
//
// An earlier accept covers only the version in force, and putting that again
// files nothing. Otherwise a writer could, unreviewed, bring back an old value,
// or choose the order in which others list the items.
func (c *Conversation) PutItem(path []string, text string) (gate.Reply, error) {
	if err := errors.Join(checkPath(path, true), c.gate.enter(c.caller), c.gate.upkeep()); err != nil {
		return gate.Reply{}, err
	}
	note := c.block(tiers.Composed, tiers.ByWrite, tiers.Item, itemText(path, text), c.source())
	if err := checkText(note.Text); err != nil {
		return asReply(gate.Reply{}, misuse{err})
	}
	return asReply(write(c.gate, func(t *txn) (gate.Reply, error) {
		before := t.inForce(c.caller, path)
		reply, err := t.askToKeep(t.newRequest(gate.KindNote, c.caller, tiers.Read), note, func(c *decide.Candidate) {
			if before.Text != note.Text {
				c.Trusted = nil
			}
		})
		if err != nil || reply.Reply != gate.ReplyAck {
			return reply, err
		}
		if b, _ := t.Block(reply.ID); b.IsNote() {
			t.file(c.caller, path, b, cmp.Or(before.filing.Created, before.filing.Time))
		}
		t.forgetReplaced(c.caller, path, reply.ID)
		return reply, nil
	}))
}

// inForce returns the version that p would read were it not for its own that wait, if there is one.
func (t *txn) inForce(p caller, path []string) itemVersion {
	for f := range t.filed(p.folders(path, true)...) {
		if b, ok := t.readable(p, f.Block); ok && (b.Status != tiers.Quarantined || b.Derivation.Conversation != p.Conversation) {
			return itemVersion{b, f}
		}
	}
	return itemVersion{}
}

// folders names the folder at path in each place that p reads.
func (p caller) folders(path []string, exact bool) (names []string) {
	for scope := range p.reach().Scopes {
		names = append(names, folder(scope.Namespace, scope.Subject, path, exact))
	}
	return names
}

// ownFolder holds the versions that wait in p's conversation.
func (p caller) ownFolder(path []string, exact bool) string {
	return folder(p.Conversation, "", path, exact) // no namespace has a slash
}

// waitingFolder holds every conversation's, for a deletion to find.
func (p caller) waitingFolder(path []string) string {
	return folder(p.Namespace+"/", p.Subject, path, true)
}

// placesFor names the folders that a version at path is filed in, while it waits or after.
func (p caller) placesFor(path []string, waits bool) (names []string) {
	in := func(path []string, exact bool) string { return folder(p.Namespace, p.Subject, path, exact) }
	if waits {
		in, names = p.ownFolder, []string{p.waitingFolder(path)}
	}
	for i := range len(path) + 1 {
		names = append(names, in(path[:i], false))
	}
	return append(names, in(path, true))
}

func (t *txn) file(p caller, path []string, note tiers.Block, created time.Time) {
	row := filing{Block: note.ID, Item: folder("", "", path, true), Time: t.Now, Created: created}
	for _, name := range p.placesFor(path, note.Status == tiers.Quarantined && !t.Shadow) {
		filings.Put(t.rows, kv.Key{name, kv.Seq(note.Seq)}, row)
	}
}

// fileAccepted moves an item that waited to where everyone finds it. It keeps its place in the order.
func (t *txn) fileAccepted(note tiers.Block) {
	path, _, ok := parseItem(note.Text)
	if !ok || note.Type != tiers.Item {
		return
	}
	p, seq := caller{Conversation: note.Derivation.Conversation, Namespace: note.Namespace, Subject: note.Subject}, kv.Seq(note.Seq)
	row, waits := filings.Get(t.rows, kv.Key{p.waitingFolder(path), seq})
	if !waits {
		return
	}
	for _, name := range p.placesFor(path, true) {
		filings.Delete(t.rows, kv.Key{name, seq})
	}
	for _, name := range p.placesFor(path, false) {
		filings.Put(t.rows, kv.Key{name, seq}, row)
	}
}

// unfile removes the rows of an item that is gone for good.
func (t *txn) unfile(note tiers.Block) {
	if path, _, ok := parseItem(note.Text); ok && note.Type == tiers.Item {
		p := caller{Conversation: note.Derivation.Conversation, Namespace: note.Namespace, Subject: note.Subject}
		for _, name := range slices.Concat(p.placesFor(path, true), p.placesFor(path, false)) {
			if row, _ := filings.Get(t.rows, kv.Key{name, kv.Seq(note.Seq)}); row.Block == note.ID {
				filings.Delete(t.rows, kv.Key{name, kv.Seq(note.Seq)})
			}
		}
	}
}

// forgetReplaced forgets what the latest version replaces: p's own that still
// wait, and all before the last one that passed the gate.
func (t *txn) forgetReplaced(p caller, path []string, latest string) {
	passed := false
	for _, f := range slices.Collect(t.filed(folder(p.Namespace, p.Subject, path, true), p.ownFolder(path, true))) {
		switch b, ok := t.readable(p, f.Block); {
		case passed || ok && b.ID != latest && b.Status == tiers.Quarantined:
			t.forget(p, f.Block, p.principal())
		case ok:
			passed = b.Status != tiers.Quarantined
		}
	}
}

// earlierVersions returns the blocks that were filed under an item's path before it.
func (t *txn) earlierVersions(note tiers.Block) (earlier []string) {
	if path, _, ok := parseItem(note.Text); ok {
		for _, f := range filings.Under(t.rows, folder(note.Namespace, note.Subject, path, true)) {
			if f.Block == note.ID {
				return earlier
			}
			earlier = append(earlier, f.Block)
		}
	}
	return nil
}

// DeleteItem forgets every version at path in this conversation's namespace and for its subject.
func (c *Conversation) DeleteItem(path []string) error {
	if err := errors.Join(checkPath(path, true), c.gate.enter(c.caller)); err != nil {
		return err
	}
	return c.gate.update(func(t *txn) error {
		for _, f := range slices.Collect(t.filed(folder(c.Namespace, c.Subject, path, true), c.waitingFolder(path))) {
			t.forget(c.caller, f.Block, c.principal())
		}
		return nil
	})
}
