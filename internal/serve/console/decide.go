package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
)

func init() {
	form("decide", people.Reviewer, colleague.decide)
	form("undo", people.Reviewer, colleague.undo)
	page("decisions", "review", people.Reviewer, colleague.decisions)
	page("rest", "review", people.Reviewer, colleague.previewRest)
	form("rest", people.Reviewer, colleague.acceptRest)
}

const othersWanted = "Your accept is recorded. Policy wants other reviewers too."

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

func answerOf(verdict string) (keeper.Answer, error) {
	if id, ok := gate.Verdict(verdict).Replaces(); ok {
		return keeper.Answer{Verdict: gate.Accept, Replaces: id}, nil
	}
	if id, ok := gate.Verdict(verdict).Duplicates(); ok {
		return keeper.Answer{Verdict: gate.Reject, Duplicate: id}, nil
	}
	answer, ok := answers[verdict]
	if !ok {
		return answer, fmt.Errorf("%w: that is none of the pane's answers", gate.ErrInvalid)
	}
	return answer, nil
}

func (c colleague) decide(r *http.Request) (outcome, error) {
	id, block, at := r.PostFormValue("id"), r.PostFormValue("block"), sittingOf(r.Form)
	answer, err := answerOf(r.PostFormValue("verdict"))
	if err != nil {
		return outcome{}, err
	}
	pane, err := c.pane(id, block)
	switch given := c.answerTo(id+block, pane, err); {
	case given != nil && (err != nil || pane.Settled != ""):
		return outcome{}, stale{fmt.Sprintf("This was already %s, by %s. Your answer changed nothing.", given.State, given.By), at.Address("review")}
	case errors.Is(err, gate.ErrUnavailable) || errors.Is(err, gate.ErrNotFound):
		return outcome{}, stale{"This is gone: it was dismissed, rejected or revoked elsewhere, or has expired. Your answer changed nothing.", at.Address("review")}
	case err != nil:
		return outcome{}, err
	case pane.Settled != "":
		return outcome{}, stale{pane.Settled + " Your answer changed nothing.", at.Address("review")}
	case pane.Seal != r.PostFormValue("seal"):
		return outcome{}, stale{"This changed after it was shown, so nothing was decided. Please read it again.", at.Address("review", "id", id, "block", block, "then", at.Then)}
	}
	for i := range pane.Values {
		answer.Picks = append(answer.Picks, r.PostFormValue(fmt.Sprint("pick-", i)))
	}
	var j owner.Judgement
	if block == "" {
		j, err = c.Judge(pane.ID, answer)
	} else if j, err = c.judgeBlock(r, block, answer.Verdict); errors.Is(err, errShowFirst) {
		return outcome{Next: link("revoke", "target", block)}, nil
	}
	// What still waits is passed over, or it would come straight back.
	if still := j.State == string(gate.Waiting) || j.State == "skipped"; still && !owner.IsClaim(id) {
		at = at.skipping(cmp.Or(block, j.ID))
	} else {
		at.Done++
	}
	result := outcome{Message: describeJudgement(j), Next: at.Address("review")}
	if at.Then != "" {
		result.Next = link("text", "id", at.Then)
	}
	if answer.Duplicate != "" {
		result.Message = "Marked as a duplicate."
	} else if j.Reason != "" {
		result.Warnings = []string{capital(j.Reason) + "."}
	}
	return result, err
}

func describeJudgement(j owner.Judgement) string {
	switch {
	case j.State == string(gate.Waiting):
		return othersWanted
	case j.Shared:
		return "Accepted, and offered to the community."
	case len(j.Revoked) > 0:
		return fmt.Sprintf("%s. That revoked %s.", capital(j.State), count(len(j.Revoked), "trusted block"))
	}
	return capital(j.State) + "."
}

var errShowFirst = errors.New("more would be revoked than the pane showed")

// judgeBlock answers for a quarantined block that nobody asked about.
func (c colleague) judgeBlock(r *http.Request, block string, verdict gate.Verdict) (owner.Judgement, error) {
	switch verdict {
	case gate.Accept:
		done, err := c.Confirm(block)
		return owner.Judgement{State: string(done.State)}, err
	case gate.Reject:
		preview, err := c.PreviewRevoke(keeper.Target{Name: block})
		if len(preview.Invalidated)+len(preview.Quarantined)+len(preview.Claims) > 1 {
			return owner.Judgement{}, errShowFirst
		} else if err == nil {
			_, err = c.Revoke(r.Context(), keeper.Target{Name: block})
		}
		return owner.Judgement{State: string(gate.Rejected)}, err
	}
	return owner.Judgement{State: "skipped"}, nil
}

func (c colleague) undo(r *http.Request) (outcome, error) {
	again, err := c.Undo(number(r.PostForm, "answer"))
	at, key := sittingOf(r.Form), "block"
	if at.Done = max(at.Done-1, 0); owner.IsPane(again) {
		key = "id"
	}
	return outcome{Message: "Undone. It waits again.", Next: at.Address("review", key, again)}, err
}

type decisionsPage struct{ Recent []keeper.Answered }

func (decisionsPage) PageTitle() string { return "Recent decisions" }

func (c colleague) decisions(url.Values) (any, error) {
	recent, err := c.Answers("", 0)
	return decisionsPage{recent}, err
}

type restPage struct {
	sitting
	owner.Rest
	Changes keeper.Changes
	// Listed are the documents that are not simply new, and then as many others as a page has room for.
	Listed []keeper.Waiting
	Seal   string
}

func (p restPage) PageTitle() string { return "Accept the rest of " + p.Source }

func (c colleague) previewRest(query url.Values) (any, error) { return c.restOf(sittingOf(query)) }

func (c colleague) restOf(at sitting) (restPage, error) {
	if strings.TrimSpace(at.Source) == "" {
		return restPage{}, fmt.Errorf("%w: name a source", gate.ErrInvalid)
	}
	rest, err := c.PreviewRest(at.Source, at.Namespace, at.Skipped)
	p := restPage{sitting: at, Rest: rest, Seal: seal(rest)}
	for _, d := range rest.Documents {
		if p.Changes.Count(d.Change); d.Change != gate.NewDocument || p.Changes.New <= pageRows {
			p.Listed = append(p.Listed, d)
		}
	}
	return p, err
}

func (c colleague) acceptRest(r *http.Request) (outcome, error) {
	p, err := c.restOf(sittingOf(r.Form))
	if err != nil {
		return outcome{}, err
	} else if p.Seal != r.PostFormValue("seal") {
		return outcome{}, stale{"What waits has changed since it was shown, so nothing was accepted.", p.Address("rest")}
	}
	accepted, err := c.AcceptRest(p.Rest)
	p.Done += accepted
	result := outcome{Message: fmt.Sprintf("Accepted %d.", accepted), Next: p.Address("review")}
	if left := len(p.Documents) + len(p.Blocks) - accepted; left > 0 {
		result.Warnings = []string{fmt.Sprintf("Not accepted: %d, which each need a look of their own, or another reviewer's.", left)}
	}
	return result, err
}
