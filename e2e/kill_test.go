package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
	"github.com/witan/witan/tiers"
)

var kills = flag.Int("kills", 6, "how often TestKillsUnderLoad kills a peer")

// A job takes one text through import, confirm and share, and then keeps, revokes or erases it.
type job struct {
	source, text, fate string
	block, claim       string
	acknowledged       int // of those four steps
}

func (j *job) run(ctx context.Context, client *api.Client, acknowledged *atomic.Int64) (err error) {
	for _, step := range []func(){
		func() {
			var imported gate.Imported
			if imported, err = api.Import.Call(ctx, client, api.ImportRequest{Source: j.source, Pieces: []gate.Piece{{Text: j.text}}}); err == nil {
				j.block = imported.Blocks[0]
			}
		},
		func() { _, err = api.Confirm.Call(ctx, client, api.ConfirmRequest{IDs: []string{j.block}}) },
		func() {
			var claim member.ClaimSummary
			claim, err = api.Share.Call(ctx, client, owner.ShareRequest{Text: j.text})
			j.claim = claim.ID
		},
		func() {
			switch j.fate {
			case "revoked":
				_, err = api.Revoke.Call(ctx, client, api.RevokeRequest{Target: j.source})
			case "erased":
				_, err = api.Erase.Call(ctx, client, api.EraseRequest{ID: j.block})
			}
		},
	} {
		if step(); err != nil {
			return err
		}
		j.acknowledged++
		acknowledged.Add(1)
	}
	return nil
}

// check returns whether the job's text was erased.
func (j *job) check(t *testing.T, client *api.Client) (erased bool) {
	if j.acknowledged == 0 {
		return false
	}
	block, err := api.Block.Call(t.Context(), client, api.BlockID{ID: j.block})
	hits, searching := api.Search.Call(t.Context(), client, api.SearchQuery{Query: j.source})
	if err != nil || searching != nil {
		t.Fatalf("%+v: %v, %v", *j, err, searching)
	}
	released := slices.ContainsFunc(hits, func(r gate.Released) bool { return r.Text == j.text })
	fell, want := block.Status == tiers.Invalid, "accept"
	switch {
	case fell && (released || j.fate == "kept" || j.acknowledged < 3):
		t.Errorf("%+v is invalid; released: %t", *j, released)
	case fell:
		want = "dispute" // this peer offered it
	case j.acknowledged == 4 && j.fate != "kept":
		t.Errorf("%+v is back", *j)
	case j.acknowledged >= 2 && !released:
		t.Errorf("%+v lost its confirmation", *j)
	}
	if j.acknowledged >= 3 {
		eventually(t, fmt.Sprintf("%+v has this peer's %s", *j, want), func() bool {
			claim, err := api.ShowClaim.Call(t.Context(), client, api.ClaimPath{Claim: j.claim})
			return err == nil && claim.Own == want
		})
	}
	return fell && j.fate == "erased"
}

func (p *peer) owner() *api.Client {
	p.t.Helper()
	token, err := home.Dir(p.home).OwnerToken()
	if err != nil {
		p.t.Fatal(err)
	}
	return &api.Client{URL: p.status().API, Token: token}
}

// holders returns the files under the home that hold text, compressed or not.
func (p *peer) holders(text string) []string { return kvtest.Holders(p.t, vfs.Default, p.home, text) }

// signedBy returns how many offers and verdicts of a member the peer holds.
func (p *peer) signedBy(id string) int {
	for _, m := range ask[[]member.Peer](p, "community", "members") {
		if m.ID == id {
			return m.Offers + m.Accepts + m.Rejects
		}
	}
	return 0
}

// Two members work and gossip, and each in turn is killed. For the long form:
//
//	go test ./e2e -run TestKillsUnderLoad -kills 100 -timeout 30m
func TestKillsUnderLoad(t *testing.T) {
	t.Parallel()
	const workers = 3
	peers, rng := newCommunity(t, 2), rand.New(rand.NewPCG(1, 1))
	ids, owners := []string{peers[0].status().ID, peers[1].status().ID}, []*api.Client{peers[0].owner(), peers[1].owner()}
	var jobs [2][]*job
	var acknowledged atomic.Int64
	for round := range *kills {
		v := round % 2
		victim, other := peers[v], peers[1-v]
		var working sync.WaitGroup
		var killed atomic.Bool
		var latest [workers][]*job
		for w := range workers {
			working.Go(func() {
				for n := 0; ; n++ {
					j := &job{source: "s" + nthWord(uint64(round<<20+w<<16+n)), fate: []string{"kept", "revoked", "erased"}[(w+n)%3]}
					j.text, latest[w] = strings.Repeat(j.source+" is so. ", 4), append(latest[w], j)
					if err := j.run(t.Context(), owners[v], &acknowledged); err != nil {
						if !killed.Load() {
							t.Errorf("%+v: %v", *j, err)
						}
						return
					}
				}
			})
		}
		enough := acknowledged.Load() + 1 + rng.Int64N(40)
		eventually(t, "the peer is at work", func() bool { return acknowledged.Load() >= enough || t.Failed() })
		time.Sleep(time.Duration(rng.Int64N(int64(20 * time.Millisecond)))) // so that it dies at any point of a step
		killed.Store(true)
		victim.kill()
		working.Wait()

		// Off the network, so that catch-up cannot give back what it forgot. At other times "peer up" recovers the store.
		if round%4 < 2 {
			if sent, held := other.signedBy(ids[v]), victim.signedBy(ids[v]); held < sent {
				t.Errorf("it had sent %d records, and holds %d", sent, held)
			}
		}
		owners[v] = victim.up().owner()
		for _, j := range slices.Concat(latest[:]...) {
			if jobs[v] = append(jobs[v], j); j.check(t, owners[v]) && victim.holders(j.text) != nil {
				t.Errorf("%+v is erased, and still in %v", *j, victim.holders(j.text))
			}
		}
		if _, err := api.VerifyLedger.Call(t.Context(), owners[v], api.None{}); err != nil || t.Failed() {
			t.Fatalf("after kill %d; the ledger's error: %v", round+1, err)
		}
	}
	for v, client := range owners {
		for _, j := range jobs[v] {
			j.check(t, client)
		}
	}
	digestsAgree(t, peers)
	t.Logf("%d kills, %d acknowledged steps", *kills, acknowledged.Load())
}
