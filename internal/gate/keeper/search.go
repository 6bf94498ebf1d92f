package keeper

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/text/passage"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

func (c *Conversation) search(ctx context.Context, op gate.Op) (gate.Reply, error) {
	query := op.Query
	if strings.TrimSpace(query) == "" {
		return gate.Reply{}, misuse{errors.New("the query is empty")}
	}
	meaning, err := c.gate.meaningFor(ctx, c.caller, query, false)
	if err != nil {
		return gate.Reply{}, err
	}
	reply := gate.Reply{Reply: gate.ReplyBlocks}
	if setup := c.gate.Setup(); setup.Claims != nil {
		if setup.Listener.Searched(query); setup.Claims.OutOfTouch() {
			reply.Notice = gate.NoticeOutOfTouch
		}
	}
	reply.Blocks, err = c.gate.find(c.caller, query, meaning, op.Limit, func(t *txn, blocks []tiers.Block) (shown []gate.Released) {
		if !op.Short {
			return t.release(c.caller, gate.Search, blocks...)
		}
		shown, reply.More = t.fit(c.caller, gate.Search, blocks, 0, maxModelHit)
		return shown
	})
	if err != nil {
		return gate.Reply{}, err
	}
	return reply, nil
}

// Search returns exactly what a planner in a new conversation would get, and records nothing.
func (g *Gate) Search(ctx context.Context, q gate.Query) ([]gate.Released, error) {
	if strings.TrimSpace(q.Text) == "" || len(q.Text) > maxQuery {
		return nil, invalid("a query must be 1 to %d bytes", maxQuery)
	}
	p, err := ownerIn(q.Namespace, q.Subject)
	if err != nil {
		return nil, err
	}
	if q.WithDefault {
		p.Agent.Namespaces = slices.Compact([]string{p.Namespace, DefaultNamespace})
	}
	if err := g.upkeep(); err != nil {
		return nil, err
	}
	meaning, err := g.meaningFor(ctx, p, q.Text, false)
	if err != nil {
		return nil, err
	}
	return g.find(p, q.Text, meaning, q.Limit, nil)
}

// find returns the best matches that p may read, as release gives them. With no release it records nothing.
// It ranks on a snapshot, so as to hold up no writer.
func (g *Gate) find(p caller, query string, meaning search.Meaning, limit int, release func(*txn, []tiers.Block) []gate.Released) ([]gate.Released, error) {
	indexes, err := g.indexesFor(p, false)
	if err != nil {
		return nil, err
	}
	best := func(t *txn, n int) (ids []string) {
		// An index also holds what is suspended or was refused here, and that must lend no word.
		readable := func(id string) bool { _, ok := t.readable(p, id); return ok }
		for _, hit := range meaning.Answer(query, n, readable, indexes...) {
			ids = append(ids, hit.ID)
		}
		return ids
	}
	transact := g.view
	if release != nil {
		transact = g.update
	}
	limit = min(cmp.Or(max(limit, 0), defaultHits), maxHits)
	enough := max(2*limit, limit+overrulingDepth) // more than are needed, to make up for repeats
	ids, err := read(g, func(t *txn) ([]string, error) { return best(t, enough), nil })
	if err != nil {
		return nil, err
	}
	for final := len(ids) < enough; ; final = true {
		found, err := result(transact, func(t *txn) ([]gate.Released, error) {
			switch blocks := t.answers(p, query, ids, limit); {
			case len(blocks) < limit && !final:
				return nil, nil
			case release != nil:
				return release(t, blocks), nil
			default:
				return asReleased(blocks), nil
			}
		})
		if err != nil || found != nil {
			return found, err
		}
		if ids, err = g.lookFurther(p, best, limit); err != nil {
			return nil, err
		}
	}
}

// lookFurther shortlists on a snapshot, since a reply that is nearly full can send it through every match.
func (g *Gate) lookFurther(p caller, best func(*txn, int) []string, limit int) ([]string, error) {
	return read(g, func(t *txn) ([]string, error) {
		for n := 16 * limit; ; n *= 8 {
			ids := best(t, n)
			if blocks := t.shortlist(p, ids, limit); len(blocks) == limit || len(ids) < n {
				return idsOf(blocks), nil
			}
		}
	})
}

