package scenarios

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/internal/research/lab"
)

func TestACopyOfAHomeIsNoticedAndARestartIsNot(t *testing.T) {
	var original lab.PeerConfig
	copied := func(i int, c *lab.PeerConfig) {
		switch i {
		case 1:
			original = *c
		case 2:
			c.Key = original.Key
		}
	}
	play(t, lab.Config{Peers: 2, Rule: trio, Setup: copied}, func(s *stage) {
		warned := func(p *lab.Peer) bool {
			status, err := p.Status()
			s.must(err)
			return strings.Contains(strings.Join(status.Warnings, ""), "runs twice")
		}
		s.must(s.Peers[1].Restart())
		if time.Sleep(aWhile); slices.ContainsFunc(s.Peers, warned) {
			t.Fatal("a restart was taken for a copy")
		}
		s.did(s.Add(s.within(aWhile)))
		s.await(patience, "a copy warns", func() bool { return slices.ContainsFunc(s.Peers[1:], warned) })
	})
}
