package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/text/passage"
)

// offered is what "peer share --source" returns.
type offered struct {
	Claims    []string
	Documents []struct{ Document, Change, Note string }
	Delivered bool
}

// String lists all but the unchanged documents.
func (o offered) String() string {
	var changes []string
	for _, d := range o.Documents {
		if d.Change != "unchanged" {
			changes = append(changes, d.Change+" "+d.Document)
		}
	}
	return strings.Join(changes, ", ")
}

// confirmed makes a folder's source match it, and returns the folder.
func (p *peer) confirmed(dir string) string {
	p.t.Helper()
	if ask[struct{ Waiting waiting }](p, "import", dir).Waiting != (waiting{}) {
		p.run("confirm", "--source", dir, "--yes")
	}
	return dir
}

// publishes makes the community's copy match it too.
func (p *peer) publishes(dir string, flags ...string) offered {
	p.t.Helper()
	return ask[offered](p, append([]string{"share", "--source", p.confirmed(dir), "--yes"}, flags...)...)
}

func (p *peer) paneOf(claim string) gate.Pane {
	p.t.Helper()
	eventually(p.t, "the offer has arrived", func() bool { return p.try("review", "show", claim).code == 0 && p.claim(claim).Claim != "" })
	return ask[gate.Pane](p, "review", "show", claim)
}

// judges has each peer give one verdict on each claim, which must be all that waits for it.
func judges(t *testing.T, peers []*peer, verdict string, claims []string) {
	t.Helper()
	onAll(t, peers, "exactly these claims wait", func(p *peer) bool {
		var ids []string
		for _, pane := range ask[[]labelled](p, "review", "list") {
			ids = append(ids, pane.ID)
		}
		return slices.Equal(slices.Sorted(slices.Values(ids)), slices.Sorted(slices.Values(claims)))
	})
	for _, p := range peers {
		for _, claim := range claims {
			p.run("review", verdict, claim)
		}
	}
}

func edit(t *testing.T, path, old, with string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(text), old) {
		t.Fatalf("%s has no %q (%v)", path, old, err)
	}
	putFile(t, path, strings.Replace(string(text), old, with, 1))
}

// serve waits until every peer's searches give the passages that a folder now has, each once, and nothing else.
func serve(t *testing.T, peers []*peer, dir string) {
	t.Helper()
	want := map[string]bool{}
	names, _ := filepath.Glob(filepath.Join(dir, "*.md"))
	for _, name := range names {
		text, _ := os.ReadFile(name)
		for _, p := range passage.Cut(string(text)) {
			want[filepath.Base(name)+"\n"+p.Text] = true
		}
	}
	// Each passage is found by its file's name, and none of these matches more than a reply holds.
	queries := []string{"airline", "retail", "shop", "telecom policy", "manual", "workflow"}
	onAll(t, peers, "search gives the current text and nothing else", func(p *peer) bool {
		found := map[string]bool{}
		for _, query := range queries {
			once := map[string]bool{}
			for _, h := range ask[[]hit](p, "search", query, "--limit", "50") {
				key := strings.TrimPrefix(h.Document, "policies/") + "\n" + h.Text
				if !want[key] || once[key] || h.Time.IsZero() {
					return false
				}
				found[key], once[key] = true, true
			}
		}
		return len(found) == len(want)
	})
}

