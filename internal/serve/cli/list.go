package cli

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/tiers"
)

func init() { register(groupMemory, listCommand, searchCommand) }

// shortIDLength is how much of an id a table shows: 55 bits, so that it is
// unique among millions.
const shortIDLength = 12

func shortBlockID(id string) string { return id[:min(len(id), shortIDLength)] }

func declareBlockFilter(cmd *cobra.Command, q *api.BlockQuery) {
	flags := cmd.Flags()
	flags.StringVar(&q.Label, "label", "", "only untrusted, typed, confirmed or composed blocks")
	flags.StringVar(&q.Status, "status", "", "only quarantined, active, accepted, rejected, superseded, invalid or expired blocks")
	check(flags.Lookup("status"), oneOf("quarantined", "active", "accepted", "rejected", "superseded", "invalid", "expired"))
	flags.StringVar(&q.Source, "source", "", "only what came from this source")
	flags.StringVar(&q.Namespace, "namespace", "", "only this namespace")
	flags.StringVar(&q.Subject, "subject", "", "only what is about this subject")
}

func listCommand(e *env) *cobra.Command {
	var (
		query api.BlockQuery
		words string
		limit uint
	)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List blocks, the quarantine included",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			if query.Source, err = resolveSource(e, query.Source); err != nil {
				return err
			}
			listed := blockPages(e, query, int(limit))
			if words != "" {
				query.Limit = min(int(limit), api.MaxPage)
				listed = func(yield func([]keeper.Listed, error) bool) {
					yield(call(e, api.Find, api.FindQuery{BlockQuery: query, Query: words}))
				}
			}
			return printPages(e, listed, func(w io.Writer, blocks []keeper.Listed) { tabulateBlocks(e, w, blocks) })
		},
	}
	declareBlockFilter(cmd, &query)
	cmd.Flags().BoolVar(&query.Held, "held", false, "only notes that a revocation or an eviction sent back to quarantine")
	cmd.Flags().BoolVar(&query.Newest, "newest", false, "the latest first")
	cmd.Flags().StringVar(&words, "find", "", "rank by these `WORDS`")
	cmd.Flags().UintVar(&limit, "limit", 0, "at most `N` blocks (default all)")
	return cmd
}

func blockPages(e *env, query api.BlockQuery, limit int) iter.Seq2[[]keeper.Listed, error] {
	return pages(limit, func(last keeper.Listed, size int) ([]keeper.Listed, error) {
		query.After, query.Limit = last.Seq, size
		return call(e, api.Blocks, query)
	})
}

func tabulateBlocks(e *env, w io.Writer, blocks []keeper.Listed) {
	if len(blocks) == 0 {
		e.notef("no blocks")
		return
	}
	rows := [][]string{{"ID", "LABEL", "STATUS", "TEXT"}}
	for _, b := range blocks {
		state := blockState(b.Block)
		if b.Suspended && state == string(tiers.Active) {
			state = "suspended"
		}
		if b.Dropped {
			b.Text = "(not kept) " + strings.Join(b.Sources, ", ")
		}
		rows = append(rows, []string{shortBlockID(b.ID), string(b.Label), state, gist(b.Text, e.columns()-40)})
	}
	table(w, rows...)
}

func blockState(b tiers.Block) string {
	switch {
	case b.Erased:
		return "erased"
	case b.Held && b.Status == tiers.Quarantined:
		return "held"
	}
	return string(b.Status)
}

// gist is the start of a text on one line.
func gist(text string, columns int) string {
	spaces := func(r rune) bool { return r == ' ' || r == '\n' || r == '\t' }
	return visible.Line(strings.Join(strings.FieldsFunc(text, spaces), " "), max(columns, 30))
}

func searchCommand(e *env) *cobra.Command {
	var (
		query api.SearchQuery
		limit uint
	)
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Search exactly as an agent would",
		Long:  "Search exactly as an agent would: trusted blocks and released claims.\nTo search the quarantine too, use \"peer list --find WORDS\".",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if query.Query, err = typedText(e, strings.Join(args, " ")); err != nil {
				return err
			}
			if query.Limit = int(limit); query.Query == "" {
				return usagef("the query is empty")
			}
			if query.WithDefault, err = defaultToProject(e, &query.Namespace); err != nil {
				return err
			}
			hits, err := call(e, api.Search, query)
			if err != nil {
				return err
			}
			told, err := call(e, api.SearchNotice, api.None{})
			if err != nil {
				return err
			}
			if told.Notice != "" {
				e.notef("warning: agents are told: %s See: peer status", told.Notice)
			} else if e.session.Holds() && slices.ContainsFunc(hits, func(hit gate.Released) bool { return hit.Label == tiers.Community }) {
				e.notef("No peer runs, so this is what the community held when one last did. An agent's search would catch up first.")
			}
			return e.print(hits, func(w io.Writer) {
				if len(hits) == 0 {
					e.notef("nothing trusted matches; to search the quarantine too: peer list --find %s", shellWord(query.Query))
				}
				for _, hit := range hits {
					fmt.Fprintf(w, "%s  %s  %s\n%s\n", hit.ID, hit.Label, originOf(hit), visible.Quote(hit.Text, e.columns()))
				}
			})
		},
	}
	cmd.Flags().UintVar(&limit, "limit", 0, "at most `N` results (default 5)")
	cmd.Flags().StringVar(&query.Namespace, "namespace", "", "search as an agent of this namespace (default \"default\")")
	cmd.Flags().StringVar(&query.Subject, "subject", "", "search as a conversation about this subject")
	return cmd
}

// originOf says where a hit is from and when, as far as an agent is told.
func originOf(hit gate.Released) string {
	parts := []string{hit.Source, hit.Document}
	if !hit.Time.IsZero() {
		parts = append(parts, hit.Time.Format(time.DateOnly))
	}
	return visible.Line(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  "), 0)
}
