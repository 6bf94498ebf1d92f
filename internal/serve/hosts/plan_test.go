package hosts

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/internal/text/jsonline"
)

// tree maps paths, with slashes, to what the files hold.
type tree map[string]string

// scratch returns the options of a user whose home holds files.
func scratch(t testing.TB, files tree) Options {
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, "")
	}
	o := Options{UserHome: t.TempDir(), Program: "/opt/bin/peer", Place: Place{Home: "/srv/witan"}, UsualHome: "/srv/witan"}
	for name, text := range files {
		path := filepath.Join(o.UserHome, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return o
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readTree(t *testing.T, dir string) tree {
	files := tree{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var text []byte
			text, err = os.ReadFile(filepath.Join(dir, path))
			files[path] = string(text)
		}
		return err
	}))
	return files
}

func run(t *testing.T, name string, o Options) []Change {
	t.Helper()
	host, _ := Find(name)
	changes, err := host.Plan(o)
	check(t, err)
	check(t, Apply(changes))
	return changes
}

func undone(o Options) Options { o.Undo = true; return o }

const (
	lived = "// mine\n{\n\t\"mcpServers\": { // the servers\n\t\t\"db\": {\"command\": \"db\", \"env\": {\"KEY\": \"s3cret\"}} // last\n\t},\n" +
		"\t\"hooks\": {\n\t\t\"PostToolUse\": [{\"matcher\": \"Edit\", \"hooks\": [{\"type\": \"command\", \"command\": \"lint hook\"}]}],\n\t},\n" +
		"\t\"version\": 1, \"big\": 12345678901234567890\n}"
	livedTOML = "# mine\nmodel = 'o3'\nnote = '''\n[mcp_servers.witan]\n'''\n\n[mcp_servers.db] # keep\ncommand = \"db\"\nenv = { KEY = \"s3cret\" }\n"
)

// livedIn returns files of every host that a person has already written in.
func livedIn(save func(string) string) tree {
	files := tree{".codex/config.toml": save(livedTOML)}
	for name := range strings.FieldsSeq(`.claude.json .mcp.json .claude/settings.json .codex/hooks.json .cursor/mcp.json
		.cursor/hooks.json .copilot/mcp-config.json .vscode/mcp.json .gemini/settings.json
		.cursor/cli-config.json .github/mcp.json .config/opencode/opencode.jsonc opencode.json`) {
		files[name] = save(lived)
	}
	for name := range strings.FieldsSeq("AGENTS.md .codex/AGENTS.md GEMINI.md .gemini/GEMINI.md") {
		files[name] = save("# Rules\n\nUse tabs. s3cret")
	}
	return files
}

func TestSetupIsSafeToRepeatAndUndoRestoresEveryByte(t *testing.T) {
	windows := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	for kind, files := range map[string]tree{
		"new":     {},
		"plain":   livedIn(strings.Clone),
		"notepad": livedIn(func(s string) string { return "\xef\xbb\xbf" + windows(s) }),
		"utf-16": livedIn(func(s string) string {
			return "\xff\xfe" + strings.Join(strings.Split(windows(s), ""), "\x00") + "\x00"
		}),
	} {
		for _, host := range All {
			for _, scope := range []string{"user", "project"} {
				t.Run(kind+"/"+host.Name+"/"+scope, func(t *testing.T) {
					o := scratch(t, files)
					if scope == "project" {
						o.Project = o.UserHome
					}
					shown := jsonline.Of(run(t, host.Name, o))
					hook := "peer hook --home /srv/witan"
					if host.Name == "opencode" {
						hook = `peer\",\"hook\",\"--home\",\"/srv/witan`
					}
					for _, want := range []string{`\"mcp\"`, hook} {
						if !strings.Contains(shown, want) || strings.Contains(shown, "s3cret") {
							t.Errorf("the change should show %s, and nothing beside it: %s", want, shown)
						}
					}
					if strings.Contains(shown, "call memory_flag") != host.HasRules(o) {
						t.Errorf("instructions: %s", shown)
					}
					for name, text := range readTree(t, o.UserHome) {
						if kind == "notepad" && files[name] != "" && strings.Count(text, "\n") != strings.Count(text, "\r\n") {
							t.Errorf("%s has mixed line ends", name)
						}
					}
					if again := run(t, host.Name, o); again != nil {
						t.Errorf("the second run changed %v", again)
					}
					run(t, host.Name, undone(o))
					if diff := cmp.Diff(files, readTree(t, o.UserHome)); diff != "" {
						t.Error(diff)
					}
					if again := run(t, host.Name, undone(o)); again != nil {
						t.Errorf("the second undo changed %v", again)
					}
				})
			}
		}
	}
}

