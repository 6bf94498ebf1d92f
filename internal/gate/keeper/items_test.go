package keeper

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/gate"
)

func (p planner) puts(path, text string) string {
	return must(p.PutItem(strings.Split(path, "/"), text)).ID
}

func (p planner) lists(q ItemQuery) (lines []string) {
	for _, item := range must(p.Items(q)) {
		lines = append(lines, strings.Join(item.Path, "/")+"="+item.Text)
	}
	return lines
}

func TestItemChangesForOthersOnlyOnceAccepted(t *testing.T) {
	w := newWorld(t)
	writer, other := w.talk(openAgent), w.talk(openAgent)
	writer.puts("ana/drink", "milk")
	writer.puts("ana/drink", "tea") // withdraws the first, so one request waits
	equal(t, "its own", writer.lists(ItemQuery{}), "ana/drink=tea")
	equal(t, "unreviewed", other.lists(ItemQuery{}))
	equal(t, "unreviewed, by query", other.lists(ItemQuery{Query: "tea"}))
	w.answers(gate.Accept)

	writer.puts("ana/drink", "bleach")
	equal(t, "while the change waits", other.lists(ItemQuery{}), "ana/drink=tea")
	w.answers(gate.Reject)
	equal(t, "after a reject", writer.lists(ItemQuery{}), "ana/drink=tea")
	if reply := must(writer.PutItem([]string{"ana", "drink"}, "bleach")); reply.Reply != gate.ReplyReject {
		t.Errorf("a rejected value, again: %v", reply)
	}

	writer.puts("ana/drink", "tea") // the accepted value, again
	equal(t, "after a repeat", other.lists(ItemQuery{}), "ana/drink=tea")
	writer.puts("ana/drink", "coffee")
	w.answers(gate.Accept)
	equal(t, "after an accept", other.lists(ItemQuery{}), "ana/drink=coffee")
	equal(t, "a replaced value, by query", other.lists(ItemQuery{Query: "tea"}))

	writer.puts("ana/drink", "juice")
	if err := other.DeleteItem([]string{"ana", "drink"}); err != nil {
		t.Fatal(err)
	}
	equal(t, "after a delete", writer.lists(ItemQuery{}))
}

func TestItemGoesBackToAnOldValueOnlyByReview(t *testing.T) {
	changed := func() (w *world, writer planner, latest string) {
		w = newWorld(t)
		writer = w.talk(openAgent)
		for _, text := range []string{"tea", "coffee"} {
			latest = writer.puts("drink", text)
			w.answers(gate.Accept)
		}
		return w, writer, latest
	}
	w, writer, _ := changed()
	writer.puts("drink", "tea")
	equal(t, "while the old value waits", w.talk(mediatedAgent).lists(ItemQuery{}), "drink=coffee")
	w.answers(gate.Accept)
	equal(t, "once it is accepted", w.talk(mediatedAgent).lists(ItemQuery{}), "drink=tea")

	w, writer, latest := changed()
	writer.do(gate.Op{Op: gate.Forget, ID: latest})
	equal(t, "once the new value is forgotten", w.talk(mediatedAgent).lists(ItemQuery{}))
}

// A writer that may have read anything must not sway what others list, even in its order or times.
func TestUnreviewedPutsChangeNoOtherConversationsItems(t *testing.T) {
	w := newWorld(t)
	writer, reader := w.talk(openAgent), w.talk(mediatedAgent)
	for _, path := range []string{"a", "b"} {
		writer.puts(path, "tea")
		w.answers(gate.Accept)
	}
	seen := func() string {
		return fmt.Sprint(must(reader.Items(ItemQuery{})), must(reader.Items(ItemQuery{Query: "tea milk"})))
	}
	before := seen()
	for _, put := range [][2]string{{"a", "tea"}, {"c", "tea"}, {"b", "milk"}, {"b", "tea"}} {
		w.pass(time.Minute)
		if writer.puts(put[0], put[1]); seen() != before {
			t.Fatalf("putting %q changed\n%s to\n%s", put, before, seen())
		}
	}
	equal(t, "the writer's own", writer.lists(ItemQuery{}), "c=tea", "b=tea", "a=tea")
}

func TestItemsAreSelectedByPathWithinTheirScope(t *testing.T) {
	w := newWorld(t)
	all, ana := w.talk(mediatedAgent), w.talkIn(mediatedAgent, gate.Session{Subject: "ana"})
	all.puts("a", "old apple")
	all.puts("a", "apple")
	all.puts("a/b", "banana")
	all.puts("ab", "banana bread")
	ana.puts("a/c", "cherry")
	equal(t, "a prefix", ana.lists(ItemQuery{Path: []string{"a"}}), "a/c=cherry", "a/b=banana", "a=apple")
	equal(t, "a page", ana.lists(ItemQuery{Offset: 1, Limit: 2}), "ab=banana bread", "a/b=banana")
	equal(t, "an exact path", all.lists(ItemQuery{Path: []string{"a"}, Exact: true}), "a=apple")
	equal(t, "a query", all.lists(ItemQuery{Path: []string{"a"}, Query: "banana"}), "a/b=banana")
	equal(t, "another subject", w.talkIn(mediatedAgent, gate.Session{Subject: "bo"}).lists(ItemQuery{Query: "cherry"}))
	equal(t, "another namespace", w.talk(gate.Agent{Name: "x", Namespaces: []string{"x"}}).lists(ItemQuery{}))
	equal(t, "plain search", all.finds("apple"))

	equal(t, "a query, and then the rest", all.lists(ItemQuery{Path: []string{"a"}, Query: "apple", Unmatched: true}), "a=apple", "a/b=banana")
	must(0, ana.DeleteItem([]string{"ab"}))
	equal(t, "after a subject's delete", all.lists(ItemQuery{Path: []string{"ab"}}), "ab=banana bread")
	must(0, w.talk(gate.Agent{Name: "replica", Mediated: true}).DeleteItem([]string{"ab"}))
	equal(t, "after a replica's", all.lists(ItemQuery{Path: []string{"ab"}}))
	for _, path := range [][]string{nil, {"a\nb"}, make([]string, maxItemDepth+1)} {
		if _, err := all.PutItem(path, "x"); !errors.Is(err, gate.ErrInvalid) {
			t.Errorf("the path %q: %v", path, err)
		}
	}
}

func FuzzAnItemsTextCannotChangeItsPath(f *testing.F) {
	f.Add("a\"]\n", "\u2028", "Item [\"b\"]\nc")
	f.Fuzz(func(t *testing.T, first, second, text string) {
		path := []string{first, second}
		if checkPath(path, true) != nil {
			return
		}
		if gotPath, gotText, ok := parseItem(itemText(path, text)); !ok || !slices.Equal(gotPath, path) || gotText != text {
			t.Fatalf("%q under %q came back as %q under %q", text, path, gotText, gotPath)
		}
	})
}
