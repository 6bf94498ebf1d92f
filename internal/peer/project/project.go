// Package project finds which project a folder belongs to, from its Git repository.
//
// A project's namespace is written to the repository's own Git settings, which its worktrees share
// and a rename keeps. A clone does not copy them, so a repository cannot name its own namespace
// to those who clone it. A second clone is known by its origin.
package project

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/witan/witan/internal/lazy"
)

const setting = "witan.namespace"

// A Repository is what Git says of a project.
type Repository struct {
	// Namespace is the one in its settings if Named, and otherwise a proposal.
	Namespace string `json:"namespace"`
	Named     bool   `json:"named,omitempty"`
	// Origin is a hash of where it was cloned from, or is empty.
	Origin string `json:"origin,omitempty"`
}

// Find returns the repository that dir is in, and false if it is in none. If Git cannot read
// the repository, its folder stands for it: its notes must not go to every other project.
func Find(ctx context.Context, dir string) (Repository, bool) {
	root, ok := Root(dir)
	if !ok {
		return Repository{}, false
	}
	return describe(ctx, root, maxClones), true
}

func describe(ctx context.Context, root string, clones int) Repository {
	settings := settingsOf(ctx, root)
	var repo Repository
	switch url := settings["remote.origin.url"]; {
	case isRemote(url):
		place := normalise(url)
		repo = Repository{Namespace: propose(place), Origin: hash(place)}
	case url != "" && clones > 0:
		if url = strings.TrimPrefix(url, "file://"); !filepath.IsAbs(url) {
			url = filepath.Join(root, url)
		}
		repo = describe(ctx, filepath.Clean(url), clones-1)
		repo.Named, repo.Origin = false, cmp.Or(repo.Origin, hash(filepath.Clean(url)))
	case settings[setting] == "":
		common := cmp.Or(git(ctx, root, "rev-parse", "--path-format=absolute", "--git-common-dir"), root)
		repo.Namespace = propose(strings.TrimSuffix(filepath.ToSlash(common), "/.git"))
	}
	if name := settings[setting]; name != "" {
		repo.Namespace, repo.Named = name, true
	}
	return repo
}

// Name writes a namespace to the settings of the repository that dir is in. If that
// fails, as it does on a read-only disk, the same one is proposed again next time.
func Name(ctx context.Context, dir, namespace string) {
	if root, ok := Root(dir); ok {
		git(ctx, root, "config", "--local", setting, namespace)
	}
}

// Root returns the top folder of the repository that dir is in, if it is in one.
func Root(dir string) (string, bool) {
	dir, err := filepath.Abs(dir)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for ; err == nil; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return "", false
}

// settingsOf reads a repository's own settings. With no origin, its first remote is taken for that.
func settingsOf(ctx context.Context, root string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(git(ctx, root, "config", "--local", "--get-regexp", `^(witan\.namespace|remote\..*\.url)$`)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if settings[key] = value; key != setting && settings["remote.origin.url"] == "" {
			settings["remote.origin.url"] = value
		}
	}
	return settings
}

// git returns a command's output, or nothing if it fails. None of those used runs a hook or goes on the network.
func git(ctx context.Context, dir string, args ...string) string {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
	// Inside a Git hook, these would name another repository than dir's.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_DIR=") || strings.HasPrefix(v, "GIT_COMMON_DIR=")
	})
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

// remote matches https://user@host:port/path and its short form for SSH, user@host:path. One letter is a drive.
var remote = lazy.Regexp(`^(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/]*@)?([^/:\\]{2,}):)(.*)$`)

func isRemote(url string) bool { return !strings.HasPrefix(url, "file://") && remote.MatchString(url) }

// normalise gives a repository one name whatever the protocol, and leaves out any password.
func normalise(url string) string {
	m := remote.FindStringSubmatch(url)
	return strings.ToLower(m[1] + m[2] + "/" + strings.TrimSuffix(strings.Trim(m[3], "/"), ".git"))
}

var unfit = lazy.Regexp(`[^A-Za-z0-9_]+`)

// propose names a namespace after the end of a place. The hash keeps two projects called "api" apart.
func propose(place string) string {
	name := strings.Trim(unfit.ReplaceAllString(strings.TrimSuffix(path.Base(place), ".git"), "-"), "-")
	return cmp.Or(name[:min(len(name), 40)], "project") + "-" + hash(place)[:10]
}

func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
