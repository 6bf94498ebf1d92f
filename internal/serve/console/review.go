package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/tiers"
)

const othersWanted = "Your accept is recorded. Policy wants other reviewers too."

var errAllReviewed = errors.New("nothing from this source is left to review")

type reviewPage struct {
	Queue []gate.Pane
	// Pane is nil if nothing waits.
	Pane *gate.Pane
	// Block is set instead of the pane's id when the owner reviews a quarantined block unasked.
	Block string
	Seal  string
	// Settled says what became of the pane, if it no longer waits.
	Settled string
	// Self is this page's own address, so that a live update asks about the same pane.
	Self string
}

// review shows one pane: a request, display or claim by its id, a block, or else the most urgent.
func (u user) review(query url.Values) (any, error) {
	queue, err := u.Queue(queueRows)
	if err != nil {
		return nil, err
	}
	p := reviewPage{Queue: queue, Block: query.Get("block")}
	// Finding a source's next block can pass many confirmed ones, so it is done only on request.
	if source := query.Get("source"); source != "" {
		if p.Block, err = u.NextUnconfirmed(source, 0); err != nil || p.Block == "" {
			return nil, cmp.Or(err, errAllReviewed)
		}
	}
	id := query.Get("id")
	if id == "" && p.Block == "" {
		if len(queue) == 0 {
			return p, nil
		}
		id = queue[0].ID
	}
	pane, settled, err := u.pane(id, p.Block)
	p.Pane, p.Settled, p.Seal, p.Self = &pane, settled, sealPane(pane), link("review", "id", pane.ID, "block", p.Block)
	return p, err
}

// pane returns a pane, and what became of it if it no longer waits.
func (u user) pane(id, block string) (pane gate.Pane, settled string, err error) {
	if block != "" {
		if pane, err = u.PaneFor(block, tiers.Read); err != nil {
			return pane, "", err
		}
		confirmed, err := u.Confirmed(block, tiers.Read)
		if confirmed {
			settled = "This block was already confirmed, in another tab or by someone else."
		}
		return pane, settled, err
	}
	if pane, err = u.Pane(id); err != nil {
		return pane, "", err
	}
	if owner.IsClaim(id) {
		claim, err := u.Claim(id)
		if claim.Own != "" {
			settled = fmt.Sprintf("This peer has already given its verdict on this claim: %s.", claim.Own)
		}
		return pane, settled, err
	}
	if pane.State == gate.Expired {
		settled = "This request has expired."
	} else if pane.State != gate.Waiting {
		settled = fmt.Sprintf("This request was already %s, in another tab or by someone else.", pane.State)
	}
	return pane, settled, nil
}

// sealPane covers all that a verdict is about, and leaves out what may change meanwhile without mattering.
func sealPane(pane gate.Pane) string {
	displayed := []any{pane.ID, pane.Kind, pane.Call, pane.Replaces, pane.Shared, pane.High, pane.Dispute}
	for _, v := range pane.Values {
		displayed = append(displayed, v.Use)
		for _, candidate := range v.Candidates {
			displayed = append(displayed, candidate.Block, candidate.Text, candidate.Warnings)
			for _, rival := range candidate.Conflicts {
				displayed = append(displayed, rival.Text)
			}
		}
	}
	return seal(displayed...)
}

func (u user) decide(r *http.Request) (outcome, error) {
	id, block, verdict := r.PostFormValue("id"), r.PostFormValue("block"), gate.Verdict(r.PostFormValue("verdict"))
	if !slices.Contains([]gate.Verdict{gate.Accept, gate.Reject, gate.Skip}, verdict) {
		return outcome{}, fmt.Errorf("%w: a verdict is accept, reject or skip", gate.ErrInvalid)
	}
	pane, settled, err := u.pane(id, block)
	switch {
	case errors.Is(err, gate.ErrUnavailable) || errors.Is(err, gate.ErrNotFound):
		return outcome{}, stale{"This is gone: it was dismissed, rejected or revoked elsewhere, or has expired. Your answer changed nothing.", "review"}
	case err != nil:
		return outcome{}, err
	case settled != "":
		return outcome{}, stale{settled + " Your answer changed nothing.", "review"}
	case sealPane(pane) != r.PostFormValue("seal"):
		return outcome{}, stale{"This changed after it was shown, so nothing was decided. Please read it again.", link("review", "id", id, "block", block)}
	case block != "":
		return u.decideBlock(r, pane, verdict)
	}
	next, err := u.after(pane.ID)
	if err != nil {
		return outcome{}, err
	}
	var picks []string
	for i := range pane.Values {
		picks = append(picks, r.PostFormValue(fmt.Sprint("pick-", i)))
	}
	judgement, err := u.Judge(pane.ID, verdict, picks...)
	if judgement.State == string(gate.Waiting) {
		return outcome{Message: othersWanted, Next: next}, err
	}
	return outcome{Message: capital(judgement.State) + ".", Next: next}, err
}

// after returns the address of the pane that follows id in the queue, so that a skip moves on.
func (u user) after(id string) (string, error) {
	const horizon = 200
	queue, err := u.Queue(horizon)
	if i := slices.IndexFunc(queue, func(p gate.Pane) bool { return p.ID == id }); i >= 0 && i+1 < len(queue) {
		return link("review", "id", queue[i+1].ID), err
	}
	return "review", err
}

// decideBlock answers for a quarantined block, and moves on to the next of its source.
func (u user) decideBlock(r *http.Request, pane gate.Pane, verdict gate.Verdict) (result outcome, err error) {
	shown, err := u.Show(pane.Values[0].Candidates[0].Block)
	if err != nil {
		return outcome{}, err
	}
	switch result.Message = "Skipped."; verdict {
	case gate.Accept:
		var outcomes []gate.Outcome
		if outcomes, err = u.Confirm(tiers.Read, shown.ID); err == nil && outcomes[0].State == gate.Waiting {
			result.Message = othersWanted
		} else {
			result.Message = "Confirmed."
		}
	case gate.Reject:
		// Revoking takes descendants too and can sign a reject, and those have not been shown.
		var preview gate.Revocation
		if preview, err = u.PreviewRevoke(shown.ID); len(preview.Invalidated)+len(preview.Quarantined)+len(preview.Claims) > 1 {
			return outcome{Next: link("revoke", "target", shown.ID)}, err
		} else if err == nil {
			_, err = u.Revoke(r.Context(), shown.ID)
			result.Message = "Rejected."
		}
	}
	if err != nil {
		return outcome{}, err
	}
	result.Next, err = u.nextUnconfirmed(shown.Sources[0], shown.Seq)
	return result, err
}

// nextUnconfirmed returns the address of a source's next block to review, or of the source if there is none.
func (u user) nextUnconfirmed(source string, after uint64) (string, error) {
	block, err := u.NextUnconfirmed(source, after)
	if block == "" {
		return link("memory", "source", source), err
	}
	return link("review", "block", block), err
}
