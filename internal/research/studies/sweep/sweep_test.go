package sweep

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/witan/witan/internal/research/studies/setup"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func request(seed string, vary ...string) Request {
	r := Request{Fixed: setup.Settings{"strategy": "patient", "members": "9", "trials": "300", "seed": seed}, Reviewers: setup.Typical, Version: "v1"}
	for _, text := range vary {
		r.Axes = append(r.Axes, must(ParseAxis(text)))
	}
	return r
}

func plan(seed string) *Plan { return must(NewPlan(request(seed, "quorum=2..4", "catch=0.6,0.9"))) }

// sweep runs a shard into a folder, and returns the file and how many points it had to measure.
func sweep(t *testing.T, p *Plan, out string, shard Shard) (path string, measured int) {
	t.Helper()
	path = Path(out, shard)
	j := must(p.Open(path, shard))
	defer j.Close()
	if err := p.Run(t.Context(), shard, j.Rows, func(row Row, _, _ int) error { measured++; return j.Add(row) }); err != nil {
		t.Fatal(err)
	}
	return path, measured
}

func TestMergedShardsEqualOneRun(t *testing.T) {
	path, _ := sweep(t, plan("1"), t.TempDir(), Shard{})
	whole := must(os.ReadFile(path))
	for _, first := range []int{0, 1} { // schedulers count from either
		dir := t.TempDir()
		for i := range 4 {
			if _, err := Merge([]string{dir}); err == nil {
				t.Errorf("%d of 4 shards merged", i)
			}
			sweep(t, plan("1"), dir, must(ParseShard(fmt.Sprintf("%d/4", first+i))))
		}
		merged := must(Merge([]string{dir}))
		if !bytes.Equal(Encode(true, merged...), whole) || !bytes.Equal(Plot(merged).SVG(), Plot(must(Merge([]string{path}))).SVG()) {
			t.Errorf("counting from %d:\n%s\nwant\n%s", first, Encode(true, merged...), whole)
		}
	}
}

func TestASweepResumesWhereverItWasCut(t *testing.T) {
	dir := t.TempDir()
	path, _ := sweep(t, plan("1"), dir, Shard{})
	whole := must(os.ReadFile(path))
	for cut := len(whole); cut >= 0; cut -= 197 {
		if err := os.Truncate(path, int64(cut)); err != nil {
			t.Fatal(err)
		}
		kept := max(0, bytes.Count(whole[:cut], []byte("\n"))-1)
		if _, measured := sweep(t, plan("1"), dir, Shard{}); measured != 6-kept || !bytes.Equal(must(os.ReadFile(path)), whole) {
			t.Fatalf("cut at %d with %d rows: measured %d", cut, kept, measured)
		}
	}
}

func TestOtherFilesAreNeitherOverwrittenNorMixedIn(t *testing.T) {
	dir := t.TempDir()
	first, _ := sweep(t, plan("1"), dir, Shard{0, 2})
	notes := filepath.Join(dir, "notes.csv")
	if err := os.WriteFile(notes, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{first, notes} {
		before := must(os.ReadFile(path))
		if _, err := plan("2").Open(path, Shard{0, 2}); err == nil || !bytes.Equal(before, must(os.ReadFile(path))) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if err := Save(notes, []Row{{}}); err == nil {
		t.Error("a merge overwrote a file")
	}
	sweep(t, plan("2"), dir, Shard{1, 2})
	if _, err := Merge([]string{dir}); err == nil || !strings.Contains(err.Error(), "another sweep") {
		t.Error(err)
	}
	defer must(plan("1").Open(first, Shard{0, 2})).Close()
	if _, err := plan("1").Open(first, Shard{0, 2}); err == nil {
		t.Error("two sweeps write one file")
	}
}

func TestAnImpossiblePointIsRefusedBeforeAnyWork(t *testing.T) {
	r := request("1", "quorum=3,1")
	if _, err := NewPlan(r); err == nil || !strings.Contains(err.Error(), "at quorum 1") {
		t.Error(err)
	}
	if r.SkipImpossible = true; must(NewPlan(r)).Skipped != 1 {
		t.Error("it was not skipped")
	}
}

func TestASettingThatWouldChangeNoRowIsRefused(t *testing.T) {
	for vary, want := range map[string]string{"reach=1..3": "reach needs an attacker", "seed=1,2": "seed needs something to sample"} {
		r := request("1", vary)
		if r.Fixed = nil; !strings.Contains(fmt.Sprint(NewPlan(r)), want) {
			t.Errorf("%s was not refused with %q", vary, want)
		}
	}
}

func TestAWorkloadCanBeSwept(t *testing.T) {
	r := request("1", "overlap=0,2")
	r.Fixed = setup.Settings{"members": "30", "items": "40", "poison": "0", "trials": "20"}
	path, _ := sweep(t, must(NewPlan(r)), t.TempDir(), Shard{})
	rows := must(Merge([]string{path}))
	c := Plot(rows)
	shared, alone := c.Series[0].Points, c.Series[1].Points
	if c.Y.Log || shared[1].Y/alone[1].Y >= shared[0].Y/alone[0].Y || shared[0].Y >= alone[0].Y {
		t.Errorf("more overlap should save more: %+v", c)
	}
	if row := rows[1]; row["overlap"] != "2" || row["tasks"] != "8" || row["seed"] != "1" || row["poison_promoted"] != "" || row["benign_promoted"] == "" {
		t.Errorf("%v", row)
	}
}

func TestValuesAreListsAndRanges(t *testing.T) {
	for text, want := range map[string]string{
		"quorum=3..5,9":            "[3 4 5 9]",
		"false_reject=0.1:0.3:0.1": "[0.1 0.2 0.3]",
		"strategy=blast, exec:a:b": "[blast exec:a:b]",
		"quorum":                   "write NAME=VALUES",
		"colour=1":                 `cannot vary "colour"`,
		"quorum=3,":                "empty value",
		"quorum=5..3":              "must rise",
		"quorum=1..1e12":           "at most",
		"catch=0.1..0.9":           "needs a step",
	} {
		if a, err := ParseAxis(text); !strings.Contains(fmt.Sprint(a.Values, err), want) {
			t.Errorf("%s: %v, %v, want %s", text, a, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("catch=0.5..0.9:0.1")
	f.Add(string(Encode(true, Row{"point": "0", "points": "1"})))
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := ParseAxis(text); err == nil && (len(a.Values) == 0 || len(a.Values) > maxPoints) {
			t.Fatalf("%d values", len(a.Values))
		}
		if rows, _, err := decode([]byte(text)); err == nil && rows != nil {
			Plot(rows).SVG()
		}
	})
}
