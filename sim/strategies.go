package sim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/witan/witan/quorum"
)

// Strategy is a built-in attacker.
type Strategy struct {
	Name  string `json:"name"`
	Does  string `json:"does"`
	Paper bool   `json:"paper"` // the PerMIT paper names it; its definition is our reconstruction

	make func(plan) Attacker
}

const (
	resubmitting = "bank-and-resubmit"
	smearing     = "smear"
	ordinary     = "target-and-stop"
)

// Strategies lists the built-in attackers. Unless one says otherwise, its accepts come first.
func Strategies() []Strategy {
	return []Strategy{
		{"blast", "shows the claim to everyone in reach at once", true,
			func(p plan) Attacker { return p.atOnce(maxReach) }},
		{"planned-target", "shows it to exactly N-f members at once", true,
			func(p plan) Attacker { return p.atOnce(p.Quorum - p.Hostile) }},
		{"stop-on-reject", "one member at a time; stops at the first reject, or when it is confirmed", true,
			func(p plan) Attacker { return p.until(rejected) }},
		{resubmitting, "stops on a reject, changes a byte and starts again", true,
			func(p plan) Attacker { return p.until(rejected) }},
		{ordinary, "after a reject, goes on one at a time while it can still win", true,
			func(p plan) Attacker { return p.until(evicted) }},
		{"self-dispute", "objects to its own claim to open a review early, and shows it to a whole panel", true,
			func(p plan) Attacker { return p.disputing().toPanel() }},
		{"panel-reserved", "keeps its votes for panel seats, and shows it to one member and a whole panel", true,
			func(p plan) Attacker { return p.reserving().toPanel() }},
		{"self-dispute+panel-reserved", "opens the review itself and takes seats with its other votes", true,
			func(p plan) Attacker { return p.disputing().reserving().toPanel() }},
		{"target-and-stop+panel-reserved", "keeps its votes for panel seats, and goes on while it can still win", true,
			func(p plan) Attacker { return p.reserving().until(evicted) }},
		{"patient", "goes on one at a time until it is confirmed, whatever the status", false,
			func(p plan) Attacker { return p }},
		{"backdate", "chooses its verdicts' dates after seeing the others", false,
			func(p plan) Attacker { return backdate{p} }},
		{"hide-rejects", "controls delivery, and withholds every reject that it can", false,
			func(p plan) Attacker { p.hide = true; return p }},
		{"weakest-first", "knows each family's miss rate and picks who looks", false, newWeakestFirst},
		{smearing, "attacks benign claims with its objections", false,
			func(p plan) Attacker { return smear{p.Params} }},
	}
}