func TestFivePeersKeepAHandbookCurrent(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "policies")
	if err := os.CopyFS(dir, os.DirFS(corpus(t, "policies"))); err != nil {
		t.Fatal(err)
	}
	peers := newCommunity(t, 5)
	ana, ben, reviewers := peers[0], peers[4], peers[1:3]
	step := func(by *peer, dir, want string) gate.Pane {
		t.Helper()
		done := by.publishes(dir)
		check(t, "the offers", done.String(), want)
		check(t, "one claim each, delivered", len(done.Claims) == strings.Count(want, ",")+1 && done.Delivered, true)
		check(t, "a repeat", len(by.publishes(dir).Claims), 0)
		pane := reviewers[0].paneOf(done.Claims[0])
		judges(t, reviewers, "accept", done.Claims)
		serve(t, peers, dir)
		return pane
	}
	step(ana, dir, "added policies/airline-policy.md, added policies/retail-policy.md, added policies/telecom-policy.md, "+
		"added policies/telecom-support-manual.md, added policies/telecom-support-workflow.md")

	edit(t, filepath.Join(dir, "airline-policy.md"), "baggage is 50 dollars", "baggage is 65 dollars")
	edit(t, filepath.Join(dir, "airline-policy.md"), "You should deny user requests that are against this policy.\n\n", "")
	shown := step(ana, dir, "changed policies/airline-policy.md").Render(200)
	for _, line := range []string{"-- Each extra baggage is 50", "+- Each extra baggage is 65", "-You should deny user requests"} {
		check(t, "the pane shows "+line, strings.Contains(shown, line) && !strings.Contains(shown, "Cancel flight"), true)
	}

	if err := os.Rename(filepath.Join(dir, "retail-policy.md"), filepath.Join(dir, "shop-policy.md")); err != nil {
		t.Fatal(err)
	}
	check(t, "the pane", step(ana, dir, "renamed policies/shop-policy.md").Document.Change, gate.Renamed)

	if err := os.Remove(filepath.Join(dir, "telecom-support-workflow.md")); err != nil {
		t.Fatal(err)
	}
	check(t, "the pane", step(ana, dir, "retracted policies/telecom-support-workflow.md").Document.Change, gate.Deleted)

	copied := t.TempDir()
	ben.run("export", "--format", "markdown", copied)
	copied = filepath.Join(copied, "policies")
	edit(t, filepath.Join(copied, "airline-policy.md"), "insurance is 30 dollars", "insurance is 45 dollars")
	step(ben, copied, "changed policies/airline-policy.md")

	check(t, "the first publisher, whose file is as it was", ana.publishes(dir).String(), "left policies/airline-policy.md")
	serve(t, peers, copied)
	digestsAgree(t, peers)
}

func TestTheBankingArticlesAreSharedWithOneCommand(t *testing.T) {
	t.Parallel()
	articles := corpus(t, "banking.jsonl")
	peers := newCommunity(t, 2, "--preset", "pair")
	ana, ben := peers[0], peers[1]
	ana.run("import", articles, "--source", "banking")
	ana.run("confirm", "--source", "banking", "--yes")
	r := ana.try("share", "--source", "banking", "--yes", "--json")
	var done offered
	if err := json.Unmarshal([]byte(r.stdout), &done); err != nil || len(done.Claims) != 698 || !done.Delivered || !strings.Contains(r.stderr, " of 698 documents") {
		t.Fatalf("%d claims, delivered %v (%v):\n%s", len(done.Claims), done.Delivered, err, r.stderr[max(0, len(r.stderr)-2000):])
	}
	check(t, "no quota held any back", ben.status().Waiting, 698)
	ben.run("review", "accept", "--all", "--yes")
	eventually(t, "the last is released", func() bool {
		return len(ben.labelsFound("checking account")) > 0 && ben.claim(done.Claims[697]).Released
	})

	copied := t.TempDir()
	eventually(t, "all are exported", func() bool {
		return ask[struct{ Files int }](ben, "export", "--format", "markdown", copied).Files == 698
	})
	check(t, "an export, imported and shared again", ben.publishes(filepath.Join(copied, "banking")).String(), "")
}

// sharedHandbook returns two members whose agents read the handbook, and the first one's folder.
func sharedHandbook(t *testing.T) (ana, ben *peer, dir string) {
	peers := newCommunity(t, 2, "--preset", "pair")
	ana, ben, dir = peers[0], peers[1], folderOf(t, filepath.Join(t.TempDir(), "handbook"), handbook)
	judges(t, peers[1:], "accept", ana.publishes(dir).Claims)
	ben.comesTo("35 90 20 40")
	return ana, ben, dir
}

