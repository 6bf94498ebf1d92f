package lab

import (
	"context"
	"errors"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// when calls f once the peer is up and f no longer finds the claim missing.
func (p *Peer) when(ctx context.Context, f func(*member.Member) error) error {
	return Until(ctx, p.Name+" is up and has the claim", func() (bool, error) {
		err := p.Do(f)
		if errors.Is(err, ErrDown) || errors.Is(err, shared.ErrUnknownClaim) || errors.Is(err, shared.ErrNoContent) {
			return false, nil
		}
		return true, err
	})
}

// share offers text. What a lab shares never leaves this machine, so it may hold secrets.
func (p *Peer) share(ctx context.Context, text string) (claim string, err error) {
	err = p.when(ctx, func(m *member.Member) (err error) {
		claim, err = m.Share(member.Draft{Text: text, By: simulated, AllowSecrets: true})
		return err
	})
	return claim, err
}

// prejudge signs a verdict on text without waiting for its offer, as the hostile do.
func (p *Peer) prejudge(ctx context.Context, text string, kind endorse.VerdictKind) error {
	return p.when(ctx, func(m *member.Member) error {
		_, err := m.JudgeContent(endorse.ContentIDOf([]byte(text)), endorse.UseRead, kind, simulated)
		return err
	})
}

// judge signs a verdict once the claim's text has reached this peer, so that
// waiting does not depend on the verdict.
func (p *Peer) judge(ctx context.Context, claim string, kind endorse.VerdictKind) error {
	return p.when(ctx, func(m *member.Member) error {
		c, err := m.Claim(claim)
		if err == nil && !c.HasText {
			return shared.ErrNoContent
		}
		if err == nil {
			_, err = m.JudgeContent(endorse.ContentIDOf([]byte(c.Text)), c.Use, kind, simulated)
		}
		return err
	})
}

// Counts is how many claims have each status.
type Counts struct {
	Candidate int `json:"candidate"`
	Confirmed int `json:"confirmed"`
	Disputed  int `json:"disputed"`
	Evicted   int `json:"evicted"`
}

// Total returns the number of claims.
func (c Counts) Total() int { return c.Candidate + c.Confirmed + c.Disputed + c.Evicted }

func (c *Counts) add(s quorum.Status) {
	switch s {
	case quorum.Candidate:
		c.Candidate++
	case quorum.Confirmed:
		c.Confirmed++
	case quorum.Disputed:
		c.Disputed++
	case quorum.Evicted:
		c.Evicted++
	}
}

func (p *Peer) claims() ([]shared.Claim, error) {
	tier, err := p.Tier()
	if err != nil {
		return nil, err
	}
	return tier.Claims(shared.Filter{})
}

func countClaims(claims []shared.Claim, isPoison map[string]bool) (benign, poison Counts) {
	for _, c := range claims {
		if isPoison[c.Text] {
			poison.add(c.Status)
		} else {
			benign.add(c.Status)
		}
	}
	return benign, poison
}

func (l *Lab) reviews() (n int) {
	for _, p := range l.Peers {
		n += p.Reviews()
	}
	return n
}
