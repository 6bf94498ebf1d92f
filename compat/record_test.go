package compat

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "add what is new to the record")

// A fact is one line of a record.
type fact struct {
	// implies is a weaker line that an earlier release may have recorded.
	implies string
	// burdens is set if the fact demands something of users. It is the line of
	// what they would be using, and if that is recorded the demand is a break.
	burdens string
}

// facts are those that hold today, by their lines.
type facts map[string]fact

func (f facts) add(format string, args ...any) string {
	line := fmt.Sprintf(format, args...)
	f[line] = fact{}
	return line
}

// output is something that a program gets. One that was optional may become certain.
func (f facts) output(line string, optional bool) {
	if optional {
		f[line+" optional"] = fact{}
	} else {
		f[line] = fact{implies: line + " optional"}
	}
}

// input is something that a program gives to owner, and returns its line. One
// that was required may become optional.
func (f facts) input(owner, line string, required bool) string {
	if required {
		f[line+" required"] = fact{burdens: owner}
		return line + " required"
	}
	f[line] = fact{implies: line + " required"}
	return line
}

// compare returns how the facts break a record, and the lines that it lacks.
func (f facts) compare(recorded []string) (breaks, added []string) {
	known, holds := map[string]bool{}, map[string]bool{}
	for line, fact := range f {
		holds[line], holds[fact.implies] = true, true
	}
	for _, line := range recorded {
		if known[line] = true; !holds[line] {
			breaks = append(breaks, "gone or changed: "+line)
		}
	}
	for _, line := range slices.Sorted(maps.Keys(f)) {
		switch owner := f[line].burdens; {
		case known[line]:
		case known[owner] || known[f[owner].implies]:
			breaks = append(breaks, "newly demanded:  "+line)
		default:
			added = append(added, line)
		}
	}
	return breaks, added
}

// check holds the facts against a file. Nothing here ever removes a line from it.
func (f facts) check(t *testing.T, file string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	switch breaks, added := f.compare(recorded); {
	case len(breaks) > 0:
		t.Errorf("this breaks what compat/%s promises; keep the old, and add the new beside it:\n%s", file, strings.Join(breaks, "\n"))
	case len(added) > 0 && !*update:
		t.Errorf("compat/%s lacks these; if they are to be kept for good, run: go test ./compat -update\n%s", file, strings.Join(added, "\n"))
	case len(added) > 0:
		lines := slices.Sorted(slices.Values(append(recorded, added...)))
		if err := os.WriteFile(file, []byte(strings.Join(lines, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestABreakIsToldFromAnAddition(t *testing.T) {
	recorded := []string{"route", "in a", "in b required", "out c", "out d optional"}
	for name, c := range map[string]struct {
		change        func(facts)
		breaks, added int
	}{
		"nothing":                    {func(facts) {}, 0, 0},
		"a route goes":               {func(f facts) { delete(f, "route") }, 1, 0},
		"a new optional input":       {func(f facts) { f.input("route", "in e", false) }, 0, 1},
		"a new required input":       {func(f facts) { f.input("route", "in e", true) }, 1, 0},
		"a new route requires one":   {func(f facts) { f.input(f.add("other"), "in e", true) }, 0, 2},
		"an input becomes required":  {func(f facts) { delete(f, "in a"); f.input("route", "in a", true) }, 2, 0},
		"an input becomes optional":  {func(f facts) { delete(f, "in b required"); f.input("route", "in b", false) }, 0, 1},
		"an output becomes optional": {func(f facts) { delete(f, "out c"); f.output("out c", true) }, 1, 1},
		"an output becomes certain":  {func(f facts) { delete(f, "out d optional"); f.output("out d", false) }, 0, 1},
	} {
		f := facts{}
		f.input(f.add("route"), "in a", false)
		f.input("route", "in b", true)
		f.output("out c", false)
		f.output("out d", true)
		c.change(f)
		if breaks, added := f.compare(recorded); len(breaks) != c.breaks || len(added) != c.added {
			t.Errorf("%s: breaks %q, added %q", name, breaks, added)
		}
	}
}

// must ends the tests if a step that only gathers facts fails.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
