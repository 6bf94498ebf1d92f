package endorse_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/witan/witan/endorse"
)

const noon endorse.Time = 1_767_268_800_000_000 // 2026-01-01T12:00:00Z

func keyFor(name string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return ed25519.NewKeyFromSeed(seed[:])
}

func sign(t testing.TB, name string, community endorse.ID, body endorse.Body) endorse.Verified {
	t.Helper()
	v, err := endorse.Sign(keyFor(name), community, noon, body)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func firstCharter() endorse.Charter {
	return endorse.Charter{
		Format:   endorse.Format,
		Name:     "support",
		Stewards: []endorse.Key{endorse.KeyOf(keyFor("a")), endorse.KeyOf(keyFor("b"))},
		Rule:     endorse.Rule{Name: "margin", Quorum: 3, Weight: 1, Evict: 2, Hostile: 1},
	}
}

// A sample is a valid record, with what it was made from.
type sample struct {
	name, signer string
	body         endorse.Body
	content      []byte
	endorse.Verified
}

// samples covers every kind of record and every optional field.
func samples(t testing.TB) (community endorse.ID, all []sample) {
	add := func(name, signer string, body endorse.Body, content string) endorse.Verified {
		s := sample{name, signer, body, nil, sign(t, signer, community, body)}
		if content != "" {
			s.content = []byte(content)
		}
		all = append(all, s)
		return s.Verified
	}
	community = add("first charter", "a", firstCharter(), "").Community()
	c, d := endorse.KeyOf(keyFor("c")), endorse.KeyOf(keyFor("d"))
	admission := add("admission", "b", endorse.Admission{Member: c, Voter: "équipe", Family: "people"}, "")
	add("admission of a hub", "a", endorse.Admission{Member: d, Hub: true}, "")
	add("retirement", "a", endorse.Removal{Member: c, Cutoff: noon + 1}, "")
	add("revocation", "a", endorse.Removal{Member: d}, "")

	amended := firstCharter()
	amended.Parent, amended.Stewards, amended.Standing = community, amended.Stewards[:1], []endorse.ID{admission.ID()}
	amended.Rule = endorse.Rule{Name: "panel", Quorum: 10, Panel: 31, Bar: 20, Hostile: 2}
	add("amendment", "a", amended, "")
	add("amendment, cosigned", "b", amended, "")

	offer := func(name, content string, claim endorse.Claim) endorse.ID {
		claim.Community, claim.Content = community, endorse.ContentIDOf([]byte(content))
		return add(name, "c", endorse.Offer{Claim: claim}, content).ClaimID()
	}
	claim := offer("offer", "Refunds take 5 days.\n", endorse.Claim{Use: "read"})
	offer("offer for a tool", "help@example.com", endorse.Claim{Use: "tool:send_email.to", Expires: noon + 86_400e6})
	offer("retraction", "", endorse.Claim{Use: "read", Replaces: claim})

	add("accept", "a", endorse.Verdict{Claim: claim, Kind: endorse.Accept, Reviewer: "person"}, "")
	add("reject", "b", endorse.Verdict{Claim: claim, Kind: endorse.Reject, Reviewer: "model", Model: "small-1"}, "")
	add("dispute", "c", endorse.Verdict{Claim: claim, Kind: endorse.Dispute, Reviewer: "person", Reason: "It is 7 now.\n"}, "")
	add("withdraw", "c", endorse.Verdict{Claim: claim, Kind: endorse.Withdraw}, "")
	add("heartbeat", "c", endorse.Heartbeat{Fingerprint: sha256.Sum256(nil)}, "")
	return community, all
}

func find(t testing.TB, all []sample, name string) sample {
	t.Helper()
	for _, s := range all {
		if s.name == name {
			return s
		}
	}
	t.Fatalf("no sample %q", name)
	return sample{}
}

// verdicts returns n verdicts by signers authors in turn, of which bad, evenly spread, are altered.
func verdicts(t testing.TB, n, signers, bad int) (community endorse.ID, records []endorse.Record) {
	community = endorse.ID{1}
	for i := range n {
		verdict := endorse.Verdict{Claim: endorse.ID{1, byte(i), byte(i >> 8)}, Kind: endorse.Accept, Reviewer: "person"}
		records = append(records, sign(t, fmt.Sprint(i%signers), community, verdict).Record())
	}
	for j := range bad {
		i := (2*j + 1) * n / (2 * bad)
		var err error
		if records[i], err = endorse.Parse(bytes.Replace(records[i].Bytes(), []byte("person"), []byte("parson"), 1)); err != nil {
			t.Fatal(err)
		}
	}
	return community, records
}

// signedParts takes a record apart as docs/protocol.md describes.
func signedParts(wire []byte) (key, message, signature []byte) {
	seal := len(wire) - 100
	return wire[seal+2 : seal+34], append([]byte("witan record\x00"), wire[1:seal]...), wire[seal+36:]
}
