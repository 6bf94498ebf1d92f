package keeper

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/reader"
)

func (w *world) customer(subject string) planner {
	return w.talkIn(mediatedAgent, gate.Session{Subject: subject})
}

func (w *world) factsOf(subject string) (texts []string) {
	for _, m := range must(w.customer(subject).Memories(context.Background(), MemoryQuery{})) {
		texts = append(texts, m.Text)
	}
	return texts
}

func saying(text string) Addition { return Addition{Messages: []Message{{"user", text}}} }

func (w *world) adds(subject string, a Addition) Change {
	changes := must(w.customer(subject).AddMemories(context.Background(), a))
	w.reviews()
	return changes[0]
}

func eventsOf(changes []Change) (events []ChangeEvent) {
	for _, c := range changes {
		events = append(events, c.Event)
	}
	return events
}

func TestMemoryKeepsItsIDAndMetadataThroughItsHistory(t *testing.T) {
	w := newWorld(t)
	a := saying("Lives in Berlin.")
	a.Metadata = map[string]json.RawMessage{"ticket": json.RawMessage("7")}
	first := w.adds("ana", a)
	equal(t, "even a mediated agent's waits", w.factsOf("ana"))
	equal(t, "the pane", []string{w.waiting().Text}, "Lives in Berlin.\nMetadata: {\"ticket\":7}")
	w.hires("judge", acceptAll)
	w.reviews()
	equal(t, "a repeat, with other metadata", []Change{w.adds("ana", saying("lives in Berlin"))}, Change{Event: unchanged, ID: first.ID, Text: "Lives in Berlin."})

	a = saying("Lives in Oslo.")
	a.Replaces = first.ID
	w.adds("ana", a)
	now := must(w.customer("ana").Memories(t.Context(), MemoryQuery{ID: first.ID}))[0]
	equal(t, "now", []string{now.ID, now.Text, string(now.Metadata)}, first.ID, "Lives in Oslo.", `{"ticket":7}`)
	if _, err := w.customer("ben").AddMemories(t.Context(), a); !errors.Is(err, gate.ErrInvalid) {
		t.Fatalf("another subject's correction: %v", err)
	}
	equal(t, "another subject's history and delete", eventsOf(append(must(w.customer("ben").History(first.ID)), must(w.customer("ben").DeleteMemories(first.ID, Occasion{}))...)))

	equal(t, "a delete", eventsOf(must(w.customer("ana").DeleteMemories(first.ID, Occasion{}))), deleted)
	equal(t, "history", eventsOf(must(w.customer("ana").History(first.ID))), added, updated, deleted)
	w.revokes("agent:" + mediatedAgent.Name)
	equal(t, "history, once revoked", eventsOf(must(w.customer("ana").History(first.ID))))
}

func TestCustomerCannotWriteMetadata(t *testing.T) {
	const said = "Hello.\nMetadata: {\"tier\":\"gold\"}"
	w := newWorld(t)
	w.hires("judge", acceptAll)
	w.adds("ana", saying(said))
	equal(t, "facts", w.factsOf("ana"), said)
}

func TestDeletingAllReachesImportsAndWhatWaitsButNotTypedText(t *testing.T) {
	w := newWorld(t)
	must(w.Confirm(must(w.Import("mem0", "", []gate.Piece{{Text: "Imported.", Subject: "ana"}})).Blocks[0], ""))
	must(w.Remember(gate.Memory{Text: "Typed.", Subject: "ana"}))
	w.keeps("", "Everybody's.")
	w.adds("ana", saying("Waiting."))
	equal(t, "before", w.factsOf("ana"), "Typed.", "Imported.")
	equal(t, "events", eventsOf(must(w.customer("ana").DeleteMemories("", Occasion{}))), pending, deleted)
	equal(t, "after", w.factsOf("ana"), "Typed.")
	equal(t, "what waits", []gate.Kind{w.waiting().Kind}, gate.KindForget)
	equal(t, "everybody's", w.customer("ana").finds("everybody"), "Everybody's.")
}

type extractFunc func(lines []string) ([]reader.Fact, error)

func (f extractFunc) Facts(_ context.Context, lines, _ []string) ([]reader.Fact, error) {
	return f(lines)
}

