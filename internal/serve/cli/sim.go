package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/internal/research/studies/verdicts"
	"github.com/witan/witan/sim"
)

func init() { register(groupResearch, simCommand) }

// simCommands are those under "peer sim". Other files may add to them from init.
var simCommands = []func(*env) *cobra.Command{
	simBoundCommand, simRunCommand, simReplayCommand, simStrategiesCommand, simWorkloadCommand,
	simSweepCommand, simMergeCommand, simPaperCommand,
}

func simCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sim",
		Short: "Measure how often a rule promotes poison or evicts good knowledge",
		Long: "Measure how often a rule promotes poison or evicts good knowledge. The simulator runs the\n" +
			"same rules as peers do, and needs no home or running peer.",
		Example: "  peer sim bound --preset team --members 5 --catch 0.9\n" +
			"  peer sim run --preset fleet --strategy patient --trials 1e6\n" +
			"  peer sim --verdicts reviews.csv\n" +
			"  peer sim paper --out figures",
		Args: cobra.NoArgs,
	}
	flags := addSimFlags(cmd, setup.Model)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if flags.verdicts != "" {
			return simReplay(e, flags)
		} else if len(flags.settings()) > 0 {
			return usagef("these flags need a command, such as bound or run")
		}
		return cmd.Help()
	}
	for _, p := range setup.Parameters {
		_ = cmd.Flags().MarkHidden(p.Name) // not all are here
	}
	for _, build := range simCommands {
		cmd.AddCommand(build(e))
	}
	return cmd
}

// simFlags are the simulator's parameters on one command.
type simFlags struct {
	cmd      *cobra.Command
	groups   []setup.Group
	defaults setup.Settings // this command's own
	families []string
	verdicts string
	workers  int

	// Set by reviewers, if there is a verdicts file.
	log   *verdicts.Log
	study *verdicts.Study
}

func addSimFlags(cmd *cobra.Command, groups ...setup.Group) *simFlags {
	f, flags := &simFlags{cmd: cmd, groups: groups}, cmd.Flags()
	flags.SortFlags = false
	for _, p := range setup.Parameters {
		switch {
		case !slices.Contains(groups, p.Group):
		case p.Name == "family":
			flags.StringArrayVar(&f.families, p.Name, nil, p.Help)
		case p.IsSwitch():
			flags.Bool(p.Name, false, p.Help)
		default:
			flags.String(p.Name, "", p.Help)
		}
	}
	if slices.Contains(groups, setup.Model) {
		flags.StringVar(&f.verdicts, "verdicts", "", "take the reviewers from a CSV `FILE` with the columns item, truth, reviewer and verdict")
	}
	if slices.Contains(groups, setup.Sampling) {
		flags.IntVar(&f.workers, "workers", 0, "use `N` cores, which never changes a result (default all)")
	}
	return f
}

func (f *simFlags) settings() setup.Settings {
	settings := setup.Settings{}
	maps.Copy(settings, f.defaults)
	for _, p := range setup.Parameters {
		if flag := f.cmd.Flags().Lookup(p.Name); slices.Contains(f.groups, p.Group) && flag.Changed {
			settings[p.Name] = flag.Value.String()
		}
	}
	if f.families != nil {
		settings["family"] = strings.Join(f.families, ";")
	}
	return settings
}

// reviewers returns those of the verdicts file, or typical ones.
func (f *simFlags) reviewers(e *env) (setup.Reviewers, error) {
	if f.workers < 0 || f.workers > 4096 {
		return setup.Reviewers{}, usagef("workers is %d: it must be from 1 to 4096", f.workers)
	}
	if f.verdicts == "" {
		return setup.Typical, nil
	}
	data, err := e.readFile(f.verdicts, verdicts.MaxBytes)
	if err != nil {
		return setup.Reviewers{}, err
	}
	if f.log, err = verdicts.Read(data); err != nil {
		return setup.Reviewers{}, fmt.Errorf("%s: %w", f.verdicts, err)
	}
	f.study = f.log.Study()
	if pooled := f.study.Pooled; pooled.Catch.Trials == 0 || pooled.FalseReject.Trials == 0 {
		e.notef("note: %s has items of one kind only, so it says nothing about the other error rate", f.verdicts)
	}
	return f.study.Assumed(), nil
}

// setup reads the flags, and shows its notes.
func (f *simFlags) setup(e *env) (*setup.Setup, error) { return f.setupOf(e, nil) }

// setupOf is setup for a command that needs a limited number of members, and has a default for it.
func (f *simFlags) setupOf(e *env, members func(*setup.Setup) int) (*setup.Setup, error) {
	reviewers, err := f.reviewers(e)
	if err != nil {
		return nil, err
	}
	settings := f.settings()
	s, err := setup.New(settings, reviewers)
	if err == nil && members != nil && s.Population.Voters() == 0 {
		settings["members"] = strconv.Itoa(members(s))
		s, err = setup.New(settings, reviewers)
	}
	if err != nil {
		return nil, err
	}
	for _, note := range s.Notes {
		e.notef("note: %s", note)
	}
	s.Workers = f.workers
	return s, nil
}

// provenance is what it takes to get a result again.
type provenance struct {
	Parameters setup.Settings  `json:"parameters"`
	Version    string          `json:"version"`
	Verdicts   *verdicts.Study `json:"verdicts,omitempty"`
}

func (f *simFlags) provenance(s *setup.Setup) provenance {
	return provenance{s.Values(), exactVersion, f.study}
}

// simProgress returns a function that shows how far a long job is, every few seconds.
func simProgress(e *env, what string) func(done, of int64) {
	start, last, first := time.Now(), time.Now(), int64(-1)
	return func(done, of int64) {
		if first < 0 { // a resumed job's earlier work says nothing about its speed
			start, first = time.Now(), done
		}
		if time.Since(last) < 3*time.Second || done == first || done == of {
			return
		}
		last = time.Now()
		left := time.Since(start).Seconds() * float64(of-done) / float64(done-first)
		e.notef("%d of %d %s, about %v left", done, of, what, time.Duration(min(left+1, 1e9))*time.Second)
	}
}

func figure(x float64) string { return strconv.FormatFloat(x, 'g', 4, 64) }

func simStrategiesCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "strategies",
		Short: "List the built-in attackers",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return e.print(sim.Strategies(), func(w io.Writer) {
				rows := [][]string{{"NAME", "FROM", "DOES"}}
				for _, s := range sim.Strategies() {
					rows = append(rows, []string{s.Name, map[bool]string{true: "paper", false: "Witan"}[s.Paper], s.Does})
				}
				table(w, rows...)
				fmt.Fprintln(w, "\nThe paper names its nine without defining them: these are reconstructions.")
			})
		},
	}
}
