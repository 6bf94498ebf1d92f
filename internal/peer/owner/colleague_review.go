package owner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/tiers"
)

// waiting counts what a reviewer can answer.
func (c *Colleague) waiting() (int, error) {
	if !c.person.Is(people.Reviewer) {
		return 0, nil
	}
	n, err := c.view().Waiting()
	if err != nil || !c.MaySign() {
		return n, err
	}
	community, err := c.all.node.Community.Status()
	return n + community.Waiting, err
}

// Queue is [Owner.Queue], for what the person can answer.
func (c *Colleague) Queue(limit int) ([]gate.Pane, error) {
	if err := c.Need(people.Reviewer); err != nil {
		return nil, err
	}
	return c.all.queue(c.view(), c.MaySign(), limit)
}

// Expired is [Owner.Expired], for what the person can answer.
func (c *Colleague) Expired(limit int) ([]gate.Pane, error) {
	if err := c.Need(people.Reviewer); err != nil {
		return nil, err
	}
	return c.view().ExpiredPanes(limit)
}

// mayAnswer refuses the id of a pane or a block unless the person may answer it.
func (c *Colleague) mayAnswer(id string) error {
	switch err := c.Need(people.Reviewer); {
	case err != nil:
		return err
	case IsClaim(id):
		return c.needToSign()
	case !strings.HasPrefix(id, displayMark) || c.person.Is(people.Owner):
		return c.view().Check(id)
	}
	displays, err := c.view().Displays(-1)
	if err == nil && !slices.ContainsFunc(displays, func(d keeper.Displayed) bool { return displayPane(d).ID == id }) {
		return errNotHere
	}
	return err
}

// Pane is [Owner.Pane], with no text from another namespace.
func (c *Colleague) Pane(id string) (gate.Pane, error) {
	if err := c.mayAnswer(id); err != nil {
		return gate.Pane{}, err
	}
	pane, err := c.all.Pane(id)
	if err != nil {
		return pane, err
	}
	return c.view().Screen(pane)
}

// OwnVerdict returns this peer's on a claim, or "" if it has given none.
func (c *Colleague) OwnVerdict(claim string) (string, error) {
	found, err := c.all.Claim(claim)
	return found.Own, err
}

// Background says what a pane's agent had read, and which answers are final.
func (c *Colleague) Background(pane gate.Pane, limit int) (keeper.Background, error) {
	if pane.ID == "" {
		return keeper.Background{}, nil
	} else if err := c.mayAnswer(pane.ID); err != nil {
		return keeper.Background{}, err
	}
	return c.view().Background(pane, limit)
}

// Judge is [Owner.Judge]. An answer can name only one of the texts that the pane shows as related.
func (c *Colleague) Judge(id string, answer keeper.Answer) (Judgement, error) {
	pane, err := c.Pane(id)
	if err != nil {
		return Judgement{}, err
	}
	if named := answer.Replaces + answer.Duplicate; named != "" && !slices.ContainsFunc(pane.Related, func(r gate.Released) bool { return r.ID == named }) {
		return Judgement{}, invalid("that is not among the pane's related texts; look at it again")
	}
	if !c.MaySign() && answer.Verdict == gate.Accept {
		background, err := c.Background(pane, 1)
		if answer.Share || pane.Shared || background.Final == keeper.FinalSigned || background.Retracts[answer.Replaces] {
			err = c.needToSign()
		}
		if err != nil {
			return Judgement{}, err
		}
	}
	return c.all.Judge(pane.ID, answer)
}

// PaneFor returns the pane for confirming a block unasked, and reports whether it is confirmed already.
func (c *Colleague) PaneFor(block string) (_ gate.Pane, confirmed bool, _ error) {
	if err := c.mayAnswer(block); err != nil {
		return gate.Pane{}, false, err
	}
	pane, err := c.all.PaneFor(block, tiers.Read)
	if err == nil {
		confirmed, err = c.all.Confirmed(block, tiers.Read)
	}
	if err != nil {
		return gate.Pane{}, false, err
	}
	pane, err = c.view().Screen(pane)
	return pane, confirmed, err
}

// Confirm is [Owner.Confirm], for reading.
func (c *Colleague) Confirm(block string) (gate.Outcome, error) {
	if err := c.mayAnswer(block); err != nil {
		return gate.Outcome{}, err
	}
	return c.all.Confirm(tiers.Read, block)
}

// Answers returns the latest that people gave, the last first: all, or only those to one pane.
func (c *Colleague) Answers(asked string, limit int) ([]keeper.Answered, error) {
	if err := c.Need(people.Reviewer); err != nil {
		return nil, err
	}
	return c.view().Answers(asked, limit)
}

// Undo takes back one of those, whoever gave it, and returns the pane or the block that waits again.
func (c *Colleague) Undo(answer uint64) (string, error) {
	if err := c.Need(people.Reviewer); err != nil {
		return "", err
	}
	return c.all.gate().Undo(c.view(), answer)
}

// IsPane tells a request's or a version's id from a block's.
func IsPane(id string) bool {
	return strings.HasPrefix(id, requestMark) || strings.HasPrefix(id, versionMark)
}

