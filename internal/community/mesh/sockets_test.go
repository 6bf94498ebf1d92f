package mesh

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/internal/tiers/kv"
)

func TestMembersTalkOverEachTransport(t *testing.T) {
	for _, listen := range loopback {
		peers := newCommunity(t, nil, 3, Options{Listen: []string{listen}})
		peers[1].say(Record, peers[1].offer(strings.Repeat("x", 64<<10)))
		within(t, patience, listen, allHold(1, peers...))
	}
}

func TestByDefaultAPeerKeepsItsLoopbackPorts(t *testing.T) {
	p := newToyPeer(t, nil, Options{})
	before := p.Addrs()
	must(t, p.Close())
	p.start()
	if len(before) != 2 || !p.LoopbackOnly() || !slices.Equal(p.Addrs(), before) {
		t.Fatalf("listened on %v, then on %v", before, p.Addrs())
	}
}

func TestATakenPortIsReplacedUnlessItWasAskedFor(t *testing.T) {
	p := newToyPeer(t, nil, Options{Listen: []string{"/ip4/127.0.0.1/tcp/0"}})
	taken := p.Addrs()[0]
	must(t, p.Close())
	squatter, err := net.Listen("tcp", "127.0.0.1:"+taken[strings.LastIndex(taken, "/")+1:])
	must(t, err)
	defer squatter.Close()

	_, err = Start(p.key, p.toy, p.db.Space(kv.Community), Options{Listen: []string{taken}})
	if err == nil || !strings.Contains(err.Error(), "cannot listen on "+taken) {
		t.Errorf("asking for the port: %v", err)
	}
	if p.start(); p.Addrs()[0] == taken {
		t.Errorf("still claims %s", taken)
	}
}

func TestOnlyTCPAndQUICAddressesAreAccepted(t *testing.T) {
	for _, text := range []string{"", "localhost:4600", "/ip4/127.0.0.1", "/ip4/127.0.0.1/udp/1", "/unix/socket", "/ip4/127.0.0.1/tcp/1/ws"} {
		if _, err := parseAddrs([]string{text}); err == nil || !strings.Contains(err.Error(), "write it as") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
