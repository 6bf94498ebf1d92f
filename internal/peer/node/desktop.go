package node

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/witan/witan/internal/extern/child"
	"github.com/witan/witan/internal/peer/home"
)

// The notice is fixed text: a call's tool and values are an attacker's to choose.
const (
	noticeTitle = "Witan"
	noticeText  = "An agent's call waits for you. Answer it with: peer review"
)

// notifyDesktop shows a notice whenever another call waits for a person. The owner's own command takes its place.
func (n *Node) notifyDesktop(ctx context.Context) {
	for told := []string(nil); ; {
		next := n.Gate.Changed()
		if command := desktopCommand(); command != nil && home.NotifyDesktop.Get(n.Home.Config) && home.NotifyCommand.Get(n.Home.Config) == "" {
			calls, _ := n.Gate.CallsForPerson()
			if slices.ContainsFunc(calls, func(id string) bool { return !slices.Contains(told, id) }) {
				n.showNotice(ctx, command)
			}
			told = calls
		}
		if !nextAfterGap(ctx, next) {
			return
		}
	}
}

// desktopCommand returns nil where there is no desktop to tell.
func desktopCommand() []string {
	switch {
	case runtime.GOOS == "darwin":
		return []string{"osascript", "-e", fmt.Sprintf("display notification %q with title %q", noticeText, noticeTitle)}
	case len(desktopEnv()) > 0:
		return []string{"notify-send", noticeTitle, noticeText}
	}
	return nil
}

// desktop is what a command needs to show a notice.
var desktop = []string{"DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"}

func desktopEnv() []string {
	return slices.DeleteFunc(slices.Clone(desktop), func(name string) bool { return os.Getenv(name) == "" })
}

func (n *Node) showNotice(ctx context.Context, command []string) {
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	cmd, err := child.Command(ctx, command, "", desktopEnv())
	if err == nil {
		err = cmd.Run()
	}
	if err != nil && ctx.Err() == nil {
		n.Log.Debug("no desktop notice was shown", "error", err)
	}
}
