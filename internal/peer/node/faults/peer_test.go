package faults

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/research/netsim"
	"github.com/witan/witan/quorum"
)

var dir = home.Dir(filepath.Join(string(filepath.Separator), "home"))

// must is for calls whose failure is not what a test is about.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

// peer is a node with a disk and a clock of its own.
type peer struct {
	*node.Node
	owner *owner.Owner
	disk  vfs.FS
	skew  atomic.Int64
}

func (p *peer) open() error {
	h, err := home.OpenOn(p.disk, dir)
	if err != nil {
		return err
	}
	p.Node, err = node.Open(h, node.Options{Now: func() time.Time { return time.Now().Add(time.Duration(p.skew.Load())) }})
	if err != nil {
		return err
	}
	p.owner = must(owner.As(p.Node, decide.Owner))
	return errors.Join(p.Home.Config.Override("gate.wait", "0s"), p.Home.Config.Override("community.settle", "1s"))
}

func (p *peer) start(at *netsim.Machine) {
	must(0, p.Community.Start(mesh.Options{Listen: at.Listen(), Sockets: at.Sockets()}))
	p.Wake()
}

func (p *peer) close() { must(0, p.Close()) }

func (p *peer) create(quorumOf int) error {
	return errOf(p.Community.Create("test", quorum.Params{Rule: quorum.Margin, Quorum: quorumOf, Weight: 1, Evict: 2}, member.Seat{}))
}

func (p *peer) agentDoes(t *testing.T, op gate.Op) (gate.Reply, error) {
	conversation, err := p.Gate.Conversation(gate.Agent{Name: "bot"}, gate.Session{ID: "chat"})
	if err != nil {
		return gate.Reply{}, err
	}
	return conversation.Do(t.Context(), op)
}

// releases reports whether a planner that searches for text gets it.
func (p *peer) releases(text string) bool {
	return slices.ContainsFunc(must(p.Gate.Search(context.Background(), gate.Query{Text: text})), func(r gate.Released) bool { return r.Text == text })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
