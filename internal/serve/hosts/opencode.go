package hosts

import (
	"cmp"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/witan/witan/internal/text/jsonline"
)

// OpenCode runs every tool unasked by default, so there is nothing to allow.
func openCode(o Options) layout {
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(o.UserHome, ".config")), "opencode")
	config, rules := filepath.Join(dir, "opencode.json"), filepath.Join(dir, "witan.md")
	listed := rules
	if o.Project != "" {
		dir, listed = filepath.Join(o.Project, ".opencode"), ".opencode/witan.md"
		config, rules = filepath.Join(o.Project, "opencode.json"), filepath.Join(o.Project, listed)
	}
	if _, err := os.Stat(config); err != nil {
		if _, err := os.Stat(config + "c"); err == nil {
			config += "c"
		}
	}
	return layout{
		server: []target{{config, jsonServer{Options: o, under: "mcp", kind: "local", oneList: true}}},
		hooks:  target{filepath.Join(dir, "plugins", o.server+".js"), plugin{o}},
		// A new AGENTS.md would hide the CLAUDE.md that OpenCode reads without one.
		rules: []target{{rules, section{}}, {config, jsonList{[]string{"instructions"}, []string{listed}}}},
	}
}

//go:embed opencode.js
var pluginText string

// plugin is a whole file, which gives OpenCode the hooks that it lacks.
type plugin struct{ Options }

func (plugin) wrote(d *document) bool {
	mark, _, _ := strings.Cut(pluginText, ".")
	return strings.HasPrefix(d.text, mark)
}

func (p plugin) add(d *document) error {
	if d.text != "" && !p.wrote(d) {
		return errors.New("it is a plugin that setup did not write")
	}
	fill := strings.NewReplacer("COMMAND", jsonline.Of(append([]string{p.Program}, p.hookArgs()...)),
		"SERVER", jsonline.Of(p.server), "TIMEOUT", jsonline.Of(hookTimeout.Milliseconds()), "\r\n", "\n")
	d.splice(0, len(d.text), fill.Replace(pluginText))
	return nil
}

func (p plugin) remove(d *document) error {
	if p.wrote(d) {
		d.splice(0, len(d.text), "")
	}
	return nil
}
