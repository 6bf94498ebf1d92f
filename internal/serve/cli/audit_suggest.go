package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

func suggestCommand(e *env) *cobra.Command {
	var (
		query  api.SuggestQuery
		since  string
		accept []string
	)
	cmd := &cobra.Command{
		Use: "suggest", Short: "Suggest the list entries and rules that would have saved the most questions in shadow mode", Args: cobra.NoArgs,
		Long: "Shadow mode let everything through, so a suggested value may be an attacker's. At a terminal you are asked\n" +
			"about each; otherwise confirm them by id with --accept. --yes confirms none.",
		RunE: func(*cobra.Command, []string) (err error) {
			if query.Since, err = parseMoment("--since", since, -1); err != nil {
				return err
			}
			if len(accept) > 0 {
				return acceptSuggestions(e, query, accept)
			}
			found, err := call(e, api.Suggest, query)
			if err != nil {
				return err
			}
			if e.interactive() && !e.json && !e.yes {
				return walkSuggestions(e, query, found)
			}
			return e.print(found, func(w io.Writer) {
				for _, s := range found.Suggestions {
					fmt.Fprintln(w, describeSuggestion(s, e.columns()))
				}
				if summariseSuggestions(e, found); len(found.Suggestions) > 0 {
					e.notef("Confirm those that you know to be right with: peer audit suggest --accept ID,ID")
				}
			})
		},
	}
	f := cmd.Flags()
	f.StringVar(&query.Agent, "agent", "", "only from this agent's calls")
	f.StringVar(&query.Tool, "tool", "", "only from calls of this tool")
	f.StringVar(&since, "since", "", "only from calls since then: a duration such as 24h, or a date")
	f.StringSliceVar(&accept, "accept", nil, "confirm the suggestion with this `ID`")
	return cmd
}

func acceptSuggestions(e *env, query api.SuggestQuery, ids []string) error {
	accepted, err := call(e, api.AcceptSuggestions, api.ConfirmedSuggestions{IDs: ids, Agent: query.Agent, Tool: query.Tool, Since: query.Since})
	if err != nil {
		return err
	}
	return e.print(accepted, func(w io.Writer) {
		for _, s := range accepted {
			fmt.Fprintln(w, "Confirmed:", visible.Line(suggested(s), 0))
		}
	})
}

func walkSuggestions(e *env, query api.SuggestQuery, found keeper.Suggestions) error {
	summariseSuggestions(e, found)
	var ids []string
	for _, s := range found.Suggestions {
		if err := e.show("\n" + describeSuggestion(s, e.columns())); err != nil {
			return err
		}
		if err := e.agree("Confirm it?"); err == nil {
			ids = append(ids, s.ID)
		} else if !errors.Is(err, errDeclined) {
			return err
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return acceptSuggestions(e, query, ids)
}

func suggested(s keeper.Suggestion) string {
	if s.Source != "" {
		return fmt.Sprintf("allow %s for %s.%s, for every agent", s.Source, s.Tool, s.Param)
	}
	return fmt.Sprintf("add %+q to list %s, in %s", s.Text, s.List, s.Scope)
}

func describeSuggestion(s keeper.Suggestion, columns int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s  %s\n", shortBlockID(s.ID), visible.Line(suggested(s), 0))
	fmt.Fprintf(&b, "  It helps to save %s, in %s.\n", count(s.Questions, "question"), count(s.Conversations, "conversation"))
	if s.Source != "" {
		b.WriteString("  It would have passed, for example:\n" + visible.Quote(strings.Join(s.Values, "\n"), columns))
	}
	for _, warning := range visible.Cautions(strings.Join(s.Values, "\n")) {
		fmt.Fprintln(&b, "  WARNING:", warning)
	}
	if o := s.Origin; o != nil {
		fmt.Fprintf(&b, "  The agent had read it in %s text from %s:\n%s", o.Label, visible.Line(o.Source, 0), visible.Quote(o.Sentence, columns))
	}
	return b.String()
}

func summariseSuggestions(e *env, found keeper.Suggestions) {
	if found.Questions == 0 {
		e.notef("No call that ran in shadow mode would ask now. To gather some: peer config set gate.shadow true")
		return
	}
	e.notef("%s from shadow mode would ask. With all of these suggestions, %d would not.", count(found.Questions, "call"), found.Saved)
	if found.Partial {
		e.notef("Only the latest calls were looked at.")
	}
	for _, server := range slices.Sorted(maps.Keys(found.Unprofiled)) {
		e.notef("%d are about tools of %s that have no profile. Start one with: peer tool profile %[2]s --draft", found.Unprofiled[server], server)
	}
}
