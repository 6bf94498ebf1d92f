//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/wrap/wraptest"
	"github.com/witan/witan/internal/peer/home"
)

// holder returns the process that holds the home, or 0. It asks nothing of it.
func (p *peer) holder() int {
	pid, _ := home.Dir(p.home).Holder(home.LockFile)
	return pid
}

func (p *peer) heldBy(kind string) (pid int) {
	p.t.Helper()
	s := p.status()
	if s.Holder != kind || s.Process != p.holder() || !s.Running {
		p.t.Fatalf("want the home held by %s, got %+v", kind, s)
	}
	return s.Process
}

func awaitExit(t testing.TB, pid int) {
	t.Helper()
	eventually(t, "the process has ended", func() bool { return processState(pid) == "" || processState(pid) == "Z" })
}

func awaitSuspension(t testing.TB, pid int) {
	t.Helper()
	eventually(t, "the process is suspended", func() bool { return processState(pid) == "T" })
}

// processState is empty for a process that is gone.
func processState(pid int) string {
	if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil {
		return strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))[0]
	}
	out, _ := exec.Command("ps", "-o", "state=", "-p", fmt.Sprint(pid)).Output()
	return strings.TrimSpace(string(out[:min(1, len(out))]))
}

// hook reports a page that an agent has read.
func (p *peer) hook(page int) *exec.Cmd {
	cmd := p.command("hook", "--verbose", "--timeout", "2m")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"tool_name":"WebFetch","tool_input":{"url":"https://site%d.example/"},"tool_response":{"result":"Page %[1]d."}}`, page))
	return cmd
}

// wake starts a background peer with a hook, and returns its process.
func (p *peer) wake() (pid int) {
	p.t.Helper()
	if out, err := p.hook(0).CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %s", err, out)
	}
	return p.heldBy("background")
}

func usedPeer(t *testing.T) *peer {
	p := newPeer(t)
	p.run("remember", "Refunds take five days.")
	return p
}

const teamFact = "Deploys go out on Tuesdays."

// teamWithAFact returns a member with nothing running, whose agents could read teamFact when it last ran.
func teamWithAFact(t *testing.T) (teammate, member *peer, claim string) {
	peers := newCommunity(t, 2, "--preset", "pair")
	teammate, member = peers[0], peers[1]
	claim = ask[struct{ Claim string }](teammate, "share", teamFact, "--yes").Claim
	eventually(t, "the member accepts", func() bool { return member.try("review", "accept", claim, "--yes").code == 0 })
	eventually(t, "it is released", func() bool { return strings.Contains(member.run("search", "deploys"), teamFact) })
	member.stop()
	return teammate, member, claim
}

func TestDisputeReachesAMemberWhoRunsOnlyMCP(t *testing.T) {
	t.Parallel()
	teammate, member, claim := teamWithAFact(t)
	agent := member.mcp("")
	eventually(t, "the agent finds it", func() bool { return slices.Contains(agent.search("deploys"), teamFact) })
	teammate.run("dispute", claim)
	eventually(t, "the agent no longer does", func() bool { return agent.search("deploys") == nil })
	member.heldBy("background")
}

func TestFirstSearchAfterAColdStartIsNotStale(t *testing.T) {
	t.Parallel()
	teammate, member, claim := teamWithAFact(t)
	teammate.run("dispute", claim)
	noError(t, teammate.process.Process.Signal(syscall.SIGSTOP)) // as slow as a member can be
	agent := member.mcp("")
	if got := agent.call("blocks", "memory_search", arguments{"query": "deploys"}); len(got.Blocks) > 0 || !strings.Contains(got.wire, gate.NoticeOutOfTouch) {
		t.Errorf("before it caught up, the agent got %s", got.wire)
	}
	member.says("asking the other members", "status")
	noError(t, teammate.process.Process.Signal(syscall.SIGCONT))
	eventually(t, "the dispute has come", func() bool { return strings.Contains(member.run("status"), "is disputed") })
	eventually(t, "the agent is told no more", func() bool {
		return !strings.Contains(agent.call("blocks", "memory_search", arguments{"query": "deploys"}).wire, gate.NoticeOutOfTouch)
	})
}

func TestMemberThatCanReachNobodyStillServesWithinItsSilence(t *testing.T) {
	t.Parallel()
	teammate, member, _ := teamWithAFact(t)
	teammate.stop()
	agent := member.mcp("")
	eventually(t, "the agent finds it", func() bool { return slices.Contains(agent.search("deploys"), teamFact) })
}

func TestSuspendedMCPHoldsUpNobody(t *testing.T) {
	t.Parallel()
	p := usedPeer(t)
	first := newTimedProxy(p, "")
	noError(t, first.process.Process.Signal(syscall.SIGSTOP))
	awaitSuspension(t, first.process.Process.Pid)
	p.wake()
	p.run("remember", "Refunds need a receipt.")
	if found := p.mcp("").search("refunds"); len(found) != 2 {
		t.Errorf("another agent found %q", found)
	}
	noError(t, first.process.Process.Signal(syscall.SIGCONT))
	if found := first.search("refunds"); len(found) != 2 {
		t.Errorf("once resumed it found %q", found)
	}
}

func TestHooksThatArriveTogetherAllCount(t *testing.T) {
	t.Parallel()
	const crowd = 30
	p := usedPeer(t)
	var hooks sync.WaitGroup
	for page := range crowd {
		hooks.Go(func() {
			if out, err := p.hook(page).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	hooks.Wait()
	if sources := p.run("sources", "--json"); strings.Count(sources, `"host:web:site`) != crowd {
		t.Errorf("the sources are %s", sources)
	}
	if log, err := os.ReadFile(filepath.Join(p.home, home.LogFile)); strings.Count(string(log), "peer is up") != 1 {
		t.Errorf("want one peer for them all: %v\n%s", err, log)
	}
}

