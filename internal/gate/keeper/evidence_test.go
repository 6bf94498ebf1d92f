package keeper

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

var released = shared.Claim{Released: true, Status: quorum.Confirmed, Upheld: true, Offered: true}

func textsOf(texts []gate.Released) (all []string) {
	for _, r := range texts {
		all = append(all, r.Text)
	}
	return all
}

// watches hires a reviewer that skips, and returns the last pane that it saw.
func (w *world) watches() *gate.Pane {
	seen := new(gate.Pane)
	w.hires("watcher", func(pane gate.Pane) (gate.Verdict, error) { *seen = pane; return gate.Skip, nil })
	return seen
}

func (p planner) proposes(text string, cites ...string) string {
	p.w.t.Helper()
	return p.expect(gate.ReplyAck, gate.Op{Op: gate.Propose, Text: text, Cites: cites}).ID
}

func offerOf(name, text string) shared.Offer {
	return shared.Offer{Claim: claimID(name), Use: tiers.Read, Text: text}
}

func (w *world) verdictOn(o shared.Offer) gate.Verdict {
	verdict, _, err := w.ReviewOffer(w.t.(*testing.T).Context(), o)
	return must(verdict, err)
}

func TestASignedVerdictRestsOnNothingPrivate(t *testing.T) {
	w := newWorld(t)
	community, seen := w.joins(), w.watches()
	w.Configure(func(s *Setup) { s.Shares = func(namespace string) bool { return namespace == "support" } })
	community.has("c1", "read", "A bag weighs 23 kilos", released)
	must(w.Remember(gate.Memory{Text: "A bag costs 50 dollars", Namespace: "support"}))
	must(w.Remember(gate.Memory{Text: "Ana's bag was lost", Namespace: "support", Subject: "ana"}))
	private := w.types("A bag costs us 7 dollars")
	p := w.talk(gate.Agent{Name: "desk", Namespaces: []string{"support", "default"}})

	for what, ask := range map[string]func(){
		"an offer": func() { w.verdictOn(offerOf("c2", "A bag costs 15 dollars")) },
		"a lesson": func() { p.proposes("A bag costs 15 dollars", private); w.reviews() },
	} {
		ask()
		equal(t, what, textsOf(seen.Related), "A bag costs 50 dollars", "A bag weighs 23 kilos")
		equal(t, what+" cites", textsOf(seen.Cites))
	}
	if pane := w.waiting(); len(pane.Related) != 3 || len(pane.Cites) != 1 {
		t.Errorf("a person is shown %v and %v, and not all that is in reach", pane.Related, pane.Cites)
	}
	p.do(gate.Op{Op: gate.Flag, ID: claimID("c1").String(), Reason: "too heavy"})
	w.reviews()
	equal(t, "a flag", textsOf(seen.Related), "A bag costs 50 dollars")
}

func TestNoPrivateConflictOrReplacedTextSwaysASignedVerdict(t *testing.T) {
	w := newWorld(t)
	w.joins()
	w.Configure(func(s *Setup) { s.Shares = func(namespace string) bool { return namespace == "support" } })
	var seen []gate.Pane
	w.hires("model", func(pane gate.Pane) (gate.Verdict, error) { seen = append(seen, pane); return gate.Accept, nil })
	private := w.types("The discount is 37 percent")

	if verdict := w.verdictOn(offerOf("c1", "The discount is 11 percent")); verdict != gate.Accept {
		t.Errorf("a wrong guess at a private figure got %s, and the right one would be accepted", verdict)
	}
	w.talk(gate.Agent{Name: "desk", Namespaces: []string{"support", "default"}}).
		expect(gate.ReplyAck, gate.Op{Op: gate.Propose, Text: "The discount is 12 percent", Replaces: private})
	w.reviews()
	if shown := string(must(json.Marshal(seen))); len(seen) != 2 || strings.Contains(shown, "37 percent") {
		t.Errorf("the reviewer was shown %s", shown)
	}
	if pane := w.waiting(); pane.Replaces == "" || len(pane.Values[0].Candidates[0].Conflicts) == 0 {
		t.Errorf("a person is not shown what it goes against: %+v", pane)
	}
}

