package console_test

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/tiers"
)

func (s *site) latestAnswer() url.Values {
	return url.Values{"answer": {fmt.Sprint(must(s.node.Gate.WholeView().Answers("", 1))[0].Number)}}
}

func (s *site) undoes(t *testing.T) string {
	t.Helper()
	return s.submits(t, "undo", s.latestAnswer())
}

func TestAnAnswerToANoteIsUndone(t *testing.T) {
	s := newSite(t)
	const old, note = "The fee is waived on Fridays", "The fee is waived on Mondays"
	fact := must(s.owner().Remember(gate.Memory{Text: old}))
	s.agent(t, false, "1", gate.Op{Op: gate.Write, Text: note})
	pane := "review?id=" + s.form("review", url.Values{}).Get("id")

	s.answers(t, pane, "reject")
	s.shows(t, pane, "You already rejected this", ">Undo<")
	pane = s.undoes(t)
	s.posts(t, "undo", s.latestAnswer(), "undone already")
	s.lists(t, "library?state=waiting", note+": waiting")
	if reply := s.agent(t, false, "2", gate.Op{Op: gate.Write, Text: note}); reply.Reply != gate.ReplyAck {
		t.Fatalf("the reject still stands: %+v", reply)
	}

	s.answers(t, pane, "replaces "+fact.ID)
	s.finds(t, "fee", note)
	s.agent(t, true, "3", gate.Op{Op: gate.Search, Query: "fee"}, gate.Op{Op: gate.Write, Text: "Suggest paying early"})
	pane = s.undoes(t)
	s.finds(t, "fee", old)
	s.lists(t, "library?state=held", "Suggest paying early: held")

	s.answers(t, pane, "accept")
	s.lists(t, "library", note+": in use", old+": in use")
	must(s.owner().Revoke(t.Context(), keeper.Target{Name: s.lists(t, "library?q=mondays", note+": in use")}))
	s.posts(t, "undo", s.latestAnswer(), "has changed since")
}

func TestALessonShowsWhatItCitesAndCanBeCalledADuplicate(t *testing.T) {
	s := newSite(t)
	fact := must(s.owner().Remember(gate.Memory{Text: "A bag costs 50 euros"}))
	s.agent(t, false, "1", gate.Op{Op: gate.Recall, ID: fact.ID}, gate.Op{Op: gate.Propose, Text: "Each bag is 50", Cites: []string{fact.ID}})
	s.shows(t, "review", "says that it rests on", "What the agent had read", "duplicate "+fact.ID)
	s.answers(t, "review", "duplicate "+fact.ID)
	s.finds(t, "bag", fact.Text)
	s.answers(t, s.undoes(t), "accept")
	s.lists(t, "library?q=each", "Each bag is 50: in use")
}

func TestAnAnswerToADocumentIsUndone(t *testing.T) {
	const served = "# Bags\n\nA bag costs 50."
	for name, next := range map[string][]gate.Document{
		"a change": {article("Bags", "A bag costs 60.")}, "a rename": {{File: "luggage.md", Text: served}}, "a deletion": nil,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.serves("handbook", "", article("Bags", "A bag costs 50."))
			run := must(s.owner().BeginImport("handbook", tiers.Scope{})).Run
			must(s.owner().ImportDocuments(keeper.Batch{Run: run, Documents: next}))
			must(s.owner().EndImport(keeper.Sweep{Run: run, Places: []string{"/"}}))
			pane := "review?id=" + s.form("review", url.Values{}).Get("id")
			var accepted [][]gate.Released
			for _, verdict := range []string{"accept", "reject", "accept"} {
				s.answers(t, pane, verdict)
				s.shows(t, pane, "You already "+verdict+"ed this")
				accepted = append(accepted, must(s.node.Gate.Search(t.Context(), gate.Query{Text: "bag"})))
				pane = s.undoes(t)
				s.finds(t, "bag", served)
			}
			if first, again := accepted[0], accepted[2]; len(first) != len(next) || len(again) != len(next) || len(next) > 0 && again[0].Document != next[0].File {
				t.Errorf("agents found %v after the first accept, and %v after the second", first, again)
			}
		})
	}
}

func TestWhatHasLeftThePeerIsFinal(t *testing.T) {
	s := newSite(t)
	must(api.CreateCommunity.Call(t.Context(), s.server.Client(s.node.Home.OwnerToken), api.NewCommunity{Name: "team"}))
	s.agent(t, false, "1", gate.Op{Op: gate.Propose, Text: "Greet by name"})
	s.shows(t, "review", "final: shared", "It stays on this peer")
	s.answers(t, "review", "share")
	s.posts(t, "undo", s.latestAnswer(), "was final")

	s.agent(t, false, "2", gate.Op{Op: gate.Write, Text: "Never guess"})
	s.answers(t, "review", "accept")
	s.submits(t, "share", s.form("share?id="+s.lists(t, "library?q=guess", "Never guess: in use"), url.Values{}))
	s.shows(t, "decisions", "final: shared since")
	s.posts(t, "undo", s.latestAnswer(), "shared since")
	s.lists(t, "library?state=any", "Never guess: in use", "Greet by name: in use")
}

