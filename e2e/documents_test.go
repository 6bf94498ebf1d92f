package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// A hit is what a search says of one passage.
type hit struct {
	ID, Text, Source, Document string
	Time                       time.Time
}

// waiting is what an import leaves to review.
type waiting struct{ New, Changed, Renamed, Deleted int }

func (p *peer) syncs(args ...string) waiting {
	p.t.Helper()
	return ask[struct{ Waiting waiting }](p, append([]string{"import"}, args...)...).Waiting
}

// figures returns "document: last line" for each passage that speaks of dollars.
func (p *peer) figures(flags ...string) string {
	p.t.Helper()
	var lines []string
	for _, h := range ask[[]hit](p, append([]string{"search", "dollars", "--limit", "20"}, flags...)...) {
		lines = append(lines, h.Document+": "+h.Text[strings.LastIndexByte(h.Text, '\n')+1:])
	}
	slices.Sort(lines)
	return strings.Join(lines, " | ")
}

func folderOf(t testing.TB, dir string, files map[string]string) string {
	for name, text := range files {
		putFile(t, filepath.Join(dir, name), text)
	}
	return dir
}

func check[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

var handbook = map[string]string{
	"fees.md":     "# Fees\n\n## Bags\n\n35 dollars\n\n## Pets\n\n90 dollars\n",
	"hr/meals.md": "# Meals\n\n20 dollars\n",
	"hr/taxis.md": "# Taxis\n\n40 dollars\n",
}

const handbookFigures = "fees.md: 35 dollars | fees.md: 90 dollars | hr/meals.md: 20 dollars | hr/taxis.md: 40 dollars"

// withHandbook returns a peer whose agents read the handbook, and its folder.
func withHandbook(t *testing.T) (*peer, string) {
	p, dir := newPeer(t), folderOf(t, filepath.Join(t.TempDir(), "handbook"), handbook)
	check(t, "at first", p.syncs(dir), waiting{New: 3})
	p.run("confirm", "--source", "handbook", "--yes")
	return p, dir
}

func TestImportingAgainMakesASourceMatchItsFolder(t *testing.T) {
	t.Parallel()
	p, dir := withHandbook(t)
	check(t, "with no change", p.syncs(dir), waiting{})

	putFile(t, filepath.Join(dir, "fees.md"), "# Fees\n\n## Bags\n\n50 dollars\n")
	if err := os.Rename(filepath.Join(dir, "hr/meals.md"), filepath.Join(dir, "food.md")); err != nil {
		t.Fatal(err)
	}
	if err := os.Remove(filepath.Join(dir, "hr/taxis.md")); err != nil {
		t.Fatal(err)
	}
	check(t, "appending", p.syncs(filepath.Join(dir, "fees.md"), "--append"), waiting{Changed: 1})
	check(t, "one file", p.syncs(filepath.Join(dir, "fees.md")), waiting{Changed: 1})
	check(t, "the folder", p.syncs(dir), waiting{Changed: 1, Renamed: 1, Deleted: 1})
	check(t, "until the review", p.figures(), handbookFigures)
	check(t, "the queue", p.status().Waiting, 3)

	for _, pane := range ask[[]struct{ ID string }](p, "review", "list") {
		p.run("review", "accept", pane.ID)
	}
	check(t, "after it", p.figures(), "fees.md: 50 dollars | food.md: 20 dollars")

	// Another clone of the same files is the same source, and this one undoes all three changes.
	clone := folderOf(t, filepath.Join(t.TempDir(), "checkout"), handbook)
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	check(t, "a clone", p.syncs(clone, "--source", dir), waiting{New: 1, Changed: 1, Renamed: 1})
	p.run("confirm", "--source", dir, "--yes")
	check(t, "undone", p.figures(), handbookFigures)
}

func TestAFolderThatCannotBeReadSupersedesNothing(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]func(dir string) error{
		"missing": os.RemoveAll,
		"empty": func(dir string) error {
			_ = os.RemoveAll(dir)
			return os.MkdirAll(filepath.Join(dir, "hr"), 0o700)
		},
		"with a file in another encoding": func(dir string) error {
			return os.WriteFile(filepath.Join(dir, "fees.md"), []byte("Za\xbf\xf3\xb3\xe6"), 0o600)
		},
		"with a locked folder": func(dir string) error { return os.Chmod(filepath.Join(dir, "hr"), 0) },
	} {
		t.Run(name, func(t *testing.T) {
			p, dir := withHandbook(t)
			t.Cleanup(func() { _ = os.Chmod(filepath.Join(dir, "hr"), 0o700) })
			if err := harm(dir); err != nil {
				t.Fatal(err)
			}
			p.try("import", dir)
			p.run("confirm", "--source", dir, "--yes")
			check(t, "served", p.figures(), handbookFigures)
		})
	}
}

