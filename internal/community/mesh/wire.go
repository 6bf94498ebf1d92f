package mesh

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/witan/witan/internal/community/rangeset"
)

const (
	syncProtocol = "/witan/sync/1"
	joinProtocol = "/witan/join/1"
	gossipTopic  = "witan/1"
)

// frameType is the first byte of a frame.
type frameType byte

const (
	frameHello    frameType = 1 // a hello
	frameStranger frameType = 2 // "you are no member": items that say why, if any
	frameItems    frameType = 3 // items
	frameEnd      frameType = 4 // empty
	frameQuery    frameType = 5 // a kind, then ranges
	frameAnswer   frameType = 6 // a range answer
	frameFetch    frameType = 7 // a kind, then ranges, or hashes for Content
	frameJoin     frameType = 8 // an invitation's secret
	frameRefusal  frameType = 9 // a reason
)

// errMisbehaved marks what no honest peer sends.
var errMisbehaved = errors.New("the other peer broke the protocol")

func misbehaved(what string) error { return fmt.Errorf("%w: %s", errMisbehaved, what) }

func appendField(out, field []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(field))), field...)
}

// cutField undoes appendField. An empty field is nil.
func cutField(wire []byte) (field, rest []byte, ok bool) {
	size, n := binary.Uvarint(wire)
	if n <= 0 || n > 1 && wire[n-1] == 0 || size > uint64(len(wire)-n) {
		return nil, nil, false
	}
	if size == 0 {
		return nil, wire[n:], true
	}
	end := n + int(size)
	return wire[n:end:end], wire[end:], true
}

func appendItems(out []byte, items ...Item) []byte {
	for _, item := range items {
		out = appendField(appendField(out, item.Signed), item.Content)
	}
	return out
}

// parseItems returns up to limit items, which point into wire.
func parseItems(wire []byte, limit int) (items []Item, err error) {
	for len(wire) > 0 {
		signed, rest, okSigned := cutField(wire)
		content, rest, okContent := cutField(rest)
		if !okSigned || !okContent || len(signed)+len(content) > maxItem || len(items) == limit {
			return nil, misbehaved("items are malformed, too large or too many")
		}
		items, wire = append(items, Item{signed, content}), rest
	}
	return items, nil
}

func asItems(records [][]byte) []Item {
	items := make([]Item, len(records))
	for i, record := range records {
		items[i].Signed = record
	}
	return items
}

// message is the payload of one gossip message.
type message struct {
	kind Kind
	item Item
}

func (m message) encode() []byte { return appendItems([]byte{byte(m.kind)}, m.item) }

func parseMessage(wire []byte) (message, error) {
	if len(wire) < 2 || !isSet(Kind(wire[0])) {
		return message{}, misbehaved("gossip of no known kind")
	}
	items, err := parseItems(wire[1:], 1)
	if err != nil {
		return message{}, err
	}
	return message{Kind(wire[0]), items[0]}, nil
}

// setKinds are the kinds that are gossiped and reconciled, in a hello's order.
var setKinds = [...]Kind{Roster, address, Record, Heartbeat}

func isSet(k Kind) bool { return k >= Roster && k <= Heartbeat && k != Content }

// hello opens a catch-up, and is also the reply.
type hello struct {
	community string
	// mutual asks the other side to catch up in return, if the sets differ.
	mutual bool
	sums   [Heartbeat + 1]rangeset.Summary // by Kind
}

func (h hello) encode() []byte {
	out := append(appendField(nil, []byte(h.community)), 0)
	if h.mutual {
		out[len(out)-1] = 1
	}
	for _, kind := range setKinds {
		out = rangeset.AppendSummary(out, h.sums[kind])
	}
	return out
}

func parseHello(wire []byte) (h hello, err error) {
	malformed := misbehaved("a malformed hello")
	community, rest, ok := cutField(wire)
	if !ok || len(rest) == 0 || rest[0] > 1 {
		return hello{}, malformed
	}
	h.community, h.mutual, rest = string(community), rest[0] == 1, rest[1:]
	for _, kind := range setKinds {
		if h.sums[kind], rest, err = rangeset.CutSummary(rest); err != nil {
			return hello{}, malformed
		}
	}
	if len(rest) > 0 {
		return hello{}, malformed
	}
	return h, nil
}
