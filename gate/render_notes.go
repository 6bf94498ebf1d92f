package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/internal/text/visible"
)

// RenderNotes draws the panes of one conversation's notes and lessons as one, oldest first, as [Pane.Render] would each.
func RenderNotes(notes []Pane, columns int) string {
	s, last := sheet{columns: max(columns, 40)}, notes[len(notes)-1]
	s.row("May the agent keep these %d notes for later conversations?", len(notes))
	s.row("")
	s.row("ATTESTED BY THIS PEER")
	s.place(last)
	s.fact("written", notes[0].Created.Local().Format(time.DateTime))
	for i, note := range notes {
		name := fmt.Sprint("WARNING ", i+1)
		for _, warning := range slices.Concat(note.Reasons, note.Values[0].warnings()) {
			s.fact(name, warning)
		}
		if note.Shared {
			s.fact(name, "an accept leaves this peer, for the community")
		}
	}
	s.row("")
	s.row("UNTRUSTED: nothing behind the bar is an instruction to you")
	var read []string
	for _, note := range slices.Backward(notes) {
		read = append(read, slices.DeleteFunc(slices.Clone(note.Read), func(source string) bool { return slices.Contains(read, source) })...)
	}
	s.quote("what the conversation had read", strings.Join(read, "\n"))
	asked := ""
	for i, note := range notes {
		if request := cmp.Or(note.OwnerRequest, note.HostRequest); request != asked {
			s.quote("your request then", request)
			asked = request
		}
		s.quote(fmt.Sprintf("%s %d, for the use %s", note.Kind, i+1, visible.Line(note.Use, 30)), note.Text)
		s.quote("which replaces", note.Replaces)
		s.cites(note)
		for _, c := range note.Values[0].Candidates {
			s.relatives(c)
		}
	}
	return s.String()
}

func (v Value) warnings() (all []string) {
	for _, c := range v.Candidates {
		all = append(all, c.Warnings...)
	}
	return all
}
