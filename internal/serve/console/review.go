package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/tiers"
)

func init() { page("review", "review", people.Reviewer, colleague.review) }

// A sitting is where a person is in a run of answers. The address carries it from pane to pane.
type sitting struct {
	// Source is the one whose documents are being gone through, within a Namespace if that is set.
	Source, Namespace string
	// Done counts the answers so far.
	Done    int
	Skipped []string
	// Saved are the panes of what the person has just uploaded, which come before the source's others.
	Saved []string
	// Then is the text to go back to after this one pane.
	Then string
}

func sittingOf(form url.Values) sitting {
	saved := strings.Fields(form.Get("saved"))
	return sitting{form.Get("source"), form.Get("namespace"), int(min(number(form, "done"), 1<<30)), strings.Fields(form.Get("skipped")), saved[:min(len(saved), maxSkipped)], form.Get("then")}
}

// Address is that of a page within the sitting, given some more keys and values.
func (s sitting) Address(page string, pairs ...any) string {
	if s.Done > 0 {
		pairs = append(pairs, "done", s.Done)
	}
	return link(page, append(pairs, "source", s.Source, "namespace", s.Namespace, "skipped", strings.Join(s.Skipped, " "), "saved", strings.Join(s.Saved, " "))...)
}

func (s sitting) skipping(id string) sitting {
	s.Skipped = append(s.Skipped[max(len(s.Skipped)-maxSkipped+1, 0):], id)
	return s
}

type reviewPage struct {
	sitting
	// Queue is the start of what waits, and Left counts all of it, or AtLeast so much.
	Queue, Expired []gate.Pane
	Left           int
	AtLeast        bool
	// Rest means that the source has more than this pane.
	Rest   bool
	Recent []keeper.Answered
	// Sources are those to go through, unless this is a sitting on one.
	Sources []string
	// Pane is nil if nothing waits.
	Pane *sealedPane
	// Answered is what became of a pane that no longer waits, if a person answered it here.
	Answered *keeper.Answered
	Person   string
	// Self is this page's own address, so that a live update asks about the same pane.
	Self string
}

// review shows one pane: a request, display, version or claim by its id, a block, or else the most urgent.
func (c colleague) review(query url.Values) (_ any, err error) {
	p := reviewPage{sitting: sittingOf(query), Person: c.Person().Name}
	firstBlock, err := c.fillQueue(&p)
	if err != nil {
		return nil, err
	}
	if p.Expired, err = c.Expired(queueRows); err != nil {
		return nil, err
	}
	if p.Recent, err = c.Answers("", recentRows); err != nil {
		return nil, err
	}
	id, block := query.Get("id"), query.Get("block")
	switch {
	case id != "" || block != "":
	case len(p.Queue) > 0:
		id = p.Queue[0].ID
	case firstBlock != "":
		block = firstBlock
	default:
		return p, nil
	}
	pane, err := c.pane(id, block)
	if p.Answered = c.answerTo(id+block, pane, err); p.Answered != nil && err != nil {
		return p, nil
	}
	p.Pane, p.Self = &pane, p.Address("review", "id", pane.ID, "block", block, "then", p.Then)
	return p, err
}

// fillQueue lists what is next. Within a source that is its documents, after any call that an agent is waiting on.
func (c colleague) fillQueue(p *reviewPage) (firstBlock string, _ error) {
	queue, err := c.Queue(queueRows + len(p.Skipped))
	if err != nil {
		return "", err
	}
	p.Queue = slices.DeleteFunc(queue, func(pane gate.Pane) bool {
		waitedOn := pane.Kind == gate.KindCall || pane.Kind == gate.KindConfirm && pane.Agent != "owner"
		return slices.Contains(p.Skipped, pane.ID) || p.Source != "" && !waitedOn
	})
	if p.Source == "" {
		if p.Sources, err = c.WaitingSources("", maxSources); err != nil {
			return "", err
		}
		status, err := c.Status()
		p.Queue, p.Left = p.Queue[:min(len(p.Queue), queueRows)], max(status.Waiting, len(p.Queue))
		return "", err
	}
	rest, err := c.Unreviewed(p.Source, p.Namespace, p.Skipped, queueRows)
	p.Left, p.AtLeast, p.Rest = len(p.Queue)+rest.Count, rest.AtLeast, rest.Count > 1 || rest.Block != ""
	saved := c.stillWaiting(&p.sitting)
	others := slices.DeleteFunc(rest.Panes, func(pane gate.Pane) bool { return slices.Contains(p.Saved, pane.ID) })
	p.Queue = slices.Concat(p.Queue, saved, others[:min(len(others), queueRows-len(saved))])
	return rest.Block, err
}

