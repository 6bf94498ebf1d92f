package endorse_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"slices"
	"testing"

	"filippo.io/edwards25519"
	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/endorse"
)

var update = flag.Bool("update", false, "rewrite testdata/vectors.json; a change there breaks every stored record")

const vectorsPath = "testdata/vectors.json"

type vectors struct {
	Community  endorse.ID      `json:"community"`
	Valid      []validVector   `json:"valid"`
	Cofactored string          `json:"holds_only_with_cofactor"`
	Invalid    []invalidVector `json:"invalid"`
}

type validVector struct {
	Name    string       `json:"name"`
	Seed    string       `json:"seed"`
	Author  endorse.Key  `json:"author"`
	Kind    string       `json:"kind"`
	Time    endorse.Time `json:"time"`
	Body    endorse.Body `json:"body"`
	Record  string       `json:"record"`
	Content string       `json:"content,omitempty"`
	ID      endorse.ID   `json:"id"`
	Charter endorse.ID   `json:"charter_id,omitzero"`
	Claim   endorse.ID   `json:"claim_id,omitzero"`
}

type invalidVector struct {
	Name  string `json:"name"`
	Bytes string `json:"bytes"`
	Fails string `json:"fails"`
}

// TestWireFormatIsThatOfTheVectors holds the format still: docs/protocol.md points other
// implementations at the same file.
func TestWireFormatIsThatOfTheVectors(t *testing.T) {
	community, all := samples(t)
	got := vectors{Community: community}
	for _, s := range all {
		v := validVector{
			Name: s.name, Seed: hex.EncodeToString(keyFor(s.signer).Seed()), Author: s.Author(), Kind: s.Kind().String(),
			Time: s.Time(), Body: s.Body(), Record: hex.EncodeToString(s.Bytes()), Content: hex.EncodeToString(s.content),
			ID: s.ID(), Charter: s.CharterID(), Claim: s.ClaimID(),
		}
		got.Valid = append(got.Valid, v)
	}

	accept, offer := find(t, all, "accept"), find(t, all, "offer")
	got.Cofactored = hex.EncodeToString(withSmallNonce(t, accept))
	edit := func(s sample, old, with string) []byte { return bytes.Replace(s.Bytes(), []byte(old), []byte(with), 1) }
	identity, member := endorse.Key{1}, endorse.KeyOf(keyFor("c"))
	anyoneCanSign := bytes.Clone(accept.Bytes())
	author, _, signature := signedParts(anyoneCanSign)
	clear(signature)
	copy(author, identity[:])
	copy(signature, identity[:])
	stages := map[string]error{
		"encoding": endorse.ErrMalformed, "format": endorse.ErrFormat,
		"community": endorse.ErrCommunity, "signature": endorse.ErrSignature,
	}
	for _, c := range []struct {
		name, fails string
		wire        []byte
	}{
		{"integer not in its shortest form", "encoding", edit(accept, "\x85\x01\x05", "\x85\x01\x18\x05")},
		{"indefinite length", "encoding", edit(accept, "\x66person", "\x7f\x66person\xff")},
		{"trailing byte", "encoding", append(bytes.Clone(accept.Bytes()), 0)},
		{"unknown kind", "encoding", edit(accept, "\x85\x01\x05", "\x85\x01\x07")},
		{"reason with an accept", "encoding", edit(accept, "person\x60\x60", "person\x60\x61x")},
		{"unknown use", "encoding", edit(offer, "read", "exec")},
		{"zero link in place of null", "encoding", edit(offer, "read\x00\xf6", "read\x00\xd8\x2a\x58\x25\x00\x01\x71\x12\x20"+string(make([]byte, 32)))},
		{"admits a key of small order", "encoding", edit(find(t, all, "admission"), string(member[:]), string(identity[:]))},
		{"later format", "format", edit(accept, "\x85\x01\x05", "\x85\x02\x05")},
		{"replayed from another community", "community", sign(t, "a", endorse.ID{1}, accept.body).Bytes()},
		{"accept altered to reject", "signature", edit(accept, "\x01\x66person", "\x02\x66person")},
		{"author of small order", "signature", anyoneCanSign},
	} {
		r, err := endorse.Parse(c.wire)
		if err == nil {
			_, err = endorse.Verify(r, community)
		}
		if !errors.Is(err, stages[c.fails]) {
			t.Errorf("%s: got %v, want %v", c.name, err, stages[c.fails])
		}
		got.Invalid = append(got.Invalid, invalidVector{c.name, hex.EncodeToString(c.wire), c.fails})
	}

	text, err := json.MarshalIndent(got, "", "  ")
	if text = append(text, '\n'); err == nil && *update {
		err = os.WriteFile(vectorsPath, text, 0o644)
	}
	want, errRead := os.ReadFile(vectorsPath)
	if err := errors.Join(err, errRead); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), string(text)); diff != "" {
		t.Errorf("the wire format changed:\n%s", diff)
	}
}

// withSmallNonce signs s again with an R of order four, which crypto/ed25519 refuses.
func withSmallNonce(t *testing.T, s sample) []byte {
	wire := bytes.Clone(s.Bytes())
	author, message, signature := signedParts(wire)
	clear(signature)
	expanded, digest := sha512.Sum512(keyFor(s.signer).Seed()), sha512.Sum512(slices.Concat(signature[:32], author, message))
	secret, _ := edwards25519.NewScalar().SetBytesWithClamping(expanded[:32])
	challenge, _ := edwards25519.NewScalar().SetUniformBytes(digest[:])
	copy(signature[32:], challenge.Multiply(challenge, secret).Bytes())

	r, err := endorse.Parse(wire)
	if err == nil {
		_, err = endorse.Verify(r, s.Community())
	}
	if plain := ed25519.Verify(author, message, signature); err != nil || plain {
		t.Errorf("a nonce of small order: Verify says %v, and crypto/ed25519 %v", err, plain)
	}
	return wire
}