func TestARowThatIsGoneOrMarkedDeletedIsNoLongerServed(t *testing.T) {
	t.Parallel()
	p, file := newPeer(t), filepath.Join(t.TempDir(), "facts.jsonl")
	for _, step := range [][2]string{
		{`{"id":"a","text":"1 dollars"} {"id":"b","text":"2 dollars"} {"id":"c","text":"3 dollars"}`, "facts.jsonl#a: 1 dollars | facts.jsonl#b: 2 dollars | facts.jsonl#c: 3 dollars"},
		{`{"id":"a","text":"4 dollars"} {"id":"b","text":"2 dollars","deleted":true}`, "facts.jsonl#a: 4 dollars"},
	} {
		putFile(t, file, strings.ReplaceAll(step[0], "} {", "}\n{"))
		p.run("import", file)
		p.run("confirm", "--source", file, "--yes")
		check(t, "served", p.figures(), step[1])
	}
}

func TestStandardInputOnlyAdds(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	for _, text := range []string{"1 dollars", "2 dollars"} {
		cmd := p.command("import", "-", "--source", "log")
		if cmd.Stdin = strings.NewReader(text); cmd.Run() != nil {
			t.Fatal("the import failed")
		}
		p.run("confirm", "--source", "log", "--yes")
	}
	check(t, "served", p.figures(), "standard input: 1 dollars | standard input: 2 dollars")
}

func TestAFollowedFolderStaysInStepAcrossARestart(t *testing.T) {
	t.Parallel()
	p, dir := withHandbook(t)
	p.run("import", dir, "--follow")
	putFile(t, filepath.Join(dir, "hr/taxis.md"), "# Taxis\n\n45 dollars\n")
	p.up()
	eventually(t, "the change waits", func() bool { return p.status().Waiting == 1 })
	check(t, "until the review", p.figures(), handbookFigures)
	p.run("review", "accept", "--all", "--kind", "document", "--yes")
	edited := strings.Replace(handbookFigures, "40", "45", 1)
	check(t, "after it", p.figures(), edited)

	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the status names the trouble", func() bool { return strings.Contains(p.warnings(), "stays as it was") })
	check(t, "the queue", p.status().Waiting, 0)
	p.run("sources", "unfollow", dir)
	eventually(t, "it is no longer followed", func() bool { return p.warnings() == "" })
	check(t, "served", p.figures(), edited)
}

func TestEachNoteOfAVaultIsFoundByItsName(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	p.run("import", "testdata/vault", "--source", "s")
	p.run("confirm", "--source", "s", "--yes")
	for _, name := range []string{"Customer Alpha", "Customer Gamma", "2026-02-17"} {
		if hits := ask[[]hit](p, "search", name); len(hits) == 0 || !strings.Contains(hits[0].Document, name) || hits[0].Source != "s" || hits[0].Time.IsZero() {
			t.Errorf("%s finds %+v", name, hits)
		}
	}
}

