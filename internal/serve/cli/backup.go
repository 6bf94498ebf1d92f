package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupPeer, backupCommand, restoreCommand) }

type backupResult struct {
	File    string    `json:"file"`
	Home    string    `json:"home"`
	Created time.Time `json:"created"`
}

func backupCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the key, settings and store to one file, also while the peer runs",
		Long: "Write the key, settings and store to one file, also while the peer runs. \"-\" is standard output.\n" +
			"The file is not encrypted, and whoever has it can vote as this peer.",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if args[0] != "-" {
				return backupToFile(e, args[0])
			}
			if e.json || isTerminal(e.stdout) {
				return usagef("a backup is binary: send standard output to a file or a pipe, without --json")
			}
			_, err := download(e, e.stdout)
			return err
		},
	}
}

func backupToFile(e *env, path string) error {
	var result backupResult
	err := e.replaceFile(path, func(w io.Writer) (err error) {
		result, err = download(e, w)
		return err
	})
	if err != nil {
		return err
	}
	result.File = path
	return e.print(result, func(w io.Writer) {
		fmt.Fprintf(w, "Backed up to %s. It holds the peer's private key: keep it as safe as the home.\n", visible.Line(path, 0))
	})
}

func download(e *env, w io.Writer) (backupResult, error) {
	if err := e.needPeer(); err != nil {
		return backupResult{}, err
	}
	backup, err := e.session.Owner().Backup(e.ctx)
	if err != nil {
		return backupResult{}, err
	}
	defer backup.Close()
	manifest, err := home.CheckBackup(io.TeeReader(backup, w))
	if err != nil {
		return backupResult{}, hint.With(err, "check the free space here and under the home, and run the backup again")
	}
	return backupResult{Home: string(e.session.Dir), Created: manifest.Created}, nil
}

const afterRestore = `
A backup cannot know what was spent, cancelled or revoked later, so every agent's token and every
invitation in it is suspended. Look through them, and enable those that should still work:
  peer agent list
  peer agent enable NAME                  (or --all)
  peer community invitations
  peer community invitations enable ID    (or --all)
"peer mcp" without a token works as before.

All else is as it was then. Before you enable a token or run an agent or "peer up", repeat what you did since:
  revoking and erasing                    peer sources
  removing reviewers and tools            peer reviewer list; peer tool list --no-check
  changing the policy and settings        peer policy show; peer config get
The community's records, with its removals of members, catch up at: peer up
`

func restoreCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a new home from a backup",
		Long: "Make a new home from a backup. \"-\" is standard input. A home that holds a peer is never overwritten.\n" +
			"Agents' tokens and invitations in the backup are suspended until you enable them.",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir, err := e.dir()
			if err != nil {
				return err
			}
			backup := e.stdin
			if args[0] != "-" {
				f, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer f.Close()
				backup = f
			}
			manifest, err := home.Restore(dir, backup)
			if err != nil {
				return err
			}
			if e.json {
				e.notef("Tokens and invitations are suspended until: peer agent enable, peer community invitations enable")
			}
			return e.print(backupResult{args[0], string(dir), manifest.Created}, func(w io.Writer) {
				fmt.Fprintf(w, "Restored %s as it was at %s, with a new owner's token.\n", visible.Line(string(dir), 0), manifest.Created.Format(time.RFC3339))
				fmt.Fprint(w, afterRestore)
			})
		},
	}
}