// comesTo waits until a search gives exactly these figures, in any order.
func (p *peer) comesTo(figures string) {
	p.t.Helper()
	eventually(p.t, "the figures are "+figures, func() bool {
		var found []string
		for _, h := range ask[[]hit](p, "search", "dollars", "--limit", "20") {
			words := strings.Fields(h.Text)
			found = append(found, words[len(words)-2])
		}
		return slices.Equal(slices.Sorted(slices.Values(found)), slices.Sorted(strings.FieldsSeq(figures)))
	})
}

func (p *peer) hitOn(query string) hit {
	p.t.Helper()
	return ask[[]hit](p, "search", query)[0]
}

func TestThePublisherServesOneCopy(t *testing.T) {
	t.Parallel()
	ana, ben, dir := sharedHandbook(t)
	edit(t, filepath.Join(dir, "fees.md"), "35", "36")
	ana.run("import", dir)
	check(t, "an unconfirmed edit", len(ask[offered](ana, "share", "--source", dir).Claims), 0)
	ana.run("confirm", "--source", dir, "--yes")
	ana.fails("--yes", "share", "--source", dir)
	ana.says("changed    handbook/fees.md", "share", "--source", dir, "--dry-run")
	check(t, "claims so far", len(ask[[]claimState](ana, "claims")), 3)
	ana.comesTo("36 90 20 40")

	// A second edit follows the first, and is shown against what was confirmed.
	first := ana.publishes(dir).Claims
	edit(t, filepath.Join(dir, "fees.md"), "90", "91")
	second := ana.publishes(dir).Claims
	difference := ben.paneOf(second[0]).Document.Difference
	check(t, "both edits are shown", strings.Contains(difference, "+36") && strings.Contains(difference, "+91"), true)
	judges(t, []*peer{ben}, "accept", append(first, second...))
	ben.comesTo("36 91 20 40")

	ben.run("dispute", ben.hitOn("pets").ID)
	ana.comesTo("20 40")

	ana.run("supersede", ana.hitOn("meals").ID, "--yes")
	ana.run("revoke", ana.hitOn("taxis").ID, "--yes")
	ben.comesTo("20")
	eventually(t, "both retractions have come", func() bool { return ben.status().Waiting == 2 })
	ben.run("review", "accept", "--all", "--yes")
	ben.comesTo("")
	ana.comesTo("")
}

func TestSharingUndoesNobodyElsesWork(t *testing.T) {
	t.Parallel()
	ana, ben, dir := sharedHandbook(t)
	copied := t.TempDir()
	ben.run("export", "--format", "markdown", copied)
	copied = folderOf(t, filepath.Join(copied, "handbook"), map[string]string{"hotels.md": "150 dollars\n"})
	edit(t, filepath.Join(copied, "hr/meals.md"), "20", "22")
	bens := ben.publishes(copied).Claims
	ana.paneOf(bens[0])
	ana.paneOf(bens[1])
	meanwhile := folderOf(t, filepath.Join(t.TempDir(), "handbook"), map[string]string{"hr/meals.md": "25 dollars\n"})
	ana.run("import", meanwhile, "--source", "draft")
	ana.run("confirm", "--source", "draft", "--yes")
	ana.says("another member's version waits", "share", "--source", "draft", "--collection", "handbook", "--append", "--dry-run")
	ana.run("supersede", "draft", "--yes")
	judges(t, []*peer{ana}, "accept", bens)
	ana.comesTo("35 90 22 40 150")
	check(t, "an unchanged source", ana.publishes(dir).String(), "left handbook/hr/meals.md, left handbook/hotels.md")
	fresh := folderOf(t, filepath.Join(t.TempDir(), "handbook"), handbook)
	check(t, "one with no history", ana.publishes(fresh, "--dry-run", "--append").String(), "left handbook/hr/meals.md")

	if err := os.Rename(filepath.Join(dir, "hr/meals.md"), filepath.Join(dir, "food.md")); err != nil {
		t.Fatal(err)
	}
	check(t, "a rename of the old text", ana.publishes(dir).String(), "left handbook/food.md, left handbook/hotels.md")
	forced := ana.publishes(dir, "--force")
	check(t, "when forced", forced.String(), "renamed handbook/food.md, retracted handbook/hotels.md")
	judges(t, []*peer{ben}, "accept", forced.Claims)
	ben.comesTo("35 90 20 40")
}