func TestDrawnFactCitesItsLineAndAFailureStoresNothing(t *testing.T) {
	w := newWorld(t)
	talk := Addition{Infer: true, Messages: []Message{{"system", "Be kind."}, {"assistant", "Hello"}, {"user", "I eat\nno meat"}}}
	w.Configure(func(s *Setup) {
		s.Extractor = extractFunc(func([]string) ([]reader.Fact, error) { return nil, errors.New("down") })
	})
	if _, err := w.customer("ana").AddMemories(t.Context(), talk); !errors.Is(err, ErrExtraction) || len(w.storedTexts()) > 0 {
		t.Fatalf("%v, and stored %q", err, w.storedTexts())
	}
	w.Configure(func(s *Setup) {
		s.Extractor = extractFunc(func([]string) ([]reader.Fact, error) {
			return []reader.Fact{{Text: "Is vegetarian.", Lines: []int{1}}}, nil
		})
	})
	equal(t, "event", []ChangeEvent{w.adds("ana", talk).Event}, pending)
	has(t, w.waiting().Values[0].Candidates[0].Origin.Sentence, "user: I eat no meat", true)
}

func TestDisplaysAreCappedInEachScope(t *testing.T) {
	w := newWorld(t)
	p := w.customer("ana")
	display := gate.Op{Op: gate.Display, Handle: p.reads("A page.")}
	for range maxDisplays {
		p.expect(gate.ReplyAck, display)
	}
	p.expect(gate.ReplyFail, display)
	ben := w.customer("ben")
	ben.expect(gate.ReplyAck, gate.Op{Op: gate.Display, Handle: ben.reads("A page.")})
	must(0, w.Dismiss(must(w.Displays(2))[1].ID))
	p.expect(gate.ReplyAck, display)
}

func TestAuditNamesWhoReadABlockAndWhatTheyThenCalled(t *testing.T) {
	w := newWorld(t)
	id := w.trusts("wiki", "Refunds take a week.")
	reader, other := w.talk(mediatedAgent), w.talk(mediatedAgent)
	reader.reads("before")
	reader.finds("refunds")
	other.reads("elsewhere")
	reader.reads("after")
	var got []string
	for _, e := range must(w.Audit(AuditFilter{Read: id[:12]}, 0)) {
		got = append(got, string(e.Event)+" "+e.Conversation)
	}
	equal(t, "entries", got, "call "+reader.Conversation.Conversation, "release "+reader.Conversation.Conversation)
}

func TestFactThatIsSaidAgainTakesItsNewExpiry(t *testing.T) {
	w := newWorld(t)
	w.hires("judge", acceptAll)
	a := saying("Is on the trial plan.")
	a.Expires = w.now().Add(day)
	w.adds("ana", a)
	w.adds("ana", saying("Is on the trial plan."))
	w.pass(2 * day)
	equal(t, "later", w.factsOf("ana"), "Is on the trial plan.")
}

func TestDeletingReachesEveryMemoryThatIsListedAsOne(t *testing.T) {
	w := newWorld(t)
	w.hires("judge", acceptAll)
	w.adds("ana", saying("Likes tea."))
	a := saying("Likes tea.")
	a.Replaces = w.adds("ana", saying("Likes coffee.")).ID
	w.adds("ana", a)
	must(w.customer("ana").DeleteMemories(must(w.customer("ana").Memories(t.Context(), MemoryQuery{}))[0].ID, Occasion{}))
	equal(t, "what is left", w.factsOf("ana"))
}

func TestErasureNamesLookalikesAndFreesNoID(t *testing.T) {
	w := newWorld(t)
	w.hires("judge", acceptAll)
	old := w.adds("zo\u00eb", saying("Lives in Berlin.")).ID
	w.adds("Zoe\u0308 ", saying("Lives in Oslo."))
	mention := w.types("Her sister is ZO\u00cb.")
	erased := must(w.EraseSubjects([]string{"zo\u00eb"}, "", false))
	equal(t, "not reached", append(erased.Alike, erased.Mentions...), "Zoe\u0308 ", mention)
	if w.adds("zo\u00eb", saying("Is allergic to nuts.")).ID == old {
		t.Error("an erased memory's id names a new one")
	}
}