func TestTheRestOfASourceLeavesWhatWasSkippedOrHasAWarning(t *testing.T) {
	s := newSite(t)
	s.imports("handbook", "", article("A", "one"), article("B", "two"), article("C", "three"), article("D", "four"), article("E", "five\u202e"))
	s.shows(t, "review?source=handbook", "0 answered, 5 left")
	at := s.answers(t, s.answers(t, "review?source=handbook", "reject"), "skip")
	s.shows(t, at, "1 answered, 4 left", "three")
	rest := html.UnescapeString(regexp.MustCompile(`id="to-rest" href="(.*?)"`).FindStringSubmatch(s.html(at))[1])
	outdated := s.form(rest, url.Values{})
	s.imports("handbook", "", article("F", "six"))
	s.posts(t, rest, outdated, "has changed since it was shown")
	s.shows(t, s.submits(t, rest, s.form(rest, url.Values{})), "five")
	s.lists(t, "library?state=any", "A: rejected", "B: waiting", "C: in use", "D: in use", "E: waiting", "F: in use")
}

func TestHeldNotesComeInPagesAndCanBeDiscarded(t *testing.T) {
	s := newSite(t)
	fact := must(s.owner().Remember(gate.Memory{Text: "Refunds take a year"})).ID
	ops := []gate.Op{{Op: gate.Recall, ID: fact}}
	for i := range 52 {
		ops = append(ops, gate.Op{Op: gate.Write, Text: fmt.Sprintf("Note %d.", i)})
	}
	s.agent(t, true, "1", ops...)
	held := must(s.owner().Revoke(t.Context(), keeper.Target{Name: fact})).Quarantined
	s.shows(t, html.UnescapeString(nextPage.FindStringSubmatch(s.html("held"))[1]), "Note 0.")
	s.posts(t, "restore", url.Values{"note": held, "discard": {"1"}}, "Discarded 52 notes")
	s.shows(t, "held", "No note is held")
	s.undoes(t)
	s.shows(t, "held", `value="`+held[51])
}

func TestAFlagsCorrectionIsShownAsItsDifferenceAndCanBeUndone(t *testing.T) {
	for name, old := range map[string]string{"a note": "A bag costs 50 euros", "a document": "# Bags\n\nA bag costs 50 euros"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			if name == "a note" {
				must(s.owner().Remember(gate.Memory{Text: old}))
			} else {
				s.serves("handbook", "", gate.Document{File: "bags.md", Text: old})
			}
			const right = "A bag costs 60 euros"
			wrong := must(s.node.Gate.Search(t.Context(), gate.Query{Text: "bag"}))[0].ID
			s.agent(t, false, "1", gate.Op{Op: gate.Flag, ID: wrong, Reason: "The desk charged more", Text: right})
			s.shows(t, "review", "May the correction take its place?", "removed: </span>50", "The desk charged more", "needs an answer of its own")
			pane := "review"
			for range 2 {
				s.answers(t, pane, "accept")
				s.finds(t, "bag", right)
				s.shows(t, "review", "Nothing waits")
				pane = s.undoes(t)
				s.finds(t, "bag", old)
				s.hides(t, "text?id="+wrong, "Version 2")
			}
			s.shows(t, s.answers(t, pane, "reject"), "What is reported", "The desk charged more")
		})
	}
}

func TestAnAnswerNamesOnlyATextThatThePaneShows(t *testing.T) {
	f := newFirm(t)
	ids := f.fillFinance(t)
	f.clerk(t, gate.Agent{Name: "both", Namespaces: []string{"support", "finance"}}, "9", gate.Op{Op: gate.Write, Text: "An account of no use"})
	sue := f.as(t, "Sue", people.Reviewer, "support")
	sue.hides(t, "review", "ZEBRA")
	for _, verdict := range []string{"replaces NOTE", "duplicate NOTE"} {
		sue.posts(t, "decide", sue.form("review", url.Values{"verdict": {ids.Replace(verdict)}}), "not among the pane")
	}
}

func TestANewSourceIsOfferedForReview(t *testing.T) {
	s := newSite(t)
	s.imports("handbook", "", article("Bags", "A bag costs 50."))
	s.shows(t, "library", "until it is reviewed", "to review")
	s.shows(t, "review", "Documents wait in 1 source", `href="review?source=handbook"`)
	s.answers(t, "review?source=handbook", "accept")
	s.shows(t, "review", "Nothing waits")
}
