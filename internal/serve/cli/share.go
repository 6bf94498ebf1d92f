package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/quorum"
)

func init() { register(groupCommunity, shareCommand, disputeCommand, withdrawCommand) }

func shareCommand(e *env) *cobra.Command {
	var in owner.ShareRequest
	var source owner.ShareSourceRequest
	var file, retract string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "share TEXT | --source NAME | --file PATH | --block ID | --retract CLAIM",
		Short: "Offer exact bytes to the community, with this peer's accept",
		Long: "Offer exact bytes to the community, with this peer's accept. Every member gets a copy, and that cannot\n" +
			"be undone: so it first points out secrets and near-duplicates. A secret, a near-duplicate of a confirmed\n" +
			"claim, and a block that has a subject or was neither typed nor confirmed here, need your answer or --yes.\n\n" +
			"With --source it offers each confirmed document that differs from the community's copy: additions,\n" +
			"replacements and retractions. It shows them first, and is safe to repeat.",
		Example: "  peer share --source handbook --dry-run\n  peer share \"Refunds over $500 need a supervisor.\"\n  peer share --file refunds.md --replaces bafyrei... --expires 90d\n" +
			"  peer share billing@example.com --use tool:send_email.to",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args)+given(file)+given(in.Block)+given(retract)+given(source.Source) != 1 || given(retract)+given(in.Replaces) > 1 {
				return usagef("give one of TEXT, --file, --block and --retract, or else --source")
			}
			switch {
			case source.Source != "" && (in.Use != "" || in.Replaces != ""):
				return usagef("a source is shared for reading, and finds what it replaces; leave out --use and --replaces")
			case source.Source != "":
				source.Expires = in.Expires
				return shareSource(e, source, dryRun)
			case dryRun || source.Append || source.Force || source.Collection != "" || source.Namespace != "":
				return usagef("--dry-run, --append, --force, --collection and --namespace go with --source")
			case len(args) == 1 && (in.Use == "" || in.Use == endorse.UseRead) && looksLikePath(args[0]):
				return usagef("%s looks like a path, and only those characters would be shared. For a folder, run peer import, peer confirm and "+
					"peer share --source; for one file, use --file; for this very text, pipe it to: peer share -", shellWord(args[0]))
			}
			if retract != "" {
				in.Replaces = retract
			} else if in.Text, err = textToShare(e, args, file); err != nil {
				return err
			}
			return share(e, in)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&file, "file", "", "share the bytes of the file at `PATH`, whole")
	flags.StringVar(&in.Block, "block", "", "share the text of the block with this `ID`")
	flags.StringVar(&retract, "retract", "", "propose to hide `CLAIM` with nothing in its place")
	flags.Var(&oneUse{use: &in.Use}, "use", "the `USE` to trust it for: read (the default) or tool:NAME.PATH")
	flags.StringVar(&in.Replaces, "replaces", "", "once confirmed, hide `CLAIM`: to correct, renew or appeal it")
	flags.StringVar(&in.Expires, "expires", "", "stop releasing it after this `DURATION`, such as 12h or 90d, or never (default: with what it replaces)")
	check(flags.Lookup("expires"), func(value string) error {
		if value == owner.Never {
			return nil
		}
		return isLifetime(value)
	})
	flags.StringVar(&source.Source, "source", "", "share the confirmed documents of the source `NAME`")
	flags.StringVar(&source.Collection, "collection", "", "the `NAME` that members know the source by (default: its own, or the last part of its path)")
	flags.StringVar(&source.Namespace, "namespace", "", "share only the source's documents in this namespace")
	flags.BoolVar(&dryRun, "dry-run", false, "show what differs, and sign nothing")
	flags.BoolVar(&source.Append, "append", false, "retract no document that the source lacks")
	flags.BoolVar(&source.Force, "force", false, "also offer what would undo another member's change, or appeal an eviction")
	return cmd
}

// looksLikePath is true of a file or folder that exists, and of one word that could be a mistyped one.
func looksLikePath(text string) bool {
	_, err := os.Lstat(text)
	return err == nil || pathLike.MatchString(text) && !strings.Contains(text, "://")
}

var pathLike = lazy.Regexp(`(?i)^[!-~]*([/\\]|\.(mdx?|markdown|txt|rst|html?|pdf|docx|jsonl?|csv))$`)

func given(flag string) int { return min(len(flag), 1) }

