package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// namespace is a network namespace with no name and no link to the host's. It
// lasts as long as a process that ends with the test, however the test ends.
type namespace struct {
	t   *testing.T
	pid string
}

func newNamespace(t *testing.T) namespace {
	t.Helper()
	for _, tool := range []string{"ip", "nft", "nsenter"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("needs iproute2, nftables and nsenter: %v", err)
		}
	}
	holder := exec.Command("cat")
	holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	input, err := holder.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := holder.Start(); err != nil {
		t.Skipf("needs the privilege to make a network namespace: %v", err)
	}
	t.Cleanup(func() {
		_ = input.Close()
		_ = holder.Wait()
	})
	return namespace{t, strconv.Itoa(holder.Process.Pid)}
}

// enter is the command that runs another in the namespace.
func (n namespace) enter() []string { return []string{"nsenter", "--net", "--target", n.pid, "--"} }

func (n namespace) try(format string, args ...any) error {
	line := append(n.enter(), strings.Fields(fmt.Sprintf(format, args...))...)
	if out, err := exec.Command(line[0], line[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(line, " "), err, out)
	}
	return nil
}

func (n namespace) do(format string, args ...any) {
	n.t.Helper()
	if err := n.try(format, args...); err != nil {
		n.t.Fatal(err)
	}
}

// machine is a peer with a namespace of its own.
type machine struct {
	*peer
	net namespace
	ip  string
}

// newLAN returns machines that one bridge joins, with nothing running.
func newLAN(t *testing.T, size int) (machines []machine) {
	t.Helper()
	lan := newNamespace(t)
	for _, probe := range []string{"ip link add lan up type bridge", "ip link add probe type veth", "nft add table inet probe"} {
		if err := lan.try("%s", probe); err != nil {
			t.Skipf("needs bridges, veth and nftables, and the privilege to use them: %v", err)
		}
	}
	for i := range size {
		m := machine{net: newNamespace(t), peer: newPeer(t), ip: fmt.Sprint("198.18.0.", i+1)}
		m.via = m.net.enter()
		lan.do("ip link add port%d up master lan type veth peer name eth0 netns %s", i, m.net.pid)
		m.net.do("ip link set lo up")
		m.net.do("ip link set eth0 up")
		m.net.do("ip address add %s/24 dev eth0", m.ip)
		machines = append(machines, m)
	}
	return machines
}

// ignore makes the machine drop every packet from the others, with no reply.
func (m machine) ignore(others []machine) {
	m.net.do("nft add table inet partition")
	m.net.do("nft add chain inet partition input { type filter hook input priority 0 ; }")
	for _, other := range others {
		m.net.do("nft add rule inet partition input ip saddr %s drop", other.ip)
	}
}

func TestProcessesAgreeOnceARealPartitionHeals(t *testing.T) {
	t.Parallel() // it mostly waits for connections to time out
	machines := newLAN(t, 5)
	var peers []*peer
	for i, m := range machines {
		m.run("config", "set", "community.settle", "500ms")
		transport := []string{"udp/4600/quic-v1", "tcp/4600"}[i%2]
		peers = append(peers, m.up("--listen", "/ip4/0.0.0.0/"+transport))
	}
	steward, left, right := peers[0], peers[:3], peers[3:]
	steward.run("community", "create", "support", "--quorum", "2", "--hostile", "1")
	invitation := steward.invitation("--uses", "4")
	for _, p := range peers[1:] {
		p.run("community", "join", invitation)
	}
	confirm := func(text string, author, second *peer) string {
		claim := author.share(text)
		eventually(t, "the offer arrives", func() bool { return second.claim(claim).Text == text })
		second.run("review", "accept", claim)
		return claim
	}
	stale := confirm("refunds take five days", left[1], left[2])
	onAll(t, peers, "all are connected, and release the claim", func(p *peer) bool { return p.status().Connected == 4 && p.claim(stale).Released })

	for _, m := range machines[:3] {
		m.ignore(machines[3:])
	}
	for _, m := range machines[3:] {
		m.ignore(machines[:3])
	}
	right[0].run("dispute", stale, "--reason", "it is two days now")
	fromLeft := confirm("transfers take a day", left[0], left[1])
	fromRight := confirm("cards arrive in a week", right[0], right[1])
	steward.run("community", "amend", "--evict", "3")
	right[1].kill()
	right[1].up()
	for _, side := range [][]*peer{left, right} {
		onAll(t, side, "connections across the partition have died", func(p *peer) bool { return p.status().Connected == len(side)-1 })
	}
	onAll(t, left, "the larger side goes on", func(p *peer) bool { return p.claim(fromLeft).Released })
	if steward.claim(fromRight).Claim != "" || !steward.claim(stale).Released || right[0].claim(fromLeft).Claim != "" {
		t.Fatal("news crossed the partition")
	}
	// The smaller side has a quorum, but hears from only one other voter.
	onAll(t, right, "the smaller side confirms", func(p *peer) bool { return p.claim(fromRight).Status == "confirmed" })
	if slices.ContainsFunc(right, func(p *peer) bool { return p.claim(fromRight).Released || p.claim(stale).Released }) {
		t.Fatal("the smaller side released a claim")
	}

	for _, m := range machines {
		m.net.do("nft delete table inet partition")
	}
	onAll(t, peers, "each side has the other's news", func(p *peer) bool {
		return p.claim(fromLeft).Released && p.claim(fromRight).Released && p.claim(stale).Status == "disputed"
	})
	digestsAgree(t, peers)
}
