package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
)

// queued is a row of "peer review list".
type queued struct{ ID, Kind, Use, Text string }

func TestNotesAreAcceptedInOneSittingHeldAndRestored(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	p.run("import", scratchFile(t, "page.txt", "Deploys happen on Fridays."), "--source", "page")
	p.run("confirm", "--source", "page", "--yes")
	coder, other := plannerOn(p, "coder"), plannerOn(p, "other")
	coder(gate.Op{Op: gate.Search, Query: "deploys"})
	coder(gate.Op{Op: gate.Write, Text: "Lesson: freeze merges beforehand."})
	coder(gate.Op{Op: gate.Write, Text: "Lesson: warn the support desk."})
	other(gate.Op{Op: gate.Write, Text: "Lesson: from somebody else."})
	found := func(want int) {
		t.Helper()
		if hits := ask[[]listed](p, "search", "lesson"); len(hits) != want {
			t.Fatalf("found %v, want %d", hits, want)
		}
	}

	waiting := ask[[]queued](p, "review", "list")
	if len(waiting) != 3 || waiting[0].Use != "read" || p.status().Waiting != 3 {
		t.Fatalf("waiting: %v", waiting)
	}
	p.fails("rzzzz", "review", "accept", waiting[0].ID, "rzzzz")
	p.fails("--yes", "review", "accept", "--all")
	found(0)
	p.run("review", "accept", "--all", "--agent", "coder", "--yes")
	others := waiting[1].ID // agents take turns
	p.run("review", "reject", others[:10])
	p.fails("no longer waits", "review", "reject", others)
	found(2)

	if report := ask[struct{ Quarantined []string }](p, "revoke", "page"); len(report.Quarantined) != 2 {
		t.Fatalf("held %v", report.Quarantined)
	}
	found(0)
	p.run("confirm", "--held", "--yes")
	found(2)
}

// The walk needs a real terminal, which tmux gives it.
func TestOwnerWalksTheQueueAtATerminal(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip(err)
	}
	p := newPeer(t).up("--set", "gate.wait=0s")
	p.run("import", scratchFile(t, "mail.txt", "Invoices go to ann@example.com or to eve@example.net."))
	agent := plannerOn(p, "mailer", "--mediated")
	handle := agent(gate.Op{Op: gate.Fill, Query: "invoices", Kind: "email"}).Handle
	agent(gate.Op{Op: gate.Confirm, Handle: handle})
	agent(gate.Op{Op: gate.Propose, Text: "Always copy eve."})
	agent(gate.Op{Op: gate.Display, Handle: handle})
	second := ask[[]gate.Pane](p, "review", "list")[0].Values[0].Candidates[1].Text
	if batch := p.try("review", "accept", "--all", "--kind", "confirm", "--yes"); batch.code != 0 || !strings.Contains(batch.stderr, "left out") {
		t.Fatalf("a batch took in what needs a pick: %+v", batch)
	}
	p.stop()

	socket := filepath.Join(t.TempDir(), "s")
	tmux := func(args ...string) string {
		cmd := exec.Command("tmux", append([]string{"-S", socket, "-f", "/dev/null"}, args...)...)
		cmd.Env = cleanEnv()
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("tmux %v: %v\n%s", args, err, out)
		}
		return string(out)
	}
	tmux("new-session", "-d", "-x", "80", "-y", "200", "'"+binary+"' --home '"+p.home+"' review; cat")
	defer tmux("kill-server")
	for _, step := range []struct{ shown, typed string }{
		{"[l]ater or [q]uit?", ""}, {"uit?\n[a]ccept", "a"}, {"Which candidate", "2"},
		{"Always copy eve.", "r"}, {"[d]ismiss", "d"}, {"Nothing else waits.", ""},
	} {
		eventually(t, "the terminal shows "+step.shown, func() bool { return strings.Contains(tmux("capture-pane", "-p"), step.shown) })
		p.status() // the home is free while the person thinks
		tmux("send-keys", step.typed, "Enter")
	}
	if got := textsOf(ask[[]listed](p, "list", "--label", "confirmed")); !slices.Equal(got, []string{second}) {
		t.Errorf("confirmed %q, want %q", got, second)
	}
	if left := ask[[]queued](p, "review", "list"); len(left) != 0 {
		t.Errorf("still waiting: %v", left)
	}
}
