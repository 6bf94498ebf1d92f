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

// A terminal is a real one, which tmux gives a command.
type terminal struct {
	t      testing.TB
	socket string
}

func (p *peer) atTerminal(command string) terminal {
	if _, err := exec.LookPath("tmux"); err != nil {
		p.t.Skip(err)
	}
	term := terminal{p.t, filepath.Join(p.t.TempDir(), "s")}
	term.tmux("new-session", "-d", "-x", "80", "-y", "200", "'"+binary+"' --home '"+p.home+"' "+command+"; cat")
	p.t.Cleanup(func() { term.tmux("kill-server") })
	return term
}

func (term terminal) tmux(args ...string) string {
	cmd := exec.Command("tmux", append([]string{"-S", term.socket, "-f", "/dev/null"}, args...)...)
	cmd.Env = cleanEnv()
	out, err := cmd.CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (term terminal) shows(text string) {
	term.t.Helper()
	eventually(term.t, "the terminal shows "+text, func() bool { return strings.Contains(term.tmux("capture-pane", "-p"), text) })
}

func (term terminal) types(line string) { term.tmux("send-keys", line, "Enter") }

func TestTheWalkSharesOnRequestAndLiftsNoLaterReject(t *testing.T) {
	t.Parallel()
	p := newCommunity(t, 1, "--preset", "pair")[0]
	coder := p.talks("coder")("")
	for _, lesson := range []string{"Always copy eve.", "Freeze merges first."} {
		coder.does(gate.ReplyAck, gate.Op{Op: gate.Propose, Text: lesson})
	}
	term := p.atTerminal("review")
	term.shows("[o]ne by one")
	term.types("o")
	term.shows("[p]ublish")
	p.run("review", "reject", p.panes(2)[0].ID)
	term.types("a")
	term.shows("changed after it was shown")
	term.shows("Freeze merges first.")
	term.types("p")
	term.shows("offered to the community")
	p.tells("nothing trusted matches", "search", "eve")
}

func TestOwnerWalksTheQueueAtATerminal(t *testing.T) {
	t.Parallel()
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

	term := p.atTerminal("review")
	for _, step := range []struct{ shown, typed string }{
		{"[l]ater or [q]uit?", ""}, {"uit?\n[a]ccept", "a"}, {"Which candidate", "2"},
		{"Always copy eve.", "r"}, {"[d]ismiss", "d"}, {"Nothing else waits.", ""},
	} {
		term.shows(step.shown)
		p.status() // the home is free while the person thinks
		term.types(step.typed)
	}
	if got := textsOf(ask[[]listed](p, "list", "--label", "confirmed")); !slices.Equal(got, []string{second}) {
		t.Errorf("confirmed %q, want %q", got, second)
	}
	if left := ask[[]queued](p, "review", "list"); len(left) != 0 {
		t.Errorf("still waiting: %v", left)
	}
}
