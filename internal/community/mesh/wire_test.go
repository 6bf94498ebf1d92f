package mesh

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"os"
	"strings"
	"testing"

	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/research/netsim"
)

func TestMain(m *testing.M) {
	Hush()
	m.Run()
}

// vectors returns the examples of docs/protocol.md.
func vectors(t testing.TB) map[string][]byte {
	set := newSmallSet([][]byte{[]byte("a"), []byte("b")})
	greeting := hello{community: "example", mutual: true}
	var errSum, errAnswer error
	greeting.sums[Roster], errSum = set.index.Summary(rangeset.Range{})
	answer, errAnswer := set.index.Answer([]byte{0})
	if err := errors.Join(errSum, errAnswer); err != nil {
		t.Fatal(err)
	}
	gossiped := message{Record, Item{Signed: []byte("record"), Content: []byte("text")}}.encode()
	return map[string][]byte{
		"hello":     frame(frameHello, greeting.encode()),
		"query":     frame(frameQuery, rangeset.AppendRanges([]byte{byte(Roster)}, rangeset.Range{})),
		"answer":    frame(frameAnswer, answer),
		"fetch":     frame(frameFetch, rangeset.AppendRanges([]byte{byte(Roster)}, rangeset.Only(set.keys[1]))),
		"items":     frame(frameItems, appendItems(nil, Item{Signed: []byte("a")})),
		"end":       frame(frameEnd, nil),
		"gossip":    gossiped,
		"gossip-id": []byte(messageID(&pb.Message{Data: gossiped})),
	}
}

func TestThePublishedVectorsHold(t *testing.T) {
	doc, err := os.ReadFile("../../../docs/protocol.md")
	must(t, err)
	unspaced := strings.Join(strings.Fields(string(doc)), "")
	for name, wire := range vectors(t) {
		if !strings.Contains(unspaced, name+":"+hex.EncodeToString(wire)) {
			t.Errorf("docs/protocol.md lacks %s: %x", name, wire)
		}
	}
}

func TestAPeerIDSpellsItsKey(t *testing.T) {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	identity, err := crypto.UnmarshalEd25519PrivateKey(private)
	must(t, err)
	id, err := peer.IDFromPrivateKey(identity)
	must(t, err)
	if !keyOf(id).Equal(private.Public()) || idOf(keyOf(id)) != id || keyOf(id[1:]) != nil {
		t.Fatalf("%s has key %x", id, keyOf(id))
	}
}

func TestOversizedItemsAreRefused(t *testing.T) {
	for name, items := range map[string][]Item{
		"large": {{Content: make([]byte, maxItem+1)}},
		"many":  make([]Item, maxBatchItems+1),
	} {
		if _, err := parseItems(appendItems(nil, items...), maxBatchItems); !errors.Is(err, errMisbehaved) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnOversizedFrameIsRefusedUnread(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		steward := newCommunity(t, net, 1, noProbes)[0]
		inv := steward.invitation()
		inv.Secret = make([]byte, maxSecret+1)
		err := newToyPeer(t, net, noProbes).join(inv)
		if read := steward.Stats().CatchUpBytes; err == nil || read > 0 {
			t.Fatalf("read %d bytes: %v", read, err)
		}
	})
}

func FuzzWire(f *testing.F) {
	for _, wire := range vectors(f) {
		f.Add(wire)
		f.Add(wire[frameHeader:])
	}
	f.Fuzz(func(t *testing.T, wire []byte) {
		if h, err := parseHello(wire); err == nil && !bytes.Equal(h.encode(), wire) {
			t.Errorf("a second spelling of a hello: %x", wire)
		}
		if m, err := parseMessage(wire); err == nil && !bytes.Equal(m.encode(), wire) {
			t.Errorf("a second spelling of a message: %x", wire)
		}
		if items, err := parseItems(wire, maxBatchItems); err == nil && !bytes.Equal(appendItems(nil, items...), wire) {
			t.Errorf("a second spelling of items: %x", wire)
		}
		parseContact(wire)
	})
}
