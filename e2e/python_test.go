package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// toolPatience bounds a whole run of an outside test suite.
const toolPatience = 8 * time.Minute

// needPython requires that the python3 on the PATH has the modules.
func needPython(t *testing.T, modules ...string) {
	t.Helper()
	script := fmt.Sprintf("import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, %q.split())))", strings.Join(modules, " "))
	if err := exec.Command("python3", "-c", script).Run(); err != nil {
		lacks(t, fmt.Sprintf("the Python modules %v (%v): install clients/python/requirements-test.txt", modules, err))
	}
}

// runTool runs a program in dir with peer on the PATH, and returns what it printed.
func runTool(t *testing.T, dir string, argv ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), toolPatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(cleanEnv(), "no_proxy=localhost,127.0.0.1", "NO_COLOR=1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1",
		"LANGSMITH_TRACING=false", "PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%s: %v\n%s", argv[0], err, out)
	}
	return string(out)
}

// TestPython runs the client, the LangGraph store, guarded agents of three
// frameworks and the official MCP client against a real peer.
func TestPython(t *testing.T) {
	t.Parallel()
	needPython(t, "pytest", "httpx", "langgraph", "langchain", "langmem", "agents", "pydantic_ai", "mcp")
	t.Log(runTool(t, "../clients/python", "python3", "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"))
}