// stillWaiting returns the first panes of what was saved, and forgets those that have been answered or skipped.
func (c colleague) stillWaiting(at *sitting) (panes []gate.Pane) {
	at.Saved = slices.DeleteFunc(at.Saved, func(id string) bool {
		if len(panes) == queueRows {
			return false
		} else if !owner.IsPane(id) || slices.Contains(at.Skipped, id) {
			return true
		}
		pane, err := c.Pane(id)
		if err != nil || pane.State != gate.Waiting {
			return true
		}
		panes = append(panes, pane)
		return false
	})
	return panes
}

// answerTo returns the answer that settled a pane, if it is among the latest.
func (c colleague) answerTo(id string, pane sealedPane, err error) *keeper.Answered {
	if err == nil && pane.Settled == "" && pane.State != gate.Rejected {
		return nil
	}
	if answers, _ := c.Answers(id, 1); len(answers) == 1 && !answers[0].Undone {
		return &answers[0]
	}
	return nil
}

// A sealedPane is a pane as it stands now.
type sealedPane struct {
	gate.Pane
	Background keeper.Background
	// Block is set instead of the pane's id where a quarantined block is reviewed unasked.
	Block   string
	Seal    string
	Buttons []button
	// Settled says what became of it, if it can no longer be answered.
	Settled string
	// Caution says what an accept would undo.
	Caution string
}

func (c colleague) pane(id, block string) (p sealedPane, err error) {
	var status tiers.Status
	if block != "" {
		p, status, err = c.blockPane(block)
	} else {
		p, err = c.askedPane(id)
	}
	if err != nil {
		return p, err
	}
	p.Buttons = buttonsOf(p, c.MaySign(), c.InCommunity())
	p.Seal = seal(owner.AtStake(p.Pane), status, p.Background.Final)
	return p, nil
}

func (c colleague) askedPane(id string) (p sealedPane, err error) {
	if p.Pane, err = c.Pane(id); err != nil {
		return p, err
	}
	switch {
	case owner.IsClaim(id):
		own, err := c.OwnVerdict(id)
		if own != "" {
			p.Settled = fmt.Sprintf("This peer has given its verdict on this claim: %s.", own)
		}
		return p, err
	case p.State == gate.Rejected && p.Kind == gate.KindDocument:
		p.Caution = "This version was rejected. An accept lifts that."
	case p.State == gate.Expired && p.Kind == gate.KindCall:
		p.Settled = "This request has expired."
	case p.State == gate.Expired:
		p.Caution = "This request has expired. An accept revives it, unless an agent was waiting for the answer."
	case p.State != gate.Waiting:
		p.Settled = fmt.Sprintf("This request was already %s.", p.State)
	}
	p.Background, err = c.Background(p.Pane, readRows)
	return p, err
}

// blockPane returns the block's status too: an accept would undo a superseding that the pane did not show.
func (c colleague) blockPane(block string) (sealedPane, tiers.Status, error) {
	pane, confirmed, err := c.PaneFor(block)
	shown, failure := c.Show(block)
	if err != nil || failure != nil {
		return sealedPane{}, "", cmp.Or(err, failure)
	}
	p := sealedPane{Pane: pane, Block: block}
	switch shown.Status {
	case tiers.Invalid:
		p.Caution = "This block was revoked. An accept lifts that."
	case tiers.Rejected, tiers.Superseded:
		p.Caution = fmt.Sprintf("This block was %s. An accept lifts that.", shown.Status)
	}
	if shown.Derivation.Document != "" {
		p.Background.Final = keeper.FinalChoice
	}
	if confirmed {
		p.Settled = "This block is confirmed already."
	}
	return p, shown.Status, nil
}
