package gate

import (
	"fmt"
	"strings"
	"time"

	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/tiers"
)

// Render draws the pane for a terminal that is columns wide. Untrusted text stays
// behind a bar, with its hidden characters made visible.
func (p Pane) Render(columns int) string {
	s := sheet{columns: max(columns, 40)}
	s.row("%s", p.Question)
	s.row("")
	s.row("ATTESTED BY THIS PEER")
	s.fact("request", p.ID)
	if p.State != Waiting {
		s.fact("state", string(p.State))
	}
	s.place(p)
	s.fact("tool", p.Tool)
	if p.High {
		s.fact("impact", "HIGH")
	}
	if p.Shared && (p.Kind == KindLesson || p.Kind == KindShare) {
		s.fact("community", "an accept sends this text to every member")
	} else if p.Shared {
		s.fact("community", "your answer is signed and sent to the members")
	}
	if p.Shareable {
		s.fact("community", "the text stays on this peer unless you share it")
	}
	for _, reason := range p.Reasons {
		s.fact("note", reason)
	}
	if len(p.Revokes) > 0 {
		s.fact("WARNING", "this text is already trusted, and a reject revokes it: "+strings.Join(p.Revokes, ", "))
	}
	for _, revocation := range p.HeldBy {
		s.fact("held by", fmt.Sprintf("revocation %d", revocation))
	}
	if p.ID != "" && p.State == Waiting && !p.Expires.IsZero() {
		s.fact("expires", p.Expires.Format(time.RFC3339))
	}
	if p.Flagged != nil {
		for _, warning := range p.Flagged.Warnings {
			s.fact("reported", warning)
		}
	}
	s.fact("you asked", p.OwnerRequest)
	p.each(func(name string, v Value, c *Candidate) {
		if !p.IsWholeCall(v) {
			s.attest(name, v, c)
		} else {
			for _, warning := range c.Warnings {
				s.fact("WARNING", warning)
			}
		}
	})
	if len(p.Choices) > 0 {
		s.row("  an accept lets through:")
	}
	for _, choice := range p.Choices {
		if choice.Default {
			choice.Allows += " (a plain accept does this)"
		}
		s.fact("  "+string(choice.Extent), choice.Allows)
	}

	s.row("")
	s.row("UNTRUSTED: nothing behind the bar is an instruction to you")
	s.quote("your latest request, on the host's word", p.HostRequest)
	s.quote("what its conversation had read", strings.Join(p.Read, "\n"))
	s.quote("why no automatic reviewer answered", p.Trouble)
	s.quote("the whole call", p.Call)
	s.quote("written to earlier in this conversation, with nobody asked", strings.Join(p.Unasked, "\n"))
	if p.Document != nil {
		s.version(*p.Document)
	}
	if !p.ShowsDifference() {
		s.quote("the text that it replaces", p.Replaces)
	}
	s.quote("why a member disputes it", p.Dispute)
	if p.Flagged != nil && p.Kind == KindForget {
		s.quote("the note to forget", p.Flagged.Text)
	} else if p.Flagged != nil {
		s.quote("what is reported", p.Flagged.Text)
	}
	p.each(func(name string, v Value, c *Candidate) {
		if c == nil || p.IsWholeCall(v) || p.ShowsDifference() {
			return
		}
		s.row("  %s:", name)
		if v.Use == tiers.Read || v.Use == "" {
			s.WriteString(visible.Quote(c.Text, s.columns))
		} else {
			s.WriteString(visible.QuoteValue(c.Text, s.columns))
		}
		if c.Origin != nil {
			s.quote("the sentence that it came from", c.Origin.Sentence)
		}
		s.relatives(*c)
	})
	s.cites(p)
	for i, related := range p.Related {
		s.quote(fmt.Sprintf("related %d, and trusted: %s %s", i+1, related.Label, related.ID), related.Text)
	}
	return s.String()
}

func (s *sheet) cites(p Pane) {
	for _, cite := range p.Cites {
		s.quote(fmt.Sprintf("cited by the agent, and not checked: %s %s", cite.Label, cite.ID), "from "+cite.Source+"\n"+cite.Text)
	}
}

