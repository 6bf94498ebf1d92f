package e2e

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// firstRelease is the commit of v0.1.0.
const firstRelease = "5bd84d9"

// buildFirstRelease returns the path of peer as v0.1.0 was, built from this repository's history.
func buildFirstRelease(t *testing.T) string {
	archive, err := exec.Command("git", "-C", "..", "archive", "--format=zip", firstRelease).Output()
	if err != nil {
		if shallow, _ := exec.Command("git", "rev-parse", "--is-shallow-repository").Output(); string(shallow) == "true\n" {
			t.Skip("a shallow clone does not hold v0.1.0; run: git fetch --unshallow")
		}
		lacks(t, "git, and the commit "+firstRelease)
	}
	source := t.TempDir()
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err == nil {
		err = os.CopyFS(source, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(t.TempDir(), filepath.Base(binary))
	if out, err := exec.Command("go", "build", "-C", source, "-buildvcs=false", "-o", program, "./cmd/peer").CombinedOutput(); err != nil {
		t.Fatalf("build v0.1.0: %v\n%s", err, out)
	}
	return program
}

// sharesSource imports a text from a file of its own, confirms it and shares the block.
func (p *peer) sharesSource(text string) (block, claim string) {
	p.t.Helper()
	file := filepath.Join(p.t.TempDir(), "page.md")
	putFile(p.t, file, text)
	block = ask[struct{ Blocks []string }](p, "import", file).Blocks[0]
	return block, p.share("--block", ask[labelled](p, "confirm", block, "--yes").ID)
}

// confirms has p accept a claim once it arrives, and waits until p's agents can find it.
func (p *peer) confirms(claim, query string) {
	p.t.Helper()
	eventually(p.t, "the offer has arrived", func() bool { return p.claim(claim).Text != "" })
	p.run("review", "accept", claim)
	eventually(p.t, "it is released", func() bool { return slices.Equal(p.labelsFound(query), []string{"community"}) })
}

// followsRevocation checks that p is told of a dispute, and can make its retraction stand.
func (p *peer) followsRevocation(claim, query string) {
	p.t.Helper()
	var waiting []labelled
	eventually(p.t, "the dispute and the retraction have arrived", func() bool {
		waiting = ask[[]labelled](p, "review", "list")
		return p.claim(claim).Status == "disputed" && len(waiting) == 1
	})
	if found := p.labelsFound(query); found != nil {
		p.t.Fatalf("search still finds %v", found)
	}
	p.says("I offered this, and take it back", "claims", "show", claim)
	p.run("review", "accept", waiting[0].ID)
	p.says("another claim replaces it", "claims", "show", claim)
}

func TestFirstReleaseAndThisOneStayInOneCommunity(t *testing.T) {
	program := buildFirstRelease(t)
	for name, steward := range map[string]int{"this release joins v0.1.0": 0, "v0.1.0 joins this release": 1} {
		t.Run(name, func(t *testing.T) {
			old, current := newPeer(t), newPeer(t)
			old.program = program
			peers := []*peer{old, current}
			for _, p := range peers {
				p.run("config", "set", "community.settle", "500ms")
				p.up()
			}
			peers[steward].run("community", "create", "support", "--preset", "pair", "--voter", "ana")
			peers[1-steward].run("community", "join", peers[steward].invitation("--voter", "ben", "--family", "tiny"))

			// Each confirms what the other shares, and v0.1.0 follows a revocation.
			oldBlock, oldClaim := old.sharesSource("Dogs travel in the hold.")
			current.confirms(oldClaim, "dogs")
			block, claim := current.sharesSource("Refunds go to the new account.")
			old.confirms(claim, "refunds")
			current.run("revoke", block, "--yes")
			old.followsRevocation(claim, "refunds")
			digestsAgree(t, peers)

			// v0.1.0 reads a document as one claim, and follows its next version.
			dir := folderOf(t, filepath.Join(t.TempDir(), "hr"), map[string]string{"taxis.md": "# Taxis\n\n40 dollars\n"})
			old.confirms(current.publishes(dir).Claims[0], "taxis")
			edit(t, filepath.Join(dir, "taxis.md"), "40", "45")
			judges(t, peers[:1], "accept", current.publishes(dir).Claims)
			old.comesTo("45")
			digestsAgree(t, peers)

			// Upgraded in place, the member keeps its seat and its records.
			type seat struct {
				ID, Voter, Family, State string
				Steward                  bool
			}
			seats, before := ask[[]seat](old, "community", "members"), old.status()
			old.program = ""
			old.fails("a peer of v0.1.0 holds the home", "export", "--subject", "ana")
			old.kill() // which leaves its endpoint behind
			if after := old.up().status(); after.ID != before.ID || after.Digest != before.Digest {
				t.Fatalf("the upgrade turned %+v into %+v", before, after)
			}
			if after := ask[[]seat](old, "community", "members"); len(after) != 2 || !slices.Equal(after, seats) {
				t.Fatalf("the upgrade turned the seats %+v into %+v", seats, after)
			}
			check(t, "the document, after the upgrade", ask[offered](old, "share", "--source", old.confirmed(dir)).String(), "")
			old.confirms(current.share("Bags cost 35 dollars."), "bags")
			old.run("revoke", oldBlock, "--yes")
			current.followsRevocation(oldClaim, "dogs")
			digestsAgree(t, peers)

			// There is no way back, and trying does no harm.
			old.stop()
			old.program = program
			old.fails("newer release", "status")
			old.fails("newer release", "up")
			old.program = ""
			digestsAgree(t, peers)
		})
	}
}