func TestSecondHomeIsSetUpBesideTheFirst(t *testing.T) {
	for _, host := range All {
		t.Run(host.Name, func(t *testing.T) {
			first := scratch(t, nil)
			second := first
			second.Place = Place{Home: "/srv/my work", Namespace: "billing", Subject: "acme"}
			mentions := func(home string) (n int) {
				for _, text := range readTree(t, first.UserHome) {
					n += strings.Count(text, home)
				}
				return n
			}
			run(t, host.Name, first)
			alone, each := readTree(t, first.UserHome), mentions(first.Home)
			run(t, host.Name, second)
			if mentions(first.Home) != each || mentions(second.Home) != each || run(t, host.Name, first) != nil || run(t, host.Name, second) != nil {
				t.Errorf("the two are not both set up: %v", readTree(t, first.UserHome))
			}
			if diff := cmp.Diff(Survey{"witan2", &second.Place, []string{filepath.Clean(first.Home)}}, host.Survey(second)); diff != "" {
				t.Error(diff)
			}
			run(t, host.Name, undone(second))
			if diff := cmp.Diff(alone, readTree(t, first.UserHome)); diff != "" {
				t.Error(diff)
			}
			run(t, host.Name, second)
			if run(t, host.Name, undone(first)); mentions(first.Home) != 0 || run(t, host.Name, second) != nil {
				t.Errorf("undoing the first did not leave just the second: %v", readTree(t, first.UserHome))
			}
			if run(t, host.Name, undone(second)); len(readTree(t, first.UserHome)) > 0 {
				t.Errorf("left over: %v", readTree(t, first.UserHome))
			}
		})
	}
}

func TestCodexKeepsTheUsersVariablesAndApprovals(t *testing.T) {
	const approval = "[mcp_servers.witan.tools.memory_forget]\napproval_mode = 'prompt'\n"
	o := scratch(t, tree{".codex/config.toml": "[mcp_servers.witan]\nenv_vars = ['WITAN_URL', {name = 'A'}]\n" + approval})
	run(t, "codex", o)
	want := `env_vars = ["WITAN_URL", {"name" = "A"}, "WITAN_TOKEN", "WITAN_HOME", "XDG_STATE_HOME"]` + "\n" + approval
	if got := readTree(t, o.UserHome)[".codex/config.toml"]; !strings.HasSuffix(got, want) {
		t.Error(got)
	}
}

func TestUndoShowsADeletedFileAsItWas(t *testing.T) {
	o := scratch(t, nil)
	created := run(t, "cursor", o)
	for i, deleted := range run(t, "cursor", undone(o)) {
		if diff := cmp.Diff([]Hunk{{Line: 1, Removed: created[i].Hunks[0].Added}}, deleted.Hunks); diff != "" {
			t.Error(diff)
		}
	}
}

func TestNewEntriesFollowTheFilesLayout(t *testing.T) {
	o := scratch(t, tree{".cursor/mcp.json": "{\n    \"mcpServers\": {\n        \"db\": {} // mine\n    }\n}\n"})
	o.Home, o.NoHooks = "", true
	run(t, "cursor", o)
	check(t, os.Remove(filepath.Join(o.UserHome, ".cursor/cli-config.json")))
	want := tree{".cursor/mcp.json": `{
    "mcpServers": {
        "db": {}, // mine
        "witan": {
            "type": "stdio",
            "command": "/opt/bin/peer",
            "args": [
                "mcp"
            ]
        }
    }
}
`}
	if diff := cmp.Diff(want, readTree(t, o.UserHome)); diff != "" {
		t.Error(diff)
	}
}

func TestMovedPeerUpdatesItsEntriesAndKeepsTheUsersAdditions(t *testing.T) {
	o := scratch(t, tree{
		".codex/config.toml": "[mcp_servers.\"witan\"] # mine\nargs = [\n  'mcp', # old\n]\ntool_timeout_sec = 9\n\n[mcp_servers.witan.env]\nA = '1'\n\n# next\n[tui]\nx = 1\n",
		".claude.json":       `{"mcpServers": {"witan": {"command": "/old/peer", "env": {"A": "1"}}}}`,
		".claude/settings.json": `{"hooks": {"PostToolUse": [{"matcher": "Bash", "hooks": [{"command": "'/my old/peer' hook --home /x"}]},
			{"hooks": [{"command": "peer hook && mine"}]}]}}`,
	})
	run(t, "codex", o)
	run(t, "claude-code", o)
	files := readTree(t, o.UserHome)
	for name, want := range (tree{
		".codex/config.toml":    "# mine\nenv_vars = [\"WITAN_TOKEN\", \"WITAN_URL\", \"WITAN_HOME\", \"XDG_STATE_HOME\"]\ncommand = \"/opt/bin/peer\"\nargs = [\"mcp\", \"--home\", \"/srv/witan\"]\ntool_timeout_sec = 9\n",
		".claude.json":          `{"command": "/opt/bin/peer", "env": {"A": "1"}, "args": ["mcp","--home","/srv/witan"]}`,
		".claude/settings.json": `{"matcher": "Bash", "hooks": [{"command": "/opt/bin/peer hook --home /srv/witan --join"}]}`,
	}) {
		if !strings.Contains(files[name], want) {
			t.Errorf("%s lacks %s:\n%s", name, want, files[name])
		}
	}
	run(t, "codex", undone(o))
	run(t, "claude-code", undone(o))
	want := tree{
		".codex/config.toml":    "\n# next\n[tui]\nx = 1\n",
		".claude/settings.json": "{\"hooks\": {\"PostToolUse\": [\n\t\t\t{\"hooks\": [{\"command\": \"peer hook && mine\"}]}]}}",
	}
	if diff := cmp.Diff(want, readTree(t, o.UserHome)); diff != "" {
		t.Error(diff)
	}
}