// Unreviewed returns what waits in a source, within a namespace if one is named.
func (c *Colleague) Unreviewed(source, namespace string, skipped []string, limit int) (keeper.Unreviewed, error) {
	if _, err := c.reviewsIn(namespace); err != nil {
		return keeper.Unreviewed{}, err
	}
	return c.view().Unreviewed(source, namespace, skipped, limit)
}

// reviewsIn returns the namespace that the person named or, if none, all theirs. For an owner that is "".
func (c *Colleague) reviewsIn(named string) ([]string, error) {
	if named != "" || c.person.Is(people.Owner) {
		return []string{named}, c.need(people.Reviewer, named)
	}
	return c.person.Namespaces, c.Need(people.Reviewer)
}

// Rest is what accepting the rest of a source covers.
type Rest struct {
	Documents []keeper.Waiting
	// Blocks are its texts that are in no document.
	Blocks []string
	// Warned counts those that are left out because their panes have a warning, and Skipped those that the person passed over.
	Warned, Skipped int
	// Signed means that accepts are sent to the community.
	Signed bool
	// Use is what the documents are trusted for.
	Use string
}

// PreviewRest returns what [Colleague.AcceptRest] would accept.
func (c *Colleague) PreviewRest(source, namespace string, skipped []string) (rest Rest, _ error) {
	namespaces, err := c.reviewsIn(namespace)
	if err != nil {
		return rest, err
	}
	covers := func(id string, warnings []string) bool {
		switch {
		case slices.Contains(skipped, id):
			rest.Skipped++
		case len(warnings) > 0:
			rest.Warned++
		default:
			return true
		}
		return false
	}
	for _, namespace := range namespaces {
		first, err := c.view().Unreviewed(source, namespace, nil, 1)
		if err != nil {
			return rest, err
		} else if len(first.Panes) > 0 {
			rest.Use = first.Panes[0].Use
		} else if first.Block == "" {
			continue
		}
		all, err := c.all.PreviewConfirm(source, tiers.Scope{Namespace: namespace})
		if err != nil {
			return rest, err
		}
		for _, d := range all.Documents {
			if !d.Rejected && covers(d.ID, d.Warnings) {
				rest.Documents, rest.Signed = append(rest.Documents, d), rest.Signed || d.Signed
			}
		}
		for _, b := range all.Blocks {
			if !b.unreviewed {
				continue
			} else if covers(b.ID, b.Warnings) {
				rest.Blocks, rest.Signed = append(rest.Blocks, b.ID), rest.Signed || all.Signed > 0
			}
		}
	}
	return rest, nil
}

// AcceptRest accepts, as a batch, what a preview has covered, and counts what agents can now read.
func (c *Colleague) AcceptRest(rest Rest) (accepted int, _ error) {
	var versions []string
	for _, d := range rest.Documents {
		versions = append(versions, d.ID)
	}
	for _, id := range slices.Concat(versions, rest.Blocks) {
		if err := c.mayAnswer(id); err != nil {
			return 0, err
		}
	}
	inBatches := func(confirm func(string, ...string) ([]gate.Outcome, error), use string, ids []string) error {
		for batch := range slices.Chunk(ids, acceptedAtOnce) {
			outcomes, err := confirm(use, batch...)
			if err != nil {
				return err
			}
			accepted += len(slices.DeleteFunc(outcomes, func(o gate.Outcome) bool { return o.State != gate.Accepted }))
		}
		return nil
	}
	err := cmp.Or(inBatches(c.all.ConfirmDocuments, rest.Use, versions), inBatches(c.all.ConfirmBatch, tiers.Read, rest.Blocks))
	return accepted, err
}

// HeldNotes returns the notes that a revocation holds, or any does if the number is 0, from after a note on.
func (c *Colleague) HeldNotes(revocation uint64, after string, limit int) ([]tiers.Block, error) {
	if err := c.Need(people.Reviewer); err != nil {
		return nil, err
	}
	return c.view().HeldNotes(revocation, after, limit)
}

// Signs reports whether an answer about a block is sent to the community.
func (c *Colleague) Signs(b tiers.Block) bool { return c.all.maySign(b) }

// ErrNotHeld means that a note has been answered since it was listed.
var ErrNotHeld error = invalid("one of those notes is no longer held, so nothing was changed")

func (c *Colleague) checkHeld(notes []string) error {
	for _, id := range notes {
		if err := c.mayAnswer(id); err != nil {
			return err
		} else if note, err := c.Show(id); err != nil || !note.Held {
			return cmp.Or(err, ErrNotHeld)
		}
	}
	return nil
}

// Restore accepts held notes, as a batch.
func (c *Colleague) Restore(notes []string) ([]gate.Outcome, error) {
	if err := cmp.Or(c.Need(people.Reviewer), c.checkHeld(notes)); err != nil {
		return nil, err
	}
	return c.all.ConfirmBatch(tiers.Read, notes...)
}

// Discard rejects held notes, but for any whose reject would revoke a trusted text too, and counts those that it rejected.
func (c *Colleague) Discard(notes []string) (discarded int, _ error) {
	if err := cmp.Or(c.Need(people.Reviewer), c.checkHeld(notes)); err != nil {
		return 0, err
	}
	for _, id := range notes {
		if done, err := c.all.gate().Discard(id); err != nil {
			return discarded, err
		} else if done {
			discarded++
		}
	}
	return discarded, nil
}
