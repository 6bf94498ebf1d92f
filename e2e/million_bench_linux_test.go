package e2e

import (
	"bufio"
	"crypto/ed25519"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/witan/witan/quorum"
)

var historyRecords = flag.Int("records", 1_000_000, "the offers and verdicts in BenchmarkTargetMillion")

const recordsPerClaim = 25 // an offer and 24 verdicts

// BenchmarkTargetMillion signs a million records once, and measures catch-up,
// start-up and memory on them. Each part leaves the homes as the next needs them.
func BenchmarkTargetMillion(b *testing.B) {
	steward, newcomer, claims := newPeer(b), newPeer(b), *historyRecords/recordsPerClaim
	h := newHistory(b, steward, "fleet", claims, inTurn(recordsPerClaim))
	b.ReportMetric(0, "ns/op")
	part := func(name string, measure func(b *testing.B)) {
		b.Run(name, func(b *testing.B) {
			if b.N > 1 {
				b.Skip("it needs -benchtime 1x")
			}
			steward.t, newcomer.t, h.b = b, b, b
			measure(b)
			b.ReportMetric(0, "ns/op")
		})
	}
	part("catch-up", func(b *testing.B) { measureCatchUp(b, steward, newcomer, claims) })
	// The steward runs, since a peer that starts asks a member what it missed, and waits some seconds if none answers.
	part("start-up", func(b *testing.B) { h.release(newcomer); defer steward.up().stop(); measureStartUp(b, newcomer) })
	part("search", func(b *testing.B) { defer steward.up().stop(); measureFirstSearch(b, newcomer, claims) })
	part("ten-missing", func(b *testing.B) { measureTenMissing(b, h, steward, newcomer, claims) })
}

// measureCatchUp has both peers on this machine, so the sender's work counts too.
func measureCatchUp(b *testing.B, steward, newcomer *peer, claims int) {
	records := claims * recordsPerClaim
	plain, plainCPU := verifyPlainly(b, records/2) // while no peer runs, since a store compacts when it opens
	steward.up()
	newcomer.up()
	invitation := steward.invitation()

	began := time.Now()
	newcomer.run("community", "join", invitation)
	got := newcomer.status()
	took := time.Since(began)
	if want := steward.status(); got.Digest != want.Digest || got.Records < records {
		b.Fatalf("caught up to %+v, want %+v", got, want)
	}
	b.ReportMetric(newcomer.peakMiB(), "peak-MiB")
	b.ReportMetric(steward.peakMiB(), "sender-peak-MiB")
	bothCPU := steward.stopForCPUTime() + newcomer.stopForCPUTime()
	rest, restCPU := verifyPlainly(b, records-records/2)
	plain, plainCPU = plain+rest, plainCPU+restCPU

	o := newcomer.open()
	status, err := o.Status()
	if noError(b, errors.Join(err, o.close())); status.Claims[quorum.Confirmed] != claims {
		b.Fatalf("of %d claims: %v", claims, status.Claims)
	}
	b.ReportMetric(took.Seconds(), "s")
	b.ReportMetric(float64(took)/float64(plain), "x-ed25519")
	b.ReportMetric(float64(bothCPU)/float64(plainCPU), "cpu-x-ed25519")
	b.ReportMetric(float64(bytesUnder(b, newcomer.home))/float64(records), "disk-B/record")
}

// stopForCPUTime stops p and returns the processor time of its whole run. Other work on
// the machine sways that far less than it does the clock.
func (p *peer) stopForCPUTime() time.Duration {
	cmd := p.process
	p.stop()
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

func ownCPUTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	noError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// verifyPlainly returns how long crypto/ed25519 takes over n signatures of a verdict's
// size on all cores, by the clock and in processor time.
func verifyPlainly(b *testing.B, n int) (took, cpu time.Duration) {
	public, private, _ := ed25519.GenerateKey(nil)
	message := make([]byte, 130)
	signature := ed25519.Sign(private, message)
	cores, began, cpuBefore := runtime.GOMAXPROCS(0), time.Now(), ownCPUTime(b)
	var workers sync.WaitGroup
	for range cores {
		workers.Go(func() {
			for range n / cores {
				ed25519.Verify(public, message, signature)
			}
		})
	}
	workers.Wait()
	return time.Since(began), ownCPUTime(b) - cpuBefore
}

// measureStartUp takes turns between the full peer and one in no community.
func measureStartUp(b *testing.B, full *peer) {
	const rounds = 21
	empty := newPeer(b)
	empty.run("sources") // makes the home
	var ready, running, stopped [2][]time.Duration
	for range rounds {
		for i, p := range []*peer{empty, full} {
			began := time.Now()
			stop := p.upAtOnce()
			ready[i] = append(ready[i], time.Since(began))
			running[i] = append(running[i], p.timeStatus())
			stop()
			stopped[i] = append(stopped[i], p.timeStatus())
		}
	}
	for name, took := range map[string][2][]time.Duration{"up": ready, "status": running, "stopped-status": stopped} {
		b.ReportMetric(quantileMS(took[1], 0.5), name+"-ms")
		b.ReportMetric(quantileMS(took[1], 0.5)/quantileMS(took[0], 0.5), name+"-x-empty")
	}
}

func (p *peer) timeStatus() time.Duration {
	began := time.Now()
	p.status()
	return time.Since(began)
}

// upAtOnce is up without the polling, which would blur a start of a few milliseconds.
func (p *peer) upAtOnce() (stop func()) {
	cmd := p.command("up", "--json")
	cmd.Stderr = &p.log
	stdout, err := cmd.StdoutPipe()
	noError(p.t, err)
	noError(p.t, cmd.Start())
	p.t.Cleanup(func() { _ = cmd.Process.Kill() }) // it has exited, unless the benchmark failed
	_, err = bufio.NewReader(stdout).ReadString('\n')
	noError(p.t, err)
	return func() { noError(p.t, errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())) }
}

