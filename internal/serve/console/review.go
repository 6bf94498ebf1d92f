package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/tiers"
)

func init() {
	page("review", "review", people.Owner, user.review)
	form("decide", people.Owner, user.decide)
}

const othersWanted = "Your accept is recorded. Policy wants other reviewers too."

var errAllReviewed = errors.New("nothing from this source is left to review")

type reviewPage struct {
	Queue, Expired []gate.Pane
	// Pane is nil if nothing waits.
	Pane *gate.Pane
	// Block is set instead of the pane's id when the owner reviews a quarantined block unasked.
	Block string
	Seal  string
	// Settled says what became of the pane, if it no longer waits.
	Settled string
	// Caution says what an accept would undo.
	Caution string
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
	if p.Expired, err = u.Expired(queueRows); err != nil {
		return nil, err
	}
	id := query.Get("id")
	if source := query.Get("source"); source != "" {
		if id, p.Block, err = u.firstOf(source); err != nil {
			return nil, err
		}
	}
	if id == "" && p.Block == "" {
		if len(queue) == 0 {
			return p, nil
		}
		id = queue[0].ID
	}
	pane, err := u.pane(id, p.Block)
	p.Pane, p.Settled, p.Caution, p.Seal = &pane.Pane, pane.settled, pane.caution, pane.seal
	p.Self = link("review", "id", pane.ID, "block", p.Block)
	return p, err
}

// firstOf returns a source's first waiting document or, if it has none, its first unconfirmed block.
// Finding that can pass many confirmed ones, so it is done only on request.
func (u user) firstOf(source string) (id, block string, err error) {
	documents, err := u.DocumentPanes(source, 1)
	if err != nil {
		return "", "", err
	} else if len(documents) > 0 {
		return documents[0].ID, "", nil
	}
	if block, err = u.NextUnconfirmed(source, 0); block == "" {
		err = cmp.Or(err, errAllReviewed)
	}
	return "", block, err
}

// A sealedPane is a pane as it stands now.
type sealedPane struct {
	gate.Pane
	seal string
	// settled says what became of it, if it can no longer be answered.
	settled string
	// caution says what an accept would undo.
	caution string
}

func (u user) pane(id, block string) (sealedPane, error) {
	if block != "" {
		return u.blockPane(block)
	}
	pane, err := u.Pane(id)
	p := sealedPane{Pane: pane, seal: seal(owner.AtStake(pane)...)}
	switch {
	case err != nil:
	case owner.IsClaim(id):
		claim, err := u.Claim(id)
		if claim.Own != "" {
			p.settled = fmt.Sprintf("This peer has already given its verdict on this claim: %s.", claim.Own)
		}
		return p, err
	case pane.State == gate.Rejected && pane.Kind == gate.KindDocument:
		p.caution = "This version was rejected. An accept lifts that."
	case pane.State == gate.Expired && pane.Kind == gate.KindCall:
		p.settled = "This request has expired."
	case pane.State == gate.Expired:
		p.caution = "This request has expired. An accept revives it, unless an agent was waiting for the answer."
	case pane.State != gate.Waiting:
		p.settled = fmt.Sprintf("This request was already %s, in another tab or by someone else.", pane.State)
	}
	return p, err
}

// blockPane seals the block's status too: an accept would undo a superseding that the pane did not show.
func (u user) blockPane(block string) (sealedPane, error) {
	pane, err := u.PaneFor(block, tiers.Read)
	if err != nil {
		return sealedPane{}, err
	}
	shown, err := u.Show(block)
	if err != nil {
		return sealedPane{}, err
	}
	p := sealedPane{Pane: pane, seal: seal(owner.AtStake(pane), shown.Status)}
	switch shown.Status {
	case tiers.Invalid:
		p.caution = "This block was revoked. An accept lifts that."
	case tiers.Rejected, tiers.Superseded:
		p.caution = fmt.Sprintf("This block was %s. An accept lifts that.", shown.Status)
	}
	confirmed, err := u.Confirmed(block, tiers.Read)
	if confirmed {
		p.settled = "This block was already confirmed, in another tab or by someone else."
	}
	return p, err
}

