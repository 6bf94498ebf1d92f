package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/extern/child"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/textfile"
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupMemory, policyCommand) }

func policyCommand(e *env) *cobra.Command {
	sub := func(use, short string, args cobra.PositionalArgs, run func(*env, []string) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(_ *cobra.Command, args []string) error { return run(e, args) }}
	}
	return parent("policy", "Read, check and change the gate's Cedar rules",
		sub("show", "Print the rules in force", cobra.NoArgs, showPolicy),
		sub("schema", "Print the Cedar schema: what a rule can look at", cobra.NoArgs, showPolicySchema),
		sub("check [FILE]", "Check the rules in a file, or those in force, and change nothing", cobra.MaximumNArgs(1), checkPolicy),
		sub("set FILE", "Put the rules in a file in force; if they are refused, the old ones stay", cobra.ExactArgs(1), setPolicy),
		sub("edit", "Change the rules in $VISUAL or $EDITOR", cobra.NoArgs, editPolicy),
		sub("reset", "Return to the rules that a new peer starts with", cobra.NoArgs, resetPolicy))
}

func showPolicy(e *env, _ []string) error {
	current, err := call(e, api.Policy, api.None{})
	if err != nil {
		return err
	}
	return e.print(current, func(w io.Writer) {
		if isTerminal(e.stdout) { // a file gets the exact text, to be edited and set again
			current.Text = visible.Text(current.Text)
		}
		fmt.Fprint(w, current.Text)
	})
}

func showPolicySchema(e *env, _ []string) error {
	return e.print(map[string]string{"schema": policy.Schema()}, func(w io.Writer) { fmt.Fprint(w, policy.Schema()) })
}

func readPolicy(e *env, path string) (string, error) {
	data, err := e.readFile(path, maxPolicyFile)
	if err != nil {
		return "", err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

func checkPolicy(e *env, args []string) (err error) {
	var rules owner.PolicyText
	if len(args) == 0 {
		rules, err = call(e, api.Policy, api.None{})
	} else {
		rules.Text, err = readPolicy(e, args[0])
	}
	if err != nil {
		return err
	}
	if rules, err = owner.CheckPolicy(rules.Text); err != nil {
		return hint.With(err, "see what a rule can look at with: peer policy schema")
	}
	e.warn(rules.Warnings)
	result := struct {
		Version  string   `json:"version"`
		Warnings []string `json:"warnings,omitempty"`
	}{rules.Version, rules.Warnings}
	return e.print(result, func(w io.Writer) { fmt.Fprintf(w, "The rules are valid, as version %s.\n", rules.Version) })
}

func setPolicy(e *env, args []string) error {
	text, err := readPolicy(e, args[0])
	if err != nil {
		return err
	}
	return enforce(e, text)
}

func enforce(e *env, text string) error {
	current, err := call(e, api.SetPolicy, api.PolicyChange{Text: text})
	if err != nil {
		return err
	}
	e.warn(current.Warnings)
	return e.print(current, func(w io.Writer) { fmt.Fprintf(w, "Policy %s is in force.\n", current.Version) })
}

func resetPolicy(e *env, _ []string) error {
	if err := e.agree("Replace the rules in force with the defaults?"); err != nil {
		return err
	}
	return enforce(e, policy.Default().Text())
}

// editPolicy keeps the draft unless it was put in force.
func editPolicy(e *env, _ []string) error {
	before, err := call(e, api.Policy, api.None{})
	if err = cmp.Or(err, e.release()); err != nil {
		return err
	}
	draft, err := os.CreateTemp("", "witan-policy-*.cedar")
	if err != nil {
		return err
	}
	_, err = draft.WriteString(before.Text)
	if err = errors.Join(err, draft.Close()); err == nil {
		err = editAndEnforce(e, draft.Name(), before.Version)
	}
	if err != nil {
		return hint.With(err, "the old policy stays; to use your draft, mend it and run: peer policy set "+shellWord(draft.Name()))
	}
	return os.Remove(draft.Name())
}

func editAndEnforce(e *env, path, version string) error {
	if err := runEditor(e, path); err != nil {
		return err
	}
	text, err := readPolicy(e, path)
	if err != nil {
		return err
	}
	now, err := call(e, api.Policy, api.None{})
	if err != nil {
		return err
	}
	if now.Version != version {
		return errors.New("somebody changed the policy while you were editing")
	}
	return enforce(e, text)
}

// runEditor goes through the shell, as git does, since the variable may hold flags.
func runEditor(e *env, path string) error {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	cmd := exec.Command("sh", "-c", cmp.Or(editor, "vi")+` "$1"`, "sh", path)
	if runtime.GOOS == "windows" {
		var err error
		if cmd, err = child.Command(e.ctx, child.Shell(cmp.Or(editor, "notepad")+` "`+path+`"`), "", nil); err != nil {
			return err
		}
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = e.stdin, e.stderr, e.stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("run the editor: %w", err)
	}
	return nil
}
