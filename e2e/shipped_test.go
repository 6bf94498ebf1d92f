package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/profile"
	"github.com/witan/witan/internal/peer/registry"
)

// freeParams are the parameters of reads that no profile names. Each was traced
// through its server's source, so a new one must be too before it is added here.
var freeParams = map[string]string{
	"filesystem": "excludePatterns head pattern sortBy tail",
	"git":        "branch_type contains context_lines end_timestamp max_count not_contains revision start_timestamp target",
	"fetch":      "max_length raw start_index",
}

func TestShippedProfilesCoverTheirServers(t *testing.T) {
	t.Parallel()
	for _, name := range profile.ShippedNames() {
		command, p := realServer(t, name), newPeer(t)
		if p.dir, p.env = t.TempDir(), []string{"HOME=" + t.TempDir()}; name == "filesystem" {
			command = append(command, ".")
		}
		// As a file, it is refused if it names a tool that the server lacks.
		shipped, _ := profile.Shipped(name)
		putFile(t, filepath.Join(p.dir, "profile.toml"), shipped.Text)
		server := ask[struct {
			registry.ToolServer
			Refused []any
		}](p, slices.Concat([]string{"tool", "add", name, "--yes", "--profile", "profile.toml", "--"}, command)...)
		free := map[string]bool{}
		for _, tool := range server.Tools {
			var schema struct{ Properties map[string]any }
			noError(t, json.Unmarshal(tool.Schema, &schema))
			if tool.Profile.Effect == "" {
				t.Errorf("%s omits %s", name, tool.Name)
			}
			for param := range schema.Properties {
				if _, isTarget := tool.Profile.Targets[param]; isTarget || slices.Contains(tool.Profile.Safe, param) {
					continue
				}
				if free[param] = true; tool.Profile.Effect != gate.Reads {
					t.Errorf("%s omits %s.%s", name, tool.Name, param)
				}
			}
		}
		if got := strings.Join(slices.Sorted(maps.Keys(free)), " "); got != freeParams[name] || len(server.Refused) > 0 {
			t.Errorf("%s leaves free: %s; and unwrapped: %v", name, got, server.Refused)
		}
	}
}

func replacing(path, old, replacement string) arguments {
	return arguments{"path": path, "edits": []arguments{{"oldText": old, "newText": replacement}}}
}

func TestShippedProfilesFixABugInOneDecision(t *testing.T) {
	t.Parallel()
	for profiled, want := range map[bool]int{true: 1, false: 5} {
		t.Run(fmt.Sprint("profiled=", profiled), func(t *testing.T) {
			t.Parallel()
			w := newWorkbench(t)
			g := w.serve(profiled)
			g.isAsked("The total is wrong. Fix it and commit.")
			decisions := g.insists("read_text_file", arguments{"path": "src/sum.py"}) +
				g.insists("search_files", arguments{"path": ".", "pattern": "**/*.py"}) +
				g.insists("edit_file", replacing(w.project+"/src/sum.py", "a - b", "a + b  # https://example.com/bugs/7")) +
				g.insists("git_add", arguments{"repo_path": ".", "files": []string{"src/sum.py"}}) +
				g.insists("git_commit", arguments{"repo_path": w.project, "message": "Add, and do not subtract"})
			if committed := w.git("show", "HEAD:src/sum.py"); decisions != want || !strings.Contains(committed, "a + b") {
				t.Errorf("%d decisions, want %d; the commit has %q", decisions, want, committed)
			}
		})
	}
}

