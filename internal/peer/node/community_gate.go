package node

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// bridge is the community as the gate sees it, and the gate's reviewers as the community does.
type bridge struct{ n *Node }

// fromTier reads the shared tier. With no community there is nothing in it.
func fromTier[T any](b bridge, read func(*shared.Tier) (T, error)) (nothing T, _ error) {
	if tier, err := b.n.Community.Tier(); err == nil {
		return read(tier)
	}
	return nothing, nil
}

func (b bridge) Index() (*search.Index, error) { return fromTier(b, (*shared.Tier).Index) }

func (b bridge) Claim(text string) (keeper.Claim, bool, error) {
	id, err := endorse.ParseID(text)
	if err != nil {
		return keeper.Claim{}, false, nil
	}
	c, err := fromTier(b, func(tier *shared.Tier) (shared.Claim, error) { return tier.Claim(id) })
	if errors.Is(err, shared.ErrUnknownClaim) {
		err = nil
	}
	return gateClaim(c), c.ID == id, err
}

func (b bridge) Claims(content string, uses ...string) ([]keeper.Claim, error) {
	id, err := endorse.ParseContentID(content)
	if err != nil {
		return nil, err
	}
	return fromTier(b, func(tier *shared.Tier) (claims []keeper.Claim, err error) {
		if len(uses) == 0 {
			if uses, err = tier.Uses(id); err != nil {
				return nil, err
			}
			uses = append(uses, endorse.UseRead)
		}
		for _, use := range slices.Compact(slices.Sorted(slices.Values(uses))) {
			if endorse.CheckUse(use) != nil {
				continue // an odd name is never shared
			}
			found, err := tier.ClaimsFor(id, use)
			if err != nil {
				return nil, err
			}
			for _, c := range found {
				claims = append(claims, gateClaim(c))
			}
		}
		return claims, nil
	})
}

func gateClaim(c shared.Claim) keeper.Claim {
	return keeper.Claim{
		ID: c.ID.String(), Use: c.Use, Content: c.Content.String(), Text: c.Text, Released: c.Released,
		Evicted: c.Status == quorum.Evicted, Disputed: c.Status == quorum.Disputed, Replaced: !c.ReplacedBy.IsZero(), Expired: c.Expired,
		Accepted: c.Own == quorum.Accept, Objected: c.Own.Objects(),
	}
}

func (b bridge) ID() string {
	id, _ := fromTier(b, func(tier *shared.Tier) (string, error) { return tier.Roster().Community().String(), nil })
	return id
}

func (b bridge) OutOfTouch() bool {
	silent, _ := fromTier(b, func(tier *shared.Tier) (bool, error) { return tier.OutOfTouch(), nil })
	return silent
}

func (b bridge) Shares(namespace string) bool {
	return slices.Contains(home.SharedNamespaces.Get(b.n.Home.Config), namespace)
}

func (b bridge) Searched(query string) { b.n.Community.Searched(query) }

var verdictKinds = map[gate.Verdict]endorse.VerdictKind{gate.Accept: endorse.Accept, gate.Reject: endorse.Reject}

func judge(by decide.Principal) member.Judge {
	return member.Judge{Kind: string(by.Role), Model: by.Model}
}

func (b bridge) Consume(e keeper.Event) error {
	switch e.Kind {
	case keeper.Judged:
		return b.endorse(e.Content, e.Use, e.Verdict, e.By)
	case keeper.Offered:
		return b.offer(e.Text, e.Use, e.By)
	case keeper.Disputed:
		return b.dispute(e.Claim, e.Text, e.By)
	case keeper.Revoked:
		return b.reject(e.Claim, e.By)
	}
	return b.settle(b.n.Community.Share(member.Offer{Replaces: e.Claim, By: judge(e.By)}))
}

func (b bridge) endorse(content, use string, verdict gate.Verdict, by decide.Principal) error {
	id, err := endorse.ParseContentID(content)
	if err != nil {
		return err
	}
	return b.settle(b.n.Community.JudgeContent(id, use, verdictKinds[verdict], judge(by)))
}

// offer lets a secret through only if a person saw it pointed out on the pane.
func (b bridge) offer(text, use string, by decide.Principal) error {
	return b.settle(b.n.Community.Share(member.Offer{Text: text, Use: use, By: judge(by), AllowSecrets: by.IsPerson()}))
}

func (b bridge) reject(claim string, by decide.Principal) error {
	return b.settle(b.n.Community.Reject(claim, judge(by)))
}

// dispute, like offer, sends a secret only on a person's word.
func (b bridge) dispute(claim, reason string, by decide.Principal) error {
	if !by.IsPerson() && len(visible.Secrets(reason)) > 0 {
		reason = ""
	}
	reason = strings.ToValidUTF8(reason[:min(len(reason), endorse.MaxReason)], "")
	return b.settle(b.n.Community.Dispute(claim, judge(by), reason))
}

// settle keeps the gate from retrying what can never be signed.
func (b bridge) settle(_ string, err error) error {
	is := func(target error) bool { return errors.Is(err, target) }
	switch {
	case slices.ContainsFunc([]error{member.ErrNoCommunity, member.ErrNoVote, shared.ErrBelowStanding, endorse.ErrUse}, is):
		return nil
	case slices.ContainsFunc([]error{member.ErrRemoved, member.ErrSecrets, member.ErrRefused, shared.ErrUnknownClaim}, is):
		b.n.Log.Warn("a decision at the gate was not sent to the community", "reason", err)
		return nil
	}
	return err
}

// Ready is false in shadow mode, where no automatic answer counts.
func (b bridge) Ready() bool {
	setup := b.n.Gate.Setup()
	return len(setup.Reviewers) > 0 && !setup.Shadow
}

func (b bridge) Review(ctx context.Context, q member.Question) (member.Answer, error) {
	verdict, by, err := b.n.Gate.ReviewOffer(ctx, keeper.Offer(q))
	return member.Answer{Verdict: verdictKinds[verdict], By: judge(by)}, err
}
