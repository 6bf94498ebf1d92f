package hosts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/witan/witan/internal/lazy"
)

// A Place is the memory that a server or a hook works with.
type Place struct {
	// Home is empty for the usual one.
	Home               string
	Namespace, Subject string
	// ByProject takes the namespace from the repository that the agent works in.
	ByProject bool
}

func (p Place) flags() (flags []string) {
	for _, flag := range [][]string{{"--home", p.Home}, {"--namespace", p.Namespace}, {"--subject", p.Subject}} {
		if flag[1] != "" {
			flags = append(flags, flag...)
		}
	}
	if p.ByProject {
		flags = append(flags, "--by-project")
	}
	return flags
}

// placeOf reads the arguments of "peer mcp".
func placeOf(args []string) (p Place) {
	fields := map[string]*string{"--home": &p.Home, "--namespace": &p.Namespace, "--subject": &p.Subject}
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		if field := fields[name]; field != nil && joined {
			*field = value
		} else if field != nil && i+1 < len(args) {
			i++
			*field = args[i]
		} else if name == "--by-project" {
			p.ByProject = value != "false"
		}
	}
	return p
}

// in spells out the home.
func (p Place) in(usual string) Place {
	p.Home = filepath.Clean(cmp.Or(p.Home, usual))
	return p
}

// The servers of further homes are witan2, witan3 and so on, which no host respells or runs together with a tool's name.
var ourServers = lazy.Regexp(`^` + FirstServer + `\d*$`)

// A serverList is the edit of a file that lists a host's MCP servers.
type serverList interface {
	edit
	// places returns those of the servers that have our names.
	places(*document) map[string]Place
}

// servers reads the files. What cannot be read sets up nothing, and Plan names its fault.
func (l layout) servers() map[string]Place {
	found := map[string]Place{}
	for _, file := range slices.Backward(l.server) {
		text, _ := (&Change{real: file.path}).read()
		if d, err := newDocument(text); err == nil && text != "" {
			maps.Copy(found, file.edit.(serverList).places(d))
		}
	}
	return found
}

// A Survey is what has been set up in a host already.
type Survey struct {
	// Server is the name that this home's server has, or is to have.
	Server string
	// Earlier is how this home was set up, or nil.
	Earlier *Place
	// Others are the other homes.
	Others []string
}

// Survey looks at the host's files for the user or the project of o.
func (h Host) Survey(o Options) (s Survey) {
	servers := h.layout(o).servers()
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if place := servers[name]; s.Earlier == nil && place.in(o.UsualHome).Home == o.in(o.UsualHome).Home {
			s.Server, s.Earlier = name, &place
		} else {
			s.Others = append(s.Others, place.in(o.UsualHome).Home)
		}
	}
	for n := 1; s.Server == ""; n++ {
		name := FirstServer
		if n > 1 {
			name += fmt.Sprint(n)
		}
		if _, taken := servers[name]; !taken {
			s.Server = name
		}
	}
	return s
}

var errAnotherPlace = errors.New("here the host's server of this name has another home, namespace or subject, so this hook stays out of it")

// CheckPlace fails if the host serves its agent from another place than the hook's. A host runs the user's
// hooks beside a project's, but only the project's server, and some hosts run Claude Code's hooks
// beside their own. Those hooks would carry requests, files and memories between places.
func (e Event) CheckPlace(hook Place, usualHome string) error {
	user, _ := os.UserHomeDir()
	var scopes []Options // the nearest first
	for dir, err := filepath.Abs(e.Dir()); err == nil && dir != user && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		scopes = append(scopes, Options{Project: dir})
	}
	if user != "" && (e.dialect == ofCursor || e.dialect == ofCopilot || e.dialect == ofVSCode) {
		scopes = append(scopes, Options{UserHome: user})
	}
	for _, scope := range scopes {
		var places []Place
		for _, host := range All {
			if !e.dialect.reads(host, scope) {
				continue
			}
			if place, ok := host.layout(scope).servers()[e.server]; ok {
				places = append(places, place.in(usualHome))
			}
		}
		if slices.Contains(places, hook.in(usualHome)) {
			return nil
		} else if len(places) > 0 {
			return errAnotherPlace
		}
	}
	return nil
}

// reads reports whether the sender of an event may run the servers that were set up for a host.
func (d dialect) reads(h Host, scope Options) bool {
	return d == unknown || d == h.dialect || (d == ofCopilot || d == ofVSCode) && h.dialect == ofClaude && scope.Project != ""
}