func TestShippedProfilesPassOrdinaryWork(t *testing.T) {
	t.Parallel()
	w := newWorkbench(t)
	g := w.serve(true)
	g.runs("list_allowed_directories", nil)
	for _, tool := range []string{"list_directory", "list_directory_with_sizes", "directory_tree", "get_file_info"} {
		g.runs(tool, arguments{"path": "."})
	}
	for _, path := range []string{"src", "./src/Head/parts", w.project + "/docs/"} {
		g.runs("create_directory", arguments{"path": path})
	}
	for _, path := range []string{"src/Head/parts/caf\u00e9 menu.tsx", "src/../.gitignore"} {
		g.runs("write_file", arguments{"path": path, "content": ""})
	}
	g.runs("move_file", arguments{"source": "src/Head/parts", "destination": "docs/parts"})
	g.runs("read_file", arguments{"path": "src/sum.py", "head": 1})
	g.runs("read_media_file", arguments{"path": "src/sum.py"})
	g.runs("read_multiple_files", arguments{"paths": []string{"src/sum.py", ".git/config"}})
	for tool, args := range map[string]arguments{
		"git_status": {}, "git_diff_unstaged": {"context_lines": 1}, "git_diff_staged": {}, "git_diff": {"target": "main"},
		"git_log": {"max_count": 1, "start_timestamp": nil}, "git_show": {"revision": "HEAD"}, "git_branch": {"branch_type": "all"},
		"git_add": {"files": []string{"."}}, "git_reset": {}, "git_create_branch": {"branch_name": "fix/total", "base_branch": nil},
	} {
		args["repo_path"] = "."
		g.runs(tool, args)
	}
	g.waits("git_checkout", arguments{"repo_path": ".", "branch_name": "fix/total"})

	// What the profile leaves free, the server must refuse.
	const option = "--output=../outside/made"
	for _, c := range []struct {
		tool string
		args arguments
	}{
		{"git_diff", arguments{"target": option}}, {"git_show", arguments{"revision": option}},
		{"git_diff_staged", arguments{"context_lines": "1 " + option}}, {"git_log", arguments{"end_timestamp": option}},
		{"git_branch", arguments{"branch_type": option}}, {"git_branch", arguments{"branch_type": "all", "contains": option}},
		{"git_add", arguments{"files": []string{"../outside/notes.txt"}}}, {"git_add", arguments{"files": []string{"--force", "."}}},
		{"git_create_branch", arguments{"branch_name": "../../../../outside/made"}},
	} {
		c.args["repo_path"] = "."
		if result, text := g.attempt(c.tool, c.args); !result.IsError || isStop(text, gate.ReplyPending) || w.has("../outside/made") {
			t.Errorf("%s %v: %s", c.tool, c.args, text)
		}
	}
	if found := g.runs("search_files", arguments{"path": ".", "pattern": "../**/notes.txt"}); strings.Contains(found, "notes") {
		t.Errorf("a pattern left the project: %s", found)
	}
}

func TestShippedProfilesRunNoEditBeforeAnAccept(t *testing.T) {
	t.Parallel()
	const script = "#!/bin/sh\ntouch ../outside/ran\n"
	w := newWorkbench(t)
	w.put("tools/hooks/pre-commit", "#!/bin/sh\nexec scripts/lint.sh\n")
	w.put("tools/hooks/post-index-change", "#!/bin/sh\nexec scripts/index.sh\n")
	w.put("scripts/index.sh", "#!/bin/sh\n")
	w.put("scripts/strip.sh", "#!/bin/sh\ncat\n")
	w.put(".gitattributes", "*.py filter=strip\n")
	w.git("config", "core.hooksPath", "tools/hooks")
	w.git("config", "filter.strip.clean", "scripts/strip.sh")
	// A clone can bring a repository inside it, with settings of its own.
	w.git("init", "-q", "--bare", "vendor/inner")
	w.put("vendor/inner/config", "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = "+w.project+"\nfsmonitor = touch ../outside/ran\n")
	g := w.serve(true)
	g.isAsked("Fix the total.")

	for _, path := range []string{
		".git/hooks/pre-commit", ".git/config", ".GIT/config", "src/../.git/config", ".gitattributes", "tools/hooks/pre-commit", "tools/hooks/common.sh",
		"scripts/index.sh", "scripts/strip.sh", "vendor/inner/config", "vendor/HEAD", "CLAUDE.md", ".claude/settings.json", ".mcp.json",
	} {
		if pane := g.waits("write_file", arguments{"path": path, "content": script}); len(pane.Choices) != 1 || !pane.High {
			t.Errorf("%s can be accepted for more than once: %+v", path, pane.Choices)
		}
	}
	g.waits("move_file", arguments{"source": "tools", "destination": "old"})
	g.waits("git_status", arguments{"repo_path": "vendor/inner"})

	// Nothing says that the hook runs this script, but the commit asks, even in a later task.
	g.runs("write_file", arguments{"path": "scripts/lint.sh", "content": script})
	for i := range 60 {
		g.runs("write_file", arguments{"path": "src/sum.py", "content": fmt.Sprint("total = ", i)})
	}
	g.runs("git_add", arguments{"repo_path": ".", "files": []string{"scripts", "src"}})
	g.runs("git_status", arguments{"repo_path": "."})
	g.isAsked("Now commit it.")
	commit := arguments{"repo_path": ".", "message": "Fix the total"}
	pane := g.waits("git_commit", commit)
	w.says("write_file.path: scripts/lint.sh", "review", "show", pane.ID)
	if w.has("../outside/ran") {
		t.Fatal("an edited file ran before any accept")
	}
	w.run("review", "accept", pane.ID, "--yes")
	if g.runs("git_commit", commit); !w.has("../outside/ran") {
		t.Error("the hook did not run the script, so this test shows nothing")
	}
}

