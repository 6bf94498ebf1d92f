package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
)

func TestAnAgentReadsAndFlagsASharedDocument(t *testing.T) {
	t.Parallel()
	ana, ben, _ := sharedHandbook(t)
	pets := ben.hitOn("pets")
	claim, _, _ := strings.Cut(pets.ID, ".")
	check(t, "the hit", pets.Source+" "+pets.Document, "community handbook/fees.md")
	desk := ben.talks("desk")("")
	check(t, "its passages", len(desk.does(gate.ReplyBlocks, gate.Op{Op: gate.Recall, ID: pets.ID, Whole: true}).Blocks), 2)
	check(t, "the claim's", len(desk.does(gate.ReplyBlocks, gate.Op{Op: gate.Recall, ID: claim}).Blocks), 2)
	note := desk.writes("Pets cost more than bags.")
	ben.says(claim[:12], "show", note)
	ben.run("review", "reject", ben.panes(1)[0].ID)

	// A no to one passage holds however the claim is read.
	ben.run("revoke", ask[labelled](ben, "remember", pets.Text).ID, "--yes")
	ben.comesTo("35 20 40")
	check(t, "the claim's passages", len(desk.does(gate.ReplyBlocks, gate.Op{Op: gate.Recall, ID: claim}).Blocks), 1)

	desk.does(gate.ReplyAck, gate.Op{Op: gate.Flag, ID: ben.hitOn("taxis").ID, Reason: "It is 50 now."})
	ben.run("review", "accept", ben.panes(1)[0].ID)
	ana.comesTo("35 90 20")
}

func TestRivalVersionsAreWithheldUntilOneIsRetracted(t *testing.T) {
	t.Parallel()
	ana, ben, dir := sharedHandbook(t)
	copied := t.TempDir()
	ben.run("export", "--format", "markdown", copied)
	copied = filepath.Join(copied, "handbook")
	edit(t, filepath.Join(dir, "hr/meals.md"), "20", "21")
	edit(t, filepath.Join(copied, "hr/meals.md"), "20", "22")
	ana.stop()
	ben.stop()
	hers, his := ana.publishes(dir), ben.publishes(copied)
	check(t, "delivered with no peer running", hers.Delivered, false)
	ana.up()
	ben.up()
	check(t, "the pane names the rival", strings.Contains(ben.paneOf(hers.Claims[0]).Render(200), his.Claims[0]), true)
	judges(t, []*peer{ana}, "accept", his.Claims)
	judges(t, []*peer{ben}, "accept", hers.Claims)
	ana.comesTo("35 90 40")
	ben.comesTo("35 90 40")
	ana.says("peer share --retract "+his.Claims[0][:12], "claims", "show", hers.Claims[0])
	judges(t, []*peer{ben}, "accept", []string{ana.share("--retract", his.Claims[0])})
	ana.comesTo("35 90 21 40")
	ben.comesTo("35 90 21 40")
}

func TestAutomaticReviewersJudgeChangesButNotLongDocuments(t *testing.T) {
	t.Parallel()
	peers := newCommunity(t, 2, "--preset", "pair")
	ana, ben := peers[0], peers[1]
	asked := filepath.Join(t.TempDir(), "asked")
	ben.run("reviewer", "add", "lenient", "--command", "cat >> '"+asked+"'; echo accept")
	long := func(title, fee string) string {
		return "# " + title + "\n\nUntouched.\n\n" + strings.Repeat("Filler goes here.\n", 300) + "\n## Fee\n\n" + fee + " dollars\n"
	}
	dir := folderOf(t, filepath.Join(t.TempDir(), "handbook"), map[string]string{"long.md": long("Long", "10"), "short.md": "20 dollars\n"})
	claims := ana.publishes(dir).Claims
	ben.comesTo("20")
	ben.says("a person judges it", "review", "show", claims[0])
	judges(t, peers[1:], "accept", claims[:1])
	ben.comesTo("10 20")

	edit(t, filepath.Join(dir, "long.md"), "10 dollars", "11 dollars")
	ana.publishes(dir)
	ben.comesTo("11 20")
	seen, _ := os.ReadFile(asked)
	check(t, "it saw the change alone", strings.Contains(string(seen), `-10 dollars`) && !strings.Contains(string(seen), "Untouched"), true)

	// A change to a disputed version would hide the rest from review.
	ben.run("dispute", ben.hitOn("fee").ID)
	edit(t, filepath.Join(dir, "long.md"), "11 dollars", "12 dollars")
	appeal := ben.paneOf(ana.publishes(dir).Claims[0])
	check(t, "it is judged whole, by a person", !appeal.ShowsDifference() && len(appeal.Reasons) == 1, true)

	policy := filepath.Join(t.TempDir(), "policy.cedar")
	putFile(t, policy, ben.run("policy", "show")+`@id("long") permit (principal, action == Action::"Delegate", resource);`)
	ben.run("policy", "set", policy)
	putFile(t, filepath.Join(dir, "more.md"), long("More", "30"))
	more := ana.publishes(dir).Claims[0]
	eventually(t, "policy lets it judge", func() bool { return ben.claim(more).Released })
}

