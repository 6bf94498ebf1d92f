package owner

import (
	"context"
	"fmt"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/importing"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

// view is the gate with every namespace left out in which the person has no role.
func (c *Colleague) view() keeper.View {
	if c.person.Is(people.Owner) {
		return c.all.gate().WholeView()
	}
	return c.all.gate().ViewOf(c.person.Namespaces)
}

// Texts lists or searches the library.
func (c *Colleague) Texts(q keeper.TextQuery) (keeper.Texts, error) {
	return c.view().Texts(q, func(f shared.Filter) ([]shared.Claim, error) {
		tier, err := c.all.node.Community.Tier()
		if err != nil {
			return nil, err
		}
		return tier.Claims(f)
	})
}

// Rows returns the texts that some blocks belong to.
func (c *Colleague) Rows(blocks []string) ([]keeper.Text, error) { return c.view().Rows(blocks) }

// Sources returns the names of the sources that have documents.
func (c *Colleague) Sources(limit int) ([]string, error) { return c.view().Sources(limit) }

// WaitingSources returns those in which a document waits, within a namespace if one is named.
func (c *Colleague) WaitingSources(namespace string, limit int) ([]string, error) {
	return c.view().WaitingSources(namespace, limit)
}

// Subjects returns the names of those about whom something is stored, from a name on.
func (c *Colleague) Subjects(from string, limit int) ([]string, error) {
	return c.view().Subjects(from, limit)
}

// SearchNotice is [Owner.SearchNotice].
func (c *Colleague) SearchNotice() string { return c.all.SearchNotice() }

// InCommunity reports whether there is one to share with.
func (c *Colleague) InCommunity() bool { return c.all.gate().Setup().Claims != nil }

// Read returns the whole text that an id belongs to.
func (c *Colleague) Read(id string) (keeper.Reading, error) { return c.view().Read(id) }

// Edition returns the text of an earlier version of a document.
func (c *Colleague) Edition(id string, number int) (string, error) {
	return c.view().Edition(id, number)
}

// Consequences returns the notes and calls that came of some blocks or claims.
func (c *Colleague) Consequences(ids []string, limit int) (keeper.Consequences, error) {
	return c.view().Consequences(ids, limit)
}

// Vouchers returns the voters who accepted a confirmed claim. Of any other it tells nothing, so that review stays blind.
func (c *Colleague) Vouchers(claim string) (voters []string, _ error) {
	x, err := c.all.node.Community.Explain(claim)
	if err != nil || x.Status != quorum.Confirmed.String() {
		return nil, err
	}
	for _, step := range x.Steps {
		if step.Verdict == quorum.Accept.String() {
			voters = append(voters, step.Voter)
		}
	}
	return voters, nil
}

// ownText returns a text of this peer's that the person may change.
func (c *Colleague) ownText(id string) (keeper.Reading, error) {
	text, err := c.Read(id)
	if err == nil && text.Community {
		return text, invalid("that text is the community's, and changes only by a correction that the members confirm")
	}
	return text, c.found(people.Reviewer, text.Namespace, err)
}

// AddNote stores what the person typed, for agents to read.
func (c *Colleague) AddNote(text string, scope tiers.Scope) (tiers.Block, error) {
	if err := c.need(people.Reviewer, scope.Namespace); err != nil {
		return tiers.Block{}, err
	}
	return c.all.Remember(gate.Memory{Text: text, Namespace: scope.Namespace, Subject: scope.Subject})
}

// EditNote puts what the person typed in the place of a note, with its uses and its expiry.
func (c *Colleague) EditNote(id, text string) (tiers.Block, error) {
	old, err := c.ownText(id)
	switch {
	case err != nil:
		return tiers.Block{}, err
	case old.Kind != keeper.KindNote || old.State != keeper.TextServed:
		return tiers.Block{}, fmt.Errorf("that note is %w: only one that agents read can be edited", gate.ErrUnavailable)
	case old.Shared && !c.MaySign():
		return tiers.Block{}, c.needToSign() // its claim is retracted
	}
	uses := slices.DeleteFunc(slices.Clone(old.Uses), func(use string) bool { return use == tiers.Read })
	return c.all.Remember(gate.Memory{Text: text, Replaces: old.ID, Uses: uses, Expires: old.Expires})
}

// EditDocument puts a document's new text up for review, and returns its pane if it differs from what is served.
func (c *Colleague) EditDocument(id, text string) (string, error) {
	old, err := c.ownText(id)
	if err != nil {
		return "", err
	}
	return c.all.gate().EditDocument(old.ID, text)
}

// Namesakes returns the documents that an upload would make versions of.
func (c *Colleague) Namesakes(ctx context.Context, source string, scope tiers.Scope, files []importing.File) ([]keeper.Namesake, error) {
	if err := c.need(people.Reviewer, scope.Namespace); err != nil {
		return nil, err
	}
	return importing.Namesakes(ctx, c.all.gate().Gate, importing.Job{Source: source, Scope: scope}, files)
}

// Upload puts files up for review as documents of a source. It also returns the panes that then wait for their [Colleague.Namesakes].
func (c *Colleague) Upload(ctx context.Context, source string, scope tiers.Scope, files []importing.File, namesakes []keeper.Namesake) (importing.Report, []string, error) {
	if err := c.need(people.Reviewer, scope.Namespace); err != nil {
		return importing.Report{}, nil, err
	}
	report, err := importing.Upload(ctx, c.all, importing.Job{Source: source, Scope: scope}, files)
	if err != nil {
		return report, nil, err
	}
	panes, err := c.all.gate().PanesOf(namesakes)
	return report, panes, err
}