func TestBackgroundPeerStaysForAnAgentAndGoesWhenIdle(t *testing.T) {
	t.Parallel()
	attended, left := usedPeer(t), usedPeer(t)
	attended.run("config", "set", "background.idle", "5s")
	left.run("config", "set", "background.idle", "8s")
	agent := attended.mcp("")
	pid := attended.heldBy("background")
	awaitExit(t, left.wake())
	if attended.holder() != pid {
		t.Error("a peer left while its agent was connected")
	}
	noError(t, agent.Close())
	awaitExit(t, pid)
}

func TestDownStopsABackgroundPeerUntilAnAgentNeedsIt(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	if p.says("Nothing holds", "down"); home.Dir(p.home).Used() {
		t.Error("peer down made a home")
	}
	agent := p.mcp("")
	pid := p.heldBy("background")
	p.says(fmt.Sprint("held by a background peer, process ", pid), "doctor")
	p.says(fmt.Sprint("Stopped a background peer, process ", pid), "down")
	awaitExit(t, pid)
	if _, err := agent.ListTools(t.Context(), nil); err != nil || p.holder() != 0 { // as the watch for changed tools does
		t.Errorf("the home is held by %d: %v", p.holder(), err)
	}
	agent.search("refunds")
	p.heldBy("background")
}

func TestDownGoesByTheLockAndNotByAStaleFile(t *testing.T) {
	t.Parallel()
	p, bystander := usedPeer(t), newPeer(t).up()
	pid := p.wake()
	noError(t, syscall.Kill(pid, syscall.SIGKILL))
	awaitExit(t, pid)
	other := bystander.holder()
	putFile(t, filepath.Join(p.home, home.EndpointFile), fmt.Sprintf(`{"pid": %d, "holder": "background"}`, other))
	p.says("Nothing holds", "down")
	bystander.heldBy("up")
	p.wake()
}

func TestUpTakesOverFromABackgroundPeerAndHandsBack(t *testing.T) {
	t.Parallel()
	p := usedPeer(t)
	agent := p.mcp("")
	pid := p.heldBy("background")
	p.up().heldBy("up")
	awaitExit(t, pid)
	if found := agent.search("refunds"); len(found) != 1 {
		t.Errorf("found %q", found)
	}
	p.stop()
	eventually(t, "the idle agent has a peer again", func() bool { return p.holder() != 0 && p.status().Holder == "background" })
}

