package e2e

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

// guideStep matches, in a guide, a block of shell that is not marked
// <!-- not run: WHY --> on the line above, or a line of shell that only the
// test needs, written <!-- test: COMMAND -->.
var guideStep = regexp.MustCompile("(?ms)^(<!-- not run: [^\n]*-->\n)?```sh\n(.*?)^```$|^<!-- test: (.*?) -->$")

// guidePort matches the ports that guides use, 7400 to 7499.
var guidePort = regexp.MustCompile(`\b74\d\d\b`)

// guidePrelude stops at the first failure, ends the guide's background jobs,
// and defines: await COMMAND, which repeats it until it succeeds.
const guidePrelude = `set -eux
trap 'status=$?; kill $(jobs -p) 2>/dev/null || true; wait; exit $status' EXIT
trap 'exit 1' INT
await() { until eval "$*" >/dev/null 2>&1; do sleep 0.1; done; }
`

// runGuide runs one section of a page of docs as a bash script, in an empty folder
// that is also $HOME, with peer on the PATH and $REPO naming the repository. It
// returns what the script printed. The guide's ports are replaced with free ones.
func runGuide(t *testing.T, page, heading string, needs ...string) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the guides are written for a Unix shell")
	}
	for _, program := range append(needs, "bash") {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
	repo, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(repo, "docs", page))
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(text), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var script strings.Builder
	for _, step := range guideStep.FindAllStringSubmatch(section, -1) {
		if step[1] == "" {
			script.WriteString(step[2] + step[3] + "\n")
		}
	}
	if script.Len() == 0 {
		t.Fatalf("%s has no commands under %q", page, heading)
	}

	ctx, cancel := context.WithTimeout(t.Context(), toolPatience)
	defer cancel()
	var stdout, trace lockedBuffer
	cmd := exec.CommandContext(ctx, "bash", "-c", guidePrelude+withFreePorts(t, script.String()))
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = t.TempDir(), &stdout, &trace, patience
	defer putDown(t, cmd.Dir)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Env = append(cleanEnv(), "HOME="+cmd.Dir, "XDG_STATE_HOME=", "XDG_CONFIG_HOME=", "REPO="+repo,
		"PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"), "no_proxy=localhost,127.0.0.1")
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s: %v\n%s\n%s", page, err, stdout.String(), trace.String())
	}
	return stdout.String()
}

func withFreePorts(t *testing.T, script string) string {
	free := map[string]string{}
	for _, port := range guidePort.FindAllString(script, -1) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		free[port] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return guidePort.ReplaceAllStringFunc(script, func(port string) string { return free[port] })
}
