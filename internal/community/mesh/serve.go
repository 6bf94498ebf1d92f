package mesh

import (
	"errors"
	"slices"

	"github.com/witan/witan/internal/community/rangeset"
)

var errStranger = errors.New("not a member")

// serveCatchUp answers a neighbour's pull.
func (m *Mesh) serveCatchUp(s *stream) error {
	body, err := s.expect(frameHello)
	if err != nil {
		return err
	}
	theirs, err := parseHello(body)
	if err != nil {
		return err
	}
	if theirs.community == "" || theirs.community != m.replica.Community() {
		return s.write(frameRefusal, []byte("another community"))
	}
	if !m.isMember(s.peer()) {
		if err := m.checkCredentials(s); err != nil {
			return err
		}
	}
	n := m.neighbour(s.peer())
	if n == nil {
		return s.write(frameRefusal, []byte(errStranger.Error()))
	}
	s.trust()
	mine, err := m.holdings()
	if err != nil {
		return err
	}
	if theirs.mutual && theirs.sums != mine.hello.sums {
		n.wake.Raise()
	}
	for err = s.write(frameHello, mine.hello.encode()); err == nil; {
		err = m.serveRequest(s, mine)
	}
	return err
}

// checkCredentials lets a stranger show that it was admitted while this peer
// slept. One that was removed is shown its removal.
func (m *Mesh) checkCredentials(s *stream) error {
	if err := s.write(frameStranger, m.credentials(s.peer())); err != nil {
		return err
	}
	body, err := s.expect(frameItems)
	if err != nil {
		return err
	}
	return m.receiveCredentials(body)
}

func (m *Mesh) serveRequest(s *stream, mine holdings) error {
	t, body, err := s.read()
	if err != nil {
		return err
	}
	if !m.isMember(s.peer()) {
		return errStranger
	}
	if len(body) == 0 {
		return misbehaved("an empty request")
	}
	kind, body := Kind(body[0]), body[1:]
	switch {
	case t == frameQuery && isSet(kind):
		answer, err := mine.sets[kind].Index().Answer(body)
		if err != nil {
			return err
		}
		return s.write(frameAnswer, answer)
	case t == frameFetch && isSet(kind):
		return serveRanges(&batcher{stream: s}, mine.sets[kind], body)
	case t == frameFetch && kind == Content:
		return m.serveContent(&batcher{stream: s}, body)
	}
	return misbehaved("an unknown request")
}

func serveRanges(out *batcher, from set, request []byte) error {
	ranges, err := rangeset.ParseRanges(request)
	if err != nil {
		return err
	}
	for _, r := range ranges {
		if err := errors.Join(from.Scan(r, out.add), out.err); err != nil {
			return err
		}
	}
	return out.end()
}

func (m *Mesh) serveContent(out *batcher, hashes []byte) error {
	if len(hashes)%32 != 0 || len(hashes) > 32*maxContentAsk {
		return misbehaved("a malformed request for content")
	}
	for hash := range slices.Chunk(hashes, 32) {
		if content, ok := m.replica.Content([32]byte(hash)); ok && !out.add(Item{Content: content}) {
			break
		}
	}
	return out.end()
}

// batcher packs items into frames. It sends them without waiting for replies,
// so that only the transport's flow control paces it.
type batcher struct {
	stream *stream
	body   []byte
	items  int
	err    error
}

func (b *batcher) add(item Item) bool {
	b.body = appendItems(b.body, item)
	if b.items++; b.items == maxBatchItems || len(b.body) >= batchBytes {
		b.flush()
	}
	return b.err == nil
}

func (b *batcher) flush() {
	if b.err == nil && b.items > 0 {
		b.err = b.stream.write(frameItems, b.body)
	}
	b.body, b.items = b.body[:0], 0
}

func (b *batcher) end() error {
	if b.flush(); b.err != nil {
		return b.err
	}
	return b.stream.write(frameEnd, nil)
}
