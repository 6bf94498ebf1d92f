package mesh

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode"

	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"

	"github.com/witan/witan/internal/wait"
)

var (
	// ErrUnreachable means that Join got no answer from the steward in 30 s.
	// The same key can show the invitation again.
	ErrUnreachable = errors.New("cannot reach the steward that issued the invitation")
	// ErrNotCaughtUp means that Join was admitted, but its catch-up broke off.
	ErrNotCaughtUp = errors.New("admitted, but not yet caught up; the peer keeps trying")
)

// RefusedError is the steward's answer to an invitation that it did not redeem.
type RefusedError struct {
	// Reason is what its Replica's Redeem returned, less unprintable characters.
	Reason string
}

func (e *RefusedError) Error() string { return "the steward refused the invitation: " + e.Reason }

// Invitation is what the mesh needs of one.
type Invitation struct {
	// Steward issued it, and listens at Addrs. Secret is sent to no other key.
	Steward ed25519.PublicKey
	Addrs   []string
	Secret  []byte
}

// Join shows an invitation to its steward, passes the credentials that it gets
// to adopt, and catches up. Adopt must check them, and make the Replica hold the
// community with this peer as a member.
func (m *Mesh) Join(ctx context.Context, inv Invitation, adopt func(credentials [][]byte) error) error {
	if !m.enter() {
		return errClosed
	}
	defer m.tasks.Done()
	addrs, err := parseAddrs(inv.Addrs)
	if err != nil {
		return fmt.Errorf("the invitation is damaged: %w", err)
	}
	steward := peer.AddrInfo{ID: idOf(inv.Steward), Addrs: addrs}
	credentials, err := m.knock(ctx, steward, inv.Secret)
	if err != nil {
		return err
	}
	if err := adopt(credentials); err != nil {
		return err
	}
	m.announce()
	// The credentials need not show that the steward is a member. Its roster,
	// which comes first, must.
	if err := m.catchUp(ctx, &neighbour{id: steward.ID}); err != nil {
		return fmt.Errorf("%w: %w", ErrNotCaughtUp, err)
	}
	m.neighbour(steward.ID)
	return nil
}

// knock tries the steward until it answers, or for joinPatience. One dial is not
// enough: libp2p gives up after 5 s, and at once on a closed port.
func (m *Mesh) knock(ctx context.Context, steward peer.AddrInfo, secret []byte) ([][]byte, error) {
	patient, cancel := context.WithTimeout(ctx, joinPatience)
	defer cancel()
	defer context.AfterFunc(m.ctx, cancel)()
	failure := unreachable(steward.Addrs)
	tell := sync.OnceFunc(func() { m.log.Info("waiting to join: the steward has not answered yet") })
	for {
		if err := m.connect(patient, steward); err != nil {
			m.log.Debug("cannot reach the steward", "error", err)
		} else {
			credentials, err := m.redeem(patient, steward.ID, secret)
			if err == nil {
				return credentials, nil
			}
			// The next attempt must dial afresh: the steward may be gone or restarted by then.
			_ = m.host.Network().ClosePeer(steward.ID)
			if failure = err; !errors.Is(err, ErrUnreachable) {
				return nil, err
			}
		}
		if tell(); wait.Sleep(patient, joinPause) != nil {
			return nil, cmp.Or(context.Cause(ctx), failure)
		}
	}
}

func unreachable(addrs []ma.Multiaddr) error {
	hint := "check that its peer is running, and that no firewall is in the way"
	var texts []string
	remote := false
	for _, addr := range addrs {
		texts, remote = append(texts, printable(addr.String())), remote || isRemote(addr)
	}
	if !remote {
		hint = "check that its peer is running; if it is on another machine, it must listen beyond loopback (peer up --listen) and invite again"
	}
	return fmt.Errorf("%w at %s, after %s: %s. The invitation is not spent", ErrUnreachable, strings.Join(texts, " or "), joinPatience, hint)
}

func (m *Mesh) redeem(ctx context.Context, steward peer.ID, secret []byte) (credentials [][]byte, err error) {
	var reply frameType
	var body []byte
	err = m.converse(ctx, steward, joinProtocol, func(s *stream) (err error) {
		reply, body, err = s.call(frameJoin, secret)
		return err
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: it did not answer (%w); join again with the same invitation", ErrUnreachable, err)
	case reply == frameRefusal:
		return nil, &RefusedError{printable(string(body[:min(len(body), maxReason)]))}
	case reply != frameItems:
		return nil, misbehaved("an unexpected frame")
	}
	items, err := parseItems(body, maxCredentials)
	for _, item := range items {
		credentials = append(credentials, item.Signed)
	}
	return credentials, err
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, text)
}

func (m *Mesh) serveJoin(s *stream) error {
	s.limit = maxSecret
	secret, err := s.expect(frameJoin)
	if err != nil {
		return err
	}
	key := keyOf(s.peer())
	if key == nil {
		return s.write(frameRefusal, []byte("a member's key must be Ed25519"))
	}
	if refusal := m.replica.Redeem(key, secret); refusal != "" {
		return s.write(frameRefusal, []byte(refusal))
	}
	return s.write(frameItems, m.credentials(s.peer()))
}
