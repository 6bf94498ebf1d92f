package owner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/people"
)

// PreviewShareSource is [Owner.PreviewShareSource].
func (c *Colleague) PreviewShareSource(in ShareSourceRequest) (SharedSource, error) {
	if err := cmp.Or(c.need(people.Reviewer, in.Namespace), c.needToSign()); err != nil {
		return SharedSource{}, err
	}
	return c.all.PreviewShareSource(in)
}

// ShareSource is [Owner.ShareSource].
func (c *Colleague) ShareSource(in ShareSourceRequest) (SharedSource, error) {
	if err := cmp.Or(c.need(people.Reviewer, in.Namespace), c.needToSign()); err != nil {
		return SharedSource{}, err
	}
	return c.all.ShareSource(in)
}

func (c *Colleague) noteToShare(id string) (ShareRequest, error) {
	note, err := c.ownText(id)
	if err = cmp.Or(err, c.needToSign()); err == nil && (note.Kind != keeper.KindNote || note.State != keeper.TextServed) {
		err = invalid("only a note that agents read is shared by itself; a document goes with its source")
	}
	return ShareRequest{Block: note.ID, AllowSubject: true}, err
}

// PreviewShareNote says what a person should know before a note is offered.
func (c *Colleague) PreviewShareNote(id string) (SharePreview, error) {
	in, err := c.noteToShare(id)
	if err != nil {
		return SharePreview{}, err
	}
	return c.all.PreviewShare(in)
}

// ShareNote offers a note that the person has just read, even one about a subject. One that seems to hold a secret stays.
func (c *Colleague) ShareNote(id string) (member.ClaimSummary, error) {
	in, err := c.noteToShare(id)
	if err != nil {
		return member.ClaimSummary{}, err
	}
	return c.all.Share(in)
}

// A Correction is a new text for one of the community's.
type Correction struct {
	// Before is the whole text that it takes the place of.
	Before   string
	Warnings []string
	// Claims are those that would be offered.
	Claims []string

	offer func() error
}

// PreviewCorrection returns what [Colleague.Correct] would offer, and signs nothing.
func (c *Colleague) PreviewCorrection(claim, text string) (Correction, error) {
	old, err := c.Read(claim)
	switch err = cmp.Or(c.needToSign(), err); {
	case err != nil:
		return Correction{}, err
	case !old.Community || text == "":
		return Correction{}, invalid("a correction is a new text for one of the community's")
	case old.State != keeper.TextServed && old.State != keeper.TextSuspended && old.State != keeper.TextWaiting:
		return Correction{}, fmt.Errorf("that version is %w: it is %s; correct the one that agents read now", gate.ErrUnavailable, old.State)
	case old.Kind == keeper.KindDocument:
		return c.all.correctionOf(old, text)
	}
	in := ShareRequest{Text: text, Replaces: old.ID}
	p, err := c.all.PreviewShare(in)
	if p.Rival != "" {
		err = invalid("another correction of it waits; have that one settled first, or correct that")
	}
	offer := func() error {
		_, err := c.all.Share(in)
		return err
	}
	return Correction{old.Body, p.Warnings, []string{p.Claim}, offer}, err
}

// correctionOf shares a collection of one document, which last had the text that the person edited.
func (o *Owner) correctionOf(old keeper.Reading, text string) (Correction, error) {
	differences, err := o.node.Community.Compare(member.Collection{
		Name: document.Collection(old.Name), Append: true, Documents: []member.Local{{Name: old.Name, Text: text}},
		History: map[string]member.Last{old.Name: {Version: document.Digest(old.Body)}},
	})
	if err != nil {
		return Correction{}, err
	}
	d := differences[0]
	if len(d.Claims) == 0 {
		return Correction{}, invalid("nothing can be offered: " + cmp.Or(d.Note, "that very text has been offered already"))
	}
	correction := Correction{Before: old.Body, Claims: d.Claims, offer: func() error { return o.node.Community.Publish(differences) }}
	if i := slices.Index(d.Past, old.ID); i != len(d.Past)-1 {
		correction.Warnings = append(correction.Warnings, "it also takes the place of a later correction, whose changes are lost")
	}
	if old.LeftOut > 0 {
		correction.Warnings = append(correction.Warnings, fmt.Sprintf("it drops the passages that were refused on this peer: %d", old.LeftOut))
	}
	return correction, nil
}

// Correct offers a new text for one of the community's, with this peer's accept. The old one is served until the members confirm it.
func (c *Colleague) Correct(claim, text string) (Correction, error) {
	c.all.node.Sharing.Lock()
	defer c.all.node.Sharing.Unlock()
	correction, err := c.PreviewCorrection(claim, text)
	if err != nil {
		return Correction{}, err
	}
	return correction, c.all.logged(correction.offer(), "correction offered")
}
