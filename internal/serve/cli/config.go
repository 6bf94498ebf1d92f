package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupPeer, configCommand) }

func configCommand(e *env) *cobra.Command {
	change := func(_ *cobra.Command, args []string) error {
		in := api.SettingChange{Key: args[0]}
		if len(args) == 2 {
			if err := home.CheckSetting(args[0], args[1]); err != nil {
				return usageError{err}
			}
			if in.Value = &args[1]; strings.HasSuffix(in.Key, "key_env") {
				if err := e.lend(args[1]); err != nil {
					return err
				}
			}
		}
		entries, err := call(e, api.ChangeSetting, in)
		if err != nil {
			return err
		}
		return e.print(oneSetting(in.Key, entries), func(w io.Writer) {
			for _, entry := range entries {
				fmt.Fprintf(w, "%s = %s\n", entry.Key, visible.Text(entry.Value))
			}
		})
	}
	return parent("config", "Read and change settings",
		&cobra.Command{
			Use: "get [KEY]", Aliases: []string{"list"}, Short: "Print one setting, or all with what they mean",
			Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeKey,
			RunE: func(_ *cobra.Command, args []string) error { return getSettings(e, append(args, "")[0]) },
		},
		&cobra.Command{
			Use: "set KEY VALUE", Short: "Save a setting; a running peer applies it at once",
			Example: "  peer config set community.settle 2s",
			Args:    cobra.ExactArgs(2), ValidArgsFunction: completeKey, RunE: change,
		},
		&cobra.Command{
			Use: "unset KEY", Short: "Return a setting to its default",
			Args: cobra.ExactArgs(1), ValidArgsFunction: completeKey, RunE: change,
		})
}

func getSettings(e *env, key string) error {
	entries, err := call(e, api.Settings, api.SettingQuery{Key: key})
	if err != nil {
		return err
	}
	if key != "" {
		setting := oneSetting(key, entries)
		return e.print(setting, func(w io.Writer) { fmt.Fprintln(w, visible.Text(setting.Value)) })
	}
	return e.print(entries, func(w io.Writer) {
		rows := [][]string{{"KEY", "VALUE", "MEANING"}}
		for _, entry := range entries {
			rows = append(rows, []string{entry.Key, entry.Value, entry.Doc})
		}
		table(w, rows...)
	})
}

// setting returns the value that the peer has in force.
func setting[T any](e *env, s home.Setting[T]) (value T, _ error) {
	entries, err := call(e, api.Settings, api.SettingQuery{Key: s.Key()})
	if err != nil {
		return value, err
	}
	return s.Parse(entries[0].Value)
}

// oneSetting folds the entries of a key that sets several into one.
func oneSetting(key string, entries []home.Entry) home.Entry {
	one := entries[0]
	one.Key = key
	for _, other := range entries[1:] {
		if other.Value != entries[0].Value {
			one.Value += ", " + other.Value
		}
		one.Default += ", " + other.Default
	}
	return one
}

func completeKey(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return home.Keys(), cobra.ShellCompDirectiveNoFileComp
}
