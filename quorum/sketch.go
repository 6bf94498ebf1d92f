package quorum

import "cmp"

// Figure names one of a rule's [Rates].
type Figure int

// The figures that can be sketched.
const (
	PoisonCeiling Figure = iota
	WrongfulEviction
	BenignVerdicts
)

// Sketch computes one figure well enough to draw it. It integrates over difficulties coarsely, and gives up
// with [ErrTooLarge] far sooner than [Params.Rates], so that a whole curve is quick.
func (p Params) Sketch(pop Population, figure Figure) (x float64, _ error) {
	if err := cmp.Or(p.Validate(), pop.Validate()); err != nil {
		return 0, err
	}
	m := newModel(pop)
	m.work, m.stride = maxWork-sketchWork, 6
	switch figure {
	case PoisonCeiling:
		x = m.ceiling(p, 0)
	case WrongfulEviction:
		x = m.eviction(p)
	case BenignVerdicts:
		x, _, _ = m.benign(p)
	default:
		return 0, impossible("there is no figure %d", figure)
	}
	if m.work > maxWork {
		return 0, ErrTooLarge
	}
	return x, nil
}