func TestAFlagIsNotWeighedAgainstWhatServesFewer(t *testing.T) {
	w := newWorld(t)
	seen := w.watches()
	policy := w.trusts("policy", "A bag costs 50 dollars")
	w.types("Each bag is weighed")
	must(w.Remember(gate.Memory{Text: "A bag costs nothing at all", Subject: "eve"}))
	w.talkIn(mediatedAgent, gate.Session{Subject: "eve"}).do(gate.Op{Op: gate.Flag, ID: policy, Reason: "it is free"})
	w.reviews()
	equal(t, "related", textsOf(seen.Related), "Each bag is weighed")
}

func TestLessonsDoNotSpeakAgainstAnEditOrForTheirOwnWording(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	community.shared = true
	w.talk(openAgent).proposes("Each bag costs 50 dollars, as ever")
	w.answers(gate.Accept)
	for _, text := range []string{"A bag costs 50 dollars", "Each bag is weighed"} {
		w.talk(openAgent).proposes(text)
		w.answers(gate.Accept)
		community.has(text, "read", text, released)
	}
	seen := w.watches()

	w.verdictOn(offerOf("c2", "The fee for a bag is 50 dollars"))
	equal(t, "beside a lesson", textsOf(seen.Related), "A bag costs 50 dollars", "Each bag is weighed")
	edit := offerOf("c3", "Fees\nA bag costs 60 dollars\n")
	edit.Change = &shared.Revision{Before: "Fees\nA bag costs 50 dollars\n", After: edit.Text, Sound: true}
	w.verdictOn(edit)
	equal(t, "beside an edit", textsOf(seen.Related))
}

func TestTheRefutationIsOnThePaneHoweverLongAndOutnumbered(t *testing.T) {
	w := newWorld(t)
	community, seen := w.joins(), w.watches()
	community.shared = true
	for i := range 2 * maxRelated {
		community.has(fmt.Sprint(i), "read", fmt.Sprintf("A bag costs 15 dollars, says desk %d", i), released)
	}
	w.types("# Travel\n" + strings.Repeat("Pets fly in the cabin. ", 60) + "\nEach checked bag costs 50 dollars.\n" + strings.Repeat("Seats are free. ", 60))
	w.verdictOn(offerOf("new", "A bag costs 15 dollars"))
	last := seen.Related[len(seen.Related)-1].Text
	if len(seen.Related) != maxRelated || len(last) > maxRelatedText || !strings.HasPrefix(last, "# Travel") || !strings.Contains(last, "bag costs 50 dollars") {
		t.Errorf("related: %q", textsOf(seen.Related))
	}
}

func TestCitationsReachTheReviewerAndNoPlanner(t *testing.T) {
	w := newWorld(t)
	seen, p := w.watches(), w.talk(mediatedAgent)
	p.proposes("Refunds take a week", p.reads("Your refund comes in 7 days"), w.types("Refunds go to the card"), "the FAQ:\n  seven days", "witan:handle:99")
	w.reviews()
	equal(t, "cites", textsOf(seen.Cites), "Your refund comes in 7 days", "Refunds go to the card", "the FAQ: seven days", "witan:handle:99")
	if seen.Cites[0].Label != tiers.Untrusted || seen.Cites[2].Label != tiers.Untrusted {
		t.Errorf("cites: %+v", seen.Cites)
	}
	w.revokes("tool:read")
	equal(t, "after a revocation", textsOf(w.waiting().Cites), "Refunds go to the card", "the FAQ: seven days", "witan:handle:99")
	w.answers(gate.Accept)
	equal(t, "found", w.talk(mediatedAgent).finds("FAQ seven"))
	p.expect(gate.ReplyFail, gate.Op{Op: gate.Propose, Text: "Too much", Cites: make([]string, maxCites+1)})
}

