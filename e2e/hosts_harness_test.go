package e2e

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// A hostProgram says how to run a real host with no terminal. In each string, MODEL stands for the mock's URL.
type hostProgram struct {
	name, program string
	env           []string
	// files are the user's own, from before the set-up.
	files map[string]string
	// start and resume come before the prompt.
	start, resume []string
	// forks takes their place for a fork of the one session so far, given what that printed.
	forks func(h *realHost, printed string) []string
	// reads has it read a file, and delegates gives a task to a subagent.
	reads     func(path string) toolCall
	delegates func(task string) toolCall
	// printsNotices means that its output has what the owner is told.
	printsNotices bool
}

var hostPrograms = []hostProgram{{
	name: "claude-code", program: "claude", printsNotices: true,
	env: []string{
		"ANTHROPIC_BASE_URL=MODEL", "ANTHROPIC_API_KEY=mock", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "ENABLE_TOOL_SEARCH=false",
	},
	start: []string{"--output-format=stream-json", "--verbose", "-p"}, resume: []string{"--continue", "-p"},
	forks: func(*realHost, string) []string { return []string{"--continue", "--fork-session", "-p"} },
	reads: func(path string) toolCall { return toolCall{"Bash", arguments{"command": "cat " + path}} },
	delegates: func(task string) toolCall {
		return toolCall{"Agent", arguments{"description": "Help", "prompt": task, "subagent_type": "general-purpose"}}
	},
}, {
	name: "codex", program: "codex",
	files: map[string]string{".codex/config.toml": `model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.mock = { name = "mock", base_url = "MODEL/v1" }
`},
	start:  []string{"exec", "--dangerously-bypass-hook-trust", "-c", "mcp_servers.witan.required=true"},
	resume: []string{"exec", "--dangerously-bypass-hook-trust", "-c", "mcp_servers.witan.required=true", "resume", "--last"},
	forks: func(h *realHost, printed string) []string {
		_, session, _ := strings.Cut(printed, "session id: ")
		return append(slices.Clone(h.start), "fork", strings.Fields(session)[0])
	},
	reads: func(path string) toolCall { return toolCall{"exec_command", arguments{"cmd": "cat " + path}} },
	delegates: func(task string) toolCall {
		return toolCall{"spawn_agent", arguments{"message": task}}
	},
}, {
	name: "gemini", program: "gemini", printsNotices: true,
	env: []string{"GOOGLE_GEMINI_BASE_URL=MODEL", "GEMINI_API_KEY=mock", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true"},
	files: map[string]string{".gemini/settings.json": `{
  "security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-flash"},
  "privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false}
}`},
	start: []string{"-p"}, resume: []string{"--resume=latest", "-p"},
	forks: func(h *realHost, _ string) []string {
		saved, _ := filepath.Glob(filepath.Join(h.user, ".gemini", "tmp", "*", "chats", "*"))
		return []string{"--session-file", saved[0], "-p"}
	},
	reads: func(path string) toolCall { return toolCall{"read_file", arguments{"file_path": path}} },
}, {
	name: "copilot", program: "copilot", printsNotices: true,
	env:   []string{"COPILOT_PROVIDER_BASE_URL=MODEL/v1", "COPILOT_MODEL=mock", "COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false"},
	start: []string{"-p"}, resume: []string{"--continue", "-p"},
	reads: func(path string) toolCall { return toolCall{"view", arguments{"path": path}} },
	delegates: func(task string) toolCall {
		return toolCall{"task", arguments{"name": "help", "description": "Help", "prompt": task, "agent_type": "general-purpose"}}
	},
}, {
	name: "opencode", program: "opencode",
	env: []string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true"},
	files: map[string]string{".config/opencode/opencode.json": `{
  "model": "mock/m", "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "MODEL/v1"}, "models": {"m": {}}}}
}`},
	start: []string{"run"}, resume: []string{"run", "--continue"},
	forks: func(*realHost, string) []string { return []string{"run", "--continue", "--fork"} },
	reads: func(path string) toolCall { return toolCall{"read", arguments{"filePath": path}} },
	delegates: func(task string) toolCall {
		return toolCall{"task", arguments{"description": "Help", "prompt": task, "subagent_type": "general"}}
	},
}}

func hostNamed(name string) hostProgram {
	return hostPrograms[slices.IndexFunc(hostPrograms, func(p hostProgram) bool { return p.name == name })]
}

// A realHost is one that has been set up for a peer, by a user who has nothing else.
type realHost struct {
	hostProgram
	t                   *testing.T
	model               *mockModel
	user, project, path string
	environment         []string
}

// findHost returns the path of a pinned host, and a PATH to run it with.
func findHost(t *testing.T, program string) (path, search string) {
	if runtime.GOOS == "windows" {
		t.Skip("these tests use a POSIX shell")
	}
	path, err := filepath.Abs(filepath.Join("testdata/hosts/node_modules/.bin", program))
	noError(t, err)
	_, missing := os.Stat(path)
	node, noNode := exec.LookPath("node")
	git, noGit := exec.LookPath("git")
	if err := cmp.Or(missing, noNode, noGit); err != nil {
		lacks(t, "Git, Node, and the hosts in e2e/testdata/hosts (see CONTRIBUTING.md): "+err.Error())
	}
	return path, strings.Join([]string{filepath.Dir(node), filepath.Dir(git), "/usr/bin", "/bin"}, ":")
}

func (program hostProgram) setUp(t *testing.T, p *peer, others ...*peer) *realHost {
	path, search := findHost(t, program.program)
	user := p.asUser()
	h := &realHost{hostProgram: program, t: t, model: newMockModel(t), user: user, path: path}
	proxy := h.model.url
	h.environment = []string{"HOME=" + user, "TMPDIR=" + t.TempDir(), "PATH=" + search, "HTTP_PROXY=" + proxy, "HTTPS_PROXY=" + proxy, "NO_PROXY=127.0.0.1"}
	for _, variable := range h.env {
		h.environment = append(h.environment, strings.Replace(variable, "=MODEL", "="+h.model.url, 1))
	}
	for name, text := range h.files {
		noError(t, os.MkdirAll(filepath.Dir(filepath.Join(user, name)), 0o700))
		putFile(t, filepath.Join(user, name), strings.ReplaceAll(text, "MODEL", h.model.url))
	}
	p.run("setup", h.name, "--yes")
	for _, other := range others {
		p.run("setup", h.name, "--yes", "--home", other.home)
	}
	bePatient(t, user)
	h.enterNewProject()
	return h
}

// bePatient lengthens the hooks' times, since the machine may be loaded.
func bePatient(t *testing.T, user string) {
	longer := strings.NewReplacer(`"--join"`, `"--join","--timeout=90s"`, " --join", " --join --timeout=90s", `"timeout": 10`, `"timeout": 100`, "timeout: 10", "timeout: 100")
	noError(t, filepath.WalkDir(user, func(path string, entry fs.DirEntry, err error) error {
		if text, err := os.ReadFile(path); err == nil {
			putFile(t, path, longer.Replace(string(text)))
		}
		return err
	}))
}

func (h *realHost) enterNewProject() {
	var err error
	h.project, err = filepath.EvalSymlinks(h.t.TempDir())
	noError(h.t, err)
	git := exec.Command("git", "init", "-q", h.project)
	git.Env = h.environment
	noError(h.t, git.Run())
}

// run gives the host the first turn's prompt, and returns what it printed. Further turns are its subagents'.
func (h *realHost) run(args []string, turns ...*turn) string {
	h.t.Helper()
	h.model.expect(turns...)
	ctx, cancel := context.WithTimeout(h.t.Context(), 2*patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, h.path, append(slices.Clone(args), turns[0].prompt)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = h.project, h.environment, time.Second
	out, err := cmd.CombinedOutput()
	h.model.expect()
	if err != nil || slices.ContainsFunc(turns, func(t *turn) bool { return !t.ended() }) {
		h.t.Fatalf("%s did not finish %q: %v\n%s", h.program, turns[0].prompt, err, out)
	}
	return string(out)
}
