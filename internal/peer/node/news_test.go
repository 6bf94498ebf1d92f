package node

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/home"
)

func TestPeerThatSleptWithholdsClaimsUntilItHasAskedForNews(t *testing.T) {
	var slept atomic.Int64
	steward, n := soleMember(t, 1), given(Open(given(home.InMemory(nil)), Options{Now: func() time.Time { return time.Now().Add(time.Duration(slept.Load())) }}))
	t.Cleanup(func() { given(0, n.Close()) })
	for _, node := range []*Node{steward, n} {
		given(0, node.Home.Config.Set("community.settle", "20ms"))
		given(0, node.Start(t.Context(), Network{}))
	}
	given(n.Community.Join(t.Context(), given(steward.Community.Invite(member.InviteOptions{})).Text))
	tier := given(n.Community.Tier())
	inTouch := func() {
		for deadline := time.Now().Add(time.Minute); tier.OutOfTouch(); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("it stays out of touch")
			}
		}
	}
	inTouch()
	given(0, steward.Close())

	slept.Store(int64(time.Hour))
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	if n.AwaitNews(impatient); !tier.OutOfTouch() {
		t.Error("it went on as if it had missed nothing")
	}
	inTouch() // nobody answers, and an hour is within max_silence
}
