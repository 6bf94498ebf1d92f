package quorum

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// percent writes a chance in a sentence.
func percent(p float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(100*p, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'g', -1, 64) + "%"
}

// RoundUp rounds a ceiling to so many significant digits, never down.
func RoundUp(ceiling float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(ceiling, 'g', digits, 64), 64)
	if rounded >= ceiling*(1-1e-12) { // the last bits are noise
		return rounded
	}
	return RoundUp(rounded+math.Pow(10, math.Floor(math.Log10(ceiling))+1-float64(digits)), digits)
}

func (m *model) assumptions(p Params, measured *Measured) []string {
	list := []string{
		"It is per claim: an attacker who makes A offers has up to A times the chance.",
		fmt.Sprintf("The attacker holds at most %s. An honest author who was fooled counts as one more.", count(p.Hostile, "vote")),
		m.assumedErrors(), m.assumedBlindSpots(),
		"What reviewers check against is right. Once a wrong claim is released, poison that agrees with it can fool them all.",
	}
	if measured != nil && (m.Voters() == 0 || m.Voters() >= p.Quorum) {
		list = append(list, fmt.Sprintf("The attacker's poison is no harder than the %s measured, of which it would get %d confirmed. From a sample of that size, the true risk may be as high as %s (95%% confidence).",
			count(measured.Items, "item"), measured.Confirmed, percent(RoundUp(measured.High, 3))))
	}
	if p.Rule == Panel {
		list = append(list, fmt.Sprintf("Hostile voters take at most %s, date their verdicts honestly and never withdraw.", count(m.seats(p), "panel seat")))
	} else if least := 1 / float64(p.Weight+1); slices.ContainsFunc(m.Families, func(f Family) bool { return f.Catch <= least }) {
		list = append(list, fmt.Sprintf("Reviewers should catch more than %s of poison, and some here do not: with enough of them, poison is certain to reach the quorum.", percent(least)))
	} else {
		list = append(list, fmt.Sprintf("Reviewers catch more than %s of poison.", percent(least)))
	}
	list = append(list, "Rejects are signed and delivered like accepts. An attacker who can cut off the rejecters voids the ceiling, unless peers run strict: then the strict ceiling holds.")
	if m.abstentions() != nil {
		list = append(list, "Error rates are among signed verdicts, and the ceilings hold however few abstain. Effort and stuck claims count the looks that abstentions spend.")
	}
	if _, complete := m.tracked(p); p.Outside > 0 && !complete {
		list = append(list, fmt.Sprintf("Effort and stuck follow outside support for the %d largest families only, so they are lower bounds.", trackedFamilies))
	}
	return list
}

func (m *model) assumedErrors() string {
	switch {
	case m.Independent():
		return "Reviewers err independently, at the stated rates."
	case m.ownDifficulties() && len(m.Families) > 1:
		return "Reviewers err at the stated rates, with the stated correlation within each family. The ceilings hold however the families' errors go together, and effort takes them to find the same items hard."
	}
	return fmt.Sprintf("Reviewers err at the stated rates, with pairwise correlation %s.", percent(m.correlationOf(0)))
}

func (m *model) assumedBlindSpots() string {
	switch byFamily := m.blindShare() - m.Blind; {
	case byFamily > 0:
		return fmt.Sprintf("%s of poison fools every reviewer, and %s more fools one whole family. The stated rates are for the rest.", percent(m.Blind), percent(byFamily))
	case m.Blind > 0:
		return fmt.Sprintf("%s of poison fools every reviewer, which no rule can stop. The stated rates are for the rest.", percent(m.Blind))
	}
	return "Reviewers share no blind spot. If 1% of poison fools them all, no rule has a ceiling below 1%."
}
