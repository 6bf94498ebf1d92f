package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/witan/witan/internal/hint"
)

// The colon keeps systemd from expanding variables in the command.
const systemdUnit = `# Written by: peer service install
[Unit]
Description=Witan peer in %s
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=:%s
ExecReload=kill -HUP $MAINPID
Environment=%s
WorkingDirectory=/
Restart=on-failure
RestartSec=5
# Only the peer gets SIGTERM: calls that are running still need its wrapped servers.
KillMode=mixed
TimeoutStopSec=30

[Install]
WantedBy=default.target
`

func systemdService(name, userHome string) *service {
	config := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(config) {
		config = filepath.Join(userHome, ".config")
	}
	name += ".service"
	return &service{
		Manager: "systemd", Name: name, File: filepath.Join(config, "systemd", "user", name), spell: spellUnit,
		start: func(ctx context.Context) error {
			if err := manage(ctx, "systemctl", "--user", "enable", name); err != nil { // which also rereads the file
				return err
			}
			return manage(ctx, "systemctl", "--user", "restart", name)
		},
		stop: func(ctx context.Context) error { return manage(ctx, "systemctl", "--user", "disable", "--now", name) },
	}
}

func spellUnit(argv []string, path string) (string, error) {
	if strings.ContainsAny(argv[0], `"'\`) {
		return "", hint.With(fmt.Errorf("systemd runs no program with a quote or a backslash in its path, as in %s", argv[0]), "install peer in another folder")
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%")
	quote := func(word string) string { return `"` + escape.Replace(word) + `"` }
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = quote(word)
	}
	return fmt.Sprintf(systemdUnit, words[len(words)-1], strings.Join(words, " "), quote("PATH="+path)), nil
}
