package sim

import (
	"cmp"
	"context"
	"slices"
)

// solution is the exact result of a game.
type solution struct {
	by    [4]float64 // the chance of each final status
	looks float64
}

// Paths less likely than this are dropped, but only from long games: a short one keeps its rarest ends.
const (
	negligible = 1e-18
	shortGame  = 100
)

// solve averages a game's solutions over the blind spots that its item can be in.
func solve(ctx context.Context, g *game) *solution {
	if !g.crowd.blind() {
		return solveOne(ctx, g)
	}
	var sum solution
	for pop, share := range g.crowd.Poisons() {
		part := *g
		part.crowd = newCrowd(pop, false, 0)
		part.crowd.honest, part.crowd.hostile = g.crowd.honest, g.crowd.hostile
		s := solveOne(ctx, &part)
		if s == nil {
			return nil
		}
		for status, chance := range s.by {
			sum.by[status] += share * chance
		}
		sum.looks += share * s.looks
	}
	return &sum
}

// solveOne pushes probability through the game's tree, one honest look at a time. It returns nil if the game
// has no tree, or if a look's odds depend on who happened to be drawn before it.
func solveOne(ctx context.Context, g *game) *solution {
	t := newTree(g)
	if t == nil {
		return nil
	}
	var (
		s       solution
		mass    []float64 // by node
		next    []link
		unasked = slices.Clone(g.crowd.honest)
	)
	flow := func(to link, m float64) {
		if to < 0 {
			s.by[to.outcome().status] += m
			return
		}
		mass = append(mass, make([]float64, len(t.nodes)-len(mass))...)
		if mass[to] == 0 {
			next = append(next, to)
		}
		mass[to] += m
	}
	flow(t.root, 1)
	for looks := 0; len(next) > 0; looks++ {
		layer := next
		next = nil
		family, ok := whoLooks(t, layer, unasked)
		if !ok || ctx.Err() != nil {
			return nil
		}
		for _, from := range layer {
			if looks > shortGame && mass[from] < negligible {
				continue
			}
			s.looks += mass[from]
			reject := g.crowd.nextReject(family, t.nodes[from].view)
			for rejected, chance := range []float64{1 - reject, reject} {
				if m := mass[from] * chance; m > 0 {
					to := t.follow(from, uint64(rejected))
					if to == 0 {
						return nil
					}
					flow(to, m)
				}
			}
		}
	}
	return &s
}

// whoLooks returns the one family that looks at every node of a layer, if there is one.
func whoLooks(t *tree, layer []link, unasked []int) (family int, ok bool) {
	if t.game.crowd.alike() {
		return 0, true
	}
	who := t.nodes[layer[0]].move.Who
	if who == 0 || unasked[who-1] == 0 || !t.game.crowd.Independent() ||
		slices.ContainsFunc(layer, func(l link) bool { return t.nodes[l].move.Who != who }) {
		return 0, false
	}
	unasked[who-1]--
	return who - 1, true
}

// nextReject is the chance that the next look rejects. Under correlation the verdicts so far tell how hard
// the item is: a Beta-distributed rate makes them draws from a Pólya urn.
func (c *crowd) nextReject(family int, v View) float64 {
	mean, rho := c.rejectChance(c.errs[family]), cmp.Or(c.Families[family].Correlation, c.Correlation)
	if rho == 0 || v.Looks() == 0 {
		return mean
	}
	return (mean*(1-rho) + rho*float64(v.Rejects)) / (1 - rho + rho*float64(v.Looks()))
}
