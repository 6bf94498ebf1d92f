//go:build unix

package cli

import (
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/internal/peer/home"
)

const awkwardHome = home.Dir(`/srv/it's "a" <b> & 100%h $HOME; \`)

// fakeManager is the only program on the PATH. It notes its commands, and knows whether a job is loaded.
func fakeManager(t *testing.T, name, more string) (commands func() string) {
	dir := t.TempDir()
	script := `#!/bin/sh
[ "$1" = print ] && { test -s "$0.loaded"; exit; }
echo "$*" >>"$0.log"
case $1 in bootstrap) echo yes >"$0.loaded";; bootout) : >"$0.loaded";; esac
` + more
	if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	return func() string {
		log, _ := os.ReadFile(filepath.Join(dir, name+".log"))
		return string(log)
	}
}

func installed(t *testing.T, dir home.Dir, system, program string) (s *service, text []byte) {
	t.Helper()
	s, err := serviceOf(dir, system)
	if err == nil {
		err = s.install(t.Context(), program)
	}
	if err == nil {
		text, err = os.ReadFile(s.File)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s, text
}

func TestEachHomeHasAUnitOfItsOwn(t *testing.T) {
	commands := fakeManager(t, "systemctl", "")
	first, _ := installed(t, "/srv/a", "linux", "/bin/peer")
	second, _ := installed(t, "/srv/b", "linux", "/bin/peer")
	for _, changes := range []bool{true, false} {
		if err := first.uninstall(t.Context()); err != nil || first.Changed != changes || first.installed() || !second.installed() {
			t.Fatalf("uninstalled %+v: %v", first, err)
		}
	}
	const want = "--user enable %s\n--user restart %[1]s\n--user enable %s\n--user restart %[2]s\n--user disable --now %[1]s\n"
	if got := commands(); got != fmt.Sprintf(want, first.Name, second.Name) {
		t.Errorf("ran:\n%s", got)
	}
}

// The verifier only reads the file.
func TestSystemdReadsAwkwardPathsAsText(t *testing.T) {
	verifier, err := exec.LookPath("systemd-analyze")
	if err != nil {
		t.Skip(err)
	}
	program := filepath.Join(t.TempDir(), "my 100%h $peer")
	if err := os.WriteFile(program, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	fakeManager(t, "systemctl", "")
	s, text := installed(t, awkwardHome, "linux", program)
	if said, err := exec.Command(verifier, "verify", s.File).CombinedOutput(); err != nil || strings.Contains(string(said), s.Name) {
		t.Errorf("%v: %s\n%s", err, said, text)
	}
	if want := `"--home" "/srv/it's \"a\" <b> & 100%%h $HOME; \\"` + "\n"; !strings.Contains(string(text), want) {
		t.Errorf("wrote:\n%s", text)
	}
}

func TestLaunchdAgentKeepsItsPathsAndIsReloaded(t *testing.T) {
	commands := fakeManager(t, "launchctl", "")
	installed(t, awkwardHome, "darwin", "/old/peer")
	s, text := installed(t, awkwardHome, "darwin", "/my bin/peer")
	var agent struct {
		Argv []string `xml:"dict>array>string"`
	}
	if err := xml.Unmarshal(text, &agent); err != nil || !slices.Equal(agent.Argv, []string{"/my bin/peer", "background", "--service", "--home", string(awkwardHome)}) {
		t.Errorf("runs %q: %v", agent.Argv, err)
	}
	if err := s.uninstall(t.Context()); err != nil || s.installed() {
		t.Fatalf("still installed: %v", err)
	}
	if got, once := commands(), fmt.Sprintf("bootstrap gui/%d %s\nbootout gui/%[1]d/%[3]s\n", os.Getuid(), s.File, s.Name); got != once+once {
		t.Errorf("ran:\n%s", got)
	}
}

func TestRefusedServiceLeavesNoFile(t *testing.T) {
	fakeManager(t, "systemctl", "echo no user session; exit 1")
	for dir, cause := range map[home.Dir]string{"/srv/a": "no user session", "/srv/a\nNice=5": "cannot hold"} {
		s, err := serviceOf(dir, "linux")
		if err == nil {
			err = s.install(t.Context(), "/bin/peer")
		}
		if err == nil || !strings.Contains(err.Error(), cause) || s.installed() {
			t.Errorf("%q: %v", dir, err)
		}
	}
}
