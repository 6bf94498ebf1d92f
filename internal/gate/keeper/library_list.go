package keeper

import (
	"errors"
	"slices"
	"strings"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

// A TextQuery selects texts. Its zero fields select everything.
type TextQuery struct {
	// Words are ranked by. Without them the latest come first, and the community's last.
	Words  string
	State  TextState
	Source string
	tiers.Scope
	// A search goes on past its first Skip texts, and a listing from the After of the page before.
	Skip  int
	After string
	Limit int
}

// Texts is a page of the library.
type Texts struct {
	Rows []Text
	// After continues a listing, if there may be more.
	After string
	// Matches counts a search's texts, and States those in each state. AtLeast means that counting stopped there.
	Matches int
	States  map[TextState]int
	AtLeast bool
}

// ClaimLister lists the shared tier's claims. The gate itself never needs to.
type ClaimLister func(shared.Filter) ([]shared.Claim, error)

// Texts lists or searches the library.
func (v View) Texts(q TextQuery, claims ClaimLister) (Texts, error) {
	err := errors.Join(checkName("source", q.Source), checkName("namespace", q.Namespace), checkName("subject", q.Subject), checkName("page", q.After))
	switch {
	case q.State != "" && !slices.Contains(TextStates, q.State):
		err = invalid("no state is called %.40q", q.State)
	case len(q.Words) > maxQuery:
		err = invalid("a query is at most %d bytes", maxQuery)
	case q.Skip < 0 || q.Skip > maxPassedOver:
		err = invalid("a search goes no further than its first %d matches; add a word", maxPassedOver)
	}
	if err = errors.Join(err, v.gate.upkeep()); err != nil {
		return Texts{}, err
	}
	if strings.TrimSpace(q.Words) != "" {
		return v.search(q)
	}
	return read(v.gate, func(t *txn) (page Texts, _ error) {
		if _, err := endorse.ParseID(q.After); err != nil && q.After != fromCommunity && q.Source != fromCommunity {
			v.listOwn(t, q, &page)
		}
		if page.After != "" || !q.reachesCommunity() || !t.joined() {
			return page, nil
		}
		err := v.listCommunity(t, q, claims, &page)
		return page, err
	})
}

func (q TextQuery) reachesCommunity() bool {
	return q.Subject == "" && (q.Source == "" || q.Source == fromCommunity)
}

// storedAs gives the statuses under which to look for a state, where that narrows the walk.
var storedAs = map[TextState][]tiers.Status{
	TextServed: {tiers.Active}, TextSuspended: {tiers.Active}, TextWaiting: {tiers.Quarantined}, TextHeld: {tiers.Quarantined},
	TextRejected: {tiers.Rejected, tiers.Quarantined}, TextRevoked: {tiers.Invalid}, TextErased: {tiers.Invalid}, TextSuperseded: {tiers.Superseded},
}

// listOwn walks the blocks, and lists each text at the latest of its blocks, so that no two pages have it.
func (v View) listOwn(t *txn, q TextQuery, page *Texts) {
	after, _ := t.Block(q.After)
	filter := local.Filter{Source: q.Source, Namespace: q.Namespace, Subject: q.Subject, Held: q.State == TextHeld, After: after.Seq}
	filters, statuses := []local.Filter{filter}, storedAs[q.State]
	if statuses != nil {
		filters = nil
		for _, filter.Status = range statuses {
			filters = append(filters, filter)
		}
	}
	latest := func(blocks map[string]foldedBlock) (seq uint64) {
		for _, b := range blocks {
			if slices.Contains(statuses, tiers.Active) {
				seq = max(seq, b.serving.Seq)
			} else if statuses == nil || slices.Contains(statuses, b.Status) {
				seq = max(seq, b.Seq)
			}
		}
		return seq
	}
	f, listedAt, last, passed := t.fold(), map[string]uint64{}, "", 0
	for b := range v.newest(t, filters...) {
		text, blocks := f.rowOf(b)
		earlierVersion := q.State == "" && (text.earlierOf != "" || text.Kind == KindPassage && text.State == TextSuperseded)
		if _, known := listedAt[text.row()]; !known && !earlierVersion {
			if text.earlierOf != "" {
				blocks = f.earlierPassages(text)
			}
			listedAt[text.row()] = latest(blocks)
		}
		listed := listedAt[text.row()] == b.Seq && text.matches(q.State) && !earlierVersion &&
			(isListed(b, text) || b.Derivation.Op == tiers.ByCall && q.Source != "")
		if passed++; listed && len(page.Rows) == q.Limit || passed > maxPassedOver {
			page.After = last
			return
		}
		if last = b.ID; listed {
			page.Rows = append(page.Rows, text)
		}
	}
}

func (v View) listCommunity(t *txn, q TextQuery, list ClaimLister, page *Texts) error {
	filter, namespaces, last := shared.Filter{Use: tiers.Read, Limit: q.Limit + 1}, v.within(t, q.Namespace), fromCommunity
	switch q.State {
	case TextServed:
		filter.Status = []quorum.Status{quorum.Confirmed}
	case TextHeld, TextRevoked:
		return nil
	}
	filter.After, _ = endorse.ParseID(q.After) // anything else starts from the first
	for passed := 0; ; {
		claims, err := list(filter)
		for _, claim := range claims {
			text, listed := t.claimText(namespaces, claim.ID)
			listed = listed && text.matches(q.State)
			if passed++; listed && len(page.Rows) == q.Limit || passed > maxPassedOver {
				page.After = last
				return nil
			}
			if filter.After, last = claim.ID, claim.ID.String(); listed {
				page.Rows = append(page.Rows, text)
			}
		}
		if err != nil || len(claims) < filter.Limit {
			return err
		}
	}
}

func (v View) search(q TextQuery) (Texts, error) {
	namespaces, err := read(v.gate, func(t *txn) ([]string, error) { return v.within(t, q.Namespace), nil })
	if err != nil {
		return Texts{}, err
	}
	indexes, err := v.gate.tier.Indexes(q.corpora(namespaces)...)
	if err == nil && q.reachesCommunity() {
		var released *search.Index
		released, err = v.gate.ReleasedClaims()
		indexes = append(indexes, released)
	}
	if err != nil {
		return Texts{}, err
	}
	return read(v.gate, func(t *txn) (Texts, error) {
		page, f, met := Texts{States: map[TextState]int{}}, t.fold(), map[string]bool{}
		horizon := q.Skip + max(q.Limit+1, maxMatches)
		search.Rank(q.Words, horizon, func(id string) bool {
			text, listed := f.hit(q, namespaces, id)
			if !listed || met[text.row()] || !text.matches(q.State) {
				return false
			}
			if met[text.row()] = true; page.Matches >= q.Skip && len(page.Rows) < q.Limit {
				page.Rows = append(page.Rows, text)
			}
			page.Matches++
			page.States[text.State]++
			return true
		}, indexes...)
		page.AtLeast = page.Matches == horizon
		return page, nil
	})
}

// corpora returns those that can hold a query's texts.
func (q TextQuery) corpora(namespaces []string) (corpora []local.Corpus) {
	if q.Source == fromCommunity {
		return nil
	}
	reach := local.Reach{Namespaces: namespaces, Subject: q.Subject}
	corpora = slices.Concat(reach.Trusted(), only(true, reach.Trusted()))
	if q.State != TextServed {
		corpora = slices.Concat(corpora, reach.Evidence(), reach.Expired(), reach.Backlog(), only(true, reach.Backlog()))
	}
	for _, namespace := range namespaces {
		if q.Subject == "" {
			corpora = append(corpora, local.OfSubjects(namespace))
		}
		if q.State != TextServed {
			corpora = append(corpora, local.Retired(namespace))
		}
	}
	return corpora
}

// hit returns the text of a block or a passage that a search found.
func (f folding) hit(q TextQuery, namespaces []string, id string) (Text, bool) {
	b, ok := f.Block(id)
	if !ok {
		claim, _, _ := shared.ParsePassageID(id)
		text, listed := f.claimText(namespaces, claim)
		found, standing, _ := f.sharedText(id, caller{})
		text.Excerpt = found.Text
		return text, listed && (q.State != TextServed || f.readsIn(namespaces, standing, found))
	}
	text, blocks := f.rowOf(b)
	// Words that only a waiting change has are not yet in the document that is served, and must not seem to be.
	served := blocks[f.original(b).ID].state == TextServed
	if served || text.State != TextServed {
		text.Excerpt = b.Text
	}
	return text, (served || q.State != TextServed) && b.Type != TypeHidden && local.Filter{Source: q.Source, Subject: q.Subject}.Matches(b)
}

// readsIn reports whether the agents of any of some namespaces may read b, which is a claim or a passage of it.
func (t *txn) readsIn(namespaces []string, claim shared.Claim, b tiers.Block) bool {
	return slices.ContainsFunc(namespaces, func(namespace string) bool {
		b.Namespace = namespace
		return t.mayRead(ownerAt(b.Scope()), claim, b)
	})
}
