package node

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/witan/witan/internal/child"
	"github.com/witan/witan/internal/home"
)

const (
	// notifyGap folds a burst into one notice, and leaves out what an
	// automatic reviewer settles at once.
	notifyGap = time.Second
	// notifyTimeout ends a command that hangs.
	notifyTimeout = 30 * time.Second
)

// desktop is what a command needs to show a notification.
var desktop = []string{"DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"}

// notify runs notify.command whenever more waits for the owner than before,
// or more of the claims that this peer accepted are disputed.
func (n *Node) notify(ctx context.Context) {
	for told := (Status{}); ; {
		next := n.NextChange()
		if command := home.NotifyCommand.Get(n.Home.Config); command == "" {
			told = Status{}
		} else if status, err := n.Status(); err == nil {
			if status.Waiting > told.Waiting || status.Disputed > told.Disputed {
				// The error is only an exit status: the command's output is not read.
				if err := runNotice(ctx, command, status, max(0, status.Waiting-told.Waiting)); err != nil && ctx.Err() == nil {
					n.Log.Warn("notify.command failed", "error", err)
				}
			}
			told = status
		}
		select {
		case <-ctx.Done():
			return
		case <-next:
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(notifyGap):
		}
	}
}

func runNotice(ctx context.Context, command string, s Status, more int) error {
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	env := []string{fmt.Sprint("WITAN_WAITING=", s.Waiting), fmt.Sprint("WITAN_NEW=", more), fmt.Sprint("WITAN_DISPUTED=", s.Disputed)}
	for _, name := range desktop {
		if os.Getenv(name) != "" {
			env = append(env, name)
		}
	}
	cmd, err := child.Command(ctx, child.Shell(command), "", env)
	if err != nil {
		return err
	}
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"waiting":%d,"new":%d,"disputed":%d}`+"\n", s.Waiting, more, s.Disputed))
	return cmd.Run()
}
