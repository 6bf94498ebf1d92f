// Package docs tests the manual against the source.
package docs

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// tuning lists the constants that are named like limits, but that no input can run into.
var tuning = strings.Fields(`
	api.maxErrorBody attach.maxIdleConnections member.maxBeatInterval member.maxQueries member.maxQuiet
	console.maxDrawn console.maxSources console.maxVoters endorse.MaxTime external.maxAnswers
	importer.maxSectionLines importer.maxTitleRows kv.maxLogAtClose kv.maxSublevels lab.maxInjection lab.maxPoll
	llm.maxBytesPerToken mesh.maxBackoff mesh.maxReason mesh.maxRelayed mesh.maxStoring node.maxStandstill
	rangeset.MaxAnswer rangeset.maxChanged rangeset.maxDigits shared.maxJournal shared.maxSkew shared.maxStale
	textfile.maxAccentRun verdicts.maxProblems visible.maxDiffCells visible.maxStackedMarks wrap.maxRestartPause
	zip215.maxBatch zip215.maxCachedKeys`)

// A source holds the declaration of each constant and variable, by package.name.
// The fields of a struct literal are there as package.name.Field.
type source map[string]ast.Expr

var limitName = regexp.MustCompile(`^[mM]ax[A-Z]`)

// readSource also returns the names that look like limits, and the file of each.
func readSource(t *testing.T) (source, map[string]string) {
	declared, limits := source{}, map[string]string{}
	for _, path := range filesEndingIn(t, ".go") {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || len(spec.Values) != 1 {
				continue
			}
			name := file.Name.Name + "." + spec.Names[0].Name
			declared.add(name, spec.Values[0])
			if limitName.MatchString(spec.Names[0].Name) && filepath.Base(path) != "settings.go" {
				limits[name] = path
			}
		}
	}
	return declared, limits
}

func (s source) add(name string, e ast.Expr) {
	s[name] = e
	if literal, ok := e.(*ast.CompositeLit); ok {
		for _, element := range literal.Elts {
			if field, ok := element.(*ast.KeyValueExpr); ok {
				if key, ok := field.Key.(*ast.Ident); ok {
					s[name+"."+key.Name] = field.Value
				}
			}
		}
	}
}

var units = map[string]float64{
	"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "ms": float64(time.Millisecond), "s": float64(time.Second),
	"minute": float64(time.Minute), "hour": float64(time.Hour), "day": float64(24 * time.Hour),
}

var durations = map[string]time.Duration{
	"time.Millisecond": time.Millisecond, "time.Second": time.Second, "time.Minute": time.Minute, "time.Hour": time.Hour,
}

// value is unknown for a name that is not there, or is more than arithmetic.
func (s source) value(name string) constant.Value {
	if d, ok := durations[name]; ok {
		return constant.MakeInt64(int64(d))
	}
	pkg, _, _ := strings.Cut(name, ".")
	var eval func(ast.Expr) constant.Value
	eval = func(e ast.Expr) constant.Value {
		switch e := ast.Unparen(e).(type) {
		case *ast.BasicLit:
			return constant.MakeFromLiteral(e.Value, e.Kind, 0)
		case *ast.Ident:
			return s.value(pkg + "." + e.Name)
		case *ast.SelectorExpr:
			return s.value(e.X.(*ast.Ident).Name + "." + e.Sel.Name)
		case *ast.BinaryExpr:
			if bits, ok := constant.Uint64Val(constant.ToInt(eval(e.Y))); ok && e.Op == token.SHL {
				return constant.Shift(eval(e.X), e.Op, uint(bits))
			}
			return constant.BinaryOp(eval(e.X), e.Op, eval(e.Y))
		}
		return constant.MakeUnknown()
	}
	return eval(s[name])
}

var (
	// A cell ends in a comment that names its constants. A name with no package has the one before it.
	cell   = regexp.MustCompile(`\|([^|]*)<!-- (.*?) -->`)
	figure = regexp.MustCompile(`(\d+(?:,\d{3})*(?:\.\d+)?)(?: (KiB|MiB|ms|s|minute|hour|day)s?\b)?`)
)

func TestTheTableOfLimitsAgreesWithTheCode(t *testing.T) {
	page, err := os.ReadFile("limits.md")
	if err != nil {
		t.Fatal(err)
	}
	declared, limits := readSource(t)
	listed := slices.Clone(tuning)
	for _, c := range cell.FindAllStringSubmatch(string(page), -1) {
		var figures []float64
		for _, f := range figure.FindAllStringSubmatch(c[1], -1) {
			number, _ := strconv.ParseFloat(strings.ReplaceAll(f[1], ",", ""), 64)
			figures = append(figures, number*units[f[2]])
		}
		pkg, at := "", 0
		for name := range strings.FieldsSeq(c[2]) {
			if declared[name] == nil {
				name = pkg + "." + name
			}
			pkg, _, _ = strings.Cut(name, ".")
			listed = append(listed, name)
			// The names come in the order of the figures, and several may share one.
			value, _ := constant.Float64Val(declared.value(name))
			if next := slices.Index(figures[at:], value); next >= 0 && next <= 1 {
				at += next
			} else {
				t.Errorf("%s is %s, but limits.md says %q", name, declared.value(name), strings.TrimSpace(c[1]))
			}
		}
	}
	for name, file := range limits {
		if !slices.Contains(listed, name) {
			t.Errorf("%s (%s) needs a row in limits.md or, if no input can run into it, a place in tuning", name, file)
		} else if filepath.Base(file) != "limits.go" {
			t.Errorf("%s is in %s; move it to its package's limits.go", name, file)
		}
	}
	for _, name := range tuning {
		if limits[name] == "" {
			t.Errorf("%s is gone; take it out of tuning", name)
		}
	}
}