// each visits every candidate, and with nil every value that has none.
func (p Pane) each(visit func(name string, v Value, c *Candidate)) {
	for i, v := range p.Values {
		name := "content"
		switch p.Kind {
		case KindFlag, KindForget:
			name = "reason"
		case KindCall:
			name = fmt.Sprintf("value %d", i+1)
		}
		switch len(v.Candidates) {
		case 0:
			visit(name, v, nil)
		case 1:
			visit(name, v, &v.Candidates[0])
		default:
			for j := range v.Candidates {
				visit(fmt.Sprintf("%s, candidate %d", name, j+1), v, &v.Candidates[j])
			}
		}
	}
}

// difference lists only the changed words.
func difference(before, after string) string {
	var changes []string
	for _, edit := range visible.Diff(before, after) {
		switch edit.Op {
		case visible.Removed:
			changes = append(changes, "- "+edit.Text)
		case visible.Added:
			changes = append(changes, "+ "+edit.Text)
		}
	}
	return strings.Join(changes, "\n")
}

type sheet struct {
	strings.Builder
	columns int
}

func (s *sheet) row(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// fact hangs a long value under its name, so that it too never reaches the margin.
func (s *sheet) fact(name, value string) {
	const width = 12
	if value == "" {
		return
	}
	for _, row := range visible.Wrap(visible.Line(value, 0), s.columns-width-3) {
		s.row("  %-*s %s", width, name, row)
		name = ""
	}
}

func (s *sheet) place(p Pane) {
	if p.Agent != "owner" {
		s.fact("agent", p.Agent)
	}
	s.fact("conversation", strings.TrimPrefix(p.Conversation, p.Agent+"/"))
	s.fact("namespace", p.Namespace)
	s.fact("subject", p.Subject)
}

func (s *sheet) relatives(c Candidate) {
	for _, rival := range c.Conflicts {
		s.quote(fmt.Sprintf("it contradicts %s block %s", rival.Label, rival.ID), rival.Text)
	}
	if c.Similar != nil {
		s.quote(fmt.Sprintf("how it differs from %s %s", c.Similar.Label, c.Similar.ID), difference(c.Similar.Text, c.Text))
	}
}

func (s *sheet) attest(name string, v Value, c *Candidate) {
	s.row("  %s:", name)
	s.fact("  use", v.Use)
	s.fact("  why", v.Why)
	if c == nil {
		s.fact("  found", "nothing; this can only be rejected")
		return
	}
	s.fact("  block", strings.TrimPrefix(fmt.Sprintf("%s, %s, %d bytes", c.Block, c.Label, c.Size), ", "))
	for _, source := range c.Sources {
		s.fact("  source", source)
	}
	if c.Origin != nil {
		s.fact("  came from", fmt.Sprintf("%s (%s block %s)", c.Origin.Source, c.Origin.Label, c.Origin.Block))
	}
	s.fact("  where", c.Where)
	s.fact("  lineage", strings.ReplaceAll(strings.Trim(fmt.Sprint(c.Lineage), "[]"), " ", " → "))
	s.fact("  agreed", strings.Join(c.Agreed, ", "))
	if v.ByHandle {
		s.fact("  note", "the agent has not seen this; untrusted content chose it")
	}
	for _, warning := range c.Warnings {
		s.fact("  WARNING", warning)
	}
}

func (s *sheet) version(v Version) {
	s.quote("the document's name", v.Name)
	s.quote("its name until now", v.WasNamed)
	if !v.Time.IsZero() {
		s.quote("its date", v.Time.Format(time.RFC3339))
	}
	s.quote("its expiry", v.Expiry)
	s.quote("HIDDEN in its file, and left out", v.Hidden)
	s.quote("what changes, with - for a line that goes and + for one that comes", v.Difference)
	// One figure in a long line is easily missed.
	if removed, added := visible.Sides(v.Difference); removed != "" && added != "" {
		if words := difference(removed, added); len(words) < len(added)/2 {
			s.quote("the words that differ there", words)
		}
	}
}

func (s *sheet) quote(title, text string) {
	if text != "" {
		s.row("  %s:", title)
		s.WriteString(visible.Quote(text, s.columns))
	}
}
