package quorum

// State is all that a rule remembers about a claim. The zero State is a claim with no verdicts.
type State struct {
	Status    Status
	Contested bool  // margin: a dispute has counted. panel: a review has been opened.
	Score     int32 // margin: the score. panel: accepts before any review, or on the latest panel.
	Against   int32 // panel: objections on the latest panel
}

// A Rule folds a claim's standings, in order, into a State. Step must be a pure function.
type Rule interface {
	Step(s State, k Kind) State
}

// margin is Wald's sequential test: a walk that confirms at quorum and evicts at -evict.
type margin struct{ quorum, weight, evict int32 }

func (m margin) Step(s State, k Kind) State {
	switch k {
	case Accept:
		s.Score++
	case Reject:
		s.Score -= m.weight
	case Dispute:
		// The cap is why one dispute suspends a claim, however popular.
		s.Score = min(s.Score, m.quorum) - m.weight
		s.Contested = true
	default:
		return s
	}
	switch {
	case s.Score >= m.quorum:
		s.Status = Confirmed
	case s.Score <= -m.evict:
		s.Status = Evicted
	case s.Contested:
		s.Status = Disputed
	default:
		s.Status = Candidate
	}
	return s
}

// panel confirms at quorum unopposed accepts. An objection hands the claim to the next seats voters,
// of whom bar must accept.
type panel struct{ quorum, seats, bar int32 }

func (p panel) Step(s State, k Kind) State {
	review := State{Status: Disputed, Contested: true}
	switch {
	case s.Status == Evicted, k != Accept && !k.Objects():
		return s
	case !s.Contested:
		if k.Objects() {
			return review
		}
		if s.Score++; s.Score >= p.quorum {
			s.Status = Confirmed
		}
		return s
	case s.Status == Confirmed && k == Dispute:
		return review
	case s.Score+s.Against == p.seats: // vindicated, and no seat is spare
		if k == Reject {
			return review
		}
		return s
	case k == Accept:
		s.Score++
	default:
		s.Against++
	}
	if s.Score >= p.bar {
		s.Status = Confirmed
	} else if s.Against > p.seats-p.bar {
		s.Status = Evicted
	}
	return s
}
