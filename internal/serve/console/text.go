package console

import (
	"html/template"
	"net/url"
	"slices"
	"strings"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/text/markdown"
	"github.com/witan/witan/internal/text/passage"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/tiers"
)

func init() {
	page("text", "library", people.Reader, colleague.text)
	page("block", "library", people.Reader, colleague.block)
}

type textPage struct {
	keeper.Reading
	// Rendered is empty where the exact text is shown.
	Rendered template.HTML
	Matter   string
	Warnings []string
	// Version is set for an earlier one, and Difference is how the text has changed since.
	Version    int
	Difference string
	Vouchers   []string
	keeper.Consequences
	MayEdit, MayShare, MayErase bool
}

func (p textPage) PageTitle() string {
	if p.Kind == keeper.KindNote || p.Kind == keeper.KindValue {
		return capital(p.Kind)
	}
	return titleOf(p.Text)
}

// ToolUses are those beyond reading.
func (p textPage) ToolUses() []string {
	return slices.DeleteFunc(slices.Clone(p.Uses), func(use string) bool { return use == tiers.Read || use == "" })
}

func (c colleague) text(query url.Values) (any, error) {
	reading, err := c.Read(query.Get("id"))
	if err != nil {
		return nil, err
	}
	p := textPage{Reading: reading, Version: int(min(number(query, "version"), 1<<30)), MayErase: c.Person().Is(people.Owner)}
	p.MayShare = c.MaySign() && c.InCommunity()
	if p.MayEdit = c.Person().May(people.Reviewer, p.Namespace); p.Community {
		p.MayEdit = p.MayShare
	}
	if p.Version > 0 {
		if p.Body, err = c.Edition(p.ID, p.Version); err != nil {
			return nil, err
		}
		p.Difference = visible.Difference(p.Body, reading.Body)
	}
	// What nobody has vouched for is shown as it is, since it may be about to be judged.
	if p.Warnings = visible.Cautions(p.Body); p.State == keeper.TextServed && !query.Has("exact") && !p.Item {
		p.render()
	}
	if p.Claim != "" {
		if p.Vouchers, err = c.Vouchers(p.Claim); err != nil {
			return nil, err
		}
	}
	p.Consequences, err = c.Consequences(p.Blocks, consequenceRows)
	return p, err
}

// render leaves out a title that the page's heading repeats.
func (p *textPage) render() {
	size := passage.MatterSize(p.Body)
	matter, body := p.Body[:size], strings.TrimLeft(p.Body[size:], "\r\n")
	if first, rest, _ := strings.Cut(body, "\n"); p.Title != "" && strings.TrimSpace(first) == "# "+p.Title && len(p.Title) <= titleColumns {
		body = rest
	}
	if rendered, ok := markdown.HTML(body); ok {
		p.Rendered, p.Matter = template.HTML(rendered), matter //nolint:gosec // package markdown escapes all of the text
	}
}

type blockPage struct {
	keeper.Shown
	Graph graph
	keeper.Consequences
	MayEdit, MayErase bool
}

func (c colleague) block(query url.Values) (any, error) {
	shown, err := c.Show(query.Get("id"))
	if err != nil {
		return nil, err
	}
	p := blockPage{Shown: shown, Graph: drawLineage(shown.Lineage), MayErase: c.Person().Is(people.Owner)}
	p.MayEdit = c.Person().May(people.Reviewer, shown.Namespace)
	p.Consequences, err = c.Consequences([]string{shown.ID}, consequenceRows)
	return p, err
}
