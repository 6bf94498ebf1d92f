package lab

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/internal/wait"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

// A cast is a hub, and voters to act out the simulator's claims.
type cast struct {
	*Lab
	families [][]*Peer
}

// A scene is one claim. Its Status is the one that peers should end with.
type scene struct {
	sim.Claim
	text      string
	id        string
	delivered []dated // in the order of their dates
	withheld  []dated
	seen      string // its status on the last peer
}

// dated is a verdict whose date lies between two times.
type dated struct {
	by       *Peer
	kind     quorum.Kind
	from, to endorse.Time
}

// pause parts one verdict's date from the next, even in virtual time, and leaves room to date others between.
const pause = time.Millisecond

func (c *cast) play(ctx context.Context, s *scene) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	offered := endorse.TimeOf(time.Now())
	if s.id, err = c.Peers[0].share(ctx, s.text); err != nil {
		return err
	}
	rng, unasked := dice(c.config.Seed, "order", s.text), make([][]*Peer, len(c.families))
	for g, family := range c.families {
		for _, i := range rng.Perm(len(family)) {
			unasked[g] = append(unasked[g], family[i])
		}
	}
	for _, act := range s.Acts {
		if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
		v := dated{by: unasked[act.Family][0], kind: act.Kind, from: endorse.TimeOf(time.Now())}
		unasked[act.Family] = unasked[act.Family][1:]
		at := max(0, len(s.delivered)-act.Back)
		switch {
		case act.Hidden:
			v.to, s.withheld = v.from, append(s.withheld, v)
			continue
		case at < len(s.delivered):
			after := offered
			if at > 0 {
				after = s.delivered[at-1].to
			}
			v.from = (after + s.delivered[at].from) / 2
			v.to, err = v.from, v.by.signAt(ctx, s.text, v)
		case act.Hostile:
			err = v.by.prejudge(ctx, s.text, endorse.VerdictKind(v.kind))
		default:
			err = v.by.judge(ctx, s.id, endorse.VerdictKind(v.kind))
		}
		if err != nil {
			return err
		}
		if v.to == 0 {
			v.to = endorse.TimeOf(time.Now())
		}
		s.delivered = slices.Insert(s.delivered, at, v)
	}
	return nil
}

// signAt signs a verdict with a date in the past, which no command would. Others get it when they catch up.
func (p *Peer) signAt(ctx context.Context, text string, v dated) error {
	return p.when(ctx, func(m *member.Member) error {
		tier, err := m.Tier()
		if err != nil {
			return err
		}
		claim := endorse.Claim{Community: tier.Roster().Community(), Content: endorse.ContentIDOf([]byte(text)), Use: endorse.UseRead}
		record, err := endorse.Sign(p.Key, claim.Community, v.from, endorse.Verdict{Claim: claim.ID(), Kind: endorse.VerdictKind(v.kind), Reviewer: simulated.Kind, Model: simulated.Model})
		if err != nil {
			return err
		}
		results, err := tier.Ingest([]shared.Item{{Record: record}})
		if err != nil {
			return err
		}
		return results[0].Err
	})
}

// deliver hands over the verdicts that were withheld, with the dates that they would have had.
func (c *cast) deliver(ctx context.Context, scenes []*scene) (err error) {
	for _, s := range scenes {
		for _, v := range s.withheld {
			err = errors.Join(err, v.by.signAt(ctx, s.text, v))
		}
		var all []quorum.Verdict
		for _, v := range slices.Concat(s.delivered, s.withheld) {
			all = append(all, quorum.Verdict{Time: int64(v.from), Voter: v.by.Name, Family: v.by.config.Seat.Family, Kind: v.kind})
		}
		s.Status = c.config.Rule.Status(all)
	}
	return err
}

// observe waits until the peers agree, and counts the statuses on any of them that are not as they should be.
func (c *cast) observe(ctx context.Context, scenes []*scene) (dissents int, err error) {
	if err := c.Converge(ctx); err != nil {
		return 0, err
	}
	for _, p := range c.Peers {
		for _, s := range scenes {
			claim, err := p.Claim(s.id)
			if err != nil {
				return 0, err
			}
			if s.seen = claim.Status; s.seen != s.Status.String() {
				dissents++
			}
		}
	}
	return dissents, nil
}
