package e2e

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base32"
	bin "encoding/binary"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/crypto"
	libp2ppeer "github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"
	"github.com/multiformats/go-multiaddr"

	"github.com/witan/witan/endorse"
)

// This file is a second implementation of a little of docs/protocol.md. It uses
// none of the mesh's code, so that a change there cannot change it too.

const frameEnd, frameFetch = 4, 7

// An exchange is a frame that a member sent, and the frames that the peer replied with.
type exchange struct {
	What     string   `json:"what"`
	Protocol string   `json:"protocol"`
	Request  []byte   `json:"request"`
	Replies  [][]byte `json:"replies"`
	// Varies is set if a running peer adds to it: then only the types of frames stay.
	Varies bool `json:"varies,omitempty"`
}

// A record is a signed record that one of the replies held.
type record struct {
	Wire   []byte `json:"wire"`
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Author string `json:"author"`
	Time   int64  `json:"time"`
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p *peer) tcpAddress() multiaddr.Multiaddr {
	listen := ask[struct{ Listen []string }](p, "status").Listen
	address, _, _ := strings.Cut(listen[slices.IndexFunc(listen, func(a string) bool { return strings.Contains(a, "/tcp/") })], "/p2p/")
	return multiaddr.StringCast(address)
}

// converse sends each request to p as the fixture's hub, and returns the exchanges that result.
func converse(t *testing.T, p *peer, exchanges ...exchange) []exchange {
	key, err := crypto.UnmarshalEd25519PrivateKey(ed25519.NewKeyFromSeed([]byte("a throwaway key that anyone has.")))
	noError(t, err)
	hub, err := libp2p.New(libp2p.Identity(key), libp2p.Transport(tcp.NewTCPTransport), libp2p.NoListenAddrs, libp2p.DisableRelay(), libp2p.DisableMetrics())
	noError(t, err)
	defer hub.Close()
	id, err := libp2ppeer.Decode(p.status().ID)
	noError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	steward := libp2ppeer.AddrInfo{ID: id, Addrs: []multiaddr.Multiaddr{p.tcpAddress()}}
	noError(t, hub.Connect(ctx, steward))

	streams, exchanges := map[string]io.ReadWriter{}, slices.Clone(exchanges)
	for i, x := range exchanges {
		if streams[x.Protocol] == nil {
			stream, err := hub.NewStream(ctx, id, protocol.ID(x.Protocol))
			noError(t, err)
			noError(t, stream.SetDeadline(time.Now().Add(patience)))
			streams[x.Protocol] = stream
		}
		if exchanges[i].Replies, err = roundTrip(streams[x.Protocol], x.Request); err != nil {
			t.Fatalf("%s: %v", x.What, err)
		}
	}
	return exchanges
}

func roundTrip(stream io.ReadWriter, request []byte) (replies [][]byte, err error) {
	for _, err = stream.Write(request); err == nil; {
		var frame bytes.Buffer
		if _, err = io.CopyN(&frame, stream, 5); err != nil {
			break
		}
		_, err = io.CopyN(&frame, stream, int64(bin.BigEndian.Uint32(frame.Bytes()[1:])))
		if replies = append(replies, frame.Bytes()); request[0] != frameFetch || frame.Bytes()[0] == frameEnd {
			break
		}
	}
	return replies, err
}

// content is what the replies say, however it was cut into frames.
func (x exchange) content() (types, bodies []byte) {
	for _, frame := range x.Replies {
		types, bodies = append(types, frame[0]), append(bodies, frame[5:]...)
	}
	return slices.Compact(types), bodies
}

func describeRecord(t *testing.T, wire []byte, community string) record {
	var id endorse.ID
	noError(t, id.UnmarshalText([]byte(community)))
	r, err := endorse.Parse(wire)
	noError(t, err)
	_, err = endorse.Verify(r, id)
	noError(t, err)
	return record{wire, r.ID().String(), r.Kind().String(), r.Author().String(), int64(r.Time())}
}

// An invitation is the prefix, and then in base 32 a ticket, addresses and a checksum.
const (
	invitationPrefix       = "witan1"
	secretAt, ticketLength = 96, 120
)

var invitationAlphabet = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

func ticketOf(t *testing.T, invitation string) []byte {
	payload, err := invitationAlphabet.DecodeString(strings.TrimPrefix(invitation, invitationPrefix))
	noError(t, err)
	return payload[:ticketLength]
}

// readdress returns the invitation with another address.
func readdress(t *testing.T, invitation string, to multiaddr.Multiaddr) string {
	payload := append(bin.BigEndian.AppendUint16(ticketOf(t, invitation), uint16(len(to.Bytes()))), to.Bytes()...)
	sum := sha256.Sum256(append([]byte(invitationPrefix), payload...))
	return invitationPrefix + invitationAlphabet.EncodeToString(append(payload, sum[:6]...))
}

// nowhere is an address at which nothing can listen, so that an old home dials no stranger.
const nowhere = "/ip4/127.0.0.1/tcp/0"

func TestFixturesSpeakTheSameWire(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.needsALaterClock(t)
		steward := f.home(t).up()
		community := steward.status().Community
		for _, want := range f.Records {
			if got := describeRecord(t, want.Wire, community); !reflect.DeepEqual(got, want) {
				t.Errorf("a record was %+v, and is %+v", want, got)
			}
		}
		for i, got := range converse(t, steward, f.Exchanges...) {
			wantTypes, want := f.Exchanges[i].content()
			if gotTypes, bodies := got.content(); !bytes.Equal(gotTypes, wantTypes) || !got.Varies && !bytes.Equal(bodies, want) {
				t.Errorf("%s: the reply was %x, and is %x", got.What, f.Exchanges[i].Replies, got.Replies)
			}
		}

		// A newcomer takes the old invitation, and makes the same of the old records.
		if readdress(t, f.Invitation, multiaddr.StringCast(nowhere)) != f.Invitation {
			t.Fatal("readdress changes more than the address")
		}
		newcomer := newPeer(t).up()
		newcomer.run("community", "join", readdress(t, f.Invitation, steward.tcpAddress()))
		digestsAgree(t, []*peer{steward, newcomer})
		for _, want := range ask[[]claimState](steward, "claims") {
			if got := newcomer.claim(want.Claim); got.Status != want.Status || got.Text != want.Text || got.Accepts != want.Accepts || got.Rejects != want.Rejects {
				t.Errorf("the steward holds %+v, and the newcomer %+v", want, got)
			}
		}
	})
}
