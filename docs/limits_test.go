// Package docs tests the manual against the source, and generates the tables of limits.md.
//
// A constant in a limits.go gets a row by ending its doc comment with one line:
//
//	// Limit: rows in a table.
//	// Limit (bytes): a reported text. Past it: cut off.
//
// The first form means that more is refused. To rewrite the page, run: go test ./docs -update
package docs

import (
	"cmp"
	"flag"
	"fmt"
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

var update = flag.Bool("update", false, "rewrite the tables of limits.md")

const generatedMark = "<!-- The rest is generated from each limits.go by: go test ./docs -update -->\n"

// sections are the page's tables. A limit goes under the first whose pattern matches its file.
var sections = []struct{ title, files string }{
	{"Memory and the gate", "internal/(gate|tiers)/"},
	{"Importing", "internal/text/"},
	{"Models, reviewers and wrapped servers", "internal/extern/"},
	{"The API, hosts and the home", "internal/(serve|peer)/"},
	{"The network", "internal/community/(mesh|rangeset)/"},
	{"The community", "(endorse|quorum|internal/community)/"},
	{"The simulator", "(sim|internal/research)/"},
}

// tuning lists the constants that are named like limits, but that no input can run into.
var tuning = strings.Fields(`
	api.maxErrorBody attach.maxIdleConnections attach.maxLoan member.maxBeatInterval member.maxQueries
	console.maxDrawn console.maxSources console.maxVoters endorse.MaxTime external.maxAnswers
	passage.maxSectionLines importer.maxTitleRows kv.maxSublevels lab.maxInjection lab.maxPoll
	llm.maxBytesPerToken mesh.maxBackoff mesh.maxReason mesh.maxRelayed mesh.maxStoring node.maxStandstill
	rangeset.MaxAnswer rangeset.maxChanged rangeset.maxDigits shared.maxJournal shared.maxSkew shared.maxStale
	verdicts.maxProblems visible.maxDiffCells visible.maxStackedMarks wrap.maxRestartPause
	zip215.maxBatch`)

var (
	limitName = regexp.MustCompile(`^[mM]ax[A-Z]`)
	limitLine = regexp.MustCompile(`(?m)^Limit( \(bytes\))?: (.+?)\.(?: Past it: (.+)\.)?$`)
)

// A declaration is a constant or variable, named as package.name.
type declaration struct {
	name, file, doc string
	value           ast.Expr
}

type source []declaration

// readSource returns all that the limits.go files declare, and whatever else is named like a limit.
func readSource(t *testing.T) (s source) {
	for _, path := range filesEndingIn(t, ".go") {
		if strings.HasSuffix(path, "_test.go") || filepath.Base(path) == "settings.go" {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		var outer *ast.CommentGroup // where the comment is when the declaration has no brackets
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.GenDecl:
				outer = n.Doc
			case *ast.ValueSpec:
				if len(n.Values) == 1 && (filepath.Base(path) == "limits.go" || limitName.MatchString(n.Names[0].Name)) {
					s = append(s, declaration{file.Name.Name + "." + n.Names[0].Name, filepath.ToSlash(path), cmp.Or(n.Doc, outer).Text(), n.Values[0]})
				}
			}
		}
	}
	return s
}

var durations = map[string]time.Duration{
	"time.Millisecond": time.Millisecond, "time.Second": time.Second, "time.Minute": time.Minute, "time.Hour": time.Hour,
}

// eval does the arithmetic of an expression in package pkg, and reports whether the result is a duration.
func (s source) eval(pkg string, e ast.Expr) (value constant.Value, isDuration bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		return constant.MakeFromLiteral(e.Value, e.Kind, 0), false
	case *ast.SelectorExpr:
		return s.eval(fmt.Sprint(e.X), e.Sel)
	case *ast.Ident:
		if d, ok := durations[pkg+"."+e.Name]; ok {
			return constant.MakeInt64(int64(d)), true
		}
		if i := slices.IndexFunc(s, func(d declaration) bool { return d.name == pkg+"."+e.Name }); i >= 0 {
			return s.eval(pkg, s[i].value)
		}
	case *ast.BinaryExpr:
		x, xIsDuration := s.eval(pkg, e.X)
		y, yIsDuration := s.eval(pkg, e.Y)
		if bits, ok := constant.Uint64Val(constant.ToInt(y)); ok && e.Op == token.SHL {
			return constant.Shift(x, e.Op, uint(bits)), false
		}
		return constant.BinaryOp(x, e.Op, y), xIsDuration || yIsDuration
	}
	return constant.MakeUnknown(), false
}

