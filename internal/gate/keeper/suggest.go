package keeper

import (
	"cmp"
	"maps"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Shadow mode lets every call through, and the ledger says which values would have
// asked. Some of those may be an attacker's, so a suggestion grants nothing: it
// shows where its value came from, and the owner confirms each by itself.

// A Suggestion is a list entry or a rule that would have saved questions.
type Suggestion struct {
	// ID stays the same for as long as it suggests the same thing.
	ID string `json:"id"`
	// An entry adds Text, which Block holds, to List in one scope.
	List  string `json:"list,omitempty"`
	Block string `json:"block,omitempty"`
	Text  string `json:"text,omitempty"`
	tiers.Scope
	// A rule adds Source to the target Param in the profile of Tool.
	Tool   string `json:"tool,omitempty"`
	Param  string `json:"param,omitempty"`
	Source string `json:"source,omitempty"`

	// Questions counts those that it would have helped to save, and Conversations where they arose.
	Questions     int `json:"questions"`
	Conversations int `json:"conversations"`
	// Values are the first few that it would have passed.
	Values []string `json:"values"`
	// Origin is where the agent had read the first of them, if anywhere.
	Origin *gate.Origin `json:"origin,omitempty"`
}

// Suggestions is what shadow mode's ledger teaches.
type Suggestions struct {
	// Questions counts the calls that would still ask, and Saved those that would not with all of the suggestions.
	Questions   int          `json:"questions"`
	Saved       int          `json:"saved"`
	Suggestions []Suggestion `json:"suggestions"`
	// Unprofiled counts, by server, the questions about tools with no profile, for which no rule can be suggested.
	Unprofiled map[string]int `json:"unprofiled"`
	// Partial means that only the latest calls were looked at.
	Partial bool `json:"partial,omitempty"`
}

// A need is one value that a call would have asked about.
type need struct {
	call  *shadowed
	block tiers.Block
	met   bool
}

// shadowed is a call that suggestions could pass.
type shadowed struct {
	conversation string
	needs, unmet int
}

// An option is a suggestion with the needs that it would meet.
type option struct {
	Suggestion
	needs []*need
}

// Suggest returns the entries and rules that would have saved the most questions among the calls that f selects.
func (g *Gate) Suggest(f AuditFilter) (Suggestions, error) {
	return read(g, func(t *txn) (Suggestions, error) {
		s, options := Suggestions{Suggestions: []Suggestion{}, Unprofiled: map[string]int{}}, map[string]*option{}
		calls := 0
		for e := range t.Entries(local.Entry{Event: local.EventCall, Agent: f.Agent, Tool: f.Tool}, 0) {
			if calls++; e.Time.Before(f.Since) || calls > maxSuggestedFrom {
				s.Partial = calls > maxSuggestedFrom
				break
			}
			if tool, ok := t.Tools[e.Tool]; ok && t.gather(options, tool, e) {
				if s.Questions++; tool.Profile.Effect == "" && tool.Server != "" {
					s.Unprofiled[tool.Server]++
				}
			}
		}
		saved := map[*shadowed]bool{}
		for _, o := range choose(options) {
			if suggestion := t.summarise(o, saved); suggestion.Questions > 0 {
				s.Suggestions = append(s.Suggestions, suggestion)
			}
		}
		s.Saved = len(saved)
		return s, nil
	})
}

// choose takes the best option each time, and leaves each with the needs that it was first
// to meet. A call is saved only when all of its needs are met, so each counts for a part of it.
func choose(options map[string]*option) (chosen []*option) {
	left := slices.SortedFunc(maps.Values(options), func(a, b *option) int { return cmp.Compare(a.ID, b.ID) })
	for len(chosen) < maxSuggestions {
		var best *option
		most := 0.0
		for _, o := range left {
			o.needs = slices.DeleteFunc(o.needs, func(n *need) bool { return n.met })
			if worth := o.worth(); worth > most {
				best, most = o, worth
			}
		}
		if best == nil {
			break
		}
		for _, n := range best.needs {
			n.met, n.call.unmet = true, n.call.unmet-1
		}
		chosen, left = append(chosen, best), slices.DeleteFunc(left, func(o *option) bool { return o == best })
	}
	return chosen
}

// worth is nothing for a rule that one entry would do for, since the entry allows less.
func (o *option) worth() (worth float64) {
	if o.Source != "" && !slices.ContainsFunc(o.needs, func(n *need) bool { return n.block.Content != o.needs[0].block.Content }) {
		return 0
	}
	for _, n := range o.needs {
		worth += 1 / float64(n.call.needs)
	}
	return worth
}

func (t *txn) summarise(o *option, saved map[*shadowed]bool) Suggestion {
	s, calls, conversations := o.Suggestion, map[*shadowed]bool{}, map[string]bool{}
	for _, n := range o.needs {
		if n.call.unmet > 0 {
			continue
		}
		saved[n.call], calls[n.call], conversations[n.call.conversation] = true, true, true
		if len(s.Values) < suggestedValues && !slices.Contains(s.Values, n.block.Text) {
			s.Values = append(s.Values, n.block.Text)
		}
		if s.Origin == nil {
			s.Origin = t.originOf(n.block)
		}
	}
	s.Questions, s.Conversations = len(calls), len(conversations)
	return s
}
