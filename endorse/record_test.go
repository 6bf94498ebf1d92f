package endorse_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/endorse"
)

func TestEveryKindSurvivesTheWire(t *testing.T) {
	community, all := samples(t)
	for _, s := range all {
		r, err := endorse.Parse(s.Bytes())
		if err != nil {
			t.Fatalf("%s: %v", s.name, err)
		}
		v, err := endorse.Verify(r, community)
		if err != nil {
			t.Fatalf("%s: %v", s.name, err)
		}
		if diff := cmp.Diff(s.body, v.Body()); diff != "" {
			t.Errorf("%s: body changed:\n%s", s.name, diff)
		}
		if v.ID() != s.ID() || v.Time() != noon || v.Author() != endorse.KeyOf(keyFor(s.signer)) {
			t.Errorf("%s: header changed", s.name)
		}
	}
}

func TestNoAlteredBitVerifies(t *testing.T) {
	community, all := samples(t)
	var altered []endorse.Record
	for _, s := range all {
		for i := range s.Bytes() {
			wire := bytes.Clone(s.Bytes())
			wire[i] ^= 1 << (i % 8)
			if r, err := endorse.Parse(wire); err == nil {
				altered = append(altered, r)
			}
		}
	}
	if len(altered) < 1000 {
		t.Fatalf("only %d altered records parse", len(altered))
	}
	verified, errs := new(endorse.Verifier).Verify(altered, community)
	for i, err := range errs {
		if err == nil || verified[i].Kind() != 0 {
			t.Errorf("accepted %x", altered[i].Bytes())
		}
	}
}

func TestABadRecordFailsOnlyItself(t *testing.T) {
	community, records := verdicts(t, 10, 3, 1)
	records[1] = sign(t, "a", endorse.ID{2}, records[1].Body()).Record()
	records[8] = endorse.Record{}
	want := map[int]error{1: endorse.ErrCommunity, 5: endorse.ErrSignature, 8: endorse.ErrMalformed}
	verified, errs := new(endorse.Verifier).Verify(records, community)
	for i, r := range records {
		_, single := endorse.Verify(r, community)
		if !errors.Is(errs[i], want[i]) || !errors.Is(single, want[i]) {
			t.Errorf("record %d: batch %v, single %v, want %v", i, errs[i], single, want[i])
		}
		if want[i] == nil && verified[i].ID() != r.ID() {
			t.Errorf("record %d came back as another", i)
		}
	}
}