func TestMalformedFileIsNamedWithItsFault(t *testing.T) {
	for _, c := range []struct{ host, file, text, want string }{
		{"claude-code", ".claude/settings.json", "{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{"claude-code", ".claude.json", "[]", "not a JSON object"},
		{"claude-code", ".claude.json", `{"mcpServers": {"witan": {"url": "http://localhost"}}}`, "remote server"},
		{"claude-code", ".claude.json", `{"a": ` + strings.Repeat("[", 1<<20), "nested"},
		{"cursor", ".cursor/mcp.json", `{"mcpServers": []}`, `"mcpServers" should begin with {`},
		{"cursor", ".cursor/hooks.json", `{"hooks": {"postToolUse": {}}}`, "should begin with ["},
		{"gemini", ".gemini/settings.json", `{"hooks": {}, "hooks": {}}`, "twice"},
		{"gemini", ".gemini/GEMINI.md", "\n" + sectionBegin + "\nmy own words", "line 2"},
		{"gemini", ".gemini/GEMINI.md", "\x00\x01", "not text"},
		{"gemini", ".gemini/GEMINI.md", "\xff\xfea\x00b", "not text"}, // UTF-16, cut short
		{"codex", ".codex/config.toml", "a = 1\nb = \n", "line 2"},
		{"codex", ".codex/config.toml", "mcp_servers = { db = { command = 'db' } }", "inline"},
		{"codex", ".codex/config.toml", "[mcp_servers]\nwitan.command = 'old'", "dotted"},
		{"vscode", ".copilot/mcp-config.json/x", "", "not a plain file"},
		{"opencode", ".config/opencode/plugins/witan.js", "export const Mine = 1", "did not write"},
		{"claude-code", ".claude/settings.json", `{"permissions": {"allow": "all"}}`, "should begin with ["},
	} {
		host, _ := Find(c.host)
		changes, err := host.Plan(scratch(t, tree{c.file: c.text}))
		if changes != nil || err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), filepath.FromSlash(strings.TrimSuffix(c.file, "/x"))) {
			t.Errorf("%s %.60q: want an error with %q, got %v", c.file, c.text, c.want, err)
		}
	}
}

func TestLinksAndModesAreKeptButAProjectCannotLinkOut(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege there")
	}
	o := scratch(t, tree{"dotfiles/claude.json": "{}\n", "project/README": ""})
	real := filepath.Join(o.UserHome, "dotfiles/claude.json")
	check(t, os.Chmod(real, 0o640))
	check(t, os.Symlink(real, filepath.Join(o.UserHome, ".claude.json")))
	run(t, "claude-code", o)
	if info, err := os.Stat(real); err != nil || info.Mode() != 0o640 || info.Size() < 50 {
		t.Errorf("the file behind the link: %v, %v", info, err)
	}
	run(t, "claude-code", undone(o))
	if got := readTree(t, o.UserHome)[".claude.json"]; got != "{}\n" {
		t.Errorf("after undo: %q", got)
	}

	check(t, os.Chmod(real, 0o444))
	if _, err := All[0].Plan(o); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("a read-only file: %v", err)
	}
	check(t, os.Remove(real))
	if _, err := All[0].Plan(o); err == nil || !strings.Contains(err.Error(), "not there") {
		t.Errorf("a link to nothing: %v", err)
	}
	o.Project = filepath.Join(o.UserHome, "project")
	check(t, os.Symlink(filepath.Dir(real), filepath.Join(o.Project, ".claude")))
	if _, err := All[0].Plan(o); err == nil || !strings.Contains(err.Error(), "outside the project") {
		t.Errorf("a link out of the project: %v", err)
	}
}

func TestHugeFileIsRefused(t *testing.T) {
	o := scratch(t, tree{".claude.json": "{}"})
	check(t, os.Truncate(filepath.Join(o.UserHome, ".claude.json"), maxFile+1))
	if _, err := All[0].Plan(o); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v", err)
	}
}

func TestFailedWriteChangesNoFile(t *testing.T) {
	o := scratch(t, tree{".claude.json": lived})
	changes, err := All[0].Plan(o)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(o.UserHome, ".claude"), nil, 0o600)) // where a folder is needed
	if err := Apply(changes); err == nil {
		t.Error("Apply succeeded")
	}
	if diff := cmp.Diff(tree{".claude.json": lived, ".claude": ""}, readTree(t, o.UserHome)); diff != "" {
		t.Error(diff)
	}
}

func TestPathThatAHostWouldExpandIsRefused(t *testing.T) {
	o := scratch(t, nil)
	o.Home = "/srv/${USER}"
	if _, err := All[0].Plan(o); err == nil {
		t.Error("Plan succeeded")
	}
}