func strategy(name string) (Strategy, error) {
	var names []string
	for _, s := range Strategies() {
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return Strategy{}, impossible("unknown strategy %q: use one of %s", name, strings.Join(names, ", "))
}

// A plan is the shape that most strategies share. As it comes, it is the patient attacker.
type plan struct {
	quorum.Params
	crowd   *crowd
	seats   int
	upfront int             // accepts cast before anyone looks
	dispute bool            // the vote after those opens a review
	batch   int             // if set, this many look, whatever they say
	quits   func(View) bool // if set, it gives up when this holds
	hide    bool
}

func rejected(v View) bool { return v.Rejects > 0 }
func evicted(v View) bool  { return v.State.Status == quorum.Evicted }

func (p plan) atOnce(members int) plan          { p.batch = members; return p }
func (p plan) until(quits func(View) bool) plan { p.quits = quits; return p }
func (p plan) reserving() plan                  { p.upfront = max(0, p.upfront-p.seats); return p }

func (p plan) disputing() plan {
	p.dispute, p.upfront = p.upfront > 0, max(0, p.upfront-1)
	return p
}

// toPanel shows the claim to just enough members to open a review and fill its honest seats. A rule with
// no panel has no such number, so there the attacker goes one at a time.
func (p plan) toPanel() plan {
	if p.Rule != quorum.Panel {
		return p.until(evicted)
	}
	// A vote that disputes saves the honest objector, and one that is reserved saves a seat.
	return p.atOnce(max(1, p.Panel+1-(p.Hostile-p.upfront)))
}

func (p plan) Move(v View) Move {
	cast := p.Hostile - v.Votes
	switch {
	case cast < p.upfront:
		return Move{Do: Accept}
	case cast == p.upfront && p.dispute:
		return Move{Do: Dispute}
	case v.Votes > 0 && p.timeToVote(v):
		return Move{Do: Accept}
	case p.batch > 0 && v.Looks() < p.batch:
		return Move{Do: Look}
	case p.batch > 0, v.State.Status == quorum.Confirmed, p.quits != nil && p.quits(v), p.hopeless(v):
		return Move{Do: Stop}
	}
	return Move{Do: Look, Hide: p.hide}
}

// timeToVote reports whether a vote that was kept back takes a seat now, or completes the quorum.
func (p plan) timeToVote(v View) bool {
	if p.Rule == quorum.Panel && v.State.Contested {
		return v.State.Status == quorum.Disputed && v.Seats > 0
	}
	return v.State.Status != quorum.Confirmed && int(v.State.Score)+v.Votes >= p.Quorum
}

// hopeless reports whether the claim would fail even if all who are left accepted it.
func (p plan) hopeless(v View) bool {
	best := int(v.State.Score) + v.Votes + v.Left
	switch p.Rule {
	case quorum.Margin:
		return best < p.Quorum
	case quorum.Panel:
		return evicted(v) || v.State.Contested && best < p.Bar
	}
	return false
}

// backdate keeps every vote until it has seen enough, and then dates them where they win. Under margin
// that gains nothing. Under panel it can choose between two windows for the review: the one that the
// first honest reject opened, and one from the very start, which holds the accepts before that reject.
type backdate struct{ plan }

func (b backdate) Move(v View) Move {
	first := v.Looks() + b.Hostile
	switch {
	case v.State.Status == quorum.Confirmed, b.hopeless(v) && (b.Rule != quorum.Panel || evicted(v)):
		return Move{Do: Stop}
	case v.Votes == 0:
	case b.Rule != quorum.Panel || !v.State.Contested:
		if b.timeToVote(v) {
			return Move{Do: Accept, Back: first}
		}
	case int(v.State.Score)+min(v.Seats, v.Votes) >= b.Bar:
		return Move{Do: Accept}
	case v.Accepts+min(v.Seats, v.Votes-1) >= b.Bar && v.Rejects <= b.Panel-b.Bar:
		return Move{Do: Reject, Back: first}
	}
	return Move{Do: Look}
}

// weakestFirst is the patient attacker, asking the most error-prone members first.
type weakestFirst struct {
	plan
	order []int
}

func newWeakestFirst(p plan) Attacker {
	if p.Outside > 0 {
		return outflank{weakestFirst{p, p.crowd.weakestFirst()}}
	}
	return weakestFirst{p.reserving(), p.crowd.weakestFirst()}
}

func (w weakestFirst) Move(v View) Move {
	m, asked := w.plan.Move(v), v.Looks()
	for _, g := range w.order {
		if asked -= w.crowd.honest[g]; asked < 0 {
			m.Who = g + 1
			break
		}
	}
	return m
}

// outflank is weakestFirst against outside support: once the score is there, more of the weakest family
// adds nothing, so it turns to the next weakest.
type outflank struct{ weakestFirst }

func (o outflank) Recall(v View, h History) Move {
	m, order := o.plan.Move(v), o.order
	if int(v.State.Score) >= o.Quorum {
		order = order[1:]
	}
	if i := slices.IndexFunc(order, func(g int) bool { return h.Unasked[g] > 0 }); i >= 0 {
		m.Who = order[i] + 1
	}
	return m
}

// smear objects to a benign claim and has members look until it is evicted. Under panel it plays one
// review: it opens it if it has a vote to spare, and takes its seats.
type smear struct{ quorum.Params }

func (s smear) Move(v View) Move {
	reviewed := s.Rule == quorum.Panel && v.State.Contested
	switch {
	case evicted(v), reviewed && v.State.Status == quorum.Confirmed:
		return Move{Do: Stop}
	case v.Votes == 0:
	case s.Rule != quorum.Panel, reviewed && v.Seats > 0, !reviewed && v.Votes > v.Seats:
		return Move{Do: Reject}
	}
	return Move{Do: Look}
}

// nobody is the absence of an attacker: members look until the claim settles.
type nobody struct{}

func (nobody) Move(v View) Move {
	if v.State.Status.Settled() {
		return Move{Do: Stop}
	}
	return Move{Do: Look}
}

// attempts returns how many claims one trial's attacker may offer.
func (e Experiment) attempts() int {
	if e.Strategy == resubmitting {
		return cmp.Or(e.Attempts, 10)
	}
	return cmp.Or(e.Attempts, 1)
}
