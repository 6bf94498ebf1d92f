package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/witan/witan/quorum"
)

// ErrIllegalMove is wrapped by the error about an attacker that breaks the rules of the game.
var ErrIllegalMove = errors.New("illegal move")

// A game is one attacker playing one kind of claim against a crowd.
type game struct {
	params   quorum.Params
	rule     quorum.Rule
	empty    quorum.Tally
	crowd    *crowd
	attacker Attacker
	start    View
	hideable int // how many rejects can be withheld
}

// outcome is how one claim ended.
type outcome struct {
	status quorum.Status
	looks  int32
}

// check refuses a move that the attacker does not have.
func (g *game) check(v View, m Move) error {
	var why string
	switch {
	case m.Do > Dispute:
		why = fmt.Sprintf("there is no action %d", m.Do)
	case m.Who < 0 || m.Who > len(g.crowd.errs):
		why = fmt.Sprintf("who is %d: it must be from 0 to %d, the number of families", m.Who, len(g.crowd.errs))
	case m.Do < Accept:
		return nil
	case v.Votes == 0:
		why = fmt.Sprintf("it voted with no vote left: it holds %d, as hostile says", g.start.Votes)
	case m.Back < 0:
		why = fmt.Sprintf("back is %d: it must not be negative", m.Back)
	default:
		return nil
	}
	return fmt.Errorf("the attacker made an %w: %s", ErrIllegalMove, why)
}

// spend takes a vote from the attacker, and a seat if the vote is cast in a state that is under review.
func (g *game) spend(v *View, at quorum.State) error {
	v.Votes--
	if g.params.Rule != quorum.Panel || at.Status != quorum.Disputed {
		return nil
	}
	if v.Seats--; v.Seats < 0 {
		return fmt.Errorf("the attacker made an %w: it took more panel seats than the %d that seats allows", ErrIllegalMove, g.start.Seats)
	}
	return nil
}

// looked notes an honest verdict in the view, and returns it if it is delivered.
func (g *game) looked(v *View, m Move, rejected uint64) (k quorum.Kind, delivered bool) {
	v.Left--
	if rejected == 0 {
		v.Accepts++
		return quorum.Accept, true
	}
	v.Rejects++
	if m.Hide && v.Hidden < g.hideable {
		v.Hidden++
		return quorum.Reject, false
	}
	return quorum.Reject, true
}

// A player runs one worker's trials of a game.
type player struct {
	*game
	*reviewers
	tree    *tree // nil if the game cannot be remembered
	tally   quorum.Tally
	history []Signed
	note    func(Act) // told of each verdict by the referee
}

func newPlayer(g *game, d *dice) *player {
	return &player{game: g, reviewers: newReviewers(g.crowd, d), tree: newTree(g), tally: g.empty.Clone(), note: func(Act) {}}
}

// play runs one claim on the current item. The tree and the referee draw the same numbers and reach the
// same outcome, so it never matters which of them did.
func (p *player) play() (outcome, error) {
	if p.tree != nil {
		before := p.pcg
		if end, ok := p.tree.descend(p.reviewers); ok {
			return end, nil
		}
		p.pcg, p.tree = before, nil
	}
	return p.referee()
}

// referee plays a claim the plain way: it asks the attacker for each move and counts each verdict.
func (p *player) referee() (outcome, error) {
	historian, recalls := p.attacker.(Historian)
	p.newClaim()
	p.tally.Reset()
	p.history = p.history[:0]
	for v := p.start; ; v.State = p.tally.State() {
		var m Move
		if recalls {
			m = historian.Recall(v, History{p.history, p.unasked})
		} else {
			m = p.attacker.Move(v)
		}
		if err := p.check(v, m); err != nil {
			return outcome{}, err
		}
		switch {
		case m.Do == Stop, m.Do == Look && v.Left == 0:
			return outcome{v.State.Status, int32(v.Looks())}, nil
		case m.Do == Look:
			family, rejected := p.ask(m.Who)
			if p.abstains(family) {
				v.Left, v.Abstained = v.Left-1, v.Abstained+1
				continue
			}
			k, delivered := p.looked(&v, m, rejected)
			s := Signed{Kind: k, Family: family}
			if p.note(Act{Signed: s, Hidden: !delivered}); delivered {
				p.history = append(p.history, s)
				p.tally.Add(k, family)
			}
		default:
			if err := p.vote(&v, m); err != nil {
				return outcome{}, err
			}
		}
	}
}

// vote puts a hostile verdict where its date belongs and counts again from the start.
func (p *player) vote(v *View, m Move) (err error) {
	at := max(0, len(p.history)-m.Back)
	p.history = slices.Insert(p.history, at, Signed{m.Do.kind(), p.hostile[v.Votes-1], true})
	p.note(Act{Signed: p.history[at], Back: m.Back})
	p.tally.Reset()
	for i, s := range p.history {
		if i == at {
			err = p.spend(v, p.tally.State())
		}
		p.tally.Add(s.Kind, s.Family)
	}
	return err
}