type unit struct {
	size      int64
	one, many string
}

var (
	byteUnits = []unit{{1 << 20, "MiB", "MiB"}, {1 << 10, "KiB", "KiB"}, {1, "byte", "bytes"}}
	timeUnits = []unit{
		{int64(24 * time.Hour), "day", "days"}, {int64(time.Hour), "hour", "hours"}, {int64(time.Minute), "minute", "minutes"},
		{int64(time.Second), "s", "s"}, {int64(time.Millisecond), "ms", "ms"},
	}
)

// figure spells a value in the largest unit that divides it. The only struct among the limits is a quota.
func (s source) figure(t *testing.T, d declaration, e ast.Expr, units []unit) string {
	if quota, ok := e.(*ast.CompositeLit); ok {
		field := func(i int) string { return s.figure(t, d, quota.Elts[i].(*ast.KeyValueExpr).Value, nil) }
		return field(0) + ", then " + field(1) + " a second"
	}
	pkg, _, _ := strings.Cut(d.name, ".")
	value, isDuration := s.eval(pkg, e)
	if value.Kind() == constant.Unknown {
		t.Fatalf("%s is more than arithmetic on other limits", d.name)
	}
	n, whole := constant.Int64Val(constant.ToInt(value))
	if !whole {
		return value.String()
	}
	if isDuration {
		units = timeUnits
	}
	for _, u := range units {
		if n == u.size {
			return "1 " + u.one
		} else if n%u.size == 0 {
			return withCommas(n/u.size) + " " + u.many
		}
	}
	return withCommas(n)
}

func withCommas(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", withCommas(n/1000), n%1000)
}

// tables renders every limit once. Constants with the same line and the same value share a row.
func (s source) tables(t *testing.T) string {
	var page strings.Builder
	placed := map[string]bool{}
	for _, section := range sections {
		fmt.Fprintf(&page, "\n## %s\n\n| what | limit | past it |\n| --- | --- | --- |\n", section.title)
		files := regexp.MustCompile(`^\.\./` + section.files)
		for _, d := range s {
			line := limitLine.FindStringSubmatch(d.doc)
			if line == nil || placed[d.name] || !files.MatchString(d.file) {
				continue
			}
			placed[d.name] = true
			var units []unit
			if line[1] != "" {
				units = byteUnits
			}
			row := fmt.Sprintf("| %s | %s | %s |\n", line[2], s.figure(t, d, d.value, units), cmp.Or(line[3], "refused"))
			if !strings.Contains(page.String(), row) {
				page.WriteString(row)
			}
		}
	}
	for _, d := range s {
		if limitLine.MatchString(d.doc) && !placed[d.name] {
			t.Errorf("%s (%s) is under none of the sections", d.name, d.file)
		}
	}
	return page.String()
}

func TestThePageOfLimitsIsUpToDate(t *testing.T) {
	page, err := os.ReadFile("limits.md")
	if err != nil {
		t.Fatal(err)
	}
	intro, tables, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), generatedMark)
	if want := readSource(t).tables(t); *update {
		if err := os.WriteFile("limits.md", []byte(intro+generatedMark+want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if tables != want {
		t.Error("limits.md is stale; run: go test ./docs -update")
	}
}

func TestEveryLimitHasARow(t *testing.T) {
	s := readSource(t)
	for _, d := range s {
		if _, name, _ := strings.Cut(d.name, "."); !limitName.MatchString(name) {
			continue
		}
		if filepath.Base(d.file) != "limits.go" {
			t.Errorf("%s is in %s; move it to its package's limits.go", d.name, d.file)
		} else if !limitLine.MatchString(d.doc) && !slices.Contains(tuning, d.name) {
			t.Errorf(`%s (%s) needs a line "// Limit: WHAT. Past it: RESULT." or, if no input can run into it, a place in tuning`, d.name, d.file)
		}
	}
	for _, name := range tuning {
		if !slices.ContainsFunc(s, func(d declaration) bool { return d.name == name }) {
			t.Errorf("%s is gone; take it out of tuning", name)
		}
	}
}
