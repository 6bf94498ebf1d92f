package endorse_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ipfs/go-cid"
	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/witan/witan/endorse"
)

func TestIDsAreTheCIDsOfTheirBytes(t *testing.T) {
	const helloWorld = "bafkreifzjut3te2nhyekklss27nh3k72ysco7y32koao5eei66wof36n5e"
	if got := endorse.ContentIDOf([]byte("hello world")).String(); got != helloWorld {
		t.Errorf("content id is %s", got)
	}
	_, all := samples(t)
	id := cid.MustParse(all[0].ID().String())
	if want, err := id.Prefix().Sum(all[0].Bytes()); err != nil || !id.Equals(want) {
		t.Errorf("record id is %s, want %s (%v)", id, want, err)
	}
}

func TestAKeyIsWrittenAsItsPeerID(t *testing.T) {
	key := endorse.KeyOf(keyFor("a"))
	public, err := crypto.UnmarshalEd25519PublicKey(key[:])
	if err != nil {
		t.Fatal(err)
	}
	if want, err := peer.IDFromPublicKey(public); err != nil || key.String() != want.String() {
		t.Errorf("got %s, want %s (%v)", key, want, err)
	}
}

func TestEveryTermChangesAClaimsID(t *testing.T) {
	seen := map[endorse.ID]bool{}
	for _, c := range []endorse.Claim{
		{}, {Community: endorse.ID{1}}, {Content: endorse.ContentID{1}}, {Use: "read"}, {Expires: 1}, {Replaces: endorse.ID{1}},
	} {
		if seen[c.ID()] {
			t.Errorf("%+v shares an id", c)
		}
		seen[c.ID()] = true
	}
}

func TestValuesSurviveJSON(t *testing.T) {
	type values struct {
		Claim endorse.Claim
		Key   endorse.Key
		Kind  endorse.VerdictKind
	}
	claim := endorse.Claim{Community: endorse.ID{1}, Content: endorse.ContentID{2}, Use: "read", Expires: endorse.MaxTime}
	want, got := values{claim, endorse.KeyOf(keyFor("a")), endorse.Dispute}, values{}
	text, err := json.Marshal(want)
	if err := errors.Join(err, json.Unmarshal(text, &got)); err != nil || got != want {
		t.Errorf("%s came back as %+v (%v)", text, got, err)
	}
	if err := got.Kind.UnmarshalText([]byte("approve")); err == nil {
		t.Error("read an unknown verdict")
	}
	if endorse.TimeOf(noon.Time()) != noon || endorse.TimeOf(time.Time{}) != 0 || !endorse.Time(0).Time().IsZero() {
		t.Error("a time does not survive conversion")
	}
}

func TestUses(t *testing.T) {
	part := strings.Repeat("x", 64)
	for use, valid := range map[string]bool{
		"read": true, "tool:send_email.to": true, "tool:a-1.B.c": true, "tool:" + part + ".x": true,
		"": false, "Read": false, "read ": false, "send.to": false, "tool:": false, "tool:send": false,
		"tool:send.": false, "tool:.to": false, "tool:a..b": false, "tool:a.b[0]": false, "tool:a.b\n": false,
		"tool:a.é": false, "tool:x" + part + ".x": false, "tool:a" + strings.Repeat(".b", 256): false,
	} {
		if err := endorse.CheckUse(use); (err == nil) != valid || !valid && !errors.Is(err, endorse.ErrUse) {
			t.Errorf("%q: got %v", use, err)
		}
	}
}

// FuzzText checks that an id or key has one spelling, and is never taken for another sort.
func FuzzText(f *testing.F) {
	id := endorse.ID{1}.String()
	for _, s := range []string{
		"", id, strings.ToUpper(id), id[:58] + "b", id[:20], "bafyrei" + strings.Repeat("a", 52),
		endorse.ContentID{1}.String(), endorse.Key{1}.String(), strings.Repeat("1", 52),
	} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if id, err := endorse.ParseID(s); err == nil && id.String() != s {
			t.Errorf("%q read as id %q", s, id)
		}
		if id, err := endorse.ParseContentID(s); err == nil && id.String() != s {
			t.Errorf("%q read as content id %q", s, id)
		}
		if key, err := endorse.ParseKey(s); err == nil && key.String() != s {
			t.Errorf("%q read as key %q", s, key)
		}
	})
}
