package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var legalFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|copyright|notice|patents)([-_][\w.-]+|\.md|\.txt)?$`)

// notices returns the licences of all foreign code that is linked into the binary.
func (p platform) notices() ([]byte, error) {
	list, err := p.runGo("list", "-deps", "-f", "{{if and .Module (not .Module.Main)}}{{.Module}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}", program)
	if err != nil {
		return nil, err
	}
	goroot, err := p.runGo("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	titles := map[string]string{} // by path
	for line := range strings.Lines("Go\t" + goroot + "\t" + goroot + "\n" + list) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		module, root, dir := fields[0], fields[1], fields[2]
		paths, err := legalFiles(root, dir)
		if err != nil {
			return nil, err
		}
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s has no licence file", module)
		}
		for _, path := range paths {
			titles[path] = module + ": " + filepath.ToSlash(path[len(root)+1:])
		}
	}
	out := bytes.NewBufferString("The peer binary includes the following software, each under its own terms.\n")
	for _, path := range slices.SortedFunc(maps.Keys(titles), func(a, b string) int { return strings.Compare(titles[a], titles[b]) }) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(out, "\n======== %s\n\n%s", titles[path], text)
	}
	return out.Bytes(), nil
}

// legalFiles looks in a package's folder, and in each above it up to its module's root.
func legalFiles(root, dir string) (paths []string, _ error) {
	for ; len(dir) >= len(root); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.Type().IsRegular() && legalFile.MatchString(entry.Name()) {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths, nil
}