// answers holds what each of a pane's buttons means.
var answers = map[string]keeper.Answer{
	"accept": {Verdict: gate.Accept},
	"once":   {Verdict: gate.Accept, Extent: gate.Once},
	"task":   {Verdict: gate.Accept, Extent: gate.ForTask},
	"always": {Verdict: gate.Accept, Extent: gate.Always},
	"share":  {Verdict: gate.Accept, Share: true},
	"reject": {Verdict: gate.Reject},
	"skip":   {Verdict: gate.Skip},
}

func (u user) decide(r *http.Request) (outcome, error) {
	id, block := r.PostFormValue("id"), r.PostFormValue("block")
	answer, ok := answers[r.PostFormValue("verdict")]
	if !ok {
		return outcome{}, fmt.Errorf("%w: a verdict is accept, once, task, always, share, reject or skip", gate.ErrInvalid)
	}
	pane, err := u.pane(id, block)
	switch {
	case errors.Is(err, gate.ErrUnavailable) || errors.Is(err, gate.ErrNotFound):
		return outcome{}, stale{"This is gone: it was dismissed, rejected or revoked elsewhere, or has expired. Your answer changed nothing.", "review"}
	case err != nil:
		return outcome{}, err
	case pane.settled != "":
		return outcome{}, stale{pane.settled + " Your answer changed nothing.", "review"}
	case pane.seal != r.PostFormValue("seal"):
		return outcome{}, stale{"This changed after it was shown, so nothing was decided. Please read it again.", link("review", "id", id, "block", block)}
	case block != "":
		return u.decideBlock(r, pane.Pane, answer.Verdict)
	}
	next, err := u.after(pane.Pane)
	if err != nil {
		return outcome{}, err
	}
	for i := range pane.Values {
		answer.Picks = append(answer.Picks, r.PostFormValue(fmt.Sprint("pick-", i)))
	}
	judgement, err := u.Judge(pane.ID, answer)
	return outcome{Message: describeJudgement(judgement), Next: next}, err
}

func describeJudgement(j owner.Judgement) string {
	switch {
	case j.State == string(gate.Waiting):
		return othersWanted
	case j.Shared:
		return "Accepted, and offered to the community."
	case len(j.Revoked) > 0:
		return fmt.Sprintf("Rejected. That revoked %s with the same text.", count(len(j.Revoked), "trusted block"))
	}
	return capital(j.State) + "."
}

// after returns the address of the pane that follows one in the queue, or a document in its source, so that a skip moves on.
func (u user) after(pane gate.Pane) (string, error) {
	const horizon = 200
	queue, err := u.Queue(horizon)
	if pane.Kind == gate.KindDocument && err == nil {
		source, alone := pane.Values[0].Candidates[0].Sources[0], !slices.ContainsFunc(queue, func(p gate.Pane) bool { return p.ID != pane.ID })
		if queue, err = u.DocumentPanes(source, horizon); alone && len(queue) <= 1 {
			return link("memory", "source", source), err
		}
	}
	if i := slices.IndexFunc(queue, func(p gate.Pane) bool { return p.ID == pane.ID }); i >= 0 && i+1 < len(queue) {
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
		var done gate.Outcome
		if done, err = u.Confirm(tiers.Read, shown.ID); done.State == gate.Waiting {
			result.Message = othersWanted
		} else {
			result.Message = "Confirmed."
		}
	case gate.Reject:
		// Revoking takes descendants too and can sign a reject, and those have not been shown.
		var preview gate.Revocation
		if preview, err = u.PreviewRevoke(keeper.Target{Name: shown.ID}); len(preview.Invalidated)+len(preview.Quarantined)+len(preview.Claims) > 1 {
			return outcome{Next: link("revoke", "target", shown.ID)}, err
		} else if err == nil {
			_, err = u.Revoke(r.Context(), keeper.Target{Name: shown.ID})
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
