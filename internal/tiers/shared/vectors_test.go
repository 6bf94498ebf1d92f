package shared

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"flag"
	"math/big"
	"os"
	"slices"
	"testing"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
)

var rewrite = flag.Bool("update", false, "rewrite "+vectorsFile)

const vectorsFile = "testdata/vectors.json"

type vectors struct {
	Set          []string          `json:"set"`          // records, in hex
	Digest       string            `json:"digest"`       // of a peer that holds them
	Fingerprints map[string]string `json:"fingerprints"` // by member
}

// publishedSet has two charters, a member who has signed nothing, and one whose ids overflow their sum.
func publishedSet(t *testing.T) (w *world, charter endorse.ID, set []endorse.Verified) {
	w = newWorld(t, team, 4)
	p, claim := w.peer(0), w.claim("refunds take five days")
	amendment := p.amendment(func(c *endorse.Charter) { c.Rule.Quorum = 2 })
	items := slices.Concat(w.founding, []Item{amendment, w.offer(1, claim, "")}, w.verdicts(claim.ID(), endorse.Accept, 0, 1, 2))
	for kind := endorse.Reject; kind <= endorse.Withdraw; kind++ {
		items = append(items, w.verdicts(claim.ID(), kind, 1)...)
	}
	for _, item := range items {
		set = append(set, item.Record)
	}
	return w, amendment.Record.CharterID(), set
}

// asDocumented follows docs/protocol.md word for word, and
// shares no code with the tier.
func asDocumented(members []endorse.Key, charter endorse.ID, set []endorse.Verified) vectors {
	hash := func(parts ...[]byte) []byte {
		sum := sha256.Sum256(slices.Concat(parts...))
		return sum[:]
	}
	ascending := func(keys [][]byte) []byte {
		return slices.Concat(slices.SortedFunc(slices.Values(keys), bytes.Compare)...)
	}
	v := vectors{Fingerprints: map[string]string{}}
	var rosterIDs, keys [][]byte
	for _, r := range set {
		v.Set = append(v.Set, hex.EncodeToString(r.Bytes()))
		if claim := r.ClaimID(); r.Kind().IsRoster() {
			rosterIDs = append(rosterIDs, hash(r.Bytes()))
		} else {
			keys = append(keys, slices.Concat(hash(claim[:])[:8], hash(r.Bytes())[:24]))
		}
	}
	roster := hash(charter[:], ascending(rosterIDs))
	v.Digest = hex.EncodeToString(hash([]byte("witan set\x00"), roster, hash([]byte{0}, ascending(keys))))
	for _, member := range members {
		n, sum := new(big.Int), new(big.Int)
		for _, r := range set {
			if r.Author() == member && !r.Kind().IsRoster() {
				n.Add(n, big.NewInt(1))
				sum.Add(sum, new(big.Int).SetBytes(hash(r.Bytes())))
			}
		}
		v.Fingerprints[member.String()] = hex.EncodeToString(
			hash([]byte("witan heartbeat\x00"), roster, n.FillBytes(make([]byte, 8)), sum.FillBytes(make([]byte, 40))[8:]))
	}
	return v
}

func TestThePublishedDigestAndFingerprintsHold(t *testing.T) {
	w, charter, set := publishedSet(t)
	want := asDocumented([]endorse.Key{w.key(0), w.key(1), w.key(2), w.key(3)}, charter, set)
	text := append(must(json.MarshalIndent(want, "", "  ")), '\n')
	if *rewrite {
		check(os.WriteFile(vectorsFile, text, 0o600))
	}
	if published := bytes.ReplaceAll(must(os.ReadFile(vectorsFile)), []byte("\r"), nil); !bytes.Equal(published, text) {
		t.Errorf("%s differs from:\n%s", vectorsFile, text)
	}
	for member := range len(want.Fingerprints) {
		p := w.emptyPeer(member, must(kv.InMemory()))
		var items []Item
		for _, record := range slices.Backward(set) {
			items = append(items, Item{Record: record})
		}
		p.store(items...)
		_, beat, err := p.NextHeartbeat()
		check(err)
		if got := hex.EncodeToString(beat.Fingerprint[:]); got != want.Fingerprints[w.key(member).String()] {
			t.Errorf("member %d has the fingerprint %s", member, got)
		}
		if got := must(p.Summary()).Digest; got != want.Digest {
			t.Errorf("member %d has the digest %s", member, got)
		}
	}
}
