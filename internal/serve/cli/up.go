package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/witan/witan/internal/peer/attach"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
)

func init() { register(groupPeer, upCommand) }

type upFlags struct {
	network             node.Network
	api                 apiFlags
	metrics             string
	joinFile            string
	settings            []string
	logFormat, logLevel string
}

func upCommand(e *env) *cobra.Command {
	var f upFlags
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run the peer in the foreground",
		Long: "Run the peer in the foreground, until SIGINT or SIGTERM. It listens on loopback and contacts\n" +
			"nobody unless told to. It takes over from a background peer.\n\nEach flag and each setting can come from the environment: --join-file from WITAN_JOIN_FILE,\n" +
			"gate.wait from WITAN_GATE_WAIT.",
		Example: "  peer up\n  peer up --listen /ip4/0.0.0.0/tcp/7420 --join-file invitation.txt",
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return flagsFromEnvironment(cmd.LocalFlags()) },
		RunE:    func(*cobra.Command, []string) error { return up(e, f) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.network.Listen, "listen", nil, "a `MULTIADDR` for other peers to reach (default: as last time, or a free loopback port)")
	flags.StringSliceVar(&f.network.Announce, "announce", nil, "the `MULTIADDR` to tell other peers, if they dial a forwarded port or a DNS name")
	flags.StringVar(&f.joinFile, "join-file", "", "join with the invitation at `PATH`, unless already a member")
	flags.StringArrayVar(&f.settings, "set", nil, "fix a setting for this run, as `KEY=VALUE`")
	flags.StringVar(&f.metrics, "metrics", "", "also serve /metrics, /healthz and /readyz at `HOST:PORT`, with no credential")
	flags.StringVar(&f.logFormat, "log-format", "text", "text or json")
	flags.StringVar(&f.logLevel, "log-level", "info", "debug, info, warn or error")
	f.api.declare(flags)
	return cmd
}

func flagsFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := home.EnvName(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && flag.Value.Set(value) != nil {
			err = fmt.Errorf("%s cannot be %q", name, value)
		}
	})
	return err
}

// up lets go of the home while it is suspended, and takes it back afterwards.
func up(e *env, f upFlags) error {
	log, err := newLogger(e.stderr, f.logFormat, f.logLevel)
	if err != nil {
		return err
	}
	hangup := make(chan os.Signal, 1)
	signal.Notify(hangup, syscall.SIGHUP)
	defer signal.Stop(hangup)
	suspending, resumed := make(chan chan<- struct{}), make(chan struct{})
	e.beforeSuspending(func() (resume func()) {
		released := make(chan struct{})
		suspending <- released
		<-released
		return func() { resumed <- struct{}{} }
	})
	for {
		ctx, stop := context.WithCancel(e.ctx)
		ended := make(chan error, 1)
		go func() { ended <- hold(ctx, e, f, log, hangup) }()
		select {
		case err := <-ended:
			stop()
			return err
		case released := <-suspending:
			stop()
			if err := <-ended; err != nil && !errors.Is(err, context.Canceled) {
				return err
			}
			close(released)
		}
		if <-resumed; e.ctx.Err() != nil {
			return nil
		}
		if dir, _ := e.dir(); e.welcomed && !dir.Used() {
			return dir.Gone()
		}
	}
}

// hold runs the peer until ctx ends.
func hold(ctx context.Context, e *env, f upFlags, log *slog.Logger, hangup <-chan os.Signal) (err error) {
	dir, err := e.dir()
	if err != nil {
		return err
	}
	h, unlock, err := attach.Claim(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	host, public, err := openHost(h, f, owner.HeldByUp, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, host.Close()) }()
	if err := start(ctx, e, host, public, f); err != nil && ctx.Err() == nil {
		return err
	}
	hadTerminal := e.interactive()
	return run(ctx, host.Node, hangup, func() bool { return hadTerminal && !e.interactive() })
}