func measureFirstSearch(b *testing.B, p *peer, claims int) {
	began := time.Now()
	p.up()
	word := fmt.Sprint("claim", claims/2)
	if found := p.run("search", word); !strings.Contains(found, word+" ") {
		b.Fatalf("a search for %s found %q", word, found)
	}
	b.ReportMetric(time.Since(began).Seconds(), "s")
	b.ReportMetric(p.peakMiB(), "peak-MiB")
	p.stop()
}

func bytesUnder(b *testing.B, dir string) (total int64) {
	noError(b, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			total += info.Size()
		}
		return err
	}))
	return total
}

// measureTenMissing counts every packet from the QUIC handshake until two seconds
// after the digests agree, so the steward's pull and the start of gossip are in.
// Each missing record is an offer, with its content.
func measureTenMissing(b *testing.B, h history, steward, newcomer *peer, claims int) {
	const rounds = 5
	listening := ask[struct{ Listen []string }](steward.up(), "status").Listen
	meter := newMeter(b, listening)
	steward.stop()
	// The newcomer announces a port that never answers, so the meter is the only way between them.
	steward.up("--announce", quicAddr(meter.front))
	newcomer.up("--announce", quicAddr(listenUDP(b)))
	agree := func() {
		eventually(b, "they agree", func() bool {
			s := newcomer.status()
			return s.Connected == 1 && s.Digest == steward.status().Digest
		})
		time.Sleep(2 * time.Second)
	}
	agree()

	var most int64
	for first := claims; first < claims+10*rounds; first += 10 {
		newcomer.stop()
		steward.stop()
		o := steward.open()
		noError(b, errors.Join(h.add(o, first, first+10, inTurn(1)), o.close()))
		steward.up()
		meter.bytes.Store(0)
		newcomer.up()
		agree()
		used := meter.bytes.Load()
		if most = max(most, used); used < 10*claimBytes {
			b.Fatalf("the meter saw only %d bytes", used)
		}
	}
	b.ReportMetric(float64(most)/1024, "KiB")
}

// meter relays UDP between one caller and one peer, and counts it with its IPv4 and UDP headers.
type meter struct {
	front *net.UDPConn
	bytes atomic.Int64
}

func newMeter(b *testing.B, listening []string) *meter {
	var port uint16
	for _, addr := range listening {
		_, _ = fmt.Sscanf(addr, "/ip4/127.0.0.1/udp/%d", &port) // the others are TCP
	}
	m, callee := &meter{front: listenUDP(b)}, netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), port)
	go func() {
		const headers = 20 + 8
		var caller netip.AddrPort
		for packet := make([]byte, 1<<16); ; {
			n, from, err := m.front.ReadFromUDPAddrPort(packet)
			if err != nil {
				return
			}
			m.bytes.Add(int64(headers + n))
			to := caller
			if from != callee {
				caller, to = from, callee
			}
			_, _ = m.front.WriteToUDPAddrPort(packet[:n], to) // QUIC sends again what is lost
		}
	}()
	return m
}

func listenUDP(b *testing.B) *net.UDPConn {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	noError(b, err)
	b.Cleanup(func() { _ = conn.Close() })
	return conn
}

func quicAddr(conn *net.UDPConn) string {
	return fmt.Sprintf("/ip4/127.0.0.1/udp/%d/quic-v1", conn.LocalAddr().(*net.UDPAddr).Port)
}
