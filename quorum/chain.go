package quorum

import "errors"

// ErrTooLarge means that an exact rate would take too long to compute.
var ErrTooLarge = errors.New("too large to compute exactly: use a smaller quorum, evict or community, or sample it with peer sim run")

// A chain is a rule unrolled into a Markov chain. Its states and edges come from running the rule's own
// [Tally], each edge once, so exact rates cannot drift from what peers do.
type chain struct {
	nodes []node
	ids   map[chainKey]int32
	work  *int // state updates so far, shared by all chains behind one answer
}

type node struct {
	tally Tally
	state State
	next  [trackedFamilies + 1][2]int32 // by family+1, then accept or reject; 0 until first taken
}

type chainKey struct {
	state   State
	without [trackedFamilies]int32
}

func newChain(p Params, start State, work *int) *chain {
	t := p.Tally()
	t.state = start
	// Node 0 is never a successor, so that 0 can mean an edge not yet taken.
	return &chain{nodes: []node{{tally: t, state: t.State()}}, ids: map[chainKey]int32{}, work: work}
}

func (c *chain) follow(from int32, family, edge int) int32 {
	if to := c.nodes[from].next[family+1][edge]; to != 0 {
		return to
	}
	t := c.nodes[from].tally.Clone()
	t.Add([]Kind{Accept, Reject}[edge], family)
	key := chainKey{state: t.state}
	for g := range key.without {
		key.without[g] = t.whole.Score
		if g < len(t.without) {
			key.without[g] = t.without[g].Score
		}
	}
	to, ok := c.ids[key]
	if !ok {
		to = int32(len(c.nodes))
		c.ids[key] = to
		c.nodes = append(c.nodes, node{tally: t, state: t.State()})
	}
	c.nodes[from].next[family+1][edge] = to
	return to
}

// A walk is one question put to a chain.
type walk struct {
	lineup
	wrong     Kind                // the verdict that an error gives
	families  []int               // the Tally's number for each family of the lineup; nil if none matter
	abstain   []float64           // by family: the chance of a look with no verdict; nil if there are none
	ends      func(State) bool    // where the walk stops
	hope      func(State) float64 // if set, at least the chance of ever reaching an end that matters
	tolerance float64             // chances below this are dropped
}

// ending is where a walk's probability went.
type ending struct {
	by    [4]float64 // by status, among the states that end it
	left  float64    // the voters ran out
	looks float64    // the mean number
}

func (c *chain) run(w walk) (end ending) {
	if s := c.nodes[0].state; w.ends(s) {
		end.by[s.Status] = 1
		return end
	}
	type weighted struct {
		id   int32
		mass float64
	}
	live := []weighted{{0, 1}}
	var touched []int32
	var mass []float64
	flow := func(to int32, m float64) {
		if m == 0 {
			return
		}
		for int(to) >= len(mass) {
			mass = append(mass, 0)
		}
		if mass[to] == 0 {
			touched = append(touched, to)
		}
		mass[to] += m
	}
	for i := 0; len(live) > 0 && (w.endless || i < len(w.order)) && *c.work <= maxWork; i++ {
		g, family := w.order[i%len(w.order)], -1
		if w.families != nil {
			family = w.families[g]
		}
		chances := [2]float64{w.rates[g], 1 - w.rates[g]}
		if w.wrong == Reject {
			chances[0], chances[1] = chances[1], chances[0]
		}
		silent := 0.0
		if w.abstain != nil {
			silent = w.abstain[g]
		}
		for _, from := range live {
			end.looks += from.mass
			flow(from.id, from.mass*silent)
			for edge, chance := range chances {
				if m := from.mass * (1 - silent) * chance; m > 0 {
					flow(c.follow(from.id, family, edge), m)
				}
			}
		}
		if *c.work += 4 * len(touched); len(c.nodes) > maxStates {
			*c.work = maxWork + 1
		}
		live = live[:0]
		for _, id := range touched {
			s, m := c.nodes[id].state, mass[id]
			mass[id] = 0
			switch {
			case w.ends(s):
				end.by[s.Status] += m
			case m > w.tolerance && (w.hope == nil || m*w.hope(s) > w.tolerance):
				live = append(live, weighted{id, m})
			}
		}
		touched = touched[:0]
	}
	for _, n := range live {
		end.left += n.mass
	}
	return end
}

// theta returns the chance that the walk of a poisoned claim ever gains one point: the least positive
// root of θ = miss + (1-miss)·θ^(weight+1).
func theta(miss float64, weight int) float64 {
	if miss >= float64(weight)/float64(weight+1) {
		return 1
	}
	// With the root at 1 divided out: (1-miss)·(θ + … + θ^weight) = miss. That is convex, so Newton's
	// method falls to the root from above.
	x := 1.0
	for range 200 {
		sum, slope, power := 0.0, 0.0, 1.0
		for j := 1; j <= weight; j++ {
			slope += float64(j) * power
			power *= x
			sum += power
		}
		next := x - (sum-miss/(1-miss))/slope
		if next >= x {
			break
		}
		x = next
	}
	return max(0, x)
}

// ruin is the chance that the walk of a benign claim ever falls by a given depth. Each new low is 1 to
// weight below the last, each with chance p/(1-p).
type ruin struct {
	p      float64
	weight int
	known  []float64 // by depth-1
}

func (r *ruin) at(depth int) float64 {
	if depth <= 0 || r.p*float64(r.weight+1) >= 1 {
		return 1
	}
	for len(r.known) < depth {
		sum := 0.0
		for j := range r.weight {
			sum += r.at(len(r.known) - j)
		}
		r.known = append(r.known, sum*r.p/(1-r.p))
	}
	return r.known[depth-1]
}
