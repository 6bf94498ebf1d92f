package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

type usageError struct{ error }

func (u usageError) Unwrap() error { return u.error }

// usagef returns an error that exits with 2.
func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// isMisuse reports whether err is the fault of the command line, whatever the home holds.
func isMisuse(err error) bool {
	return errors.As(err, new(usageError)) || errors.Is(err, quorum.ErrImpossible) || errors.Is(err, endorse.ErrUse) || errors.Is(err, registry.ErrRegistration)
}

// withUsage makes a refusal of a command's arguments say which it takes.
func withUsage(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		err := check(cmd, args)
		if err == nil {
			return nil
		}
		err = fmt.Errorf("%w\nusage: %s", err, cmd.UseLine())
		if len(args) > 1 && check(cmd, args[:1]) == nil {
			return hint.With(err, "put quotes around an argument that has spaces")
		}
		return err
	}
}

// explainFlagError recognises a text that starts with a dash, such as a list's item.
func explainFlagError(_ *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && strings.Contains(unknown.GetSpecifiedName()+unknown.GetSpecifiedShortnames(), " ") {
		return hint.With(err, "put -- before a text that starts with a dash")
	}
	return err
}

// knownTopic refuses help on a command that does not exist.
func knownTopic(cmd *cobra.Command, args []string) error {
	_, _, err := cmd.Root().Find(args)
	return err
}

var (
	looksLikeClaim = lazy.Regexp(`^bafyrei[a-z2-7]*$`).MatchString
	looksLikeBlock = lazy.Regexp(`^m[a-z2-7]{11,}$`).MatchString // no shorter than in a table
)

// redirect names the right commands for an id of the wrong kind. A search
// returns blocks and claims side by side, so the mistake is an easy one.
func redirect(err error, args []string) error {
	switch {
	case len(args) != 1:
	case looksLikeClaim(args[0]) && errors.Is(err, gate.ErrNotFound):
		return hint.With(err, "that is a claim's id, for: peer claims show, peer review accept|reject or peer dispute")
	case looksLikeBlock(args[0]) && errors.Is(err, shared.ErrUnknownClaim):
		return hint.With(err, "that is a block's id, for: peer show, peer confirm or peer revoke")
	}
	return err
}
