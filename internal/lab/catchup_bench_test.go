package lab

import (
	"crypto/ed25519"
	"errors"
	"flag"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community"
	"github.com/witan/witan/internal/kv"
	"github.com/witan/witan/internal/mesh"
	"github.com/witan/witan/internal/netsim"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

var benchRecords = flag.Int("records", 100_000, "the size of the set in BenchmarkCatchUp")

// The set has one offer of 350 bytes and 24 verdicts for each claim, by 100 voters.
const (
	benchVoters     = 100
	recordsPerClaim = 25
)

// diskPeer is a member with its store on the real disk.
type diskPeer struct {
	*community.Member
	key ed25519.PrivateKey
	db  *kv.DB
}

func newDiskPeer(b *testing.B) *diskPeer {
	_, key, _ := ed25519.GenerateKey(nil)
	db, err := kv.Create(b.TempDir(), kv.Options{})
	must(b, err)
	p := &diskPeer{key: key, db: db}
	p.open(b)
	b.Cleanup(func() { must(b, errors.Join(p.Close(), db.Close())) })
	return p
}

func (p *diskPeer) open(b *testing.B) {
	m, err := community.Open(community.Config{DB: p.db, Key: p.key})
	must(b, err)
	p.Member = m
}

func (p *diskPeer) stop(b *testing.B) {
	must(b, p.Close())
	p.open(b)
}

func (p *diskPeer) restart(b *testing.B, o mesh.Options) {
	p.stop(b)
	must(b, p.Start(o))
}

func (p *diskPeer) status(b *testing.B) community.Status {
	status, err := p.Status()
	must(b, err)
	return status
}

// history signs records for a community's voters, and stores them on one peer.
type history struct {
	on     *diskPeer
	id     endorse.ID
	voters []ed25519.PrivateKey
}

func newHistory(b *testing.B, steward *diskPeer) history {
	fleet, err := quorum.Preset("fleet")
	must(b, err)
	_, err = steward.Create("bench", fleet, community.Seat{})
	must(b, err)
	tier, err := steward.Tier()
	must(b, err)
	h := history{on: steward, id: tier.Roster().Community()}
	var admissions []shared.Item
	for range benchVoters {
		_, key, _ := ed25519.GenerateKey(nil)
		// Admitted a year ago, so that their quotas have room for all that follows.
		record, err := endorse.Sign(steward.key, h.id, endorse.TimeOf(time.Now().AddDate(-1, 0, 0)), endorse.Admission{Member: endorse.KeyOf(key)})
		must(b, err)
		h.voters, admissions = append(h.voters, key), append(admissions, shared.Item{Record: record})
	}
	must(b, h.store(admissions))
	return h
}

func (h history) store(items []shared.Item) error {
	tier, err := h.on.Tier()
	if err != nil {
		return err
	}
	results, err := tier.Ingest(items)
	for _, result := range results {
		err = errors.Join(err, result.Err)
	}
	return err
}

// add stores so many records on each of the claims numbered from first up to end.
func (h history) add(first, end, records int) error {
	var items []shared.Item
	id, now := h.id, endorse.TimeOf(time.Now())
	for i := first; i < end; i++ {
		content := fmt.Appendf(nil, "Claim %d: %x", i, dice(0, i).Perm(128))[:350]
		var body endorse.Body = endorse.Offer{Claim: endorse.Claim{Community: id, Content: endorse.ContentIDOf(content), Use: endorse.UseRead}}
		for j := range records {
			record, err := endorse.Sign(h.voters[(i+j)%len(h.voters)], id, now+endorse.Time(j), body)
			if err != nil {
				return err
			}
			items = append(items, shared.Item{Record: record, Content: content})
			verdict := endorse.Verdict{Claim: record.ClaimID(), Kind: endorse.Accept, Reviewer: simulated.Kind, Model: simulated.Model}
			if j%10 == 9 {
				verdict.Kind = endorse.Reject
			}
			body, content = verdict, nil
		}
	}
	return h.store(items)
}

// stdlibTime returns how long crypto/ed25519 takes to verify n signatures on all
// cores, from a timed sample of a tenth of them.
func stdlibTime(n int) time.Duration {
	public, private, _ := ed25519.GenerateKey(nil)
	message := make([]byte, 150)
	signature := ed25519.Sign(private, message)
	cores, began := runtime.GOMAXPROCS(0), time.Now()
	var workers sync.WaitGroup
	for range cores {
		workers.Go(func() {
			for range n / 10 / cores {
				ed25519.Verify(public, message, signature)
			}
		})
	}
	workers.Wait()
	return 10 * time.Since(began)
}

// BenchmarkCatchUp has both peers in this process, so the sender's work is on
// the same cores and is counted too.
func BenchmarkCatchUp(b *testing.B) {
	steward := newDiskPeer(b)
	h, claims := newHistory(b, steward), *benchRecords/recordsPerClaim
	var signers errgroup.Group
	signers.SetLimit(runtime.GOMAXPROCS(0))
	for first := 0; first < claims; first += 100 {
		signers.Go(func() error { return h.add(first, min(first+100, claims), recordsPerClaim) })
	}
	must(b, signers.Wait())

	caughtUp := func(p *diskPeer) bool { return p.status(b).Digest == steward.status(b).Digest }
	join := func(b *testing.B, p *diskPeer) {
		invitation, err := steward.Invite(community.InviteOptions{})
		must(b, err)
		_, err = p.Join(b.Context(), invitation.Text)
		must(b, err)
		if got := p.status(b); got.Claims[quorum.Confirmed] != claims || !caughtUp(p) {
			b.Fatalf("caught up to %+v", got)
		}
	}

	for name, listen := range map[string]string{"quic": "/ip4/127.0.0.1/udp/0/quic-v1", "tcp": "/ip4/127.0.0.1/tcp/0"} {
		b.Run("new-peer/"+name, func(b *testing.B) {
			o := mesh.Options{Listen: []string{listen}}
			steward.restart(b, o)
			steward.status(b)
			var stdlib time.Duration
			for b.Loop() {
				b.StopTimer()
				stdlib += stdlibTime(*benchRecords)
				p := newDiskPeer(b)
				p.restart(b, o)
				b.StartTimer()
				join(b, p)
				b.StopTimer()
				p.stop(b)
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(stdlib), "x-ed25519")
			b.ReportMetric(float64(b.N**benchRecords)/b.Elapsed().Seconds(), "records/s")
		})
	}

	// It counts whole packets both ways: from the handshake until the steward's
	// own pull, and the one that follows the start of gossip, have ended.
	b.Run("ten-missing", func(b *testing.B) {
		net := netsim.New(0)
		on := func(m *netsim.Machine) mesh.Options {
			return mesh.Options{Listen: m.Listen(), Transports: m.Transports()}
		}
		steward.restart(b, on(net.Add()))
		p, machine := newDiskPeer(b), net.Add()
		p.restart(b, on(machine))
		join(b, p)
		bytes, next := 0, claims
		for b.Loop() {
			p.stop(b)
			must(b, h.add(next, next+10, 1))
			next += 10
			p.restart(b, on(machine))
			must(b, Until(b.Context(), "it has caught up", func() (bool, error) { return caughtUp(p), nil }))
			time.Sleep(2 * time.Second)
			bytes += machine.Traffic()
		}
		b.ReportMetric(float64(bytes)/1024/float64(b.N), "KiB")
		b.ReportMetric(0, "ns/op")
	})
}
