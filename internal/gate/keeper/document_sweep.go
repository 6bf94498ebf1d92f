package keeper

import (
	"cmp"
	"path"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// A Sweep says what an import looked at in full. A document there that it did not have is gone.
type Sweep struct {
	Run ImportRun `json:"run"`
	// Places are files, and folders with a slash at the end, by their names in the source. "/" is all of it.
	Places []string `json:"places,omitempty"`
	// Unread are those within them that could not be read, and so lose nothing.
	Unread []string `json:"unread,omitempty"`
	Roots  []Root   `json:"roots,omitempty"`
}

// Changes counts the versions that wait in a source.
type Changes struct {
	New     int `json:"new"`
	Changed int `json:"changed"`
	Renamed int `json:"renamed"`
	Deleted int `json:"deleted"`
}

// Count adds one change.
func (c *Changes) Count(change gate.Change) {
	*map[gate.Change]*int{gate.NewDocument: &c.New, gate.Changed: &c.Changed, gate.Renamed: &c.Renamed, gate.Deleted: &c.Deleted}[change]++
}

// places is a set of files and folders.
type places map[string]bool

func placesOf(names []string) places {
	set := places{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

func (p places) hold(file string) bool {
	for folder := path.Dir(file); folder != "." && folder != "/"; folder = path.Dir(folder) {
		if p[folder+"/"] {
			return true
		}
	}
	return p[file] || p["/"]
}

// EndImport puts the deletion of each document that is gone up for review, or its
// rename if another has just come with the same text. It returns what now waits in those places.
func (o Owner) EndImport(s Sweep) (Changes, error) {
	if err := checkSource(s.Run.Source); err != nil {
		return Changes{}, err
	}
	var found findings
	err := o.view(func(t *txn) error {
		found = t.survey(s)
		return nil
	})
	for ids := range slices.Chunk(found.gone, sweptAtOnce) {
		err = cmp.Or(err, o.update(func(t *txn) error {
			for _, id := range ids {
				t.markGone(o.who, s.Run, id, found.arrivals)
			}
			return nil
		}))
	}
	if err == nil {
		err = o.rejectRecut(found)
	}
	if err == nil {
		err = o.adoptLoose(s, found)
	}
	if err != nil {
		return Changes{}, err
	}
	return read(o.Gate, func(t *txn) (c Changes, _ error) {
		for _, id := range slices.Concat(found.waiting, found.gone, found.looseIDs) {
			if d, _ := t.document(id); d.Pending != nil && !d.Pending.Rejected {
				c.Count(t.changeOf(d))
			}
		}
		return c, nil
	})
}

// findings are what a sweep must act on.
type findings struct {
	// gone has those that were never served first, so that the rename of a rename finds its place free.
	gone, waiting []string
	// arrivals are the documents that were never served, by scope and hash.
	arrivals map[arrival][]string
	// loose holds, under the row that each will get, the blocks of a file from before the source had documents.
	loose    map[string]*document
	looseIDs []string
	// refused counts, for each file, the loose blocks against which a no stands.
	refused map[string]int
	tidy    bool
}

type arrival struct {
	scope tiers.Scope
	hash  string
}

func (t *txn) survey(s Sweep) findings {
	f := findings{arrivals: map[arrival][]string{}, loose: map[string]*document{}, refused: map[string]int{}, tidy: true}
	looked, unread, scopes := placesOf(s.Places), placesOf(s.Unread), map[tiers.Scope]bool{s.Run.Scope: true}
	var served []string
	for key, run := range documentsOf.Under(t.rows, s.Run.Source) {
		covered := looked.hold(key[0]) && !unread.hold(key[0])
		if run < s.Run.Number && !covered {
			continue
		}
		switch d, _ := t.document(key[1]); {
		case run >= s.Run.Number:
			if scopes[d.Scope] = true; d.Pending != nil {
				f.waiting = append(f.waiting, d.ID)
			}
			if d.Served == nil && d.Pending != nil && t.predecessor(d) == d {
				at := arrival{d.Scope, d.Pending.Hash}
				f.arrivals[at] = append(f.arrivals[at], d.ID)
			}
		case d.Import != s.Run.Scope:
		case d.Served == nil:
			f.gone = append(f.gone, d.ID)
		default:
			served = append(served, d.ID)
		}
	}
	if f.gone = append(f.gone, served...); !t.sourceState(s.Run.Source).Tidy {
		t.findLoose(&f, s, scopes)
	}
	return f
}

func (t *txn) markGone(by decide.Principal, run ImportRun, id string, arrivals map[arrival][]string) {
	d, ok := t.document(id)
	if last, _ := documentsOf.Get(t.rows, kv.Key{d.Source, d.File, id}); !ok || last >= run.Number {
		return // a later import has it after all
	}
	if moved, ok := t.document(d.MovedTo); ok && moved.Pending != nil && t.predecessor(moved).ID == id {
		return
	}
	var successor *document
	if d.Served != nil {
		at := arrival{d.Scope, d.Served.Hash}
		if ids := arrivals[at]; len(ids) > 0 {
			successor, _ = t.document(ids[0])
			arrivals[at] = ids[1:]
		}
	}
	switch {
	case successor != nil && successor.Pending != nil && successor.Served == nil:
		t.supersedeBlocks(by, t.withdraw(d), d.Source)
		next := successor.Pending
		t.withdraw(successor) // its pane is another now
		successor.MovedFrom, d.MovedTo = d.ID, successor.ID
		t.propose(successor, next, true)
		t.saveDocument(successor)
	case d.Pending != nil && len(d.Pending.Passages) == 0:
		return
	default:
		t.supersedeBlocks(by, t.withdraw(d), d.Source)
		t.proposeDeletion(by, d)
	}
	t.saveDocument(d)
}

// proposeDeletion asks only about a document that agents can read.
func (t *txn) proposeDeletion(by decide.Principal, d *document) {
	if d.MovedTo = ""; t.assemble(d.Served, t.isServed).text != "" {
		t.propose(d, &version{}, true)
		return
	}
	t.supersedeBlocks(by, d.Served.without(), d.Source)
	d.Served = nil
}