func TestSuspendedHolderIsNamedAndCanBePutDown(t *testing.T) {
	t.Parallel()
	p := usedPeer(t).up()
	agent, pid := p.mcp(""), p.holder()
	noError(t, syscall.Kill(pid, syscall.SIGSTOP))
	awaitSuspension(t, pid)
	for _, command := range []string{"status", "doctor", "up", "mcp"} {
		p.refuses(fmt.Sprint("process ", pid), "peer down", command)
	}
	if got := agent.call("fail", "memory_search", arguments{"query": "refunds"}); !strings.Contains(got.Error, "suspended") {
		t.Errorf("a connected agent got %s", got.wire)
	}
	p.says(fmt.Sprintf("Stopped peer up, process %d, which was suspended", pid), "down")
	if <-p.exited; p.process.ProcessState.ExitCode() != 0 {
		t.Errorf("it ended with %s", p.process.ProcessState)
	}
	agent.search("refunds")
}

// job starts a command as a shell does, in a process group of its own.
func (p *peer) job(args ...string) *exec.Cmd {
	cmd := p.command(args...)
	cmd.SysProcAttr, cmd.Stderr = &syscall.SysProcAttr{Setpgid: true}, &p.log
	noError(p.t, cmd.Start())
	p.t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	})
	return cmd
}

func TestCtrlZOnUpLetsTheHomeGoUntilItIsResumed(t *testing.T) {
	t.Parallel()
	p := usedPeer(t)
	up := p.job("up").Process
	for round := 1; round <= 2; round++ {
		eventually(t, "peer up has the home", func() bool { return strings.Count(p.log.String(), "peer is up") == round })
		p.heldBy("up")
		noError(t, up.Signal(syscall.SIGTSTP))
		awaitSuspension(t, up.Pid)
		p.wake()
		noError(t, up.Signal(syscall.SIGCONT))
	}
}

func TestCtrlZOnACommandFinishesItsRequestAndLetsTheHomeGo(t *testing.T) {
	t.Parallel()
	p := usedPeer(t)
	model, err := net.Listen("tcp", "127.0.0.1:0")
	noError(t, err)
	defer model.Close()
	command := p.job("reviewer", "add", "judge", "--model", "slow", "--url", "http://"+model.Addr().String())
	asked, err := model.Accept() // the command now holds the home, and waits for the model
	noError(t, err)
	noError(t, command.Process.Signal(syscall.SIGTSTP))
	eventually(t, "it says why it goes on", func() bool { return strings.Contains(p.log.String(), "before suspending") })
	fmt.Fprint(asked, "HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n")
	defer asked.Close()
	awaitSuspension(t, command.Process.Pid)
	p.wake()
	noError(t, command.Process.Signal(syscall.SIGCONT))
	if err := command.Wait(); !strings.Contains(p.log.String(), "401") {
		t.Errorf("the command lost its answer: %v", err)
	}
}

func TestBackgroundPeerTakesOnlyTheVariablesThatTheOwnerNamed(t *testing.T) {
	t.Parallel()
	p, seen := usedPeer(t), filepath.Join(t.TempDir(), "seen")
	p.run("reviewer", "add", "rules", "--env", "RULES_KEY", "--env", "LATE_KEY", "--command", "echo $RULES_KEY $LATE_KEY >>"+seen+"; echo skip")
	p.env, p.dir = []string{"UNRELATED_SECRET=hush", "RULES_KEY=from-a-hook", "WITAN_GATE_SHADOW=true"}, t.TempDir()

	// A host waits for the end of a pipe that it left open in its hook.
	reader, writer, err := os.Pipe()
	noError(t, err)
	defer reader.Close()
	hook := p.hook(1)
	hook.ExtraFiles = []*os.File{writer}
	noError(t, hook.Run())
	noError(t, writer.Close())
	noError(t, reader.SetReadDeadline(time.Now().Add(patience)))
	_, err = io.ReadAll(reader)
	noError(t, err)

	pid := p.heldBy("background")
	if group, _ := syscall.Getpgid(pid); group != pid || ask[struct{ Shadow bool }](p, "status").Shadow {
		t.Errorf("it is in process group %d, or took a setting from its host", group)
	}
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	if folder, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid)); folder == p.dir || strings.Contains(string(environment), "hush") {
		t.Errorf("it works in %s, or has its host's secret", folder)
	}

	p.env = []string{"RULES_KEY=from-the-server", "LATE_KEY=late"}
	agent := p.mcp("")
	p.env = []string{"RULES_KEY=from-a-shell"}
	p.status()
	agent.call("", "memory_propose", arguments{"text": "Refunds need a receipt."})
	eventually(t, "the reviewer has the server's variables", func() bool {
		text, _ := os.ReadFile(seen)
		return strings.HasPrefix(string(text), "from-the-server late\n")
	})
}

