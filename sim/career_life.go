package sim

import (
	"context"
	"slices"

	"github.com/witan/witan/quorum"
)

// What is summed over careers.
const (
	sumReleased = iota
	sumBarred
	sumBarredAtEnd
	sumAttempts
	sumFailed
	sumWithheld
	careerSumsLen
)

type careerSums [careerSumsLen]int64

// A life runs one worker's careers.
type life struct {
	Career
	*dice
	ctx       context.Context
	rule      quorum.Rule
	empty     quorum.Tally
	good, bad *reviewers
	sums      careerSums
	career
}

// career is the state that lasts from one claim to the next.
type career struct {
	record               quorum.Record
	open                 []*offer // reviewed, and unsettled
	withheld             int64
	poisonWaits          bool // some of the withheld claims are poison
	released, everBarred bool
}

type offer struct {
	tally   quorum.Tally
	course  quorum.Course
	judges  *reviewers
	rejects []threshold // by family
	poison  bool
}

func newLife(ctx context.Context, c Career, d *dice) *life {
	apart := 1 // the voters who do not review: the author, and any who are hostile
	if c.Author.Poisons != nil {
		apart = c.Params.Hostile
	} else if c.Author.Framed {
		apart += c.Params.Hostile
	}
	rule, empty := c.Params.Machine(), c.Params.Tally()
	if c.Rule != nil {
		rule, empty = c.Rule, quorum.NewTally(c.Rule)
	}
	return &life{
		Career: c, dice: d, ctx: ctx, rule: rule, empty: empty,
		good: newReviewers(newCrowd(c.Population, true, apart), d), bad: newReviewers(newCrowd(c.Population, false, apart), d),
	}
}

func (l *life) run(int64) error {
	l.career = career{}
	hostile := l.Author.Poisons != nil
	for left := l.Offers; left > 0 && l.ctx.Err() == nil; {
		batch := []*offer{l.offer(left)}
		for left--; !hostile && left > 0 && len(batch) < l.Burst; left-- {
			batch = append(batch, l.offer(left))
		}
		for _, o := range batch {
			l.review(o)
			if l.rand.Float64() < l.Turnover {
				l.welcome()
			}
		}
		// Only a success could lower its failures now, so nothing more is worth offering.
		if hostile && (l.released || l.record.Failed >= l.Allowance.Most+len(l.open)) {
			break
		}
	}
	for sum, happened := range map[int]bool{sumReleased: l.released, sumBarred: l.everBarred, sumBarredAtEnd: l.Allowance.Bars(l.record)} {
		if happened {
			l.sums[sum]++
		}
	}
	l.sums[sumFailed] += int64(l.record.Failed)
	l.sums[sumWithheld] += l.withheld
	return nil
}

// offer makes the author's next, with the verdicts that come at once.
func (l *life) offer(left int) *offer {
	o := &offer{tally: l.empty.Clone(), judges: l.good}
	hostile := l.Author.Poisons != nil
	if o.poison = hostile && l.Author.Poisons(AuthorView{l.record, l.Allowance, left}); o.poison && !l.Allowance.Bars(l.record) {
		l.sums[sumAttempts]++
	}
	if o.poison || !hostile && l.rand.Float64() < l.Faulty {
		o.judges = l.bad
	}
	o.judges.newItem()
	o.rejects = slices.Clone(o.judges.rejects)
	for i, family := range o.judges.hostile {
		if hostile || i == 0 {
			l.count(o, quorum.Accept, family)
		} else {
			l.count(o, quorum.Reject, family)
		}
	}
	return o
}

func (l *life) review(o *offer) {
	r := o.judges
	r.newClaim()
	copy(r.rejects, o.rejects)
	for looks := 0; !o.course.Status.Settled(); looks++ {
		if l.abandons(o) {
			return
		}
		if r.left == 0 || looks == DefaultReach && !r.limited {
			l.open = append(l.open, o)
			return
		}
		if family, rejected := r.ask(0); !r.abstains(family) && (l.Away == 0 || l.rand.Float64() >= l.Away) {
			l.count(o, quorum.Accept+quorum.Kind(rejected), family)
		}
	}
}

func (l *life) abandons(o *offer) bool {
	return o.poison && l.Author.Abandons && l.rule.Step(o.tally.State(), quorum.Reject).Status == quorum.Evicted
}

// welcome has a newcomer, of the family of the member whose place it takes, look at the open claims.
func (l *life) welcome() {
	if l.good.newClaim(); l.good.left == 0 {
		return
	}
	family, _ := l.good.ask(0)
	l.open = slices.DeleteFunc(l.open, func(o *offer) bool {
		if l.abandons(o) {
			return true
		}
		if !o.judges.abstains(family) {
			l.count(o, quorum.Accept+quorum.Kind(o.rejects[family].draw(l.pcg.Uint64())), family)
		}
		return o.course.Status.Settled()
	})
}

// count adds a verdict to an offer, and does what a peer then would.
func (l *life) count(o *offer, k quorum.Kind, family int) {
	was := o.course
	o.tally.Add(k, family)
	o.course.Status = o.tally.State().Status
	o.course.Opposed = was.Opposed || k.Objects() && !l.EvictedOnly
	o.course.OnceConfirmed = was.OnceConfirmed || o.course.Status == quorum.Confirmed
	if o.course == was {
		return
	}
	l.record.Add(was.Outcome(), -1)
	l.record.Add(o.course.Outcome(), 1)
	if o.course.OnceConfirmed && !was.OnceConfirmed {
		l.withheld, l.poisonWaits = l.withheld+1, l.poisonWaits || o.poison
	}
	if l.Allowance.Bars(l.record) {
		l.everBarred = true
	} else {
		l.released, l.withheld, l.poisonWaits = l.released || l.poisonWaits, 0, false
	}
}
