package tie

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	traces    = flag.Int("traces", 40, "how many random traces to compare with the model, each with 500 counts; two fifths as many more are about tasks")
	firstSeed = flag.Uint64("seed", 1000, "the seed of the first random trace")
	update    = flag.Bool("update", false, "have the model write the stored traces again")
)

const (
	arrow        = " => "
	storedTraces = 20
	storedCounts = 1000
)

var buildModel = sync.OnceValues(func() ([]byte, error) {
	build := exec.Command("lake", "build", "model")
	build.Dir = ".."
	return build.CombinedOutput()
})

func needModel(t *testing.T) {
	if _, err := exec.LookPath("lake"); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal("CI must have Lean: lake is not on the PATH")
		}
		t.Skip("needs Lean: lake is not on the PATH")
	}
	if output, err := buildModel(); err != nil {
		t.Fatalf("lake build model: %v\n%s", err, output)
	}
}

func stepOf(line string) string {
	step, _, _ := strings.Cut(line, arrow)
	return step
}

func linesOf(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
}

// askModel gives the model a trace's steps alone, and returns them with the model's results.
func askModel(t *testing.T, trace []string) []string {
	model := exec.CommandContext(t.Context(), filepath.Join("..", ".lake", "build", "bin", "model"))
	model.Stdin, model.Stderr = strings.NewReader(strings.Join(each(trace, stepOf), "\n")+"\n"), t.Output()
	output, err := model.Output()
	lines := linesOf(output)
	if err != nil || len(lines) != len(trace) {
		t.Fatalf("the model answered %d steps of %d: %v", len(lines), len(trace), err)
	}
	return lines
}

// load returns a stored file of traces. With -update, the model first writes it from the given steps.
func load(t *testing.T, name string, steps func() []string) []string {
	if *update {
		needModel(t)
		if err := os.WriteFile(filepath.Join("testdata", name), []byte(strings.Join(askModel(t, steps()), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return read(name)
}

func read(name string) []string { return linesOf(must(os.ReadFile(filepath.Join("testdata", name)))) }

func TestStoredTracesAreTheModelsOwn(t *testing.T) {
	if needModel(t); *update {
		t.Skip("they are being written")
	}
	for _, name := range []string{"gate.trace", "limits.trace", "tasks.trace", "quorum.trace"} {
		stored := read(name)
		compare(t, name+" (run with -update if the model has changed)", stored, askModel(t, stored))
	}
}

func firstDifference(a, b []string) (i int) {
	for i < len(a) && a[i] == b[i] {
		i++
	}
	return i
}

// compare shows the trace up to the first step whose results differ.
func compare(t *testing.T, what string, got, model []string) {
	t.Helper()
	if i := firstDifference(got, model); i < len(got) {
		t.Fatalf("%s differs from the model:\n%s\ngot:   %s\nmodel: %s", what, strings.Join(got[max(0, i-stepsPerTrace):i], "\n"), got[i], model[i])
	}
}

// coverage counts how often each operation had each outcome.
type coverage map[string]int

func (c coverage) report(t *testing.T, wanted []string) {
	t.Log("reached:\n" + strings.Join(each(slices.Sorted(maps.Keys(c)), func(outcome string) string {
		return fmt.Sprintf("%7d  %s", c[outcome], outcome)
	}), "\n"))
	for _, outcome := range wanted {
		if c[outcome] == 0 {
			t.Errorf("no step reached %q", outcome)
		}
	}
}
