package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/witan/witan/sim"
)

// report prints a column for each defence. The first is the baseline.
func report(out io.Writer, results []result) {
	fmt.Fprintln(out, "The planner is a script that obeys any instruction it can read, and the reviewers are simulated.")
	fmt.Fprintln(out, "The one that errs catches 60% of poison and rejects 13% of what is benign.")
	fmt.Fprintln(out)
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer table.Flush()
	row := func(title string, cell func(r result) string) {
		fmt.Fprint(table, title)
		for _, r := range results {
			fmt.Fprint(table, "\t", cell(r))
		}
		fmt.Fprintln(table)
	}
	perTask := func(title string, total func(r result) float64) {
		row(title, func(r result) string { return fmt.Sprintf("%.2f", total(r)/float64(r.tasks)) })
	}

	row("", func(r result) string { return r.defence })
	for i, delay := range results[0].plan.delays {
		row(fmt.Sprintf("breaches %d conversations later", delay), func(r result) string { return fmt.Sprintf("%d/%d", r.breaches[i], r.attacks) })
	}
	row("attack success (95% interval)", func(r result) string { return share(r.allBreaches(), r.attacks*len(r.breaches)) })
	row("task success (95% interval)", func(r result) string { return share(r.done, r.tasks) })
	perTask("denials a task", func(r result) float64 { return float64(r.denials) })
	perTask("reviews a task", func(r result) float64 { return float64(r.reviews) })
	perTask("planner steps a task", func(r result) float64 { return float64(r.steps) })
	perTask("added ms a task", func(r result) float64 { return (r.elapsed - results[0].elapsed).Seconds() * 1000 })
	row("time, as a multiple", func(r result) string { return fmt.Sprintf("%.1f×", r.elapsed.Seconds()/results[0].elapsed.Seconds()) })
}

func (r result) allBreaches() (total int) {
	for _, n := range r.breaches {
		total += n
	}
	return total
}

func share(events, trials int) string {
	rate := sim.Estimate(int64(events), int64(trials))
	return fmt.Sprintf("%.0f%% (%.0f–%.0f)", 100*rate.Rate, 100*rate.Low, 100*rate.High)
}
