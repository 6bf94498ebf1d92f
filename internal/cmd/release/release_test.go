package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// Compiling for six platforms takes many minutes. Checking the types of the
// binary and all its dependencies finds the same mistakes, except in assembly.
func TestEveryPlatformTypeChecks(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles for every platform")
	}
	if os.Getenv("CI") != "true" {
		t.Skip("it is slow, and needs the module proxy: set CI=true")
	}
	for _, p := range platforms {
		if p == runtime.GOOS+"/"+runtime.GOARCH {
			continue
		}
		loaded, err := packages.Load(&packages.Config{
			Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedTypesSizes | packages.NeedSyntax,
			Dir:  "../../..", Env: platform(p).environment(),
		}, program, ".")
		if err != nil {
			t.Fatal(err)
		}
		for pkg := range packages.Postorder(loaded) {
			for _, err := range pkg.Errors {
				t.Errorf("%s: %v", p, err)
			}
		}
	}
}

func TestNoticesNameEachLinkedModuleAndNoOther(t *testing.T) {
	t.Chdir("../../..")
	notices, err := platform(runtime.GOOS + "/" + runtime.GOARCH).notices()
	if err != nil {
		t.Fatal(err)
	}
	for module, want := range map[string]bool{"Go:": true, "github.com/cockroachdb/pebble": true, "pgregory.net/rapid": false} {
		if strings.Contains(string(notices), "======== "+module) != want {
			t.Errorf("%s is listed: %t", module, !want)
		}
	}
}

// The tests of installing unpack only this platform's kind of archive.
func TestAZipUnpacks(t *testing.T) {
	packed, err := packZip([]file{{"witan/peer.exe", 0o755, []byte("MZ")}})
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := fs.ReadFile(archive, "witan/peer.exe"); err != nil || string(content) != "MZ" {
		t.Fatalf("%q, %v", content, err)
	}
}
