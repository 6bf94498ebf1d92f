// Package child starts the owner's programs (wrapped servers and command
// reviewers) without handing them the peer's secrets, and ends them whole.
package child

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/witan/witan/internal/lazy"
)

// inherited is what a program needs to find its files and its language.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG", "LC_ALL",
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROGRAMFILES",
	"SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE",
}

var variableName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Command prepares argv to run in dir with a clean environment, plus env, whose
// entries are NAME=VALUE or a NAME to pass on. When ctx ends the program is
// killed, on Unix with all that it started.
func Command(ctx context.Context, argv []string, dir string, env []string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Env = []string{}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for _, entry := range env {
		name, value, err := resolve(entry)
		if err != nil {
			return nil, err
		}
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	// A grandchild that keeps the pipes open must not hold up Wait.
	cmd.WaitDelay = time.Second
	adapt(cmd)
	return cmd, nil
}

func resolve(entry string) (name, value string, err error) {
	name, value, given := strings.Cut(entry, "=")
	if !variableName.MatchString(name) {
		return "", "", fmt.Errorf("%q is not the name of an environment variable", name)
	}
	if !given {
		value, err = Getenv(name)
	}
	return name, value, err
}

// Getenv returns a variable that must be set.
func Getenv(name string) (string, error) {
	value, ok := os.LookupEnv(name)
	if !ok {
		return "", fmt.Errorf("%s is not set in the peer's environment; set it and restart the peer", name)
	}
	return value, nil
}

// Values returns the values of env's entries, for Redact.
func Values(env []string) (values []string) {
	for _, entry := range env {
		if _, value, err := resolve(entry); err == nil {
			values = append(values, value)
		}
	}
	return values
}

// Redact hides secrets in a message. It spares values too short to be one,
// such as "1" or "true", whose removal would garble the message.
func Redact(message string, secrets ...string) string {
	for _, secret := range secrets {
		if len(secret) >= 6 {
			message = strings.ReplaceAll(message, secret, "[hidden]")
		}
	}
	return message
}

// Tail is a Writer that keeps the end of a program's standard error.
type Tail struct {
	mu   sync.Mutex
	text []byte
}

const tailSize = 4 << 10

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-tailSize):]...)
	t.text = t.text[max(0, len(t.text)-tailSize):]
	return len(p), nil
}

// Explain adds the program's last words, if any, to err.
func (t *Tail) Explain(err error, secrets ...string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	words := strings.TrimSpace(Redact(string(t.text), secrets...))
	if words == "" {
		return err
	}
	return fmt.Errorf("%w; it last said %q", err, words[max(0, len(words)-300):])
}
