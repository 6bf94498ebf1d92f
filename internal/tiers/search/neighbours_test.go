package search

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func threadOf(name string, texts ...string) *Index {
	x := New()
	for i, text := range texts {
		x.Put(Document{ID: fmt.Sprint(name, i), Text: text, Thread: name, Place: uint64(i)})
	}
	return x
}

func TestAnAnswerBorrowsTheWordsOfItsQuestion(t *testing.T) {
	talk := threadOf("talk", "Nice weather.", "Which hotel did you book for the wedding?", "The Alcazar.", "Lovely.", "Bye.")
	other := threadOf("other", "The hotel lift is broken.")
	answer := func(readable func(string) bool) []string {
		return ids(Meaning{}.Answer("hotel booked for the wedding", 5, readable, talk, other))
	}
	if got := answer(nil); !slices.Equal(got, []string{"talk1", "talk2", "other0"}) {
		t.Errorf("got %v", got)
	}
	if got := answer(func(id string) bool { return id != "talk1" }); slices.Contains(got, "talk2") {
		t.Errorf("a text that may not be read lent its words: %v", got)
	}
	talk.Remove("talk1")
	if got := answer(nil); !slices.Equal(got, []string{"other0"}) {
		t.Errorf("a removed text lent its words: %v", got)
	}
}

func TestTheRowBesideAMatchIsNoMatch(t *testing.T) {
	table := threadOf("row", "name: Ada Byrne", "name: Bo Chen", "name: Cy Dunn", "name: Di Chen")
	if got := ids(Meaning{}.Answer("Bo Chen", 5, nil, table)); !slices.Equal(got, []string{"row1", "row3"}) {
		t.Errorf("got %v", got)
	}
	faq := threadOf("faq", "# Can I pay late?\n\nYes, at bank.example/pay?late=1", "# Is there an app?\n\nNo.")
	if got := ids(Meaning{}.Answer("pay late", 5, nil, faq)); !slices.Equal(got, []string{"faq0"}) {
		t.Errorf("got %v", got)
	}
}

func TestNothingIsLentAcrossFilesOrIndexes(t *testing.T) {
	asked := threadOf("a", "Which hotel did you book?")
	asked.Put(Document{ID: "other file", Text: "The Alcazar.", Thread: "b", Place: 1})
	elsewhere := New()
	elsewhere.Put(Document{ID: "other scope", Text: "The Ritz.", Thread: "a", Place: 1})
	if got := ids(Meaning{}.Answer("hotel booked", 5, nil, asked, elsewhere)); !slices.Equal(got, []string{"a0"}) {
		t.Errorf("got %v", got)
	}
}

func TestTheNewerOfTwoEqualAnswersComesFirst(t *testing.T) {
	x, day := New(), func(n int) time.Time { return time.Date(2026, 3, n, 0, 0, 0, 0, time.UTC) }
	x.Put(Document{ID: "a", Text: "The fee is 5 dollars", Time: day(1)})
	x.Put(Document{ID: "c", Text: "The fee is 7 dollars", Time: day(9), Place: 1})
	x.Put(Document{ID: "d", Text: "The fee is 8 dollars", Time: day(9), Place: 2})
	x.Put(Document{ID: "b", Text: "The fee is 6 dollars", Time: day(5), Place: 9})
	if got := ids(Rank("fee", 5, nil, x)); !slices.Equal(got, []string{"d", "c", "b", "a"}) {
		t.Errorf("got %v", got)
	}
}
