package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/peer/attach"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/owner"
)

func init() { register(groupPeer, backgroundCommand) }

// errReplaced ends a service with a failure, so that its manager starts the new binary.
var errReplaced = errors.New("another process asked for the home")

func backgroundCommand(e *env) *cobra.Command {
	var service bool
	cmd := &cobra.Command{
		Use: attach.BackgroundCommand, Short: "Run the peer that peer mcp, peer hook and peer service start", Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			dir, err := e.dir()
			if err != nil {
				return err
			}
			if service {
				return runService(e, dir)
			}
			return runBackground(e, dir)
		},
	}
	cmd.Flags().BoolVar(&service, "service", false, "take over from a background peer, and stay when idle")
	return cmd
}

func runBackground(e *env, dir home.Dir) error {
	h, err := attach.ClaimFree(dir)
	if err == nil {
		err = runUnattended(e.ctx, h, owner.HeldByBackground)
	}
	if err == nil || errors.Is(err, attach.ErrNotNeeded) || errors.Is(err, errReplaced) {
		return nil
	}
	attach.TellLauncher(e.stdout, err)
	return err
}

func runService(e *env, dir home.Dir) error {
	if !dir.Used() {
		e.notef("There is no peer in %s any more. Remove its service with: peer service uninstall", dir)
		return nil // or the manager would try for ever
	}
	h, unlock, err := attach.Claim(e.ctx, dir)
	if err != nil {
		return err
	}
	return errors.Join(runUnattended(e.ctx, h, owner.HeldByService), unlock())
}

// runUnattended runs a peer that has no terminal. It owns h.
func runUnattended(ctx context.Context, h *home.Home, holder owner.Holder) (err error) {
	file, err := h.OpenLog()
	if err != nil {
		return errors.Join(err, h.Close())
	}
	defer file.Close()
	log := slog.New(slog.NewTextHandler(file, nil))
	defer func() {
		if err != nil && !errors.Is(err, errReplaced) {
			log.Error("the peer has stopped", "error", err)
		}
	}()
	hangup := make(chan os.Signal, 1)
	signal.Notify(hangup, syscall.SIGHUP)
	defer signal.Stop(hangup)
	host, public, err := openHost(h, upFlags{}, holder, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, host.Close()) }()
	if err := host.StartInBackground(ctx, public); err != nil {
		return err
	}
	log.Info("peer is up", "holder", holder, "process", os.Getpid(), "version", exactVersion)
	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	go func() { leave(untilUnwanted(ctx, host, holder)) }()
	if err := run(ctx, host.Node, hangup, func() bool { return false }); err != nil || !errors.Is(context.Cause(ctx), errReplaced) {
		return err
	}
	return errReplaced
}

// untilUnwanted returns when another process asks for the home or, unless the holder is a service, when it is idle.
func untilUnwanted(ctx context.Context, host *attach.Host, holder owner.Holder) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-host.Leaving():
			host.Node.Log.Info(errReplaced.Error())
			return errReplaced
		case <-time.After(time.Second):
			if holder != owner.HeldByService && host.Idle() >= home.BackgroundIdle.Get(host.Node.Home.Config) {
				host.Node.Log.Info("peer is idle")
				return nil
			}
		}
	}
}
