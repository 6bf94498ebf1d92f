package hosts

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/witan/witan/tiers"
)

// ForAnotherScope reports whether an event comes from a project whose own hooks report
// to a scope other than this one. A host runs the user's hooks beside a project's, but
// only the project's server, so they would carry its requests and files to other projects.
func ForAnotherScope(input []byte, scope tiers.Scope) bool {
	e, err := parse(input)
	if err != nil {
		return false
	}
	dir, err := filepath.Abs(e.Dir) // with none, the hook's own
	user, _ := os.UserHomeDir()
	for ; err == nil && dir != user && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if commands := projectHooks(dir); len(commands) > 0 {
			return !slices.ContainsFunc(commands, func(command string) bool {
				return gives(command, "namespace", scope.Namespace) && gives(command, "subject", scope.Subject)
			})
		}
	}
	return false
}

// projectHooks returns the "peer hook" commands that are set up in a folder, for any host.
func projectHooks(dir string) (commands []string) {
	program, _ := os.Executable()
	for _, host := range All {
		file := host.layout(Options{Project: dir, Program: program}).hooks
		text, _ := (&Change{real: file.path}).read() // what cannot be read sets up nothing
		d, err := newDocument(text)
		if err != nil || text == "" {
			continue
		}
		hooks := file.edit.(jsonHooks)
		if list, missing, err := d.find('[', "hooks", hooks.events[0]); err == nil && missing == nil && hooks.ours(list) != nil {
			commands = append(commands, hooks.ours(list).member("command").Value.Value.(hujson.Literal).String())
		}
	}
	return commands
}

// gives reports whether a command gives a flag this value, which is "" if it leaves the flag out.
func gives(command, flag, value string) bool {
	given := regexp.MustCompile(` --` + flag + `[= ](` + quotedWord + `)`).FindStringSubmatch(command)
	if given == nil {
		return value == ""
	}
	return slices.Contains([]string{quote(value), "'" + value + "'", `"` + value + `"`}, given[1])
}