func callsItADuplicate(looks *int) reviewFunc {
	return func(pane gate.Pane) (gate.Verdict, error) {
		*looks++
		return gate.Duplicating(pane.Related[0].ID), nil
	}
}

func TestADuplicateKeepsNothingSignsNothingAndGetsOneLook(t *testing.T) {
	w := newWorld(t)
	community, looks := w.joins(), 0
	community.shared = true
	original := community.has("c1", "read", "A bag costs 50 dollars", released)
	w.hires("judge", callsItADuplicate(&looks))
	w.talk(openAgent).proposes("Bags are 50 dollars each")
	w.reviews()
	again := w.talk(openAgent).proposes("Bags are 50 dollars each")
	w.reviews()
	equal(t, "found", w.talk(openAgent).finds("bag"), original.Text)
	equal(t, "signed", community.signed)
	if looks != 1 || again != original.ID.String() {
		t.Errorf("%d looks, and the repeat is answered with %s", looks, again)
	}

	original.Released = false
	community.has("c2", "read", "Bags are 50 dollars each", released)
	equal(t, "once the community prefers that wording", w.talk(openAgent).finds("bag"), "Bags are 50 dollars each")
}

func TestAPersonCanCallANoteADuplicateAndThinkBetterOfIt(t *testing.T) {
	w := newWorld(t)
	original := w.types("A bag costs 50 dollars")
	w.talk(openAgent).writes("Bags are 50 dollars each")
	id := w.waiting().ID
	if _, err := w.Decide(id, Answer{Verdict: gate.Reject, Duplicate: "m0"}); err == nil {
		t.Error("it is a duplicate of nothing")
	}
	must(w.Decide(id, Answer{Verdict: gate.Reject, Duplicate: original[:8]}))
	equal(t, "found", w.talk(openAgent).finds("bags"), "A bag costs 50 dollars")
	must(w.Decide(id, Answer{Verdict: gate.Accept}))
	if found := w.talk(openAgent).finds("bags"); len(found) != 2 {
		t.Errorf("found %q", found)
	}
}

func TestOfTwoConfirmedClaimsOnlyTheLaterIsTheDuplicate(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	first, second := community.has("c1", "read", "A bag costs 50 dollars", released), community.has("c2", "read", "Bags are 50 dollars each", released)
	second.ConfirmedAt = 1
	w.hires("judge", callsItADuplicate(new(int)))
	retraction := func(c *shared.Claim) shared.Offer {
		return shared.Offer{Claim: claimID("r"), Use: tiers.Read, Replaces: c.ID, Replaced: []string{c.Text}}
	}
	equal(t, "verdicts", []gate.Verdict{
		w.verdictOn(offerOf("c1", first.Text)), w.verdictOn(offerOf("c2", second.Text)), w.verdictOn(offerOf("c3", "A bag costs 15 dollars")).Plain(),
		w.verdictOn(retraction(first)), w.verdictOn(retraction(second)),
	}, gate.Accept, gate.Duplicating(first.ID.String()), gate.Reject, gate.Reject, gate.Accept)
}

func TestASkipSpendsTheOneLook(t *testing.T) {
	w := newWorld(t)
	looks := 0
	w.hires("unsure", func(gate.Pane) (gate.Verdict, error) {
		looks++
		return []gate.Verdict{gate.Skip, gate.Accept}[min(looks-1, 1)], nil
	})
	for range 2 {
		w.talk(openAgent).proposes("A bag costs 15 dollars")
		w.reviews()
	}
	equal(t, "found", w.talk(openAgent).finds("bag"))
}

func corrects(id, text string) gate.Op {
	return gate.Op{Op: gate.Flag, ID: id, Reason: "the till says 60", Text: text}
}

