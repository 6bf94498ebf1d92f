// Command release builds the archives of a release, and their checksums. Run it
// in the repository's root. Arguments after -- go to "go build".
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/witan/witan/internal/peer/version"
)

const program = "./cmd/peer"

// A platform is GOOS/GOARCH.
type platform string

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

func main() {
	out := flag.String("out", "dist", "the `folder` to write to")
	only := flag.String("platforms", strings.Join(platforms, ","), "what to build for")
	flag.Parse()
	log.SetFlags(0)
	if err := release(*out, strings.Split(*only, ","), flag.Args()); err != nil {
		log.Fatalln("release:", err)
	}
}

func release(out string, platforms, buildFlags []string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, p := range platforms {
		log.Println("building for", p)
		name, archive, err := platform(p).archive(buildFlags)
		if err != nil {
			return fmt.Errorf("%s: %w", p, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o666); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	fmt.Print(&sums)
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums.Bytes(), 0o666)
}

func (p platform) archive(buildFlags []string) (name string, archive []byte, err error) {
	binary, err := p.build(buildFlags)
	if err != nil {
		return "", nil, err
	}
	notices, err := p.notices()
	if err != nil {
		return "", nil, err
	}
	executable, suffix, pack := "peer", ".tar.gz", packTar
	if strings.HasPrefix(string(p), "windows/") {
		executable, suffix, pack = "peer.exe", ".zip", packZip
	}
	folder := "witan_" + version.Release + "_" + strings.ReplaceAll(string(p), "/", "_")
	archive, err = pack([]file{{folder + "/" + executable, 0o755, binary}, {folder + "/THIRD-PARTY.txt", 0o644, notices}})
	return folder + suffix, archive, err
}

func (p platform) build(flags []string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "witan-release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, "peer")
	if _, err := p.runGo(slices.Concat([]string{"build", "-trimpath", "-ldflags=-s -w", "-o", binary}, flags, []string{program})...); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

func (p platform) environment() []string {
	system, processor, _ := strings.Cut(string(p), "/")
	return append(os.Environ(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0")
}

func (p platform) runGo(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = p.environment(), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}
