package member

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/shared"
)

// Consume signs and sends what a decision at the gate calls for. It is safe to
// repeat, and returns an error only if trying again may help.
func (m *Member) Consume(e keeper.Event) error {
	err := m.consume(e)
	is := func(target error) bool { return errors.Is(err, target) }
	switch {
	case slices.ContainsFunc([]error{ErrNoCommunity, ErrNoVote, shared.ErrBelowStanding, endorse.ErrUse}, is):
		return nil
	case slices.ContainsFunc([]error{ErrRemoved, ErrSecrets, ErrRefused, shared.ErrUnknownClaim}, is):
		m.log.Warn("a decision at the gate was not sent to the community", "reason", err)
		return nil
	}
	return err
}

func (m *Member) consume(e keeper.Event) (err error) {
	if e.Community != "" && e.Community != m.roster().Community().String() {
		return fmt.Errorf("%w: it was for another community, %s", ErrRefused, e.Community)
	}
	switch by := judgeOf(e.By); e.Kind {
	case keeper.Judged:
		content, malformed := endorse.ParseContentID(e.Content)
		if malformed != nil {
			return fmt.Errorf("%w: %w", ErrRefused, malformed)
		}
		_, err = m.JudgeContent(content, e.Use, verdictKinds[e.Verdict], by)
	case keeper.Offered:
		err = m.offered(e)
	case keeper.Disputed:
		_, err = m.Dispute(e.Claim, by, reasonOf(e))
	case keeper.Revoked:
		err = m.revoked(e.Claim, by)
	case keeper.Superseded:
		err = m.superseded(e.Claim, by)
	default:
		err = fmt.Errorf("%w: %q is no kind of event", ErrRefused, e.Kind)
	}
	return err
}

// offered shares a lesson. Only a person can let a secret go, having seen it
// pointed out on the pane, or bring back what this peer has retracted.
func (m *Member) offered(e keeper.Event) (err error) {
	d := Draft{Text: e.Text, Use: e.Use, Replaces: e.Claim, Expires: e.Expires, By: judgeOf(e.By), AllowSecrets: e.By.IsPerson()}
	if e.By.IsPerson() && e.Claim == "" {
		if d, err = m.renew(d); err != nil {
			return err
		}
	}
	if rival, err := m.rivalCorrection(d); rival && !e.By.IsPerson() || err != nil {
		return err
	}
	_, err = m.Share(d)
	return err
}

// rivalCorrection reports whether another correction of the claim that d replaces is on its way. When a fact changes, many agents notice at once.
func (m *Member) rivalCorrection(d Draft) (bool, error) {
	tier, err := m.Tier()
	if err != nil || d.Replaces == "" {
		return false, err
	}
	terms, err := m.terms(tier, d)
	if err != nil {
		return false, err
	}
	other, err := tier.Correction(terms.Replaces)
	return !other.IsZero() && other != terms.ID(), err
}

// reasonOf cuts a flag's reason to fit. It sends a secret only on a person's word.
func reasonOf(e keeper.Event) string {
	if !e.By.IsPerson() && len(visible.Secrets(e.Text)) > 0 {
		return ""
	}
	return strings.ToValidUTF8(e.Text[:min(len(e.Text), endorse.MaxReason)], "")
}
