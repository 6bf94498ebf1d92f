package keeper

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/policy"
	"github.com/witan/witan/internal/search"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// readable returns the block or claim that p may read under id. Every text
// that reaches a planner by recall or search has passed through here.
func (t *txn) readable(p party, id string) (tiers.Block, bool) {
	b, ok := t.Block(id)
	if !ok {
		claim, ok := t.claim(id)
		return claim.block(p), ok && claim.Use == tiers.Read && t.communityVouches(new(checks), p.facts(tiers.Read), p, claim)
	}
	if t.trusts(p, b, tiers.Read) {
		return b, true
	}
	if !b.IsNote() || !b.Sound(t.Now) || b.Held || !p.scope().Reaches(b) {
		return tiers.Block{}, false
	}
	if b.Status == tiers.Quarantined {
		return b, b.Derivation.Conversation == p.Conversation || t.Shadow
	}
	// An accepted note lives on as the block that confirmed it.
	for child := range t.Children(b.ID) {
		if t.trusts(p, child, tiers.Read) {
			return child, true
		}
	}
	return tiers.Block{}, false
}

// trusts is the check at use time: namespace, subject, use, expiry, validity and suspension.
func (t *txn) trusts(p party, b tiers.Block, use string) bool {
	return p.scope().Reaches(b) && b.Allows(use, t.Now) && !t.suspended(b, use)
}

// communityVouches reports whether a claim is released and may stand in for a decision here.
func (t *txn) communityVouches(c *checks, facts policy.Facts, p party, claim Claim) bool {
	return t.stands(claim) && t.allows(c, policy.TrustCommunity, facts, claim.block(p))
}

// stands reports whether a claim is released, and this peer has nothing against it.
func (t *txn) stands(claim Claim) bool {
	return claim.Released && !claim.Objected && (claim.Accepted || !t.rejectedHere(claim.Use, claim.Content))
}

// release gives p's planner some trusted blocks, on which all that it later composes depends.
func (t *txn) release(p party, why gate.Operation, blocks ...tiers.Block) []gate.Released {
	if len(blocks) > 0 {
		e := p.entry(local.EventRelease, "released", sourcesOf(blocks)...)
		e.Reason, e.Blocks = string(why), idsOf(blocks)
		t.log(e)
	}
	for _, b := range blocks {
		t.See(p.Conversation, b.ID)
		t.relyOn(b)
		if t.Shadow && b.Status != tiers.Active {
			t.expose(p)
		}
	}
	return asReleased(blocks)
}

func asReleased(blocks []tiers.Block) []gate.Released {
	released := make([]gate.Released, len(blocks))
	for i, b := range blocks {
		released[i] = gate.Released{ID: b.ID, Label: b.Label, Text: b.Text}
	}
	return released
}

func sourcesOf(blocks []tiers.Block) (sources []string) {
	for _, b := range blocks {
		sources = append(sources, b.Sources...)
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

func (c *Conversation) recall(id string) (gate.Reply, error) {
	return write(c.gate, func(t *txn) (gate.Reply, error) {
		if b, ok := t.readable(c.party, id); ok {
			return gate.Reply{Reply: gate.ReplyBlocks, Blocks: t.release(c.party, gate.Recall, b)}, nil
		}
		// Untrusted, out of reach or absent: the planner cannot tell which.
		if b, ok := t.Block(id); ok && (b.Label == tiers.Untrusted || b.IsNote()) {
			return t.newHandle(c.party, id), nil
		}
		return t.newHandle(c.party), nil
	})
}

func (c *Conversation) search(ctx context.Context, query string, limit int) (gate.Reply, error) {
	if strings.TrimSpace(query) == "" {
		return gate.Reply{}, misuse{errors.New("the query is empty")}
	}
	meaning, err := c.gate.meaningFor(ctx, c.party, query)
	if err != nil {
		return gate.Reply{}, err
	}
	indexes, err := c.gate.indexesFor(c.party)
	if err != nil {
		return gate.Reply{}, err
	}
	if community := c.gate.Setup().Community; community != nil {
		community.Want(query)
	}
	// Ranking holds up no writer. A few more than are needed make up for repeats.
	for want := 2 * hitsFor(limit); ; want *= 8 {
		hits := meaning.Rank(query, want, nil, indexes...)
		reply, err := write(c.gate, func(t *txn) (gate.Reply, error) {
			found := shortlist{txn: t, reader: c.party}
			filled := slices.ContainsFunc(hits, func(hit search.Hit) bool {
				return found.take(hit.ID) && len(found.blocks) == hitsFor(limit)
			})
			if !filled && len(hits) == want {
				return gate.Reply{}, nil // look further
			}
			return gate.Reply{Reply: gate.ReplyBlocks, Blocks: t.release(c.party, gate.Search, found.blocks...)}, nil
		})
		if err != nil || reply.Reply != "" {
			return reply, err
		}
	}
}

// Search returns exactly what a planner in a new conversation would get, and records nothing.
func (g *Gate) Search(q gate.Query) ([]gate.Released, error) {
	if strings.TrimSpace(q.Text) == "" || len(q.Text) > maxQuery {
		return nil, invalid("a query must be 1 to %d bytes", maxQuery)
	}
	p, err := ownerIn(q.Namespace, q.Subject)
	if err != nil {
		return nil, err
	}
	if err := g.upkeep(); err != nil {
		return nil, err
	}
	meaning, err := g.meaningFor(context.Background(), p, q.Text)
	if err != nil {
		return nil, err
	}
	indexes, err := g.indexesFor(p)
	if err != nil {
		return nil, err
	}
	return read(g, func(t *txn) ([]gate.Released, error) {
		return asReleased(t.rank(p, q.Text, meaning, q.Limit, indexes)), nil
	})
}

// indexesFor returns the indexes that p's searches rank over. None holds untrusted text.
func (g *Gate) indexesFor(p party) ([]*search.Index, error) {
	setup, shelves := g.Setup(), p.scope().Trusted()
	if setup.Shadow {
		shelves = append(shelves, p.scope().Backlog()...)
	} else if p.Conversation != "" {
		shelves = append(shelves, local.Waiting(p.Conversation))
	}
	indexes, err := g.tier.Indexes(shelves...)
	if err != nil || setup.Community == nil {
		return indexes, err
	}
	shared, err := setup.Community.Index()
	if shared != nil {
		indexes = append(indexes, shared)
	}
	return indexes, err
}

// rank returns the best readable matches that fit a reply.
func (t *txn) rank(p party, query string, meaning search.Meaning, limit int, indexes []*search.Index) []tiers.Block {
	found := shortlist{txn: t, reader: p}
	meaning.Rank(query, hitsFor(limit), found.take, indexes...)
	return found.blocks
}

func hitsFor(limit int) int { return min(cmp.Or(max(limit, 0), defaultHits), maxHits) }

// A shortlist gathers readable blocks that fit one reply, each text once.
type shortlist struct {
	txn    *txn
	reader party
	blocks []tiers.Block
	bytes  int
}

func (s *shortlist) take(id string) bool {
	b, ok := s.txn.readable(s.reader, id)
	if !ok || s.bytes+len(b.Text) > maxReplyBytes || slices.ContainsFunc(s.blocks, func(f tiers.Block) bool { return f.Text == b.Text }) {
		return false
	}
	s.blocks, s.bytes = append(s.blocks, b), s.bytes+len(b.Text)
	return true
}