// indexesFor returns the indexes that p's searches rank over. None holds untrusted text.
func (g *Gate) indexesFor(p caller, items bool) ([]*search.Index, error) {
	setup, corpora := g.Setup(), p.reach().Trusted()
	if setup.Shadow {
		corpora = append(corpora, p.reach().Backlog()...)
	} else if p.Conversation != "" {
		corpora = append(corpora, local.Waiting(p.Conversation))
	}
	indexes, err := g.tier.Indexes(only(items, corpora)...)
	if err != nil || setup.Claims == nil || items {
		return indexes, err
	}
	claims, err := setup.Claims.Index()
	if claims != nil {
		indexes = append(indexes, claims)
	}
	return indexes, err
}

// SaveIndexes is [local.Tier.SaveIndexes].
func (g *Gate) SaveIndexes() error { return g.tier.SaveIndexes() }

// ScrubIndexes is [local.Tier.ScrubIndexes].
func (g *Gate) ScrubIndexes() error { return g.tier.ScrubIndexes() }

// only turns corpora into those of their items, if items are wanted.
func only(items bool, corpora []local.Corpus) []local.Corpus {
	for i, corpus := range corpora {
		if items {
			corpora[i] = corpus.Items()
		}
	}
	return corpora
}

// shortlist returns the first of ids that p may read and that fit one reply, each text once.
func (t *txn) shortlist(p caller, ids []string, limit int) (blocks []tiers.Block) {
	room, said := maxReplyBytes, []likeness{}
	for _, id := range ids {
		b, ok := t.readable(p, id)
		if !ok || len(b.Text) > room {
			continue
		}
		says := likenessOf(b)
		if slices.ContainsFunc(said, says.repeats) {
			continue
		}
		said = append(said, says)
		if blocks, room = append(blocks, b), room-len(b.Text); len(blocks) == limit {
			break
		}
	}
	return blocks
}

// A likeness is what a block is compared by, worked out once.
type likeness struct {
	text, label string
	lesson      search.Bare
}

func likenessOf(b tiers.Block) likeness {
	s := likeness{text: b.Text, label: labelOf(b)}
	if isLesson(b) {
		s.lesson = search.BareOf(b.Text)
	}
	return s
}

// repeats is false of two files with one text, such as two customers' notes: each says something by its name.
func (a likeness) repeats(b likeness) bool {
	return a.text == b.text && (a.label == b.label || a.label == "" || b.label == "") || a.lesson != "" && a.lesson.Restates(b.lesson)
}

// labelOf leaves out a claim's collection, which this peer's own copy of it does not have.
func labelOf(b tiers.Block) string {
	if b.Label == tiers.Community {
		_, b.Document, _ = strings.Cut(b.Document, "/")
	}
	return passage.Label(b.Document)
}

// Similar returns a trusted block or released claim that text nearly, but not exactly, repeats.
func (g *Gate) Similar(namespace, subject, text string) (*gate.Released, error) {
	const nearDuplicate = 0.7
	p, err := ownerIn(namespace, subject)
	if err != nil {
		return nil, err
	}
	found, err := g.find(p, text[:min(len(text), queryBytes)], search.Meaning{}, 3, nil)
	for _, near := range found {
		if near.Text != text && visible.Similarity(near.Text, text) >= nearDuplicate {
			return &near, nil
		}
	}
	return nil, err
}

// ClaimsQuoting returns the released claims that hold the text of any of some
// blocks, and more besides. It looks among each text's best matches.
func (g *Gate) ClaimsQuoting(blocks []string) ([]string, error) {
	index, err := g.ReleasedClaims()
	if index == nil || err != nil {
		return nil, err
	}
	return read(g, func(t *txn) (ids []string, _ error) {
		for _, id := range blocks {
			b, _ := t.Block(id)
			if b.Derivation.Op != tiers.ByImport && b.Derivation.Op != tiers.ByRemember {
				continue
			}
			for _, hit := range search.Rank(b.Text[:min(len(b.Text), queryBytes)], defaultHits, nil, index) {
				if found, claim, ok := t.sharedText(hit.ID, caller{}); ok && claim.Content.String() != b.Content && strings.Contains(found.Text, b.Text) {
					ids = append(ids, claim.ID.String())
				}
			}
		}
		return sortedSet(ids), nil
	})
}
