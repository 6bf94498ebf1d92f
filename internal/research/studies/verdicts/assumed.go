package verdicts

import (
	"slices"

	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/quorum"
)

// FamilyStudy is what sets one family's errors on poison apart.
type FamilyStudy struct {
	Name  string     `json:"family"`
	Blind *BlindSpot `json:"blind"`
	// Correlation is between two of its reviewers, outside blind spots.
	Correlation *Correlation `json:"correlation"`
}

// members returns the reviewers of each family, in the file's order. If it names none, each reviewer is one.
func (l *Log) members() (names []string, members map[string][]int) {
	members = map[string][]int{}
	inFamilies := l.inFamilies()
	for i, r := range l.Reviewers {
		name := r.Name
		if inFamilies {
			name = r.Family
		}
		if members[name] = append(members[name], i); len(members[name]) == 1 {
			names = append(names, name)
		}
	}
	return names, members
}

// InFamilies reports whether the file names families.
func (s *Study) InFamilies() bool { return s.log.inFamilies() }

func (l *Log) inFamilies() bool {
	return slices.ContainsFunc(l.Reviewers, func(r Reviewer) bool { return r.Family != "" })
}

// studyBlindSpots fills in what s says of poison that fools many at once, and returns the rest of the poison.
func (l *Log) studyBlindSpots(s *Study, poison []*Item) (rest []*Item) {
	names, members := l.members()
	// A family of one has nobody to agree with, and one of all is everyone.
	names = slices.DeleteFunc(names, func(name string) bool { return len(members[name]) == 1 || len(members[name]) == len(l.Reviewers) })
	names = names[:min(len(names), maxFamilies)]
	groupOf := make([]group, len(l.Reviewers))
	for i, name := range names {
		for _, r := range members[name] {
			groupOf[r] = group(1 + i)
		}
	}
	m := newMixture(poison, groupOf, len(names))
	s.Blind, rest = m.spot(everyone), m.rest()
	for i, name := range names {
		var own []*Item
		for _, item := range rest {
			theirs := slices.DeleteFunc(slices.Clone(item.Verdicts), func(v Verdict) bool { return groupOf[v.Reviewer] != group(1+i) })
			if len(theirs) > 0 {
				own = append(own, &Item{Verdicts: theirs})
			}
		}
		s.Families = append(s.Families, FamilyStudy{name, m.spot(group(1 + i)), correlate(own, len(l.Reviewers), bootstrapWork/len(names))})
	}
	return rest
}

// smooth adds half an error and half a success, so that ten verdicts without a mistake do not pass for perfection.
func (s score) smooth(otherwise float64) float64 {
	if s.judged == 0 {
		return otherwise
	}
	return (float64(s.objected) + 0.5) / (float64(s.judged) + 1)
}

// Assumed returns the reviewers as a population to simulate: one family for each in the file, or else for
// each reviewer. Of the two correlations the larger is taken, and a family has its own if that is surely
// larger still. The shared blind spot is at least half an item: no sample shows that there is none.
func (s *Study) Assumed() setup.Reviewers {
	l := s.log
	rates := func(reviewers []int, otherwise setup.Reviewers) quorum.Family {
		var catch, wrong score
		var skips, looks int64
		for _, r := range reviewers {
			skill := s.Reviewers[r]
			catch, wrong = catch.plus(s.rest[r]), wrong.plus(score{skill.FalseReject.Events, skill.FalseReject.Trials})
			skips, looks = skips+skill.Abstain.Events, looks+skill.Abstain.Trials
		}
		return quorum.Family{Voters: len(reviewers), Catch: catch.smooth(otherwise.Catch), FalseReject: wrong.smooth(otherwise.FalseReject), Abstain: float64(skips) / float64(max(1, looks))}
	}
	all := make([]int, len(l.Reviewers))
	for r := range all {
		all[r] = r
	}
	pooled := rates(all, setup.Typical)
	a := setup.Reviewers{Catch: pooled.Catch, FalseReject: pooled.FalseReject, Abstain: pooled.Abstain, Evidence: l.evidence()}
	if s.Blind != nil {
		a.Blind, a.Evidence.BlindHigh = max(s.Blind.Share, 0.5/float64(s.Blind.Items+1)), s.Blind.High
	}
	for _, c := range []*Correlation{s.RestCorrelation, s.BenignCorrelation} {
		if c != nil {
			a.Correlation = max(a.Correlation, c.Rho)
		}
	}
	names, members := l.members()
	spare := 1 - a.Blind
	for _, name := range names {
		f := rates(members[name], a)
		f.Name = name
		if i := slices.IndexFunc(s.Families, func(f FamilyStudy) bool { return f.Name == name }); i >= 0 {
			if b := s.Families[i].Blind; b != nil {
				f.Blind = min(b.Share, spare)
				spare -= f.Blind
			}
			if c := s.Families[i].Correlation; c != nil && c.Low > a.Correlation {
				f.Correlation = c.Rho
			}
		}
		a.Each = append(a.Each, f)
	}
	return a
}

// families numbers each reviewer's family for a tally. Those with none are one family.
func (l *Log) families() []int {
	numbers := map[string]int{}
	families := make([]int, len(l.Reviewers))
	for i, r := range l.Reviewers {
		if _, ok := numbers[r.Family]; !ok {
			numbers[r.Family] = len(numbers)
		}
		families[i] = numbers[r.Family]
	}
	return families
}

// evidence returns the verdicts for quorum to count. Reviewers who are simulated as families of one all
// give outside support.
func (l *Log) evidence() *quorum.Evidence {
	e, families := &quorum.Evidence{}, l.families()
	if !l.inFamilies() {
		families = slices.Repeat([]int{-1}, len(families))
	}
	for _, item := range l.Items {
		looks := make([]quorum.Look, len(item.Verdicts)+len(item.Abstained))
		for i, v := range item.Verdicts {
			looks[i] = quorum.Look{Kind: v.Kind, Family: families[v.Reviewer]}
		}
		if item.Poison {
			e.Poison = append(e.Poison, looks)
		} else {
			e.Benign = append(e.Benign, looks)
		}
	}
	return e
}
