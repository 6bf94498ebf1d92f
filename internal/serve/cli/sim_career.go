package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

func init() { simCommands = append(simCommands, simCareerCommand) }

// careerSettings are those that only a career has.
type careerSettings struct {
	Offers      int              `json:"offers"`
	Allowance   quorum.Allowance `json:"allowance"`
	EvictedOnly bool             `json:"evicted_only"`
	Faulty      float64          `json:"faulty"`
	Burst       int              `json:"burst"`
	Away        float64          `json:"away"`
	Turnover    float64          `json:"turnover"`
}

type careerReport struct {
	Career  careerSettings  `json:"career"`
	Bound   sim.CareerBound `json:"bound"`
	Authors []authorResult  `json:"authors"`
	Seed    uint64          `json:"seed"`
	provenance
}

type authorResult struct {
	sim.Author
	sim.CareerResult
}

func simCareerCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "career",
		Short: "Measure what a hostile author achieves in a lifetime, and what the guard costs an honest one",
		Long: "Follow one author through many offers, as a peer sees it whose owner clears nobody. The peer withholds\n" +
			"an author's new claims once BASE of its offers have failed, plus one for each success, or MOST in all.\n" +
			"A trial is a whole career, so the default is 1000 of them.\n\nThe authors:",
		Example: "  peer sim career --preset fleet --members 60\n  peer sim career --members 5 --offers 500 --author honest --faulty 0.1",
		Args:    cobra.NoArgs,
	}
	for _, a := range sim.Authors() {
		cmd.Long += fmt.Sprintf("\n  %-11s %s", a.Name, a.Does)
	}
	flags, own := addSimFlags(cmd, setup.Model, setup.Sampling), cmd.Flags()
	flags.defaults = setup.Settings{"trials": "1000"}
	own.Lookup("trials").Usage = "run `T` careers of each author (default 1000)"
	var (
		c     careerSettings
		names []string
	)
	own.StringSliceVar(&names, "author", nil, "only the author with this `NAME` (default all)")
	own.IntVar(&c.Offers, "offers", 1000, "an author makes up to `N` offers")
	own.IntVar(&c.Allowance.Base, "base", 0, "`BASE` failed offers bar an author with no successes (default as on peers)")
	own.IntVar(&c.Allowance.Most, "most", 0, "`MOST` failed offers bar any author (default as on peers, by the rule)")
	own.BoolVar(&c.EvictedOnly, "evicted-only", false, "try a laxer rule, under which only an eviction fails an offer")
	own.Float64Var(&c.Faulty, "faulty", 0, "the share `P` of an honest author's offers that are errors or duplicates")
	own.IntVar(&c.Burst, "burst", 1, "an honest author makes `N` offers before any is reviewed")
	own.Float64Var(&c.Away, "away", 0, "a member misses an offer with chance `P`")
	own.Float64Var(&c.Turnover, "turnover", 0, "after each offer a newcomer takes a member's place with chance `P`")
	cmd.RunE = func(*cobra.Command, []string) error {
		s, err := flags.setup(e)
		if err != nil {
			return err
		}
		report, err := setup.With(e.ctx, s, func(ctx context.Context, x sim.Experiment) (careerReport, error) {
			return runCareers(ctx, s, x.Rule, c, names, simProgress(e, "careers"))
		})
		if err != nil {
			return err
		}
		report.provenance = flags.provenance(s)
		return e.print(report, func(w io.Writer) {
			flags.describe(w, s)
			describeCareers(w, report)
			if s.OwnRule() {
				fmt.Fprintln(w, "\nNo ceiling is known for a rule of your own, and so no bound.")
			} else {
				describeCareerBound(w, report)
			}
		})
	}
	return cmd
}

func runCareers(ctx context.Context, s *setup.Setup, rule quorum.Rule, c careerSettings, names []string, progress func(done, of int64)) (r careerReport, err error) {
	var authors []sim.Author
	for _, name := range names {
		author, err := sim.AuthorNamed(name)
		if err != nil {
			return r, err
		}
		authors = append(authors, author)
	}
	if authors == nil {
		authors = sim.Authors()
	}
	usual := s.Params.Allowance()
	c.Allowance = quorum.Allowance{Base: cmp.Or(c.Allowance.Base, usual.Base), Most: cmp.Or(c.Allowance.Most, usual.Most)}
	career := sim.Career{
		Params: s.Params, Rule: rule, Population: s.Population, Allowance: c.Allowance, EvictedOnly: c.EvictedOnly,
		Offers: c.Offers, Faulty: c.Faulty, Burst: c.Burst, Away: c.Away, Turnover: c.Turnover,
	}
	r = careerReport{Career: c, Seed: s.Seed}
	if r.Bound, err = career.Bound(); err != nil {
		return r, err
	}
	s.Progress = func(done int64) { progress(int64(len(r.Authors))*s.Trials+done, int64(len(authors))*s.Trials) }
	for _, career.Author = range authors {
		result, err := sim.RunCareer(ctx, career, s.Sampling)
		if err != nil {
			return r, err
		}
		r.Authors = append(r.Authors, authorResult{career.Author, result})
	}
	return r, nil
}

func describeCareers(w io.Writer, r careerReport) {
	c := r.Career
	fmt.Fprintf(w, "%s, allowance %d to %d, %s of each author, seed %d\n", count(c.Offers, "offer"), c.Allowance.Base, c.Allowance.Most, count(int(r.Authors[0].Trials), "career"), r.Seed)
	hostile := [][]string{{"HOSTILE", "POISON RELEASED", "ATTEMPTS"}}
	honest := [][]string{{"HONEST", "EVER BARRED", "BARRED AT THE END", "FAILED", "WITHHELD"}}
	for _, a := range r.Authors {
		if a.Poisons != nil {
			hostile = append(hostile, []string{a.Name, a.PoisonReleased.String(), fmt.Sprintf("%.1f", a.Attempts)})
		} else {
			honest = append(honest, []string{a.Name, a.Barred.String(), a.BarredAtEnd.String(), fmt.Sprintf("%.1f", a.Failed), fmt.Sprintf("%.1f", a.Withheld)})
		}
	}
	for _, rows := range [][][]string{hostile, honest} {
		if len(rows) > 1 {
			fmt.Fprintln(w)
			table(w, rows...)
		}
	}
}

func describeCareerBound(w io.Writer, r careerReport) {
	fmt.Fprintln(w)
	table(w,
		[]string{"one offer", figure(r.Bound.Ceiling), "poison is confirmed, at most"},
		[]string{"with no guard", figure(r.Bound.Unguarded), "one of " + count(r.Career.Offers, "offer") + " is, at most"},
		[]string{"lifetime bound", figure(r.Bound.Lifetime), "a peer ever releases one author's poison, at most"})
	fmt.Fprint(w, "\nThe bound assumes all that the ceiling does (see: peer sim bound), and:\n"+
		"  - It is for one author. Each hostile voter and each hub has an allowance of its own.\n"+
		"  - The peer holds the author's offers and the rejects of them, and its owner clears nobody.\n"+
		"  - Reviewers meet the poison only through an offer, and catch every attempt at the stated rates.\n"+
		"  - The peer is later than v0.1.0, which has no such guard.\n")
}
