package compat

import (
	"slices"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/serve/cli"
)

// visit calls each for cmd and all below it. What is hidden is not promised.
func visit(cmd *cobra.Command, each func(*cobra.Command)) {
	if cmd.Hidden || cmd.Name() == "help" {
		return
	}
	each(cmd)
	for _, sub := range cmd.Commands() {
		visit(sub, each)
	}
}

func TestCommands(t *testing.T) {
	f := facts{}
	visit(cli.Commands(), func(cmd *cobra.Command) {
		name := f.add("%s", cmd.CommandPath())
		for _, alias := range cmd.Aliases {
			f.add("%s alias %s", name, alias)
		}
		for n := range 3 {
			if cmd.Args != nil && cmd.Args(cmd, slices.Repeat([]string{"x"}, n)) == nil {
				f.add("%s takes arguments: %d", name, n)
			}
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Hidden {
				return
			}
			line := name + " --" + flag.Name
			f.input(name, line+" "+flag.Value.Type(), flag.Annotations[cobra.BashCompOneRequiredFlag] != nil)
			if flag.Shorthand != "" {
				f.add("%s short -%s", line, flag.Shorthand)
			}
			if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
				f.add("%s default %s", line, flag.DefValue)
			}
		})
	})
	f.check(t, "commands.txt")
}

func TestSettings(t *testing.T) {
	h := must(home.InMemory(nil))
	defer h.Close()
	f := facts{}
	for _, key := range home.Keys() {
		f.add("%s variable %s", key, home.EnvName(key))
		for _, entry := range must(h.Config.Entries(key)) {
			if entry.Key == key {
				f.add("%s default %q", key, entry.Default)
			} else {
				f.add("%s sets %s", key, entry.Key)
			}
		}
	}
	f.check(t, "settings.txt")
}