func TestOnlyTheCanonicalEncodingParses(t *testing.T) {
	_, all := samples(t)
	wire := string(find(t, all, "accept").Bytes())
	const header = "\x83\x85\x01\x05"
	for name, other := range map[string]string{
		"integer in one byte":    strings.Replace(wire, header, "\x83\x85\x18\x01\x05", 1),
		"length in two bytes":    strings.Replace(wire, "\x58\x40", "\x59\x00\x40", 1),
		"length in four bytes":   strings.Replace(wire, "\x58\x40", "\x5a\x00\x00\x00\x40", 1),
		"length in eight bytes":  strings.Replace(wire, "\x58\x40", "\x5b\x00\x00\x00\x00\x00\x00\x00\x40", 1),
		"indefinite array":       "\x9f" + wire[1:] + "\xff",
		"miscounted array":       "\x84" + wire[1:],
		"miscounted statement":   strings.Replace(wire, header, "\x83\x86\x01\x05", 1),
		"chunked text":           strings.Replace(wire, "\x66person", "\x7f\x66person\xff", 1),
		"bytes for text":         strings.Replace(wire, "\x66person", "\x46person", 1),
		"long tag":               strings.Replace(wire, "\xd8\x2a", "\xd9\x00\x2a", 1),
		"link to raw bytes":      strings.Replace(wire, "\x01\x71\x12", "\x01\x55\x12", 1),
		"self-describing prefix": "\xd9\xd9\xf7" + wire,
		"trailing byte":          wire + "\x00",
		"short signature":        wire[:len(wire)-65] + "\x3f" + wire[len(wire)-63:],
	} {
		if _, err := endorse.Parse([]byte(other)); !errors.Is(err, endorse.ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for _, s := range all {
		for n := range s.Bytes() {
			if _, err := endorse.Parse(s.Bytes()[:n]); !errors.Is(err, endorse.ErrMalformed) {
				t.Fatalf("%s cut to %d bytes: got %v", s.name, n, err)
			}
		}
	}
	if _, err := endorse.Parse([]byte("\x83\x87\x02 anything")); !errors.Is(err, endorse.ErrFormat) {
		t.Errorf("a later format: got %v", err)
	}
}

func TestSignNamesTheFieldItRefuses(t *testing.T) {
	community, claim, member := endorse.ID{1}, endorse.ID{2}, endorse.KeyOf(keyFor("c"))
	long := func(limit int) string { return strings.Repeat("x", limit+1) }
	charter := func(change func(*endorse.Charter)) endorse.Charter {
		c := firstCharter()
		c.Parent = community
		change(&c)
		return c
	}
	offer := func(c endorse.Claim) endorse.Offer {
		c.Community = community
		return endorse.Offer{Claim: c}
	}
	for want, body := range map[string]endorse.Body{
		"no body":                   nil,
		"claim: missing":            endorse.Verdict{Kind: endorse.Accept},
		"kind: missing":             endorse.Verdict{Claim: claim},
		"kind: 5 is over":           endorse.Verdict{Claim: claim, Kind: 5},
		"only a dispute":            endorse.Verdict{Claim: claim, Kind: endorse.Reject, Reason: "leaks"},
		"reason: 513 is over":       endorse.Verdict{Claim: claim, Kind: endorse.Dispute, Reason: long(endorse.MaxReason)},
		"reason: not UTF-8":         endorse.Verdict{Claim: claim, Kind: endorse.Dispute, Reason: "\xff"},
		"model: has a control":      endorse.Verdict{Claim: claim, Kind: endorse.Accept, Model: "\x1b[2J"},
		"small order":               endorse.Admission{Member: endorse.Key{1}},
		"not a point":               endorse.Admission{Member: endorse.Key{2}},
		"voter: 129 is over":        endorse.Admission{Member: member, Voter: long(endorse.MaxName)},
		"hub: it has no vote":       endorse.Admission{Member: member, Hub: true, Family: "f"},
		"cut-off: negative":         endorse.Removal{Member: member, Cutoff: -1},
		"bad use":                   offer(endorse.Claim{Use: "write"}),
		"retracts no claim":         offer(endorse.Claim{Use: "read", Content: endorse.ContentIDOf(nil)}),
		"expiry: 9007199254740992":  offer(endorse.Claim{Use: "read", Expires: endorse.MaxTime + 1}),
		"another community":         endorse.Offer{Claim: endorse.Claim{Use: "read"}},
		"empty in a first charter":  firstCharter(),
		"name: missing":             charter(func(c *endorse.Charter) { c.Name = "" }),
		"format: missing":           charter(func(c *endorse.Charter) { c.Format = 0 }),
		"at least one":              charter(func(c *endorse.Charter) { c.Stewards = nil }),
		"listed twice":              charter(func(c *endorse.Charter) { c.Stewards[1] = c.Stewards[0] }),
		"steward: bad key":          charter(func(c *endorse.Charter) { c.Stewards[1] = endorse.Key{} }),
		"weight: negative":          charter(func(c *endorse.Charter) { c.Rule.Weight = -1 }),
		"that stand: 4097 is over ": charter(func(c *endorse.Charter) { c.Standing = make([]endorse.ID, endorse.MaxStanding+1) }),
	} {
		if v, err := endorse.Sign(keyFor("a"), community, noon, body); err == nil || !strings.Contains(err.Error(), want) || v.Kind() != 0 {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := endorse.Sign(keyFor("a"), community, 0, endorse.Heartbeat{}); !errors.Is(err, endorse.ErrMalformed) {
		t.Errorf("no time: got %v", err)
	}
	if _, err := endorse.Sign(keyFor("a"), endorse.ID{}, noon, endorse.Heartbeat{}); !errors.Is(err, endorse.ErrMalformed) {
		t.Errorf("no community: got %v", err)
	}
	if _, err := endorse.Sign(nil, community, noon, endorse.Heartbeat{}); !errors.Is(err, endorse.ErrKey) {
		t.Errorf("no key: got %v", err)
	}
}

func TestTheLargestCharterFitsMaxRecord(t *testing.T) {
	const most = endorse.MaxParameter
	name := strings.Repeat("x", endorse.MaxName)
	c := endorse.Charter{
		Parent: endorse.ID{1}, Format: most, Name: name, Standing: slices.Repeat([]endorse.ID{{1}}, endorse.MaxStanding),
		Rule: endorse.Rule{Name: name, Quorum: most, Weight: most, Evict: most, Outside: most, Panel: most, Bar: most, Hostile: most},
	}
	for i := range endorse.MaxStewards {
		c.Stewards = append(c.Stewards, endorse.KeyOf(keyFor(name[:i])))
	}
	if size := len(sign(t, "a", endorse.ID{1}, c).Bytes()); size > endorse.MaxRecord {
		t.Errorf("it has %d bytes", size)
	}
}

func TestCosignersShareACharterID(t *testing.T) {
	_, all := samples(t)
	proposed := find(t, all, "amendment")
	cosigned, err := endorse.Cosign(keyFor("b"), proposed.Record())
	if err != nil || cosigned.CharterID() != proposed.CharterID() || cosigned.ID() == proposed.ID() {
		t.Errorf("cosigned charter %s as %s: %v", proposed.CharterID(), cosigned.CharterID(), err)
	}
	if _, err := endorse.Cosign(keyFor("b"), find(t, all, "accept").Record()); err == nil {
		t.Error("cosigned a verdict")
	}
}

func TestContentMustBeWhatTheOfferNames(t *testing.T) {
	community, all := samples(t)
	offer, huge := find(t, all, "offer"), make([]byte, endorse.MaxContent+1)
	hugeOffer := sign(t, "a", community, endorse.Offer{Claim: endorse.Claim{Community: community, Content: endorse.ContentIDOf(huge), Use: "read"}})
	if err := offer.CheckContent(offer.content); err != nil {
		t.Error(err)
	}
	for name, err := range map[string]error{
		"other content": offer.CheckContent(bytes.TrimSpace(offer.content)),
		"on a verdict":  find(t, all, "accept").CheckContent(offer.content),
		"too large":     hugeOffer.CheckContent(huge),
	} {
		if !errors.Is(err, endorse.ErrContent) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if erased, err := endorse.ReloadVerified(offer.Bytes()); err != nil || erased.ID() != offer.ID() {
		t.Errorf("an offer does not stand without its content: %v", err)
	}
}

// FuzzParse checks that whatever parses has one spelling, by two encoders: ours and a library's.
func FuzzParse(f *testing.F) {
	_, all := samples(f)
	for _, s := range all {
		f.Add(s.Bytes())
	}
	f.Fuzz(func(t *testing.T, wire []byte) {
		r, err := endorse.Parse(wire)
		if err != nil {
			return
		}
		var value any
		if err := cbor.Unmarshal(wire, &value); err != nil {
			t.Fatal(err)
		}
		if again, err := cbor.Marshal(value); err != nil || !bytes.Equal(again, wire) {
			t.Fatalf("not canonical CBOR: %x (%v)", wire, err)
		}
		community := r.Community()
		if community == r.CharterID() {
			community = endorse.ID{}
		}
		again, err := endorse.Sign(keyFor("a"), community, r.Time(), r.Body())
		if err != nil {
			t.Fatal(err)
		}
		_, got, _ := signedParts(again.Bytes())
		if _, want, _ := signedParts(r.Bytes()); !bytes.Equal(got, want) {
			t.Fatalf("second spelling of a statement: %x", wire)
		}
	})
}
