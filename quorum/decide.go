package quorum

import (
	"fmt"
	"maps"
	"slices"
)

// Decision is a claim's status with its reasons.
type Decision struct {
	Status      Status   `json:"status"`
	Score       int      `json:"score"`                 // as in [State]
	Accepts     int      `json:"accepts"`               // standings that accept
	Rejects     int      `json:"rejects"`               // standings that object, disputes included
	Disputes    int      `json:"disputes"`              // standings that dispute
	Unsupported []string `json:"unsupported,omitempty"` // families without which the claim lacks outside support
	Steps       []Step   `json:"steps"`                 // one for each standing, in order
}

// Step is one standing, and the count just after it.
type Step struct {
	Verdict
	Status Status `json:"status"`
	Score  int    `json:"score"`
	Why    string `json:"why"` // fixed words and numbers: it quotes no name
}

// Status returns the status of a claim with these verdicts, in any order and with any repeats.
func (p Params) Status(verdicts []Verdict) Status {
	t, families := p.Tally(), numbering{}
	for _, v := range Standings(verdicts) {
		t.Add(v.Kind, families.of(v.Family))
	}
	return t.State().Status
}

// Decide is [Params.Status] with the steps that led there.
func (p Params) Decide(verdicts []Verdict) Decision {
	t, families := p.Tally(), numbering{}
	standings := Standings(verdicts)
	d := Decision{Steps: make([]Step, 0, len(standings))}
	for _, v := range standings {
		before := t.state
		t.Add(v.Kind, families.of(v.Family))
		d.Status, d.Score = t.State().Status, int(t.state.Score)
		why := p.explain(before, t.state, v.Kind)
		if d.Status != t.state.Status {
			why += fmt.Sprintf(", but it rests on one family: it must reach %d without each", p.Outside)
		}
		d.Steps = append(d.Steps, Step{v, d.Status, d.Score, why})
		if v.Kind == Accept {
			d.Accepts++
		} else if v.Kind.Objects() {
			d.Rejects++
		}
		if v.Kind == Dispute {
			d.Disputes++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(families)) {
		if t.lacks(families[name]) > 0 {
			d.Unsupported = append(d.Unsupported, name)
		}
	}
	return d
}

func (p Params) explain(before, after State, k Kind) string {
	switch {
	case k != Accept && !k.Objects():
		return "counts as nothing"
	case p.Rule == Panel:
		return p.explainPanel(before, after, k)
	}
	move := "+1"
	if k.Objects() {
		move = fmt.Sprintf("-%d", p.Weight)
	}
	if k == Dispute && int(before.Score) > p.Quorum {
		move = fmt.Sprintf("capped at %d, then %s", p.Quorum, move)
	}
	if after.Status == Evicted {
		return fmt.Sprintf("%s: score %d, and -%d evicts", move, after.Score, p.Evict)
	}
	return fmt.Sprintf("%s: score %d of %d", move, after.Score, p.Quorum)
}

func (p Params) explainPanel(before, after State, k Kind) string {
	seat := after.Score + after.Against
	switch {
	case before.Status == Evicted:
		return "the panel has already evicted it"
	case !after.Contested:
		return fmt.Sprintf("unopposed accept %d of %d", after.Score, p.Quorum)
	case seat == 0:
		return fmt.Sprintf("opens a review: %d of the next %d voters must accept", p.Bar, p.Panel)
	case before == after:
		return "the panel is full and has vindicated it"
	case before.Status == Confirmed:
		return fmt.Sprintf("spare seat %d of %d: already vindicated", seat, p.Panel)
	case k == Accept:
		return fmt.Sprintf("seat %d of %d: accept %d of the %d that vindicate", seat, p.Panel, after.Score, p.Bar)
	}
	return fmt.Sprintf("seat %d of %d: objection %d of the %d that evict", seat, p.Panel, after.Against, p.Panel-p.Bar+1)
}