func TestADocsRepositoryPublishesFromFreshHomes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the example is a shell script")
	}
	t.Parallel()
	ben := newCommunity(t, 1, "--preset", "pair")[0]
	invitation := ben.invitation("--voter", "docs-ci", "--uses", "5")
	dir := folderOf(t, filepath.Join(t.TempDir(), "handbook"), handbook)
	job := func(offers int) {
		t.Helper()
		cmd := exec.Command("sh", "../examples/docs-ci/publish.sh", dir)
		cmd.Env = []string{
			"PATH=" + filepath.Dir(binary) + ":/usr/bin:/bin", "HOME=" + t.TempDir(),
			"WITAN_HOME=" + filepath.Join(t.TempDir(), "home"), "WITAN_INVITATION=" + invitation,
		}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		check(t, "offers that wait once the job has gone", ben.status().Waiting, offers)
	}
	job(3)
	ben.run("review", "accept", "--all", "--yes")
	edit(t, filepath.Join(dir, "fees.md"), "35", "36")
	if err := os.Remove(filepath.Join(dir, "hr/taxis.md")); err != nil {
		t.Fatal(err)
	}
	job(2)
	job(2)
}

func TestAnExportTreatsNamesAsHostileAndKeepsScopes(t *testing.T) {
	t.Parallel()
	peers := newCommunity(t, 2, "--preset", "pair")
	ana, ben := peers[0], peers[1]
	names := []string{"../../up.md", "/etc/root.md", "CLAUDE.md", ".git/hooks/pre-commit", "a.md", "A.md", "a.md/b.md", "nul.md", "guide.pdf"}
	var claims []string
	for i, name := range names {
		file := filepath.Join(t.TempDir(), "claim")
		putFile(t, file, fmt.Sprintf("---\ndocument: %q\n---\n%d dollars\n", "team/"+name, i))
		claims = append(claims, ana.share("--file", file, "--yes"))
	}
	judges(t, peers[1:], "accept", claims)
	ben.comesTo("0 1 2 3 4 5 6 7 8")
	ben.run("remember", "Greet by name.")
	ben.run("remember", "Prefers email.", "--subject", "cy")

	above := t.TempDir()
	out := filepath.Join(above, "in", "here")
	ben.run("export", "--format", "markdown", out)
	folded := map[string]bool{}
	for _, path := range filesHolding(t, above, "dollars") {
		name, inside := strings.CutPrefix(strings.ToLower(filepath.ToSlash(path)), strings.ToLower(filepath.ToSlash(out))+"/team")
		if !inside || strings.Contains(name, "/.") || slices.Contains([]string{"/claude.md", "/nul.md"}, name) || !strings.HasSuffix(name, ".md") {
			t.Errorf("it wrote %s", path)
		}
		folded[name] = true
	}
	check(t, "files", len(folded), len(names))
	check(t, "imported and shared again", ben.publishes(filepath.Join(out, "team")).String(), "")

	other := newPeer(t)
	other.run("import", out)
	other.run("confirm", "--source", out, "--yes")
	check(t, "for everyone, and for its subject", fmt.Sprint(other.textsFound("greet email"), len(ask[[]hit](other, "search", "email", "--subject", "cy"))), "[Greet by name.] 1")

	edit(t, filesHolding(t, out, "Greet")[0], "Greet", "Edited")
	ben.fails("--yes", "export", "--format", "markdown", out)
	check(t, "the edited file", len(filesHolding(t, out, "Edited")), 1)
}

func TestShareRefusesWhatWasNotMeant(t *testing.T) {
	t.Parallel()
	ana, _, dir := sharedHandbook(t)
	ana.misused("looks like a path", "share", "handbook/")
	ana.misused("looks like a path", "share", dir)
	ana.fails("peer import", "share", "--source", "nothing")

	const rule = "Refunds of more than %d euros need the approval of a supervisor on duty."
	old := ana.share(fmt.Sprintf(rule, 500), "--expires", "90d")
	expiry := func(claim string) string { return ask[struct{ Expires string }](ana, "claims", "show", claim).Expires }
	next := ana.share(fmt.Sprintf(rule, 600), "--replaces", old)
	check(t, "a replacement's expiry", expiry(next), expiry(old))
	check(t, "one that is changed", expiry(ana.share(fmt.Sprintf(rule, 700), "--replaces", next, "--expires", "never")), "")

	before := ana.status().Records
	file := filepath.Join(t.TempDir(), "fees")
	putFile(t, file, "---\ndocument: \"handbook/fees.md\"\n---\n"+strings.Replace(handbook["fees.md"], "35", "36", 1))
	ana.fails("--replaces", "share", "--file", file)

	putFile(t, filepath.Join(dir, "keys.md"), "The key is AKIAIOSFODNN7EXAMPLE\n")
	putFile(t, filepath.Join(dir, "people.jsonl"), `{"id":"1","memory":"Prefers email.","user_id":"cy"}`)
	check(t, "private documents", ana.publishes(dir).String(), "left handbook/keys.md, left handbook/people.jsonl#1")
	check(t, "records", ana.status().Records, before)
}
