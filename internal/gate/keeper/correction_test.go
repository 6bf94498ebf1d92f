package keeper

import (
	"context"
	"encoding/json"
	"slices"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

func sayingWith(text, metadata string) Addition {
	a := saying(text)
	must(0, json.Unmarshal([]byte(metadata), &a.Metadata))
	return a
}

// memoriesOf returns each of a subject's memories, with its metadata.
func (w *world) memoriesOf(subject string) (lines []string) {
	for _, m := range must(w.customer(subject).Memories(context.Background(), MemoryQuery{})) {
		lines = append(lines, m.Text+string(m.Metadata))
	}
	return lines
}

func TestMetadataOutlivesEveryKindOfCorrection(t *testing.T) {
	w := newWorld(t)
	w.hires("judge", func(p gate.Pane) (gate.Verdict, error) {
		if len(p.Related) > 0 {
			return gate.Replacing(p.Related[0].ID), nil
		}
		return gate.Accept, nil
	})
	first := w.adds("ana", sayingWith("Lives in Berlin.", `{"run_id":"r","ticket":7}`)).ID
	w.adds("ana", sayingWith("Lives in Oslo.", `{"ticket":8}`))
	equal(t, "a reviewer's", w.memoriesOf("ana"), `Lives in Oslo.{"run_id":"r","ticket":8}`)
	w.customer("ana").expect(gate.ReplyAck, gate.Op{Op: gate.Write, Text: "Lives in Rome.", Replaces: first})
	w.reviews()
	equal(t, "an agent's", w.memoriesOf("ana"), `Lives in Rome.{"run_id":"r","ticket":8}`)
	must(w.Remember(gate.Memory{Text: "Lives in Munich.", Subject: "ana", Replaces: first}))
	equal(t, "the owner's", w.memoriesOf("ana"), `Lives in Munich.{"run_id":"r","ticket":8}`)

	reader := w.customer("ana")
	must(reader.Memories(t.Context(), MemoryQuery{}))
	note := reader.writes("Came from run r.")
	if w.revokes(first); !w.block(note).Held {
		t.Error("a note that was written after reading revoked metadata is not held")
	}
	equal(t, "without what a revoked version gave", w.memoriesOf("ana"), `Lives in Munich.{"ticket":8}`)
}

func TestUndoingACorrectionKeepsInheritedMetadata(t *testing.T) {
	w := newWorld(t)
	id := w.adds("ana", sayingWith("Lives in Berlin.", `{"run_id":"r"}`)).ID
	w.answers(gate.Accept)
	must(w.Remember(gate.Memory{Text: "Lives in Oslo.", Subject: "ana", Replaces: id}))
	a := saying("Lives in Rome.")
	a.Replaces = id
	w.adds("ana", a)
	w.answers(gate.Accept)
	must(w.Undo(w.WholeView(), must(w.WholeView().Answers("", 1))[0].Number))
	equal(t, "undone", w.memoriesOf("ana"), `Lives in Oslo.{"run_id":"r"}`)
	w.answers(gate.Accept)
	equal(t, "accepted again", w.memoriesOf("ana"), `Lives in Rome.{"run_id":"r"}`)
}

func TestCorrectionThatGivesMetadataHasOnlyThat(t *testing.T) {
	w := newWorld(t)
	w.hires("judge", acceptAll)
	a := sayingWith("Lives in Oslo.", `{"topic":"home"}`)
	a.Replaces = w.adds("ana", sayingWith("Lives in Berlin.", `{"ticket":7}`)).ID
	w.adds("ana", a)
	equal(t, "listed", w.memoriesOf("ana"), `Lives in Oslo.{"topic":"home"}`)
}

func TestFactOfAnotherRunIsNotKnown(t *testing.T) {
	w := newWorld(t)
	w.hires("judge", acceptAll)
	for _, metadata := range []string{`{"run_id":"1"}`, `{"run_id":"2"}`, `{"run_id":"2","ticket":7}`} {
		w.adds("ana", sayingWith("Drinks tea.", metadata))
	}
	equal(t, "listed", w.memoriesOf("ana"), `Drinks tea.{"run_id":"2"}`, `Drinks tea.{"run_id":"1"}`)
}

func TestDeletingARunWithdrawsItsFactsThatWait(t *testing.T) {
	w := newWorld(t)
	w.adds("ana", sayingWith("Rides.", `{"run_id":"1"}`))
	w.answers(gate.Accept)
	w.adds("ana", sayingWith("Drinks tea.", `{"run_id":"1"}`))
	w.adds("ana", sayingWith("Swims.", `{"run_id":"2"}`))
	equal(t, "events", eventsOf(must(w.customer("ana").DeleteMemories("", Occasion{Run: "1"}))), deleted)
	w.hires("judge", acceptAll)
	w.reviews()
	equal(t, "left", w.factsOf("ana"), "Swims.")
}

func TestImportingAgainBringsBackNothingThatWasDeletedOrCorrected(t *testing.T) {
	w := newWorld(t)
	imports := func(file string) {
		w.syncs(
			gate.Document{File: file, Key: "1", Subject: "ana", Text: "Drinks tea."},
			gate.Document{File: file, Key: "2", Subject: "ana", Text: "Lives in Berlin."},
			gate.Document{File: file, Key: "3", Subject: "ben", Text: "Drinks tea."},
		)
		w.acceptsVersions()
	}
	idOf := func(query string) string {
		return must(w.customer("ana").Memories(t.Context(), MemoryQuery{Query: query}))[0].ID
	}
	imports("mem0.json")
	tea := idOf("tea")
	must(w.customer("ana").DeleteMemories(tea, Occasion{}))
	must(w.Remember(gate.Memory{Text: "Lives in Oslo.", Subject: "ana", Replaces: idOf("Berlin")}))
	for _, file := range []string{"mem0.json", "renamed.json"} {
		imports(file)
		equal(t, "hers, after "+file, w.factsOf("ana"), "Lives in Oslo.")
		equal(t, "his, after "+file, w.factsOf("ben"), "Drinks tea.")
	}

	loose := must(w.Import("another", "", []gate.Piece{{Text: "Drinks tea.", Subject: "ana"}}))
	if outcome := must(w.ConfirmBatch("", loose.Blocks...))[0]; loose.Revoked != 1 || !outcome.Skipped {
		t.Errorf("as a loose block: %+v, and then %+v", loose, outcome)
	}

	must(w.Confirm(tea, ""))
	equal(t, "confirmed by its id", w.factsOf("ana"), "Drinks tea.", "Lives in Oslo.")
	must(w.Supersede(t.Context(), Target{Name: "handbook"}))
	imports("renamed.json")
	equal(t, "and from then on like any other", w.factsOf("ana"), "Drinks tea.", "Lives in Oslo.")
}

func TestExpiredTextSwaysNoRanking(t *testing.T) {
	score := func(expiring ...string) float64 {
		w := newWorld(t)
		must(w.Remember(gate.Memory{Text: "Drinks tea.", Subject: "ana"}))
		search := func() []Memory { return must(w.customer("ana").Memories(t.Context(), MemoryQuery{Query: "tea"})) }
		search()
		for _, text := range expiring {
			must(w.Remember(gate.Memory{Text: text, Subject: "ana", Expires: w.now().Add(day)}))
		}
		search()
		w.pass(day)
		score := search()[0].Score
		if found := must(w.Find("tea", local.Filter{Status: tiers.Expired}, 0)); len(found) != len(expiring) {
			t.Errorf("the owner finds %d expired texts, want %d", len(found), len(expiring))
		}
		if w.restart(); search()[0].Score != score {
			t.Error("a restart changes the score")
		}
		return score
	}
	if with, without := score("Has a coupon for tea.", "Is on a tour of tea gardens."), score(); with != without {
		t.Errorf("the score is %v, and %v if the expired texts were never there", with, without)
	}
}

func TestRevokingASiteReachesEachOfItsSpellings(t *testing.T) {
	spellings := []string{"web:bücher.example", "web:www.bücher.example", "web:xn--bcher-kva.example", "web:www.xn--bcher-kva.example"}
	for _, named := range spellings {
		for _, read := range append(spellings, "web:shop.bücher.example") {
			w := newWorld(t)
			p := w.talk(openAgent)
			must(0, w.ReportOutput(openAgent, tiers.Scope{}, "", "A page.", read))
			note := p.writes("Use -race.")
			_, err := w.Revoke(t.Context(), Target{Name: "host:" + named})
			if held := w.block(note).Held; held != slices.Contains(spellings, read) {
				t.Errorf("revoking %s after reading %s: held is %v (%v)", named, read, held, err)
			}
		}
	}
}
