package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/extern/child"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/attach"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupPeer, serviceCommand) }

// A service is one home's entry with the user's service manager.
type service struct {
	Manager string `json:"manager"`
	Name    string `json:"name"`
	File    string `json:"file"`
	// Changed is false if there was nothing to uninstall.
	Changed bool `json:"changed"`

	home home.Dir
	// spell writes the file, for a command line and a PATH.
	spell func(argv []string, path string) (string, error)
	// The manager's commands, for once the file is written and before it is removed.
	start, stop func(context.Context) error
}

func serviceCommand(e *env) *cobra.Command {
	return parent("service", "Keep a peer running under systemd or launchd",
		&cobra.Command{
			Use: "install", Short: "Run this home's peer now, and whenever you are logged in", Args: cobra.NoArgs,
			Long: "Run this home's peer now, and whenever you are logged in: as a systemd user unit on Linux, and as a\n" +
				"launchd agent on macOS. It listens where peer up last did, and keeps today's PATH. Run this again to restart it.",
			RunE: func(*cobra.Command, []string) error { return installService(e) },
		},
		&cobra.Command{
			Use: "uninstall", Short: "Stop and remove this home's service; the home stays", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error { return uninstallService(e) },
		})
}

func installService(e *env) error {
	if err := e.needPeer(); err != nil {
		return err
	}
	s, err := serviceOf(e.session.Dir, runtime.GOOS)
	if err != nil {
		return err
	}
	peer, err := program(false)
	if err != nil {
		return err
	}
	if err := s.install(e.ctx, peer); err != nil {
		return err
	}
	return e.print(*s, func(w io.Writer) {
		fmt.Fprintf(w, "Installed %s, and asked %s to start it. Check it with: peer status\n", visible.Line(s.File, 0), s.Manager)
	})
}

func uninstallService(e *env) error {
	dir, err := e.dir()
	if err != nil {
		return err
	}
	s, err := serviceOf(dir, runtime.GOOS)
	if err != nil {
		return err
	}
	if err := s.uninstall(e.ctx); err != nil {
		return err
	}
	return e.print(*s, func(w io.Writer) {
		if s.Changed {
			fmt.Fprintf(w, "Stopped the service, and removed %s.\n", visible.Line(s.File, 0))
		} else {
			fmt.Fprintf(w, "No service is installed for %s.\n", visible.Line(string(dir), 0))
		}
	})
}

func serviceOf(dir home.Dir, system string) (s *service, err error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(dir))
	switch name := fmt.Sprintf("witan-%x", sum[:6]); system {
	case "linux":
		s = systemdService(name, user)
	case "darwin":
		s = launchdService(name, user)
	default:
		return nil, hint.With(fmt.Errorf("there is no systemd or launchd on %s", system), "have the system run this when you log in: peer up")
	}
	s.home = dir
	return s, nil
}

// install leaves no new file behind if the manager refuses it.
func (s *service) install(ctx context.Context, program string) error {
	argv, path := []string{program, attach.BackgroundCommand, "--service", "--home", string(s.home)}, child.Path()
	for _, word := range append(argv, path) {
		if !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl) {
			return hint.With(fmt.Errorf("a service's file cannot hold %q", word), "use a path with no control character, in UTF-8")
		}
	}
	text, err := s.spell(argv, path)
	if err != nil {
		return err
	}
	had := s.installed()
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.File), 0o700), os.WriteFile(s.File, []byte(text), 0o600)); err != nil {
		return err
	}
	if err := s.start(ctx); err != nil {
		if !had {
			_ = s.stop(ctx) // it undoes what of the start succeeded, which may be nothing
			err = errors.Join(err, os.Remove(s.File))
		}
		return hint.With(err, "it needs "+s.Manager+" to be running for your account; without that, an agent's peer still starts by itself")
	}
	s.Changed = true
	return nil
}

func (s *service) uninstall(ctx context.Context) error {
	if s.Changed = s.installed(); !s.Changed {
		return nil
	}
	if err := s.stop(ctx); err != nil {
		return hint.With(err, "run peer down, and delete "+s.File)
	}
	return os.Remove(s.File)
}

func (s *service) installed() bool {
	_, err := os.Lstat(s.File)
	return !errors.Is(err, fs.ErrNotExist)
}

// manage runs a command of the service manager.
func manage(ctx context.Context, argv ...string) error {
	if said, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, strings.TrimSpace(string(said)))
	}
	return nil
}