func TestAFlagsCorrectionBecomesAReplacement(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	community.shared = true
	stale := community.has("c1", "read", "A bag costs 50 dollars", released)
	w.talk(openAgent).do(corrects(stale.ID.String(), "A bag costs 60 dollars"))
	pane := w.waiting()
	if pane.Replaces != stale.Text || pane.Cites[0].Text != "the till says 60" || !pane.Expires.IsZero() {
		t.Errorf("the pane is %+v", pane)
	}
	w.hires("lenient", acceptAll)
	w.reviews()
	equal(t, "signed", community.signed, "offer A bag costs 60 dollars for c1")
	equal(t, "waiting", w.waitingBlocks())
}

func TestCorrectingThisPeersOwnCopyReplacesItsClaim(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	community.shared = true
	w.hires("lenient", acceptAll)
	own := w.talk(openAgent).proposes("A bag costs 50 dollars")
	w.reviews()
	community.has("c1", "read", "A bag costs 50 dollars", released)
	w.talk(openAgent).do(corrects(own, "A bag costs 60 dollars"))
	w.reviews()
	equal(t, "signed", community.signed[1:], "offer A bag costs 60 dollars for c1")
}

func TestACorrectionThatFailsLeavesItsFlag(t *testing.T) {
	for name, c := range map[string]struct {
		shared       bool
		onCorrection gate.Verdict
	}{"rejected": {true, gate.Reject}, "skipped": {true, gate.Skip}, "it needs a person": {false, gate.Accept}} {
		w := newWorld(t)
		community := w.joins()
		community.shared = c.shared
		stale := community.has("c1", "read", "A bag costs 50 dollars", released)
		w.hires("judge", func(pane gate.Pane) (gate.Verdict, error) {
			if pane.Text == stale.Text {
				return gate.Reject, nil
			}
			return c.onCorrection, nil
		})
		w.talk(openAgent).do(corrects(stale.ID.String(), "A bag costs 60 dollars"))
		w.reviews()
		if n := len(community.signed); n == 0 || !strings.HasPrefix(community.signed[n-1], "dispute c1") {
			t.Errorf("%s: signed %q", name, community.signed)
		}
	}
}

func TestAReviewerThatAcceptsEverythingCorrectsNothingOfTheOwners(t *testing.T) {
	w := newWorld(t)
	policy := w.trusts("policy", "Bags: fifty dollars")
	w.hires("lenient", acceptAll)
	w.talk(mediatedAgent).do(corrects(policy, "A bag costs 60 dollars"))
	w.reviews()
	equal(t, "found", w.talk(mediatedAgent).finds("bags"), "Bags: fifty dollars")
}

func TestSearchPutsTheOwnersTextAboveALessonThatDiffers(t *testing.T) {
	const policy = "Each checked bag costs 50 dollars, which is paid at the desk before boarding, by card or in cash, and is never refunded"
	for lesson, above := range map[string]bool{
		"A bag costs 15 dollars":                false,
		"A bag costs nothing":                   false,
		"A bag costs 50 dollars":                true,
		"A golf bag costs 80 euros on charters": true,
		"On Skyways a bag costs 15 dollars":     true,
	} {
		w := newWorld(t)
		w.joins().has("c1", "read", lesson, released)
		w.types(policy)
		query := "what does a bag cost"
		if strings.Contains(lesson, "golf") || strings.Contains(lesson, "Skyways") {
			query = "what does a golf bag cost on skyways"
		}
		if first := must(w.Search(t.Context(), gate.Query{Text: query, Limit: 1}))[0].Text; (first == lesson) != above {
			t.Errorf("beside %q, the first answer is %q", lesson, first)
		}
	}
}

func TestSearchReturnsOneOfTheSameLessons(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	for i, text := range []string{"On Fridays, Ann relieves Bob.", "Ann relieves Bob on Fridays", "On Fridays, Bob relieves Ann."} {
		community.has(fmt.Sprint(i), "read", text, released)
	}
	if found := w.talk(openAgent).finds("Fridays"); len(found) != 2 {
		t.Errorf("found %q", found)
	}
}