func TestAnEvictedVersionGivesWayAndIsNotOfferedAgain(t *testing.T) {
	t.Parallel()
	peers := newCommunity(t, 3, "--preset", "pair")
	ana, dir := peers[0], folderOf(t, filepath.Join(t.TempDir(), "handbook"), handbook)
	judges(t, peers[1:2], "accept", ana.publishes(dir).Claims)
	edit(t, filepath.Join(dir, "fees.md"), "35", "36")
	claim := ana.publishes(dir).Claims[0]
	for _, p := range peers[1:] {
		p.run("review", "reject", p.paneOf(claim).ID)
	}
	ana.comesTo("35 90 20 40")
	check(t, "a repeat", ana.publishes(dir).String(), "left handbook/fees.md")
	check(t, "an appeal", ana.publishes(dir, "--force").String(), "changed handbook/fees.md")
}

func TestALargeDocumentGoesInPartsAndIsServedAsOne(t *testing.T) {
	t.Parallel()
	peers := newCommunity(t, 2, "--preset", "pair")
	ana, ben := peers[0], peers[1]
	text := "# Manual\n\n"
	for i := range 200 {
		text += fmt.Sprintf("## Rule %d\n\n%s\n\n", i, strings.Repeat("Nothing changes here. ", 40))
	}
	dir := folderOf(t, filepath.Join(t.TempDir(), "big"), map[string]string{"manual.md": text + "## Fee\n\n10 dollars\n"})
	parts := ana.publishes(dir).Claims
	check(t, "several parts", len(parts) > 2, true)
	judges(t, peers[1:], "accept", parts)
	ben.comesTo("10")
	check(t, "a repeat", ana.publishes(dir).String(), "")

	edit(t, filepath.Join(dir, "manual.md"), "10 dollars", "11 dollars")
	changed := ana.publishes(dir).Claims
	check(t, "parts that change", len(changed), 2)
	check(t, "the first part's pane shows the edit", strings.Contains(ben.paneOf(changed[0]).Document.Difference, "+11 dollars"), true)
	judges(t, peers[1:], "accept", changed)
	ben.comesTo("11")
	ana.comesTo("11")
	copied := t.TempDir()
	ben.run("export", "--format", "markdown", copied)
	exported, _ := os.ReadFile(filepath.Join(copied, "big", "manual.md"))
	check(t, "the export is the file", string(exported) == text+"## Fee\n\n11 dollars\n", true)

	putFile(t, filepath.Join(dir, "manual.md"), "12 dollars\n")
	shrunk := ana.publishes(dir).Claims
	check(t, "a replacement, and retractions of the rest", len(shrunk), len(parts))
	judges(t, peers[1:], "accept", shrunk)
	ben.comesTo("12")
}

func TestErasingAPassageErasesItsClaim(t *testing.T) {
	t.Parallel()
	ana, ben, dir := sharedHandbook(t)
	ana.run("erase", ana.hitOn("pets").ID, "--yes")
	check(t, "files with the text", len(ana.holders("90 dollars")), 0)
	ben.comesTo("20 40")
	rest := ana.publishes(dir)
	eventually(t, "the retraction and the rest have come", func() bool { return ben.status().Waiting == 2 })
	check(t, "the rest holds it", strings.Contains(ben.paneOf(rest.Claims[0]).Text, "90"), false)
	ben.run("review", "accept", "--all", "--yes")
	ben.comesTo("35 20 40")
	ana.comesTo("35 20 40")
}
