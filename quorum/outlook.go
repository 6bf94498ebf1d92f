package quorum

import (
	"fmt"
	"slices"
	"strings"
)

// Outlook says what the voters who have not spoken can still do to a claim.
type Outlook struct {
	Left  int      `json:"left"`           // voters with no standing
	Needs int      `json:"needs"`          // the fewest further accepts that confirm it; 0 once settled
	Stuck bool     `json:"stuck"`          // unsettled, and those left can neither confirm nor evict it
	Ways  []WayOut `json:"ways,omitempty"` // if stuck: only those that can end in confirmation

	idle []string // families whose accepts bring it no nearer
}

// WayOut is one way to free a stuck claim.
type WayOut struct {
	Action string   `json:"action"`           // withdraw, revoke, admit or replace
	Voters []string `json:"voters,omitempty"` // for withdraw and revoke: the objectors
	Text   string   `json:"text"`             // fixed words and numbers: it quotes no name
}

// Wants reports whether one more verdict from this family can help to settle the claim.
func (o Outlook) Wants(family string) bool {
	return o.Needs > 0 && !o.Stuck && !slices.Contains(o.idle, family)
}

// Outlook looks ahead from a claim's verdicts. Voters maps every voter who may still sign to its family;
// those who have signed may be among them.
func (p Params) Outlook(verdicts []Verdict, voters map[string]string) Outlook {
	standings := Standings(verdicts)
	c := p.count(standings, voters)
	o := Outlook{Left: c.left}
	if c.tally.State().Status.Settled() {
		return o
	}
	o.Needs = c.needs()
	if o.Stuck = !c.confirmable() && !c.evictable(); o.Stuck {
		o.Ways = p.waysOut(c, standings, voters)
	}
	// When all that it lacks is support from outside one family, that family has nothing to add.
	var lacking []string
	for name, g := range c.families {
		if c.tally.lacks(g) > 0 {
			lacking = append(lacking, name)
		}
	}
	if c.tally.state.Status == Confirmed && len(lacking) == 1 {
		o.idle = lacking
	}
	return o
}

func (p Params) waysOut(c *census, standings []Verdict, voters map[string]string) []WayOut {
	var ways []WayOut
	var objectors []string
	withdrawn := slices.Clone(standings)
	for i, v := range withdrawn {
		if v.Kind.Objects() {
			objectors = append(objectors, v.Voter)
			withdrawn[i].Kind = Withdraw
		}
	}
	if len(objectors) > 0 && p.count(withdrawn, voters).confirmable() {
		who, verb := "the objectors", "withdraw"
		if len(objectors) == 1 {
			who, verb = "the objector", "withdraws"
		}
		ways = append(ways,
			WayOut{"withdraw", objectors, who + " " + verb},
			WayOut{"revoke", objectors, "a steward revokes " + who})
	}
	var admit strings.Builder
	fmt.Fprintf(&admit, "a steward admits %s", count(c.shortfall(), "more voter"))
	if c.shortfall() > c.accepts()-c.left {
		admit.WriteString(" from other families")
	}
	ways = append(ways, WayOut{Action: "admit", Text: admit.String()})
	if p.count(nil, voters).confirmable() {
		ways = append(ways, WayOut{Action: "replace", Text: "someone offers a replacement, which gets a fresh look"})
	}
	return ways
}

// census is a claim's count together with the voters who have yet to speak.
type census struct {
	tally    Tally
	families numbering
	left     int
	leftIn   map[int]int // by family
}

func (p Params) count(standings []Verdict, voters map[string]string) *census {
	c := &census{tally: p.Tally(), families: numbering{}, leftIn: map[int]int{}}
	spoke := make(map[string]bool, len(standings))
	for _, v := range standings {
		c.tally.Add(v.Kind, c.families.of(v.Family))
		spoke[v.Voter] = true
	}
	for voter, family := range voters {
		if !spoke[voter] {
			c.left++
			c.leftIn[c.families.of(family)]++
		}
	}
	return c
}

// accepts returns how many accepts the rule itself still needs, outside support aside.
func (c *census) accepts() int {
	n := 0
	for s := c.tally.state; s.Status != Confirmed; n++ {
		next := c.tally.rule.Step(s, Accept)
		if next == s { // a panel's eviction is final
			return c.left + 1
		}
		s = next
	}
	return n
}

// shortfall returns how many voters, each of a new family, are missing even if all those left accept.
func (c *census) shortfall() int {
	short := c.accepts() - c.left
	for g := range len(c.families) {
		short = max(short, c.tally.lacks(g)-(c.left-c.leftIn[g]))
	}
	return max(0, short)
}

func (c *census) confirmable() bool { return c.shortfall() == 0 }

func (c *census) evictable() bool {
	s := c.tally.state
	for range c.left {
		if s = c.tally.rule.Step(s, Reject); s.Status == Evicted {
			return true
		}
	}
	return false
}

// needs returns the fewest accepts that confirm, counting on new voters if those left are too few.
func (c *census) needs() int {
	if short := c.shortfall(); short > 0 {
		return c.left + short
	}
	n := c.accepts()
	for g := range len(c.families) {
		n = max(n, c.tally.lacks(g))
	}
	for ; ; n++ {
		// Of n accepts, a family may give only as many as leave enough to the others.
		usable := 0
		for g, left := range c.leftIn {
			usable += min(left, n-c.tally.lacks(g))
		}
		if usable >= n {
			return n
		}
	}
}