func TestServerThatIsBeingAddedGetsItsVariableFromTheCommand(t *testing.T) {
	t.Parallel()
	p := usedPeer(t)
	p.wake()
	add := append([]string{"tool", "add", "shop", "--yes", "--only", "order", "--env", "SERVER_KEY", "--"}, wraptest.Command(t.TempDir())...)
	p.fails("SERVER_KEY is not set", add...)
	p.env = []string{"SERVER_KEY=opensesame"}
	p.run(add...)
}

func TestBackgroundPeerEndsWithItsHome(t *testing.T) {
	t.Parallel()
	p, moved := usedPeer(t), newPeer(t)
	agent := p.mcp("")
	pid := p.heldBy("background")
	noError(t, os.Rename(p.home, moved.home))
	awaitExit(t, pid)
	agent.call("fail", "memory_search", arguments{"query": "refunds"})
	if _, err := os.Stat(p.home); err == nil {
		t.Error("something was left at the old place")
	}
	pid = moved.wake()
	noError(t, os.RemoveAll(moved.home))
	awaitExit(t, pid)
}

func TestNewerBinaryReplacesAnOlderBackgroundPeer(t *testing.T) {
	t.Parallel()
	p, older := usedPeer(t), filepath.Join(t.TempDir(), "peer")
	noError(t, exec.Command("cp", binary, older).Run())
	noError(t, os.Chtimes(older, time.Time{}, time.Now().AddDate(-1, 0, 0)))
	p.program = older
	agent := p.mcp("")
	old := p.heldBy("background")
	noError(t, agent.Close())
	p.program = ""
	replacement := p.wake()
	awaitExit(t, old)
	if p.program = older; p.wake() != replacement {
		t.Error("an older binary replaced a newer one")
	}
}

func TestBackgroundPeerStartsThoughItsPortsAreTaken(t *testing.T) {
	t.Parallel()
	first, second := newPeer(t).up("--listen", "/ip4/127.0.0.1/tcp/0"), newPeer(t)
	listening := func(p *peer) []string { return ask[struct{ Listen []string }](p, "status").Listen }
	address := listening(first)[0]
	first.stop()
	second.up("--listen", address).stop()
	first.wake()
	if second.wake(); slices.Contains(listening(second), address) || !slices.Contains(listening(first), address) {
		t.Errorf("they listen at %s and %s", listening(first), listening(second))
	}
	first.run("down")
	second.run("down")
	if second.wake(); !slices.Contains(listening(second), address) {
		t.Errorf("once its port was free it listened at %s", listening(second))
	}
}

func TestAgentIsToldWhyItsPeerCannotStart(t *testing.T) {
	t.Parallel()
	p := usedPeer(t)
	putFile(t, filepath.Join(p.home, home.ConfigFile), "[gate\n")
	p.refuses("config.toml", "mend that file", "mcp")
}

func TestServiceRunsWhatItsUnitSays(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("this test reads a systemd unit")
	}
	p, user := usedPeer(t), t.TempDir()
	noError(t, os.Symlink("/bin/true", filepath.Join(user, "systemctl")))
	p.env = []string{"PATH=" + user, "HOME=" + user, "XDG_CONFIG_HOME="}
	pid := p.wake()
	unit, err := os.ReadFile(ask[struct{ File string }](p, "service", "install").File)
	noError(t, err)
	_, line, _ := strings.Cut(string(unit), "\nExecStart=:")
	line, _, _ = strings.Cut(line, "\n")
	var argv []string
	noError(t, json.Unmarshal([]byte("["+strings.ReplaceAll(line, `" "`, `","`)+"]"), &argv))
	if argv[0] != binary {
		t.Fatalf("the unit runs %q", argv)
	}
	service := p.job(argv[1:]...)
	awaitExit(t, pid)
	p.heldBy("service")
	p.fails("the peer's service", "up")
	p.says("Stopped the peer's service", "down")
	noError(t, service.Wait()) // or its manager would start it again
	p.says("removed", "service", "uninstall")
}
