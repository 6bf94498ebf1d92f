package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/tiers"
)

func init() { register(groupMemory, pinCommand, unpinCommand) }

func pinCommand(e *env) *cobra.Command {
	var namespace string
	cmd := &cobra.Command{
		Use:   "pin [ID]",
		Short: "Give a memory to each conversation at its start, or list the pins",
		Long: "Have a host's hooks give a memory at the start of each conversation in its scope. A passage stands for its\n" +
			"document, and the pin follows that through its versions. With no id, list the pins.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				pins, err := call(e, api.Pins, api.None{})
				if err != nil {
					return err
				}
				return printPins(e, pins)
			}
			pin, err := pinOne(e, api.PinRequest{ID: args[0], Namespace: namespace})
			if err != nil {
				return err
			}
			return printPins(e, []keeper.Pin{pin})
		},
	}
	cmd.Flags().StringVar(&namespace, "namespace", "", "pin a claim only for this namespace (default \"default\")")
	return cmd
}

// pinOne warns if some conversation's pins no longer fit.
func pinOne(e *env, in api.PinRequest) (keeper.Pin, error) {
	pin, err := call(e, api.Pin, in)
	if err != nil {
		return pin, err
	}
	pins, err := call(e, api.Pins, api.None{})
	if err != nil {
		return pin, err
	}
	tokens := 0
	for _, other := range pins {
		if other.Covers(pin.Scope) || other.Scope == (tiers.Scope{Namespace: keeper.DefaultNamespace}) {
			tokens += other.Tokens
		}
	}
	budget, err := setting(e, home.RecallTokens)
	if err == nil && tokens > budget {
		e.notef("warning: the pins come to about %d tokens, and %d are given; the agent is told where to read the rest. To give all: peer config set %s N",
			tokens, budget, home.RecallTokens.Key())
	}
	return pin, err
}

func unpinCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use: "unpin ID", Short: "Remove a pin, and keep its memory", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			removed, err := call(e, api.Unpin, api.PinRequest{ID: args[0]})
			if err != nil {
				return err
			}
			return e.print(removed, func(w io.Writer) { fmt.Fprintln(w, "removed", count(len(removed), "pin")) })
		},
	}
}

func printPins(e *env, pins []keeper.Pin) error {
	return e.print(pins, func(w io.Writer) {
		if len(pins) == 0 {
			e.notef("nothing is pinned; pin a memory with: peer pin ID")
			return
		}
		rows := [][]string{{"ID", "SCOPE", "TOKENS", "GIVES"}}
		for _, pin := range pins {
			gives := "(nothing, since it is no longer served)"
			if len(pin.Served) > 0 {
				gives = cmp.Or(pin.Served[0].Document, pin.Served[0].Text)
			}
			rows = append(rows, []string{shortPaneID(pin.ID), strings.TrimPrefix(pin.String(), "namespace "), fmt.Sprint(pin.Tokens), gist(gives, e.columns()-50)})
		}
		table(w, rows...)
	})
}