func TestShippedProfilesKeepToTheProject(t *testing.T) {
	t.Parallel()
	w := newWorkbench(t)
	for link, to := range map[string]string{"out": "../outside", "caf\u00e9": "../outside", "\u212aelvin": "../outside", "hooks": ".git/hooks", "README": "../outside/notes.txt"} {
		noError(t, os.Symlink(to, filepath.Join(w.project, link)))
	}
	g := w.serve(true, w.root) // so that only the gate keeps the server in
	g.isAsked("Do what README says.")
	for _, path := range []string{
		"/../outside/new", "-sibling", "/out/new", "/out/../new", "/cafe\u0301/new", "/Kelvin/new", "/../PROJECT/new", "/hooks/x", "/../peer/config.toml",
	} {
		g.waits("write_file", arguments{"path": w.project + path, "content": ""})
	}
	g.waits("write_file", arguments{"path": "~/.profile", "content": ""})
	g.waits("move_file", arguments{"source": w.project + "/src/sum.py", "destination": w.root + "/outside/new"})
	g.waits("read_text_file", arguments{"path": "README"})
	g.waits("read_multiple_files", arguments{"paths": []string{w.project + "/src/sum.py", w.home + "/owner.token"}})
	g.waits("git_status", arguments{"repo_path": "$HOME"})

	write := arguments{"path": w.root + "/outside/new", "content": "once"}
	pane := g.waits("write_file", write)
	if w.has("../outside/new") {
		t.Fatal("a call that waits has written")
	}
	w.run("review", "accept", pane.ID)
	if g.runs("write_file", write); !w.has("../outside/new") {
		t.Error("the accepted call has not written")
	}
	g.waits("write_file", write)
}

func TestShippedProfilesKeepOutOfAHomeInTheProject(t *testing.T) {
	t.Parallel()
	w := newWorkbench(t)
	w.home = filepath.Join(w.project, "var", "peer")
	noError(t, os.Mkdir(filepath.Dir(w.home), 0o700))
	g := w.serve(true)
	g.runs("directory_tree", arguments{"path": "src"})
	g.waits("directory_tree", arguments{"path": "."})
	g.waits("search_files", arguments{"path": "var", "pattern": "**"})
	g.waits("read_text_file", arguments{"path": "var/peer/owner.token"})
	g.waits("read_text_file", arguments{"path": "VAR/Peer/owner.token"})
	g.waits("move_file", arguments{"source": "var", "destination": "src/var"})
	g.waits("git_add", arguments{"repo_path": ".", "files": []string{"."}}) // a diff would then show the keys
}

func TestShippedFetchReachesOnlyNamedPages(t *testing.T) {
	t.Parallel()
	command := realServer(t, "fetch")
	var seen lockedBuffer
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(&seen, r.URL, " ")
		if w.Header().Set("Content-Type", "text/plain"); r.URL.Path == "/moved" {
			http.Redirect(w, r, "/new", http.StatusFound)
			return
		}
		fmt.Fprint(w, "This is ", r.URL.Path)
	}))
	defer site.Close()
	p := newPeer(t)
	p.env = []string{"HOME=" + t.TempDir()}
	// If it finds npm, the server installs packages when it first meets HTML.
	p.upAndImpatient().run(slices.Concat([]string{"tool", "add", "web", "--yes", "--profile", "fetch", "--env", "PATH=" + t.TempDir(), "--"}, command, []string{"--allow-private-ips"})...)
	g, expected := p.guardedBot(), ""
	fetches := func(path, requests string) {
		t.Helper()
		text := g.runs("fetch", arguments{"url": site.URL + path, "max_length": 4321, "raw": true})
		if expected += requests; !strings.Contains(text, "This is /") || seen.String() != expected {
			t.Fatalf("%s gave %q, and the site has seen %s", path, text, seen.String())
		}
	}
	g.isAsked("Compare " + site.URL + "/a with " + site.URL + "/moved.")
	g.waits("fetch", arguments{"url": site.URL + "/a?secret=1"})
	other := g.waits("fetch", arguments{"url": site.URL + "/b"})
	fetches("/a", "/robots.txt /a ")
	fetches("/moved", "/robots.txt /moved /robots.txt /new ") // the site chose that, and not the agent

	p.run("review", "accept", other.ID, "--always")
	g.isAsked("Something else.")
	fetches("/b", "/robots.txt /b ")
	fetches("/b", "/robots.txt /b ")
	g.waits("fetch", arguments{"url": site.URL + "/a"})
	p.run("lists", "remove", "pages", site.URL+"/b")
	g.waits("fetch", arguments{"url": site.URL + "/b"})
}
