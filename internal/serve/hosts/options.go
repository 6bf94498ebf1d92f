package hosts

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Options say what to set up, and where.
type Options struct {
	// Project is the folder whose files change. If it is empty, those under UserHome do.
	Project, UserHome string
	// Program is how the host is to start peer, and Flags follow its subcommand.
	Program string
	Flags   []string
	// NoHooks leaves the hooks out, and removes any that were set up before.
	NoHooks bool
	// Requests makes each prompt that the user types a request. Files that are shared
	// need RequestsFor too, which is the one peer whose owner said so.
	Requests    bool
	RequestsFor string
	// Undo removes all that was set up.
	Undo bool

	joins bool // the hooks announce each call
}

// check refuses what some host would expand, or some shell would not pass on.
func (o Options) check() error {
	for _, word := range append([]string{o.Program}, o.Flags...) {
		if strings.ContainsAny(word, "$`\"") || strings.ContainsFunc(word, unicode.IsControl) || !utf8.ValidString(word) ||
			runtime.GOOS == "windows" && strings.Contains(word, "%") {
			return fmt.Errorf("%q has a character that a host would not pass on as it is; choose a plainer path", word)
		}
	}
	return nil
}

func (o Options) serverArgs() []string { return append([]string{"mcp"}, o.Flags...) }

// hookCommand is a line for the host's shell.
func (o Options) hookCommand() string {
	program := quote(o.Program)
	if runtime.GOOS == "windows" && strings.HasPrefix(program, `"`) {
		program = filepath.Base(o.Program) // cmd, PowerShell and bash agree on no way to quote it
	}
	words := []string{program, "hook"}
	for _, flag := range o.Flags {
		words = append(words, quote(flag))
	}
	if o.joins {
		words = append(words, "--join")
	}
	if o.Requests {
		words = append(words, "--prompts-as-requests", "--timeout", requestPatience.String())
	}
	if o.RequestsFor != "" {
		words = append(words, "--only-for", quote(o.RequestsFor))
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w/.:-]+$`)

func quote(word string) string {
	switch word = filepath.ToSlash(word); {
	case plainWord.MatchString(word):
		return word
	case runtime.GOOS == "windows":
		return `"` + word + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

const quotedWord = `(?:[\w/.:=-]|'[^']*'|\\'|"[^"]*")+`

var hookLine = regexp.MustCompile(`^(` + quotedWord + `) hook(?: --` + quotedWord + `(?: ` + quotedWord + `)?)*$`)

// isHook reports whether a command is "peer hook" and nothing more, wherever peer was then.
func (o Options) isHook(command string) bool {
	parts := hookLine.FindStringSubmatch(command)
	if parts == nil {
		return false
	}
	name := filepath.Base(strings.Trim(parts[1], `'"`))
	return command == o.hookCommand() || name == filepath.Base(o.Program) || strings.TrimSuffix(name, ".exe") == "peer"
}
