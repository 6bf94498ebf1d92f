package hosts

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/witan/witan/internal/lazy"
)

// Options say what to set up, and where.
type Options struct {
	// Project is the folder whose files change. If it is empty, those under UserHome do.
	Project, UserHome string
	// Program is how the host is to start peer.
	Program string
	Place
	// UsualHome is the home of a server that names none.
	UsualHome string
	// NoHooks leaves the hooks out, and removes any that were set up before.
	NoHooks bool
	// Requests makes each prompt that the user types a request. Files that are shared
	// need RequestsFor too, which is the one peer whose owner said so.
	Requests    bool
	RequestsFor string
	// Undo removes all that was set up.
	Undo bool

	server string // its name among the host's
	allows bool   // the hooks allow the memory tools
}

// check refuses what some host would expand, or some shell would not pass on.
func (o Options) check() error {
	for _, word := range append([]string{o.Program}, o.flags()...) {
		if strings.ContainsAny(word, "$`\"") || strings.ContainsFunc(word, unicode.IsControl) || !utf8.ValidString(word) ||
			runtime.GOOS == "windows" && strings.Contains(word, "%") {
			return fmt.Errorf("%q has a character that a host would not pass on as it is; choose a plainer path", word)
		}
	}
	return nil
}

func (o Options) serverArgs() []string { return append([]string{"mcp"}, o.flags()...) }

func (o Options) hookArgs() []string {
	args := append([]string{"hook"}, o.flags()...)
	if o.server != FirstServer {
		args = append(args, "--server", o.server)
	}
	if args = append(args, "--join"); o.allows {
		args = append(args, "--allow")
	}
	if o.Requests {
		args = append(args, "--prompts-as-requests", "--timeout", requestPatience.String())
	}
	if o.RequestsFor != "" {
		args = append(args, "--only-for", o.RequestsFor)
	}
	return args
}

// hookCommand is a line for the host's shell.
func (o Options) hookCommand() string {
	program := Quote(o.Program)
	if runtime.GOOS == "windows" && strings.HasPrefix(program, `"`) {
		program = filepath.Base(o.Program) // cmd, PowerShell and bash agree on no way to quote it
	}
	words := []string{program}
	for _, arg := range o.hookArgs() {
		words = append(words, Quote(arg))
	}
	return strings.Join(words, " ")
}

var plainWord = lazy.Regexp(`^[\w/.:-]+$`)

// Quote makes a word one for the shell.
func Quote(word string) string {
	switch word = filepath.ToSlash(word); {
	case plainWord.MatchString(word):
		return word
	case runtime.GOOS == "windows":
		return `"` + word + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

const quotedWord = `(?:[\w/.:=-]|'[^']*'|\\'|"[^"]*")+`

var (
	hookLine   = lazy.Regexp(`^(` + quotedWord + `) hook(?: --` + quotedWord + `(?: ` + quotedWord + `)?)*$`)
	hookServer = lazy.Regexp(` --server[ =](\w+)( |$)`)
)

// isHook reports whether a command is this server's "peer hook" and nothing more, wherever peer was then.
func (o Options) isHook(command string) bool {
	parts, server := hookLine.FindStringSubmatch(command), FirstServer
	if named := hookServer.FindStringSubmatch(command); named != nil {
		server = named[1]
	}
	if command == o.hookCommand() {
		return true
	} else if parts == nil || server != o.server {
		return false
	}
	name := filepath.Base(strings.Trim(parts[1], `'"`))
	return name == filepath.Base(o.Program) || strings.TrimSuffix(name, ".exe") == "peer"
}
