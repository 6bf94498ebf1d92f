package e2e

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/tiers/shared"
)

const (
	historyVoters = 100
	claimBytes    = 350
)

// signers says who signs each claim's records: the first offers it, and the rest
// give verdicts. Every tenth of those is a reject.
type signers func(claim int) []int

// inTurn is n of the voters, starting with another one for each claim.
func inTurn(n int) signers {
	return func(claim int) (voters []int) {
		for i := range n {
			voters = append(voters, (claim+i)%historyVoters)
		}
		return voters
	}
}

// history signs records as a community's voters would have, and stores them in a home.
type history struct {
	b      *testing.B
	id     endorse.ID
	voters []ed25519.PrivateKey
}

// opened is the home of a peer that is not running, opened in this process.
type opened struct {
	*member.Member
	home *home.Home
	tier *shared.Tier
}

func (p *peer) open() opened { return p.openAt(time.Now) }

func (p *peer) openAt(now func() time.Time) (o opened) {
	var err error
	o.home, err = home.Open(home.Dir(p.home))
	noError(p.t, err)
	o.Member, err = member.Open(member.Config{DB: o.home.Store, Key: o.home.Key, Now: now})
	noError(p.t, err)
	o.tier, err = o.Tier()
	noError(p.t, err)
	return o
}

func (o opened) close() error { return errors.Join(o.Close(), o.home.Close()) }

func (o opened) store(items []shared.Item) error {
	results, err := o.tier.Ingest(items)
	for _, result := range results {
		err = errors.Join(err, result.Err)
	}
	return err
}

// newHistory makes steward the founder of a community with so many claims.
func newHistory(b *testing.B, steward *peer, preset string, claims int, by signers) history {
	steward.run("community", "create", "bench", "--preset", preset)
	o := steward.open()
	h := history{b: b, id: o.tier.Roster().Community()}
	var admissions []shared.Item
	for range historyVoters {
		_, key, _ := ed25519.GenerateKey(nil)
		// Admitted a year ago, so that their quotas have room for all that follows.
		record, err := endorse.Sign(o.home.Key, h.id, endorse.TimeOf(time.Now().AddDate(-1, 0, 0)), endorse.Admission{Member: endorse.KeyOf(key)})
		noError(b, err)
		h.voters, admissions = append(h.voters, key), append(admissions, shared.Item{Record: record})
	}
	noError(b, o.store(admissions))
	var signing errgroup.Group
	signing.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for first := 0; first < claims; first += 100 {
		signing.Go(func() error { return h.add(o, first, min(first+100, claims), by) })
	}
	noError(b, errors.Join(signing.Wait(), o.close()))
	return h
}

// claimText draws words with Zipf's frequencies, and starts with one of its own.
func claimText(n int) []byte {
	words := rand.NewZipf(rand.New(rand.NewPCG(1, uint64(n))), 1.1, 2, 50_000)
	text := fmt.Appendf(nil, "claim%d", n)
	for len(text) < claimBytes {
		text = fmt.Appendf(text, " w%d", words.Uint64())
	}
	return text[:claimBytes]
}

// add stores the claims numbered from first up to end.
func (h history) add(o opened, first, end int, by signers) error {
	var items []shared.Item
	now := endorse.TimeOf(time.Now())
	for i := first; i < end; i++ {
		content := claimText(i)
		var body endorse.Body = endorse.Offer{Claim: endorse.Claim{Community: h.id, Content: endorse.ContentIDOf(content), Use: endorse.UseRead}}
		for j, voter := range by(i) {
			record, err := endorse.Sign(h.voters[voter], h.id, now+endorse.Time(j), body)
			if err != nil {
				return err
			}
			items = append(items, shared.Item{Record: record, Content: content})
			verdict := endorse.Verdict{Claim: record.ClaimID(), Kind: endorse.Accept, Reviewer: "model", Model: "a-model-2026-01"}
			if j%10 == 9 {
				verdict.Kind = endorse.Reject
			}
			body, content = verdict, nil
		}
	}
	return o.store(items)
}

// release gives a stopped peer the heartbeats that it needs to release every
// claim, as they would arrive once settle has passed.
func (h history) release(p *peer) {
	settled := func() time.Time { return time.Now().Add(shared.DefaultGuards().Settle) }
	o := p.openAt(settled)
	var beats []shared.Item
	for _, key := range h.voters[historyVoters-1-o.tier.Roster().Rule().Hostile:] {
		asVoter, err := shared.Open(o.home.Store, shared.Options{Community: h.id, Self: endorse.KeyOf(key), Now: settled})
		noError(h.b, err)
		at, body, err := asVoter.NextHeartbeat()
		noError(h.b, err)
		beat, err := endorse.Sign(key, h.id, at, body)
		noError(h.b, err)
		beats = append(beats, shared.Item{Record: beat})
	}
	noError(h.b, errors.Join(o.store(beats), o.close()))
}
