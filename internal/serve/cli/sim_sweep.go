package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/internal/research/studies/sweep"
)

func simSweepCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep --vary NAME=VALUES",
		Short: "Run a grid of parameters, to CSV and a plot",
		Long: "Run a grid of parameters, to CSV and a plot. Every point gets its exact rates, and with a strategy its\n" +
			"sampled ones. Any flag of a workload makes it measure effort.\n" +
			"With --out, the same command resumes after an interrupt.",
		Example: "  peer sim sweep --preset fleet --vary quorum=4..20 --vary catch=0.5,0.6,0.7 --out results\n" +
			"  peer sim sweep --strategy blast --vary reach=1..60 --shard 0/4 --out results",
		Args: cobra.NoArgs,
	}
	var (
		vary           []string
		out, shardText string
		request        sweep.Request
	)
	cmd.Flags().StringArrayVar(&vary, "vary", nil, "a parameter and its values, as `NAME=VALUES`: 3,5,8 or 3..20 or 0.5..0.9:0.1; repeat it for a grid")
	cmd.Flags().StringVar(&out, "out", "", "write to this folder, or this .csv `PATH` (default: CSV on standard output)")
	cmd.Flags().StringVar(&shardText, "shard", "", "run only part `I/N`; join the parts with peer sim merge")
	cmd.Flags().BoolVar(&request.SkipImpossible, "skip-impossible", false, "leave out impossible points, such as a bar above the panel")
	flags := addSimFlags(cmd, setup.Model, setup.Attack, setup.Demand, setup.Sampling)
	_ = cmd.MarkFlagRequired("vary") // the flag exists
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		var shard sweep.Shard
		if cmd.Flags().Changed("shard") {
			if shard, err = sweep.ParseShard(shardText); err != nil {
				return err
			}
		}
		for _, text := range vary {
			axis, err := sweep.ParseAxis(text)
			if err != nil {
				return err
			}
			request.Axes = append(request.Axes, axis)
		}
		if request.Reviewers, err = flags.reviewers(e); err != nil {
			return err
		}
		request.Fixed, request.Workers, request.Version = flags.settings(), flags.workers, exactVersion
		request.Watch = func(point int) func(done, of int64) { return simProgress(e, fmt.Sprint("trials of point ", point)) }
		plan, err := sweep.NewPlan(request)
		if err != nil {
			return err
		}
		if plan.Skipped > 0 {
			e.notef("left out %s", count(plan.Skipped, "impossible point"))
		}
		if out == "" {
			return sweepToOutput(e, plan, shard)
		}
		return sweepToFile(e, plan, shard, sweep.Path(out, shard))
	}
	return cmd
}

func sweepToOutput(e *env, plan *sweep.Plan, shard sweep.Shard) error {
	progress := simProgress(e, "points")
	objects := []map[string]any{}
	err := plan.Run(e.ctx, shard, nil, func(row sweep.Row, done, of int) (err error) {
		progress(int64(done), int64(of))
		if !e.json {
			_, err = e.stdout.Write(sweep.Encode(done == 1, row))
			return err
		}
		object := map[string]any{}
		for name, cell := range row {
			if x, err := strconv.ParseFloat(cell, 64); err == nil && name != "seed" && name != "family" && name != "version" {
				object[name] = x
			} else if cell != "" {
				object[name] = cell
			}
		}
		objects = append(objects, object)
		return nil
	})
	if err != nil {
		return err
	}
	return e.print(objects, func(io.Writer) {})
}

func sweepToFile(e *env, plan *sweep.Plan, shard sweep.Shard, path string) error {
	journal, err := plan.Open(path, shard)
	if err != nil {
		return err
	}
	defer journal.Close()
	resumed := len(journal.Rows)
	if resumed > 0 {
		e.notef("resuming %s after %s", path, count(resumed, "point"))
	}
	progress := simProgress(e, "points")
	if err := plan.Run(e.ctx, shard, journal.Rows, func(row sweep.Row, done, of int) error {
		if done == resumed+1 || done == of {
			e.notef("%d of %d points", done, of)
		}
		progress(int64(done), int64(of))
		return journal.Add(row)
	}); err != nil {
		return hint.With(err, fmt.Sprintf("%s holds %s: run the same command to resume", path, count(len(journal.Rows), "point")))
	}
	return sweepDone(e, path, journal.Rows, resumed, shard.Count <= 1)
}

// sweepDone draws the plot beside a whole sweep's file, and says where both are.
func sweepDone(e *env, path string, rows []sweep.Row, resumed int, whole bool) error {
	out := struct {
		CSV     string `json:"csv"`
		Plot    string `json:"plot,omitempty"`
		Points  int    `json:"points"`
		Resumed int    `json:"resumed"`
	}{CSV: path, Points: len(rows), Resumed: resumed}
	if whole {
		out.Plot = strings.TrimSuffix(path, filepath.Ext(path)) + ".svg"
		if err := os.WriteFile(out.Plot, sweep.Plot(rows).SVG(), 0o666); err != nil {
			return err
		}
	}
	return e.print(out, func(w io.Writer) {
		fmt.Fprintf(w, "%s: %s\n", out.CSV, count(out.Points, "point"))
		if whole {
			fmt.Fprintln(w, out.Plot)
		} else {
			fmt.Fprintln(w, "When all shards are done, join them with: peer sim merge")
		}
	})
}

func simMergeCommand(e *env) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:     "merge FOLDER | FILE...",
		Short:   "Join a sweep's shards into the CSV and plot of one run",
		Example: "  peer sim merge results",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			rows, err := sweep.Merge(paths)
			if err != nil {
				return err
			}
			if out == "" {
				out = paths[0]
				if info, err := os.Stat(out); err != nil || !info.IsDir() {
					out = filepath.Dir(out)
				}
			}
			path := sweep.Path(out, sweep.Shard{})
			if err := sweep.Save(path, rows); err != nil {
				return err
			}
			return sweepDone(e, path, rows, 0, true)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write to this folder, or this .csv `PATH` (default: beside the shards)")
	return cmd
}
