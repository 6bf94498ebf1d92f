package cli

import (
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/witan/witan/internal/wait"
)

const launchdAgent = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- Written by: peer service install -->
<plist version="1.0">
<dict>
	<key>Label</key>%s
	<key>ProgramArguments</key><array>%s</array>
	<key>EnvironmentVariables</key><dict><key>PATH</key>%s</dict>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>ExitTimeOut</key><integer>30</integer>
</dict>
</plist>
`

func launchdService(name, userHome string) *service {
	file, domain := filepath.Join(userHome, "Library", "LaunchAgents", name+".plist"), fmt.Sprint("gui/", os.Getuid())
	loaded := func(ctx context.Context) bool { return manage(ctx, "launchctl", "print", domain+"/"+name) == nil }
	stop := func(ctx context.Context) error {
		if !loaded(ctx) {
			return nil
		}
		err := manage(ctx, "launchctl", "bootout", domain+"/"+name)
		for err == nil && loaded(ctx) { // bootout can return before the job has gone
			err = wait.Sleep(ctx, 100*time.Millisecond)
		}
		return err
	}
	return &service{
		Manager: "launchd", Name: name, File: file, stop: stop,
		spell: func(argv []string, path string) (string, error) {
			return fmt.Sprintf(launchdAgent, plistStrings(name), plistStrings(argv...), plistStrings(path)), nil
		},
		start: func(ctx context.Context) error {
			if err := stop(ctx); err != nil {
				return err
			}
			return manage(ctx, "launchctl", "bootstrap", domain, file)
		},
	}
}

func plistStrings(texts ...string) string {
	var b strings.Builder
	for _, text := range texts {
		b.WriteString("<string>")
		_ = xml.EscapeText(&b, []byte(text)) // a Builder takes all
		b.WriteString("</string>")
	}
	return b.String()
}
