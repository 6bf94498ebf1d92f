package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

// walkAhead is how many unseen panes the walk fetches at a time. It is small so
// that a call which an agent is waiting on soon comes first.
const walkAhead = 10

// walk shows each waiting pane once, and asks for a verdict.
func walk(e *env, filter queueFilter) error {
	seen, limit := map[string]bool{}, int(filter.limit)
	for left := 0; ; {
		filter.limit = uint(left + walkAhead)
		panes, err := filter.panes(e)
		if err != nil {
			return err
		}
		fetched := len(panes)
		panes = slices.DeleteFunc(panes, func(p gate.Pane) bool { return seen[p.ID] })
		if left = fetched - len(panes); len(panes) == 0 && fetched < int(filter.limit) {
			e.notef("Nothing else waits.")
			return nil
		}
		for _, pane := range panes {
			if seen[pane.ID] {
				continue
			}
			together := limit == 0 && filter.kind == ""
			if err := judgeFrom(e, pane, together, seen); errors.Is(err, io.EOF) || err == nil && len(seen) == limit {
				return nil
			} else if err != nil {
				return err
			}
		}
	}
}

// judgeFrom takes one pane or, together, all the notes of its conversation. It returns io.EOF if the owner quits.
func judgeFrom(e *env, pane gate.Pane, together bool, seen map[string]bool) (err error) {
	ids, oneByOne := []string{pane.ID}, true
	if together && pane.Conversation != "" && len(pane.HeldBy) == 0 {
		if ids, oneByOne, err = sit(e, pane.Conversation, seen); err != nil {
			return err
		}
	}
	seen[pane.ID] = true
	for _, id := range ids {
		if seen[id] = true; oneByOne && err == nil {
			err = judgeOne(e, id)
		}
	}
	return err
}

// judgeOne returns io.EOF if the owner quits.
func judgeOne(e *env, id string) error {
	pane, err := call(e, api.Review, api.PaneID{ID: id})
	if isRefusal(err) || err == nil && pane.State != gate.Waiting {
		return nil // decided or dismissed since it was listed
	} else if err != nil {
		return err
	}
	if err := e.show(rule(e) + pane.Render(e.columns())); err != nil {
		return err
	}
	answer, err := answerFor(e, pane)
	if err != nil || answer.Verdict == "" {
		return err
	}
	if err := unchanged(e, pane, api.Review, api.PaneID{ID: id}); errors.Is(err, errChanged) || isRefusal(err) {
		e.notef("%v", errChanged)
		return judgeOne(e, id)
	} else if err != nil {
		return err
	}
	judgement, err := call(e, api.Judge, answer)
	if isRefusal(err) { // say, an automatic reviewer was quicker
		e.notef("%v\n%s", err, hint.Of(err))
		return nil
	}
	if err == nil {
		e.notef("%s\n", describeJudgement(pane, answer, judgement))
	}
	return err
}

// answerFor has no default, so that a stray Enter decides nothing. An answer
// with no verdict leaves the pane for later.
func answerFor(e *env, pane gate.Pane) (answer api.Answer, err error) {
	question := "[a]ccept, [r]eject, [l]ater or [q]uit?"
	verdicts := map[string]gate.Verdict{"accept": gate.Accept, "reject": gate.Reject, "later": ""}
	const share = "publish" // s is taken: a habit of skipping must not send a text out
	extents := map[string]gate.Extent{}
	switch {
	case len(pane.Choices) > 1:
		question, verdicts["skip"] = "", ""
		for _, choice := range pane.Choices {
			key := choiceKeys[choice.Extent]
			question, verdicts[key.word], extents[key.word] = question+key.label+", ", gate.Accept, choice.Extent
		}
		question = "Accept " + question + "or [r]eject, [l]ater or [q]uit?"
	case pane.Shareable:
		question, verdicts[share], verdicts["skip"] = "[a]ccept and keep here, [p]ublish (accept and share), [r]eject, [l]ater or [q]uit?", gate.Accept, ""
	case pane.Kind == gate.KindClaim:
		question, verdicts["skip"] = "[a]ccept, [r]eject, [s]kip (not mine to judge), [l]ater or [q]uit?", gate.Skip
	case pane.Kind == owner.KindDisplay:
		question, verdicts = "[d]ismiss, [l]ater or [q]uit?", map[string]gate.Verdict{"dismiss": gate.Skip, "later": ""}
	default:
		verdicts["skip"] = ""
	}
	edited, editable := "", pane.Kind == gate.KindNote || pane.Kind == gate.KindLesson
	if editable {
		question = strings.Replace(question, "[r]eject", "[e]dit, [r]eject", 1)
	}
	mayRepeat := len(pane.Related) > 0 && pane.Text != "" && (editable || pane.Kind == gate.KindClaim)
	if mayRepeat {
		question, verdicts["duplicate"] = strings.Replace(question, "[r]eject", "[d]uplicate, [r]eject", 1), gate.Reject
	}
	for {
		typed, err := e.ask(question)
		if err != nil {
			return answer, err
		}
		if typed == "q" || typed == "quit" {
			return answer, io.EOF
		}
		if editable && (typed == "e" || typed == "edit") {
			if edited, err = reword(e, cmp.Or(edited, pane.Text)); err != nil {
				return answer, err
			}
			// An editor does not show hidden characters, and they may still be there.
			if err := e.show("An accept now keeps:\n" + visible.Quote(cmp.Or(edited, pane.Text), e.columns())); err != nil {
				return answer, err
			}
		}
		for word, verdict := range verdicts {
			if typed != word && typed != keyOf(word) {
				continue
			}
			if answer = (api.Answer{ID: pane.ID, Verdict: verdict, Extent: extents[word], Share: word == share}); verdict == gate.Accept {
				answer.Text = edited
				answer.Picks, err = askPicks(e, pane)
			} else if word == "duplicate" {
				answer.Duplicate, err = askOriginal(e, pane.Related)
			}
			return answer, err
		}
	}
}

var choiceKeys = map[gate.Extent]struct{ word, label string }{
	gate.Once: {"once", "[o]nce"}, gate.ForTask: {"task", "for this [t]ask"}, gate.Always: {"always", "al[w]ays"},
}

// keyOf gives "always" a key of its own: a habit of accepting must not add to a list.
func keyOf(word string) string {
	if word == string(gate.Always) {
		return "w"
	}
	return word[:1]
}

func askPicks(e *env, pane gate.Pane) ([]string, error) {
	picks := make([]string, len(pane.Values))
	for i, value := range pane.Values {
		for n := len(value.Candidates); n > 1; {
			typed, err := e.ask(fmt.Sprintf("Which candidate for value %d, from 1 to %d?", i+1, n))
			if err != nil {
				return nil, err
			}
			if pick, err := strconv.Atoi(typed); err == nil && pick >= 1 && pick <= n {
				picks[i] = value.Candidates[pick-1].Block
				break
			}
		}
	}
	return picks, nil
}

func askOriginal(e *env, related []gate.Released) (string, error) {
	for len(related) > 1 {
		typed, err := e.ask(fmt.Sprintf("Of which related text, from 1 to %d?", len(related)))
		if err != nil {
			return "", err
		}
		if n, err := strconv.Atoi(typed); err == nil && n >= 1 && n <= len(related) {
			return related[n-1].ID, nil
		}
	}
	return related[0].ID, nil
}