// openHost owns h, also if it fails. The caller serves the API on the listener.
func openHost(h *home.Home, f upFlags, holder owner.Holder, log *slog.Logger) (*attach.Host, net.Listener, error) {
	if err := override(h.Config, f.settings); err != nil {
		return nil, nil, errors.Join(err, h.Close())
	}
	n, err := node.Open(h, node.Options{Log: log})
	if err != nil {
		return nil, nil, err
	}
	public, options, err := f.api.listen(h.Dir, log)
	if err != nil {
		return nil, nil, errors.Join(err, n.Close())
	}
	options.Holder = holder
	host := attach.NewHost(n, options)
	if f.metrics != "" {
		listener, err := net.Listen("tcp", f.metrics)
		if err != nil {
			return nil, nil, errors.Join(fmt.Errorf("serve --metrics: %w", err), public.Close(), host.Close())
		}
		host.Serve(listener, host.Server.Monitor())
		log.Info("serving metrics", "address", listener.Addr().String())
	}
	return host, public, nil
}

// start answers nobody until the node is on the network, where it withholds claims until it has caught up.
func start(ctx context.Context, e *env, host *attach.Host, public net.Listener, f upFlags) error {
	n := host.Node
	if err := n.Start(ctx, f.network); err != nil {
		return errors.Join(err, public.Close())
	}
	host.Serve(public, host.Server)
	if err := host.Publish(); err != nil {
		return err
	}
	if f.joinFile != "" {
		if err := joinFromFile(ctx, n, f.joinFile); err != nil {
			return err
		}
	}
	n.AwaitNews(ctx)
	status, err := api.Status.Call(ctx, host.Server.Client(n.Home.OwnerToken), api.None{})
	if err != nil {
		return err
	}
	host.Server.Ready()
	for _, warning := range status.Warnings {
		n.Log.Warn(warning)
	}
	n.Log.Info("peer is up", "id", status.ID, "api", status.API, "version", exactVersion)
	if e.welcomed {
		return nil
	}
	if e.welcomed = true; f.logFormat == "json" && !e.json {
		return nil // a collector reads both streams, and wants nothing but JSON
	}
	return e.print(status, func(w io.Writer) { welcome(w, e, status) })
}

// run lasts until ctx ends, or until the store fails, which only a restart can
// mend. SIGHUP rereads the settings, unless it means that the terminal has gone.
func run(ctx context.Context, n *node.Node, hangup <-chan os.Signal, terminalGone func() bool) error {
	var trimmer idleTrimmer
	for {
		select {
		case <-ctx.Done():
			n.Log.Info("peer is stopping")
			return nil
		case <-time.After(5 * time.Second):
			trimmer.look()
			if err := n.Home.Store.Check(); err != nil {
				return err
			}
		case <-hangup:
			if terminalGone() {
				return nil
			}
			if err := n.Home.Config.Reload(); err != nil {
				n.Log.Error("the old settings stay", "error", err)
			} else {
				n.Log.Info("settings reloaded")
			}
		}
	}
}

// override applies the environment, and then --set.
func override(config *home.Config, settings []string) error {
	for _, key := range home.Keys() {
		if value := os.Getenv(home.EnvName(key)); value != "" {
			if err := config.Override(key, value); err != nil {
				return fmt.Errorf("%s: %w", home.EnvName(key), err)
			}
		}
	}
	for _, setting := range settings {
		key, value, ok := strings.Cut(setting, "=")
		if !ok {
			return usagef("--set takes KEY=VALUE, not %q", setting)
		}
		if err := config.Override(key, value); err != nil {
			return usageError{err}
		}
	}
	return nil
}

func newLogger(w io.Writer, format, levelName string) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(levelName)) != nil {
		return nil, usagef("--log-level is debug, info, warn or error, not %q", levelName)
	}
	switch options := (&slog.HandlerOptions{Level: level}); format {
	case "text":
		return slog.New(slog.NewTextHandler(w, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(w, options)), nil
	}
	return nil, usagef("--log-format is text or json, not %q", format)
}

func welcome(w io.Writer, e *env, s owner.Status) {
	describeStatus(w, s)
	fmt.Fprintln(w, "\nNext, in another terminal:")
	if e.home != "" {
		fmt.Fprintln(w, "  (with the same --home, or WITAN_HOME set to it)")
	}
	steps := [][]string{
		{"  peer import PATH", "bring documents into quarantine"},
		{"  peer review", "judge what waits for you"},
		{"  peer console", "or do so in a browser"},
		{"  peer agent add NAME", "give an agent a token"},
	}
	if s.Community == "" {
		steps = append(steps,
			[]string{"  peer community create NAME", "start a community"},
			[]string{"  peer community join INVITATION", "or join one"})
	}
	table(w, steps...)
	fmt.Fprintln(w, "\nStop the peer with Ctrl-C.")
}
