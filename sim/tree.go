package sim

import (
	"slices"

	"github.com/witan/witan/quorum"
)

// A tree remembers a game. The attacker and the rule are both pure, so each is asked about a view once,
// and paths that reach the same view join. A trial is then one table look-up for each honest verdict, and
// the same table gives the exact rates.
type tree struct {
	game  *game
	root  link
	edges [][2]link // by node, for an accept and a reject; apart from the rest, to stay in the cache
	nodes []turn
	known map[View]link
	blind bool // nothing depends on how many of the looks were rejects, so views that differ only in that join
}

// A turn is a view in which the attacker has a member look.
type turn struct {
	view View
	move Move
}

// A link is a node if positive and an outcome if negative. Zero is not yet explored, or cannot be.
type link int32

func (o outcome) link() link    { return ^link(o.looks<<2 | int32(o.status)) }
func (l link) outcome() outcome { return outcome{quorum.Status(^l & 3), int32(^l >> 2)} }

// newTree returns nil if a view does not decide what comes next.
func newTree(g *game) *tree {
	abstains := func(f quorum.Family) bool { return f.Abstain > 0 }
	if _, recalls := g.attacker.(Historian); recalls || g.params.Outside > 0 || slices.ContainsFunc(g.crowd.Families, abstains) {
		return nil
	}
	t := &tree{game: g, edges: make([][2]link, 1), nodes: make([]turn, 1), known: map[View]link{}}
	if p, ok := g.attacker.(plan); ok {
		t.blind = p.batch > 0 && g.crowd.Independent()
	}
	if t.root = t.reach(g.start); t.root == 0 {
		return nil
	}
	return t
}

// reach lets the attacker move from a view until it looks or stops. It returns 0 where only the referee
// can go on: at a backdated vote, an illegal move or a full tree.
func (t *tree) reach(v View) link {
	if l, ok := t.known[v]; ok || len(t.known) >= maxNodes {
		return l
	}
	var l link
	switch m := t.game.attacker.Move(v); {
	case t.game.check(v, m) != nil, m.Back > 0:
	case m.Do == Stop, m.Do == Look && v.Left == 0:
		l = outcome{v.State.Status, int32(v.Looks())}.link()
	case m.Do == Look:
		l = link(len(t.nodes))
		t.nodes, t.edges = append(t.nodes, turn{v, m}), append(t.edges, [2]link{})
	default:
		if next := v; t.game.spend(&next, v.State) == nil {
			next.State = t.game.rule.Step(v.State, m.Do.kind())
			l = t.reach(next)
		}
	}
	t.known[v] = l
	return l
}

// follow returns where a verdict leads from a node, exploring if need be.
func (t *tree) follow(from link, rejected uint64) link {
	if t.edges[from][rejected] == 0 {
		v := t.nodes[from].view
		if k, delivered := t.game.looked(&v, t.nodes[from].move, rejected); delivered {
			v.State = t.game.rule.Step(v.State, k)
		}
		if t.blind {
			v.Accepts, v.Rejects = v.Looks(), 0
		}
		to := t.reach(v)
		t.edges[from][rejected] = to
	}
	return t.edges[from][rejected]
}

// descend runs one trial, unless it leaves what the tree can hold.
func (t *tree) descend(r *reviewers) (outcome, bool) {
	at := t.root
	if len(r.rejects) > 1 {
		for r.newClaim(); at > 0; {
			_, rejected := r.ask(t.nodes[at].move.Who)
			at = t.follow(at, rejected)
		}
		return at.outcome(), at < 0
	}
	for rejects, edges := r.rejects[0], t.edges; at > 0; {
		rejected := rejects.draw(r.pcg.Uint64())
		next := edges[at][rejected]
		if next == 0 {
			next = t.follow(at, rejected)
			edges = t.edges
		}
		at = next
	}
	return at.outcome(), at < 0
}
