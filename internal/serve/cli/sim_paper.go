package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/research/studies/paper"
	"github.com/witan/witan/internal/research/studies/setup"
)

func simPaperCommand(e *env) *cobra.Command {
	var out string
	options := paper.Options{Version: exactVersion}
	cmd := &cobra.Command{
		Use:   "paper --out DIR",
		Short: "Redraw the PerMIT paper's Figures 2 to 5, and test its co-scaling claim",
		Long: "Redraw the PerMIT paper's Figures 2 to 5, and test its co-scaling claim. Each panel is written as SVG\n" +
			"with its CSV, and index.html sets each caption's number beside ours.",
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&out, "out", "", "write into the folder `DIR`")
	cmd.Flags().StringSliceVar(&options.Only, "only", nil, "draw only these `PANELS`, such as 2a,3,coscaling")
	_ = cmd.MarkFlagRequired("out") // the flag exists
	flags := addSimFlags(cmd, setup.Sampling)
	cmd.Flags().Lookup("trials").Usage = fmt.Sprintf("run `T` trials for each sampled point (default %d)", paper.DefaultTrials)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := flags.setup(e)
		if err != nil {
			return err
		}
		if options.Sampling = s.Sampling; !cmd.Flags().Changed("trials") {
			options.Trials = paper.DefaultTrials
		}
		options.Drawn = func(p paper.Panel, done, of int) { e.notef("%d of %d: %s (%s)", done, of, p.Heading(), p.Label) }
		report, err := paper.Write(e.ctx, out, options)
		if err != nil {
			return err
		}
		return e.print(report, func(w io.Writer) {
			rows := [][]string{{"PANEL", "EXACTLY", "THE PAPER", "OURS"}}
			for _, p := range report.Panels {
				for _, c := range p.Claims {
					if c.Label == paper.Exact && len(c.Ours) < 24 {
						rows = append(rows, []string{p.ID, c.What, c.Paper, c.Ours})
					}
				}
			}
			if len(rows) > 1 {
				table(w, rows...)
			}
			fmt.Fprintln(w, "Every picture and comparison is in", report.Page)
		})
	}
	return cmd
}
