package member

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/shared"
)

// Judge says who gave a verdict. The zero Judge is a person.
type Judge struct {
	Kind  string // person, command or model
	Model string
}

func judgeOf(who decide.Principal) Judge { return Judge{Kind: string(who.Role), Model: who.Model} }

// verdictKinds has no entry for a skip, which signs nothing.
var verdictKinds = map[gate.Verdict]endorse.VerdictKind{gate.Accept: endorse.Accept, gate.Reject: endorse.Reject}

// verdict signs nothing if this peer's voter already has that standing.
func (d *delivery) verdict(claim endorse.ID, kind endorse.VerdictKind, by Judge, reason string) error {
	if err := mayVote(d.me); err != nil {
		return err
	}
	at, err := d.tier.NextVerdictTime(claim, kind)
	if errors.Is(err, shared.ErrAlreadySigned) {
		return nil
	}
	if err != nil {
		return err
	}
	model := strings.ToValidUTF8(by.Model[:min(len(by.Model), endorse.MaxModel)], "")
	return d.sign(at, endorse.Verdict{Claim: claim, Kind: kind, Reviewer: cmp.Or(by.Kind, "person"), Model: model, Reason: reason}, nil)
}

// Accept signs an accept of a claim whose text this peer holds, and returns its whole id.
// Like every verdict it can be repeated, and cannot be lowered: see shared.ErrBelowStanding.
func (m *Member) Accept(claim string, by Judge) (string, error) {
	return m.judge(claim, endorse.Accept, by, "")
}

// Reject signs a reject.
func (m *Member) Reject(claim string, by Judge) (string, error) {
	return m.judge(claim, endorse.Reject, by, "")
}

// Dispute signs a dispute, which suspends a confirmed claim however many accepted it.
func (m *Member) Dispute(claim string, by Judge, reason string) (string, error) {
	if len(reason) > endorse.MaxReason || !utf8.ValidString(reason) {
		return "", fmt.Errorf("%w: a reason is UTF-8 text of at most %d bytes", ErrRefused, endorse.MaxReason)
	}
	return m.judge(claim, endorse.Dispute, by, reason)
}

// Withdraw makes this peer's voter count as nothing on a claim, for good.
func (m *Member) Withdraw(claim string) (string, error) {
	return m.judge(claim, endorse.Withdraw, Judge{}, "")
}

func (m *Member) judge(claim string, kind endorse.VerdictKind, by Judge, reason string) (id string, err error) {
	err = m.act(func(d *delivery) error {
		c, err := find(d.tier, claim)
		switch {
		case err != nil:
			return err
		case kind == endorse.Accept && !c.HasText:
			return fmt.Errorf("%w of %s, and cannot accept what it has not seen", shared.ErrNoContent, c.ID)
		case kind == endorse.Withdraw && c.Own == 0:
			return fmt.Errorf("%w: this peer has no verdict on %s to withdraw", ErrRefused, c.ID)
		}
		id = c.ID.String()
		return d.verdict(c.ID, kind, by, reason)
	})
	if err != nil {
		return "", err
	}
	return id, nil
}

// JudgeContent signs a verdict on the claim that content is fit for use, with no
// expiry, whether or not anybody has offered it. Only that claim's id is sent.
func (m *Member) JudgeContent(content endorse.ContentID, use string, kind endorse.VerdictKind, by Judge) (claim string, err error) {
	if err := endorse.CheckUse(use); err != nil {
		return "", err
	}
	id := endorse.Claim{Community: m.roster().Community(), Content: content, Use: use}.ID()
	if err := m.act(func(d *delivery) error { return d.verdict(id, kind, by, "") }); err != nil {
		return "", err
	}
	return id.String(), nil
}
