package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/internal/peer/version"
)

const modulePath = "github.com/witan/witan"

// outsider is somebody who installs Witan, in a folder outside the checkout.
type outsider struct {
	t   *testing.T
	dir string
	env []string
}

func newOutsider(t *testing.T) outsider {
	if os.Getenv("CI") != "true" {
		t.Skip("installing is slow, and needs package registries: set CI=true")
	}
	return outsider{t, t.TempDir(), nil}
}

func (o outsider) in(dir string) outsider { return outsider{o.t, dir, o.env} }

func (o outsider) run(argv ...string) string {
	o.t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(o.t.Context(), argv[0], argv[1:]...)
	// Under a git hook, the GIT_ variables would lead to the checkout's own repository.
	cmd.Env = slices.DeleteFunc(cleanEnv(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	cmd.Dir, cmd.Env, cmd.Stderr = o.dir, append(cmd.Env, o.env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		o.t.Fatalf("%s: %v\n%s%s", strings.Join(argv, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// tries does with an installed binary what a newcomer does first.
func (o outsider) tries(program string) {
	p := newPeer(o.t)
	p.program, p.dir = program, o.dir
	p.says("peer "+version.Release+" (store format", "--version")
	p.up().run("remember", "Refunds take five days.")
	p.says("five days", "search", "refunds")
	p.stop()
	if demo := ask[struct{ Benign struct{ Confirmed int } }](p, "demo", "--seed", "1", "--documents", "4"); demo.Benign.Confirmed == 0 {
		o.t.Error("the demo confirmed nothing")
	}
}

func TestInstallFromAReleaseArchive(t *testing.T) {
	o := newOutsider(t)
	o.in("..").run("go", "run", "./internal/cmd/release", "-out", o.dir, "-platforms", runtime.GOOS+"/"+runtime.GOARCH)
	folder := fmt.Sprintf("witan_%s_%s_%s", version.Release, runtime.GOOS, runtime.GOARCH)
	sum, name, _ := strings.Cut(strings.TrimSpace(string(fileBytes(t, filepath.Join(o.dir, "SHA256SUMS")))), "  ")
	if got := fmt.Sprintf("%x", sha256.Sum256(fileBytes(t, filepath.Join(o.dir, name)))); got != sum {
		t.Fatalf("%s has the checksum %s, not %s", name, got, sum)
	}
	o.run("tar", "-xf", name)
	o.tries(filepath.Join(o.dir, folder, "peer"))
}

// withTaggedRepository commits the working tree to a new repository, and makes
// go fetch the module from there. No setting or cache of the user's learns of it.
func (o outsider) withTaggedRepository() outsider {
	repository, config := filepath.Join(o.dir, "repository"), filepath.Join(o.dir, "gitconfig")
	checkout, err := filepath.Abs("..")
	if err != nil {
		o.t.Fatal(err)
	}
	fileURL := func(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }
	putFile(o.t, config, fmt.Sprintf("[user]\nname = test\nemail = test@example.com\n[url %q]\ninsteadOf = https://%s\n", fileURL(repository), modulePath))
	o.env = []string{
		"GIT_CONFIG_GLOBAL=" + config, "GOPRIVATE=" + modulePath, "GOBIN=" + o.dir, "GOMODCACHE=" + filepath.Join(o.dir, "modules"),
		// These two spare downloading and compiling the dependencies again.
		"GOPROXY=" + fileURL(o.run("go", "env", "GOMODCACHE")) + "/cache/download," + o.run("go", "env", "GOPROXY"),
		"GOFLAGS=-trimpath -modcacherw",
	}
	o.run("git", "init", "-q", repository)
	for _, args := range [][]string{{"add", "-A"}, {"commit", "-qm", "Release"}, {"tag", version.Release}} {
		o.in(repository).run(append([]string{"git", "--work-tree", checkout}, args...)...)
	}
	return o
}

const importingProgram = `package main

import (
	"fmt"

	"` + modulePath + `"
)

func main() {
	peer, err := witan.OpenInMemory()
	if err != nil {
		panic(err)
	}
	fmt.Println("closed:", peer.Close())
}
`

func TestInstallFromGit(t *testing.T) {
	o := newOutsider(t).withTaggedRepository()
	o.run("go", "install", modulePath+"/cmd/peer@"+version.Release)
	o.tries(filepath.Join(o.dir, "peer"))

	o = o.in(t.TempDir())
	putFile(t, filepath.Join(o.dir, "main.go"), importingProgram)
	o.run("go", "mod", "init", "example.com/program")
	o.run("go", "get", modulePath+"@"+version.Release)
	o.run("go", "mod", "tidy")
	o.run("go", "build")
	if out := o.run(filepath.Join(o.dir, "program")); out != "closed: <nil>" {
		t.Errorf("the program printed %q", out)
	}
}

func TestInstallFromTheWheel(t *testing.T) {
	o := newOutsider(t)
	needPython(t, "build", "hatchling")
	o.in("../clients/python").run("python3", "-m", "build", "--no-isolation", "--outdir", o.dir)
	o.run("python3", "-m", "venv", "venv")
	python := filepath.Join(o.dir, "venv", "bin", "python")
	o.run(python, "-m", "pip", "install", "witan-"+strings.TrimPrefix(version.Release, "v")+"-py3-none-any.whl")

	p := newPeer(t).up()
	p.run("remember", "Refunds take five days.")
	o.env = []string{"WITAN_URL=" + p.status().API, "WITAN_TOKEN=" + p.agentToken("helpdesk")}
	if out := o.run(python, "-I", "-c", `import witan; print(witan.Agent().conversation().search("refunds")[0].text)`); out != "Refunds take five days." {
		t.Errorf("the client found %q", out)
	}
}

func fileBytes(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}
