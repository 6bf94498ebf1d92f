package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/local"
)

func init() { register(groupMemory, auditCommand, whyCommand) }

func auditCommand(e *env) *cobra.Command {
	var (
		query api.AuditQuery
		since string
		limit uint
	)
	cmd := &cobra.Command{
		Use:     "audit",
		Short:   "List the ledger: every write, decision, release and tool call",
		Example: "  peer audit --agent support --since 24h\n  peer audit --event call --limit 10",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			if query.Since, err = parseMoment("--since", since, -1); err != nil {
				return err
			}
			wouldAsk := false
			defer func() {
				if wouldAsk {
					e.notef("To see which list entries and rules would have saved questions: peer audit suggest")
				}
			}()
			return printPages(e, oldestFirst(e, query, int(limit)), func(w io.Writer, entries []local.Entry) {
				rows := [][]string{{"SEQ", "TIME", "EVENT", "ACTOR", "RESULT", "REASON", "ABOUT"}}
				for _, entry := range entries {
					if query.Read != "" {
						rows[0][3], entry.Actor = "CONVERSATION", entry.Conversation
					}
					wouldAsk = wouldAsk || entry.Result == decide.WouldAsk && entry.Tool != ""
					rows = append(rows, []string{fmt.Sprint(entry.Seq), localTime(entry.Time), string(entry.Event),
						entry.Actor, entry.Result, entry.Reason, entryTopic(entry)})
				}
				table(w, rows...)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&query.Agent, "agent", "", "only what was done for this agent")
	flags.StringVar(&query.Tool, "tool", "", "only what concerns this tool")
	flags.StringVar(&query.Event, "event", "", "only write, request, decision, release, call, display, revoke, erase, vote, access or policy")
	flags.StringVar(&query.Result, "result", "", "only this result, such as a call's run, failed, timed-out, never-sent or interrupted, or "+decide.WouldAsk+" in shadow mode")
	flags.StringVar(&query.Read, "block", "", "only the conversations' reads of the block with this `ID`, and the calls that they made afterwards")
	flags.StringVar(&query.Read, "claim", "", "the same for the claim with this `ID`")
	cmd.MarkFlagsMutuallyExclusive("block", "claim")
	flags.StringVar(&since, "since", "", "only since then: a duration such as 24h, or a date")
	flags.UintVar(&limit, "limit", 0, "only the latest `N` entries")
	cmd.AddCommand(suggestCommand(e), &cobra.Command{
		Use:   "verify",
		Short: "Check the ledger's hash chain, and replay each policy answer",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			v, err := call(e, api.VerifyLedger, api.None{})
			if err != nil {
				return err
			}
			return e.print(v, func(w io.Writer) {
				fmt.Fprintf(w, "The ledger verifies. Entries: %d. Policy answers replayed: %d.\nHead: %s\n", v.Entries, v.Replayed, cmp.Or(v.Head, "none"))
			})
		},
	})
	return cmd
}

// oldestFirst yields the latest entries in the ledger's order. The peer pages
// from the newest, so it first learns where each page lies.
func oldestFirst(e *env, query api.AuditQuery, limit int) iter.Seq2[[]local.Entry, error] {
	return func(yield func([]local.Entry, error) bool) {
		var (
			later  []api.AuditQuery
			oldest []local.Entry
		)
		for entries, err := range pages(limit, func(last local.Entry, size int) ([]local.Entry, error) {
			query.Before, query.Limit = last.Seq, size
			return call(e, api.Audit, query)
		}) {
			if err != nil {
				yield(nil, err)
				return
			}
			if len(oldest) > 0 {
				page := query
				page.Before, page.Limit = oldest[0].Seq+1, len(oldest)
				later = append(later, page)
			}
			oldest = entries
		}
		if slices.Reverse(oldest); !yield(oldest, nil) {
			return
		}
		for _, page := range slices.Backward(later) {
			entries, err := call(e, api.Audit, page)
			if slices.Reverse(entries); !yield(entries, err) {
				return
			}
		}
	}
}

func entryTopic(entry local.Entry) string {
	blocks := ""
	if len(entry.Blocks) == 1 {
		blocks = shortBlockID(entry.Blocks[0])
	} else if len(entry.Blocks) > 1 {
		blocks = count(len(entry.Blocks), "block")
	}
	return strings.TrimSpace(cmp.Or(entry.Use, entry.Tool) + " " + blocks)
}

func whyCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "why CALL",
		Short: "Trace a tool call's arguments back to their sources and decisions",
		Long:  "Trace a tool call's arguments back to their sources and decisions.\nCALL is its number in \"peer audit --event call\", or \"last\".",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			seq, err := callNumber(e, args[0])
			if err != nil {
				return err
			}
			trace, err := call(e, api.Why, api.CallID{Call: seq})
			if errors.Is(err, gate.ErrNotFound) {
				err = hint.With(err, "list the calls with: peer audit --event call")
			}
			if err != nil {
				return err
			}
			return e.print(trace, func(w io.Writer) { describeTrace(w, trace, e.columns()) })
		},
	}
}

func callNumber(e *env, arg string) (uint64, error) {
	if arg == "last" {
		calls, err := call(e, api.Audit, api.AuditQuery{Event: string(local.EventCall), Limit: 1})
		if len(calls) == 0 {
			return 0, cmp.Or(err, errors.New("no tool has been called"))
		}
		return calls[0].Seq, nil
	}
	seq, err := strconv.ParseUint(arg, 10, 64)
	if err != nil {
		return 0, hint.With(usagef("no call is numbered %q", arg), "list the calls with: peer audit --event call")
	}
	return seq, nil
}

func describeTrace(w io.Writer, trace keeper.Trace, columns int) {
	c := trace.Call
	fmt.Fprintf(w, "Call %d: %s called %s at %s. %s\n", c.Seq, visible.Line(c.Agent, 0), visible.Line(c.Tool, 0), localTime(c.Time), owner.Ending(c.Result))
	for _, argument := range trace.Arguments {
		fmt.Fprintf(w, "\n%s passed: %s\n", visible.Line(argument.Use, 0), visible.Line(argument.Because, 0))
		if argument.Text != "" {
			fmt.Fprint(w, visible.Quote(argument.Text, columns))
		}
		for _, d := range argument.Decisions {
			fmt.Fprintf(w, "  entry %d at %s: %s %s by %s, under policy %s\n", d.Seq, localTime(d.Time), d.Event, d.Result,
				visible.Line(cmp.Or(strings.Join(d.Reviewers, ", "), d.Actor), 0), d.Policy)
		}
		drawLineage(w, argument.Lineage, "  ")
	}
}
