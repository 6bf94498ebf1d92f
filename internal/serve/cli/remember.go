package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/textfile"
)

func init() { register(groupMemory, rememberCommand) }

func rememberCommand(e *env) *cobra.Command {
	var (
		memory  gate.Memory
		expires string
		lists   []string
		pin     bool
	)
	cmd := &cobra.Command{
		Use:   "remember TEXT",
		Short: "Store text of your own, which agents may read at once",
		Long: "Store text of your own, which agents may read at once. \"-\" is standard input.\n" +
			"For text that somebody else wrote, use \"peer import\".",
		Example: "  peer remember \"Refunds over 500 dollars need a manager.\"\n  peer remember bob@example.com --list contacts",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if memory.Expires, err = parseMoment("--expires", expires, +1); err != nil {
				return err
			}
			if memory.Text, err = typedText(e, args[0]); err != nil {
				return err
			}
			for _, name := range lists {
				memory.Uses = append(memory.Uses, keeper.ListUse(name))
			}
			inProject := false
			if len(memory.Uses) == 0 && memory.Subject+memory.Replaces == "" { // a list's entry or a customer's fact is no project's
				if inProject, err = defaultToProject(e, &memory.Namespace); err != nil {
					return err
				}
			}
			block, err := call(e, api.Remember, memory)
			if err == nil && pin {
				_, err = pinOne(e, api.PinRequest{ID: block.ID})
			}
			if err != nil {
				return err
			}
			if inProject {
				e.notef("for this project (%s) alone; for every project, add --namespace default", memory.Namespace)
			}
			if len(block.Conflicts) > 0 {
				e.notef("it seems to contradict %s; both are kept until you supersede one, which --replaces ID does at once", strings.Join(block.Conflicts, ", "))
			}
			for _, name := range lists {
				noteUnusedList(e, name)
			}
			return e.print(block, func(w io.Writer) { fmt.Fprintln(w, block.ID) })
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&memory.Uses, "use", nil, "also trust it for this `USE`, such as tool:send_email.to")
	flags.StringArrayVar(&lists, "list", nil, "also add it to the list of this `NAME`, which a profile's targets can draw on")
	flags.StringVar(&memory.Namespace, "namespace", "", "store it in this namespace (default: the project's, if agents go by project, or \"default\")")
	flags.StringVar(&memory.Replaces, "replaces", "", "supersede the block with this `ID`, and take its scope")
	flags.BoolVar(&pin, "pin", false, "also have hooks give it at the start of each conversation")
	flags.StringVar(&memory.Subject, "subject", "", "show it only in conversations about this subject")
	flags.StringVar(&expires, "expires", "", "trust it until then: a duration such as 30d, or a date")
	return cmd
}

// typedText returns an argument, or standard input less its last line end.
func typedText(e *env, arg string) (string, error) {
	if arg != "-" {
		if !utf8.ValidString(arg) { // JSON would change it silently
			return "", errors.New("the text is not UTF-8; check the terminal's encoding, or pipe it in with -")
		}
		return arg, nil
	}
	data, err := e.readFile(arg, endorse.MaxContent)
	if err != nil {
		return "", err
	}
	text, err := textfile.Decode(data)
	return strings.TrimSuffix(text, "\n"), err
}

// parseMoment reads a date, a time, or a duration from now in the given
// direction. An empty value is the zero time.
func parseMoment(flag, value string, direction time.Duration) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	if d, err := home.ParseDuration(value); err == nil && d >= 0 {
		return time.Now().Add(direction * d), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, value, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, usagef("%s takes a duration such as 90m or 7d, or a date such as 2030-01-31, not %q", flag, value)
}
