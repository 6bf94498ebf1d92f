// Package lazy puts off compiling a regular expression until it is used. The program has over
// a hundred, and a host's hook starts it for every prompt and every call of a tool.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// Pattern has the methods of a [regexp.Regexp], and is as safe for concurrent use.
type Pattern struct{ compiled func() *regexp.Regexp }

// Regexp stands in for [regexp.MustCompile] in a package's variable.
func Regexp(expr string) Pattern {
	return of(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// Longest is Regexp for a pattern that prefers the longest match.
func Longest(expr string) Pattern {
	return of(func() *regexp.Regexp {
		re := regexp.MustCompile(expr)
		re.Longest()
		return re
	})
}

func of(compile func() *regexp.Regexp) Pattern {
	p := Pattern{sync.OnceValue(compile)}
	if testing.Testing() {
		p.compiled() // a mistake shows even if no test reaches the pattern
	}
	return p
}

// MatchString is [regexp.Regexp.MatchString].
func (p Pattern) MatchString(s string) bool { return p.compiled().MatchString(s) }

// Match is [regexp.Regexp.Match].
func (p Pattern) Match(b []byte) bool { return p.compiled().Match(b) }

// Find is [regexp.Regexp.Find].
func (p Pattern) Find(b []byte) []byte { return p.compiled().Find(b) }

// FindString is [regexp.Regexp.FindString].
func (p Pattern) FindString(s string) string { return p.compiled().FindString(s) }

// FindIndex is [regexp.Regexp.FindIndex].
func (p Pattern) FindIndex(b []byte) []int { return p.compiled().FindIndex(b) }

// FindStringIndex is [regexp.Regexp.FindStringIndex].
func (p Pattern) FindStringIndex(s string) []int { return p.compiled().FindStringIndex(s) }

// FindSubmatch is [regexp.Regexp.FindSubmatch].
func (p Pattern) FindSubmatch(b []byte) [][]byte { return p.compiled().FindSubmatch(b) }

// FindStringSubmatch is [regexp.Regexp.FindStringSubmatch].
func (p Pattern) FindStringSubmatch(s string) []string { return p.compiled().FindStringSubmatch(s) }

// FindStringSubmatchIndex is [regexp.Regexp.FindStringSubmatchIndex].
func (p Pattern) FindStringSubmatchIndex(s string) []int {
	return p.compiled().FindStringSubmatchIndex(s)
}

// FindAll is [regexp.Regexp.FindAll].
func (p Pattern) FindAll(b []byte, n int) [][]byte { return p.compiled().FindAll(b, n) }

// FindAllIndex is [regexp.Regexp.FindAllIndex].
func (p Pattern) FindAllIndex(b []byte, n int) [][]int { return p.compiled().FindAllIndex(b, n) }

// FindAllString is [regexp.Regexp.FindAllString].
func (p Pattern) FindAllString(s string, n int) []string { return p.compiled().FindAllString(s, n) }

// FindAllStringIndex is [regexp.Regexp.FindAllStringIndex].
func (p Pattern) FindAllStringIndex(s string, n int) [][]int {
	return p.compiled().FindAllStringIndex(s, n)
}

// FindAllStringSubmatch is [regexp.Regexp.FindAllStringSubmatch].
func (p Pattern) FindAllStringSubmatch(s string, n int) [][]string {
	return p.compiled().FindAllStringSubmatch(s, n)
}

// FindAllStringSubmatchIndex is [regexp.Regexp.FindAllStringSubmatchIndex].
func (p Pattern) FindAllStringSubmatchIndex(s string, n int) [][]int {
	return p.compiled().FindAllStringSubmatchIndex(s, n)
}

// ReplaceAll is [regexp.Regexp.ReplaceAll].
func (p Pattern) ReplaceAll(b, with []byte) []byte { return p.compiled().ReplaceAll(b, with) }

// ReplaceAllString is [regexp.Regexp.ReplaceAllString].
func (p Pattern) ReplaceAllString(s, with string) string {
	return p.compiled().ReplaceAllString(s, with)
}

// ReplaceAllLiteralString is [regexp.Regexp.ReplaceAllLiteralString].
func (p Pattern) ReplaceAllLiteralString(s, with string) string {
	return p.compiled().ReplaceAllLiteralString(s, with)
}

// ReplaceAllStringFunc is [regexp.Regexp.ReplaceAllStringFunc].
func (p Pattern) ReplaceAllStringFunc(s string, with func(string) string) string {
	return p.compiled().ReplaceAllStringFunc(s, with)
}

// Split is [regexp.Regexp.Split].
func (p Pattern) Split(s string, n int) []string { return p.compiled().Split(s, n) }

// String is [regexp.Regexp.String].
func (p Pattern) String() string { return p.compiled().String() }
