package node

import (
	"context"
	"path/filepath"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/home"
)

func (n *Node) openGate() (err error) {
	if n.Gate, err = keeper.Open(n.Home.Store, n.Now); err != nil {
		return err
	}
	if n.Home.Dir != "" {
		folder, err := filepath.EvalSymlinks(string(n.Home.Dir))
		if err != nil { // as through /proc/PID/root, where no tool's path resolves either
			folder = string(n.Home.Dir)
		}
		n.Gate.Configure(func(s *keeper.Setup) { s.Home = folder })
	}
	n.configureGate()
	n.Home.Config.Watch(n.configureGate)
	n.onWake(n.runGate)
	n.onWake(n.relayGateChanges)
	n.onWake(n.notify)
	n.onWake(n.notifyDesktop)
	return nil
}

func (n *Node) configureGate() {
	n.Gate.Configure(func(s *keeper.Setup) {
		config := n.Home.Config
		s.Wait, s.Shadow = home.GateWait.Get(config), home.Shadow.Get(config)
		s.ContextTokens, s.KeepOutput = home.RecallTokens.Get(config), home.KeepOutput.Get(config)
		s.Retention = keeper.Retention{
			Output: home.RetainOutput.Get(config), Reports: home.RetainReports.Get(config), Handles: home.RetainHandles.Get(config),
			Requests: home.RetainRequests.Get(config), Conversations: home.RetainConversations.Get(config), Ledger: home.RetainLedger.Get(config),
		}
	})
}

func (n *Node) runGate(ctx context.Context) {
	if err := n.Gate.Run(ctx); err != nil && ctx.Err() == nil {
		n.Log.Error("automatic review has stopped", "error", err)
	}
}

func (n *Node) relayGateChanges(ctx context.Context) {
	for {
		next := n.Gate.Changed()
		n.Changed()
		select {
		case <-ctx.Done():
			return
		case <-next:
		}
	}
}

// StopWaiting makes every call that waits for a reviewer reply pending now, so
// that a node about to close leaves none unanswered.
func (n *Node) StopWaiting() { n.Gate.Configure(func(s *keeper.Setup) { s.Wait = 0 }) }
