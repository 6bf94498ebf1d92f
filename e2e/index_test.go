package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheIndexIsKeptOnDiskRebuiltAndErasedFrom(t *testing.T) {
	t.Parallel()
	p, file := newPeer(t), filepath.Join(t.TempDir(), "stock.csv")
	rows := "id,text\n0,The spare key is with Quillfeather\n"
	for n := 1; n < 300; n++ {
		rows += fmt.Sprintf("%d,Crate %d holds bolts\n", n, n)
	}
	putFile(t, file, rows)
	p.confirmed(file)
	folder := filepath.Join(p.home, "store", "index-l")
	indexed := func() bool {
		return slices.ContainsFunc(p.holders("quillfeather"), func(path string) bool { return strings.HasPrefix(path, folder) })
	}
	check(t, "indexed by the command that confirmed it", indexed(), true)

	noError(t, os.RemoveAll(folder))
	found := p.hitOn("quillfeather")
	check(t, "indexed again by the next search", indexed(), true)

	p.run("erase", found.ID, "--yes")
	check(t, "files with the erased word", strings.Join(p.holders("uillfeather"), " "), "")
	check(t, "another record", strings.Contains(p.hitOn("crate 77").Text, "Crate 77 "), true)
}

func TestAnAnswerIsFoundByTheWordsBesideIt(t *testing.T) {
	t.Parallel()
	p, dir := newPeer(t), t.TempDir()
	talk := func(answer string) {
		putFile(t, filepath.Join(dir, "talk.jsonl"), `{"id":1,"text":"Which hotel did you book for the wedding?"}
{"id":2,"text":"`+answer+`"}
{"id":3,"text":"Lovely."}
{"id":4,"text":"See you."}
{"id":5,"text":"Bye."}
`)
		p.confirmed(dir)
	}
	found := func(query, text string) bool { return strings.Contains(strings.Join(p.textsFound(query), "\n"), text) }
	talk("The Alcazar.")
	check(t, "the answer", found("hotel booked for the wedding", "Alcazar"), true)
	talk("The Ritz.")
	check(t, "the answer, once edited", found("hotel booked for the wedding", "Ritz"), true)
}
