package mesh

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
)

// stream carries frames: a type, a 32-bit length and a body.
type stream struct {
	raw     network.Stream
	limit   int           // of a frame that it will read
	timeout time.Duration // for each frame
	traffic *atomic.Int64
}

const frameHeader = 5

// newStream starts with the limits for a stranger.
func (m *Mesh) newStream(raw network.Stream) *stream {
	return &stream{raw: raw, limit: maxStrangerFrame, timeout: helloTimeout, traffic: &m.count.catchUpBytes}
}

// trust widens the limits to those for a member.
func (s *stream) trust() { s.limit, s.timeout = maxFrame, frameTimeout }

func (s *stream) peer() peer.ID { return s.raw.Conn().RemotePeer() }

// isOnlyCatchUp is false while another is under way on the same connection. The
// other peer may then be busy and not dead, and that one has its own timeouts.
func (s *stream) isOnlyCatchUp() bool {
	return !slices.ContainsFunc(s.raw.Conn().GetStreams(), func(other network.Stream) bool {
		return other.Protocol() == syncProtocol && other.ID() != s.raw.ID()
	})
}

func frame(t frameType, body []byte) []byte {
	out := append(make([]byte, 0, frameHeader+len(body)), byte(t))
	return append(binary.BigEndian.AppendUint32(out, uint32(len(body))), body...)
}

func (s *stream) write(t frameType, body []byte) error {
	if err := s.raw.SetWriteDeadline(time.Now().Add(s.timeout)); err != nil {
		return err
	}
	n, err := s.raw.Write(frame(t, body))
	s.traffic.Add(int64(n))
	return err
}

// read returns the next frame, whose body is the caller's to keep. At a clean
// end of the stream it returns io.EOF.
func (s *stream) read() (frameType, []byte, error) {
	if err := s.raw.SetReadDeadline(time.Now().Add(s.timeout)); err != nil {
		return 0, nil, err
	}
	var header [frameHeader]byte
	if _, err := io.ReadFull(s.raw, header[:]); err != nil {
		return 0, nil, err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if size > uint32(s.limit) {
		return 0, nil, misbehaved("an oversized frame")
	}
	body := make([]byte, size)
	n, err := io.ReadFull(s.raw, body)
	s.traffic.Add(int64(frameHeader + n))
	return frameType(header[0]), body, err
}

func (s *stream) expect(want frameType) ([]byte, error) {
	t, body, err := s.read()
	if err == nil && t != want {
		err = misbehaved("an unexpected frame")
	}
	return body, err
}

// call sends one frame and reads one.
func (s *stream) call(t frameType, body []byte) (frameType, []byte, error) {
	if err := s.write(t, body); err != nil {
		return 0, nil, err
	}
	return s.read()
}

func (s *stream) finish(err error) {
	if err == nil || errors.Is(err, io.EOF) {
		_ = s.raw.Close()
	} else {
		_ = s.raw.Reset()
	}
}

// converse runs talk on a new stream to a connected peer, until ctx ends.
func (m *Mesh) converse(ctx context.Context, with peer.ID, p protocol.ID, talk func(*stream) error) error {
	opening, cancel := context.WithTimeout(network.WithNoDial(ctx, "only tend and Join dial"), helloTimeout)
	defer cancel()
	raw, err := m.host.NewStream(opening, with, p)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = raw.Reset() })()
	s := m.newStream(raw)
	err = talk(s)
	s.finish(err)
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// handler adapts serve to libp2p.
func (m *Mesh) handler(serve func(*stream) error) network.StreamHandler {
	return func(raw network.Stream) {
		s := m.newStream(raw)
		if !m.enter() {
			s.finish(errClosed)
			return
		}
		defer m.tasks.Done()
		if !m.isMember(s.peer()) && !m.mayAttempt(s.peer()) {
			_ = raw.Conn().Close()
			return
		}
		s.finish(serve(s))
	}
}
