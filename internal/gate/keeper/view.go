package keeper

import (
	"fmt"
	"iter"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A View is what one person may see of the gate. Its lists, counts and searches leave out
// every other namespace, and an id from one of those is as unknown as any.
type View struct {
	gate       *Gate
	whole      bool
	namespaces []string
}

// WholeView shows every namespace.
func (g *Gate) WholeView() View { return View{gate: g, whole: true} }

// ViewOf shows some namespaces, and what the community has released.
func (g *Gate) ViewOf(namespaces []string) View { return View{gate: g, namespaces: namespaces} }

var errNotInView = fmt.Errorf("%w: nothing in your namespaces has that id", gate.ErrNotFound)

func (v View) sees(namespace string) bool { return v.whole || slices.Contains(v.namespaces, namespace) }

// seesAll is true of claims, which have no namespace.
func (v View) seesAll(t *txn, ids ...string) bool {
	return v.whole || !slices.ContainsFunc(ids, func(id string) bool {
		b, ok := t.Block(id)
		return ok && !v.sees(b.Namespace)
	})
}

// Visible returns those of some blocks and claims that are in view.
func (v View) Visible(ids []string) ([]string, error) {
	return read(v.gate, func(t *txn) ([]string, error) {
		return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !v.seesAll(t, id) }), nil
	})
}

// VisibleCalls is [View.Visible] for calls, by their ledger entries.
func (v View) VisibleCalls(calls []uint64) ([]uint64, error) {
	return read(v.gate, func(t *txn) ([]uint64, error) {
		return slices.DeleteFunc(slices.Clone(calls), func(call uint64) bool {
			e, _ := t.Entry(call)
			return !v.sees(e.Namespace)
		}), nil
	})
}

// within returns the namespaces in view, or of those only the one that is named.
func (v View) within(t *txn, named string) []string {
	switch {
	case named != "" && v.sees(named):
		return []string{named}
	case named != "":
		return nil
	case v.whole:
		return sortedSet(slices.AppendSeq([]string{DefaultNamespace}, t.Namespaces()))
	}
	return v.namespaces
}

// newest yields the blocks in view that any of some filters selects, the latest first. It reads no further than it is asked.
func (v View) newest(t *txn, filters ...local.Filter) iter.Seq[tiers.Block] {
	type cursor struct {
		tiers.Block
		next func() (tiers.Block, bool)
	}
	return func(yield func(tiers.Block) bool) {
		var cursors []cursor
		advance := func(next func() (tiers.Block, bool)) {
			if b, ok := next(); ok {
				cursors = append(cursors, cursor{b, next})
			}
		}
		for _, f := range filters {
			namespaces := []string{f.Namespace}
			if f.Newest = true; !v.whole {
				namespaces = v.within(t, f.Namespace)
			}
			for _, f.Namespace = range namespaces {
				next, stop := iter.Pull(t.List(f))
				defer stop()
				advance(next)
			}
		}
		for len(cursors) > 0 {
			slices.SortFunc(cursors, func(a, b cursor) int { return int(b.Seq - a.Seq) })
			latest := cursors[0]
			if cursors = cursors[1:]; !yield(latest.Block) {
				return
			}
			advance(latest.next)
		}
	}
}

func (v View) hasAny(t *txn, f local.Filter) bool {
	for range v.newest(t, f) {
		return true
	}
	return false
}

// Sources returns the names of the sources that have documents, in order.
func (v View) Sources(limit int) ([]string, error) {
	return read(v.gate, func(t *txn) ([]string, error) {
		inView := func(source string) bool { return v.hasAny(t, local.Filter{Source: source}) }
		return slices.Collect(take(where(local.Distinct(t.Tx, documentsOf), inView), limit)), nil
	})
}

// Subjects returns the names of those about whom something is stored, in order, from a name on.
func (v View) Subjects(from string, limit int) ([]string, error) {
	if err := checkName("subject", from); err != nil {
		return nil, err
	}
	return read(v.gate, func(t *txn) ([]string, error) {
		inView := func(subject string) bool { return v.whole || v.hasAny(t, local.Filter{Subject: subject}) }
		return slices.Collect(take(where(t.Subjects(from), inView), limit)), nil
	})
}
