package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/tiers"
)

func init() { register(groupMemory, showCommand) }

func showCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Show a block in full, with its lineage",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			shown, err := call(e, api.Block, api.BlockID{ID: args[0]})
			if err != nil {
				return err
			}
			return e.print(shown, func(w io.Writer) { describeBlock(w, shown, e.columns()) })
		},
	}
}

func describeBlock(w io.Writer, b keeper.Shown, columns int) {
	state := blockState(b.Block)
	if len(b.HeldBy) > 0 {
		state += " by revocation " + firstFew(b.HeldBy)
	}
	if b.Suspended {
		state += ", but suspended: the claim that this peer signed for it is no longer confirmed"
	}
	facts := [][]string{
		{"id", b.ID}, {"label", string(b.Label)}, {"status", state}, {"type", b.Type},
		{"namespace", b.Namespace}, {"subject", b.Subject}, {"uses", strings.Join(b.Uses, ", ")},
		{"sources", strings.Join(b.Sources, ", ")}, {"where", b.Derivation.Where}, {"agent", b.Derivation.Agent},
		{"stored", localTime(b.ValidFrom)}, {"expires", localTime(b.ExpiresAt)},
		{"contradicts", strings.Join(b.Conflicts, ", ")}, {"content", b.Content},
	}
	for _, warning := range visible.Warnings(b.Text) {
		facts = append(facts, []string{"WARNING", warning})
	}
	table(w, slices.DeleteFunc(facts, func(row []string) bool { return row[1] == "" })...)
	fmt.Fprintln(w, "\nlineage")
	drawLineage(w, b.Lineage, "  ")
	for _, edge := range b.Lineage.Edges {
		if edge.Parent == b.ID {
			fmt.Fprintf(w, "  it led to %s\n", edge.Child)
		}
	}
	if b.Dropped {
		fmt.Fprintln(w, "\nA host reported its text, and only the hash is kept.")
	} else if !b.Erased {
		fmt.Fprintf(w, "\ntext\n%s", visible.Quote(b.Text, columns))
	}
}

// drawLineage writes a graph's first block and, indented, what it rests on.
func drawLineage(w io.Writer, graph keeper.Lineage, indent string) {
	nodes, parents := map[string]tiers.Block{}, map[string][]string{}
	for _, b := range graph.Nodes {
		nodes[b.ID] = b
	}
	for _, edge := range graph.Edges {
		parents[edge.Child] = append(parents[edge.Child], edge.Parent)
	}
	var draw func(id, indent string)
	draw = func(id, indent string) {
		b, above := nodes[id], parents[id]
		delete(parents, id) // a shared ancestor is expanded once
		fmt.Fprintf(w, "%s%s  %s, %s, by %s from %s\n", indent, id, b.Label, blockState(b),
			cmp.Or(b.Derivation.Op, "quorum"), visible.Line(strings.Join(b.Sources, ", "), cellWidth))
		for _, parent := range above {
			draw(parent, indent+"  ")
		}
	}
	if len(graph.Nodes) > 0 {
		draw(graph.Nodes[0].ID, indent)
	}
	if graph.Partial {
		fmt.Fprintf(w, "%s(and more: see peer export --format prov)\n", indent)
	}
}

func localTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime + " MST")
}