func TestErasingAPassageLeavesItInNoVersionAndNoFile(t *testing.T) {
	t.Parallel()
	const secret = "Zq7xKw9Jv3Yp5Rb8Tn2Hd6"
	p, file := newPeer(t), filepath.Join(t.TempDir(), "codes.md")
	for _, fee := range []string{"1", "2", "3"} {
		putFile(t, file, "# Codes\n\n## Door\n\nIt is "+secret+".\n\n## Fee\n\n"+fee+" dollars\n")
		if p.run("import", file); fee != "3" {
			p.run("confirm", "--source", file, "--yes")
		}
	}
	if p.holders(secret) == nil {
		t.Fatal("the test cannot see into the store")
	}
	p.run("erase", ask[[]hit](p, "search", "door")[0].ID, "--yes")
	putFile(t, file, "# Secret codes\n\n## Door\n\nIt is "+secret+".\n\n## Fee\n\n4 dollars\n")
	p.run("import", file)
	p.run("confirm", "--source", file, "--yes")
	check(t, "served", p.figures(), "codes.md: 4 dollars")
	check(t, "files that hold it", fmt.Sprint(p.holders(secret)), "[]")
}

func TestErasingADocumentsPassagesLeavesItsNameInNoFile(t *testing.T) {
	t.Parallel()
	const name = "q7xkw9jv3yp5rb8tn2hd6"
	p, dir := newPeer(t), t.TempDir()
	for _, pay := range []string{"80", "90"} {
		putFile(t, filepath.Join(dir, name+".md"), "# Bands\n\nThe salary is "+pay+".\n")
		p.run("import", dir)
		p.run("confirm", "--source", dir, "--yes")
	}
	if p.holders(name) == nil {
		t.Fatal("the test cannot see into the store")
	}
	p.run("erase", ask[[]hit](p, "search", "salary")[0].ID, "--yes")
	p.run("import", dir)
	check(t, "files that hold it", fmt.Sprint(p.holders(name)), "[]")
}

// BenchmarkTargetReimport imports a confirmed folder again, unchanged and with one file changed, at two sizes.
func BenchmarkTargetReimport(b *testing.B) {
	took := map[string][]float64{}
	for _, size := range []int{1000, 10_000} {
		p, dir := newPeer(b).up(), b.TempDir()
		for i, e := range newEntries(b).take(size) {
			putFile(b, filepath.Join(dir, fmt.Sprint(i%100), fmt.Sprint(i, ".md")), fmt.Sprintf("# Note %d\n\n%s\n", i, e.text))
		}
		p.run("import", dir)
		p.run("confirm", "--source", dir, "--yes")
		for changed, name := range []string{"unchanged", "one-changed"} {
			var runs []float64
			for run := range 5 {
				if changed > 0 {
					putFile(b, filepath.Join(dir, "0", "0.md"), fmt.Sprint("Edit ", run))
				}
				began := time.Now()
				check(b, name, p.syncs(dir), waiting{Changed: changed})
				runs = append(runs, time.Since(began).Seconds())
			}
			took[name] = append(took[name], slices.Min(runs))
		}
		p.stop()
	}
	for name, seconds := range took {
		b.ReportMetric(seconds[1], name+"-s")
		b.ReportMetric(seconds[1]/10/seconds[0], name+"-per-file-large/small")
	}
	b.ReportMetric(0, "ns/op")
}

func TestFilesStayInTheirSourceHoweverItIsNamed(t *testing.T) {
	t.Parallel()
	for _, flags := range [][2][]string{{nil, {"--source", "hb"}}, {{"--source", "hb"}, nil}} {
		p, dir := newPeer(t), filepath.Join(t.TempDir(), "hb")
		for day, text := range []string{"Fee 5.", "Fee 7.", ""} {
			putFile(t, filepath.Join(dir, "a.md"), text)
			putFile(t, filepath.Join(dir, "b.md"), "Other.")
			p.run(append([]string{"import", dir}, flags[day%2]...)...)
			p.run("confirm", "--source", "hb", "--yes")
		}
		if found := ask[[]listed](p, "search", "fee"); len(found) != 1 || found[0].Text != "Fee 7." {
			t.Errorf("after %v and an emptied file: %v", flags, found)
		}
	}
}
