package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// Commands returns the tree of commands, to be read and not run.
func Commands() *cobra.Command { return newRoot(new(env), commands) }

// Observe runs a command with --json, and hands over the Go value that it would
// print. That value's type has every field, also those that this run leaves out.
func Observe(ctx context.Context, args []string, printed func(any)) error {
	e := &env{ctx: ctx, stdin: strings.NewReader(""), stdout: io.Discard, stderr: io.Discard, printed: printed}
	_, err := e.execute(append([]string{"--json"}, args...))
	return err
}
