package node

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/internal/extern/child"
	"github.com/witan/witan/internal/peer/home"
)

// A notice is what notify.command is told.
type notice struct {
	Waiting  int
	New      int
	Disputed int
}

// notified is what the owner has heard of. It goes by requests and disputes
// themselves, since one that replaces another leaves their number as it was.
type notified struct {
	lastRequest, lastVersion uint64
	claims                   int
	disputed                 []string
}

// news returns the notice for now, and whether it has anything that t lacks.
func (t *notified) news(n *Node) (now notice, fresh bool, err error) {
	requests, err := n.Gate.Waiting()
	if err != nil {
		return now, false, err
	}
	community, err := n.Community.Status()
	if err != nil {
		return now, false, err
	}
	arrived, last, err := n.Gate.WaitingAfter(t.lastRequest)
	if err != nil {
		return now, false, err
	}
	versions, changed, lastVersion, err := n.Gate.QueuedDocuments(t.lastVersion)
	if err != nil {
		return now, false, err
	}
	now = notice{max(requests, arrived) + versions + community.Waiting, arrived + changed + max(0, community.Waiting-t.claims), len(community.Disputed)}
	fresh = now.New > 0 || slices.ContainsFunc(community.Disputed, func(id string) bool { return !slices.Contains(t.disputed, id) })
	*t = notified{last, lastVersion, community.Waiting, community.Disputed}
	return now, fresh, nil
}

// notify runs notify.command whenever something new waits for the owner, or
// another claim that this peer accepted is disputed.
func (n *Node) notify(ctx context.Context) {
	for heard := (notified{}); ; {
		next := n.NextChange()
		if command := home.NotifyCommand.Get(n.Home.Config); command == "" {
			heard = notified{}
		} else if now, fresh, err := heard.news(n); err == nil && fresh {
			// The error is only an exit status: the command's output is not read.
			if err := now.run(ctx, command); err != nil && ctx.Err() == nil {
				n.Log.Warn("notify.command failed", "error", err)
			}
		}
		if !nextAfterGap(ctx, next) {
			return
		}
	}
}

// nextAfterGap waits for a change, and then for more to gather. It returns false once ctx ends.
func nextAfterGap(ctx context.Context, next <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-next:
	}
	select {
	case <-ctx.Done():
	case <-time.After(notifyGap):
	}
	return ctx.Err() == nil
}

func (s notice) run(ctx context.Context, command string) error {
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	env := []string{fmt.Sprint("WITAN_WAITING=", s.Waiting), fmt.Sprint("WITAN_NEW=", s.New), fmt.Sprint("WITAN_DISPUTED=", s.Disputed)}
	cmd, err := child.Command(ctx, child.Shell(command), "", append(env, desktopEnv()...))
	if err != nil {
		return err
	}
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"waiting":%d,"new":%d,"disputed":%d}`+"\n", s.Waiting, s.New, s.Disputed))
	return cmd.Run()
}