func textToShare(e *env, args []string, file string) (text string, _ error) {
	if len(args) == 1 && args[0] == "-" {
		file = "-"
	} else if len(args) == 1 {
		text = args[0]
	}
	if file != "" {
		content, err := e.readFile(file, endorse.MaxContent)
		if errors.Is(err, errTooLarge) {
			return "", hint.With(err, "import it with peer import, and share it with --source")
		} else if err != nil {
			return "", err
		}
		// A script that failed upstream must not turn a correction into a retraction.
		if text = string(content); text == "" {
			return "", fmt.Errorf("%s is empty; to hide a claim with nothing in its place, use --retract", file)
		}
	}
	return text, member.CheckText(text)
}

func share(e *env, in owner.ShareRequest) error {
	preview, err := call(e, api.PreviewShare, in)
	if err != nil {
		return err
	}
	if err := askBeforeSharing(e, preview, in.Block != "", in.Replaces != ""); err != nil {
		return err
	}
	in.AllowSecrets, in.AllowSubject = len(preview.Secrets) > 0, preview.Subject != ""
	claim, err := call(e, api.Share, in)
	if err != nil {
		return err
	}
	return printClaim(e, "Shared", claim)
}

func askBeforeSharing(e *env, p owner.SharePreview, byBlock, replaces bool) error {
	risky := len(p.Secrets) > 0 || p.Unreviewed || p.Subject != ""
	// Whoever names a block has not typed its text, and may never have read it.
	if risky && byBlock {
		title := "Every member would get this text:\n"
		if p.Unreviewed {
			title = "Nobody here has reviewed this block. Its untrusted text:\n"
		}
		if err := e.show(title + visible.Quote(p.Text, e.columns())); err != nil {
			return err
		}
	}
	e.warn(p.Warnings)
	for _, similar := range p.Similar {
		e.notef("warning: it is %.0f%% like the %s claim %s; if it corrects that one, add --replaces",
			min(100*similar.Similarity, 99), similar.Status, short(similar.Claim))
	}
	if p.Rival != "" {
		e.notef("warning: claim %s is another version of it, and while both are confirmed neither is served; to follow that one, use --replaces %[1]s", short(p.Rival))
	}
	if p.Subject != "" {
		e.notef("warning: the block is limited to the subject %q, and the claim will not be", p.Subject)
	}
	if len(p.Secrets) > 0 {
		e.notef("warning: it seems to hold a secret (%s), and sharing cannot be undone", strings.Join(p.Secrets, ", "))
	}
	const question = "Send it to every member, with your accept?"
	// Agents would be served both, and advice to use --replaces is of no use once the offer is signed.
	outdates := !replaces && slices.ContainsFunc(p.Similar, func(s member.Similar) bool { return s.Status == quorum.Confirmed.String() })
	switch {
	case risky || outdates:
		return e.agree(question)
	case len(p.Similar) > 0 || p.Rival != "":
		return e.confirmAtTerminal(question)
	}
	return nil
}

func printClaim(e *env, done string, c member.ClaimSummary) error {
	return e.print(c, func(w io.Writer) {
		fmt.Fprintf(w, "%s %s\nStatus: %s, with %s and %s.\n", done, c.ID, standing(c), count(c.Accepts, "accept"), count(c.Rejects, "reject"))
	})
}

func disputeCommand(e *env) *cobra.Command {
	var in api.DisputeRequest
	cmd := &cobra.Command{
		Use:   "dispute CLAIM",
		Short: "Suspend a confirmed claim on every peer",
		Long: "Suspend a confirmed claim on every peer, however many accepted it. Accepts from voters who have not\n" +
			"spoken restore it, and enough rejects evict it.",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			in.Claim = args[0]
			if in.Reason, err = typedText(e, in.Reason); err != nil {
				return err
			}
			claim, err := call(e, api.Dispute, in)
			if err != nil {
				return err
			}
			return printClaim(e, "Disputed", claim)
		},
	}
	cmd.Flags().StringVar(&in.Reason, "reason", "", "a short `TEXT` for the people who review it; every member can read it")
	return cmd
}

func withdrawCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "withdraw CLAIM",
		Short: "Make this peer's verdict on a claim count as nothing, for good",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := e.confirmAtTerminal("You can never judge this claim again. Withdraw?"); err != nil {
				return err
			}
			claim, err := call(e, api.Withdraw, api.WithdrawRequest{Claim: args[0]})
			if err != nil {
				return err
			}
			return printClaim(e, "Withdrew from", claim)
		},
	}
}
