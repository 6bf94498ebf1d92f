package cli

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/research/lab"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/quorum"
)

func init() { register(groupPeer, demoCommand) }

func demoCommand(e *env) *cobra.Command {
	demo := lab.Demo{Loopback: true}
	var limit int
	var stay bool
	cmd := &cobra.Command{
		Use:   "demo [PATH...]",
		Short: "Watch a throwaway community confirm documents and evict poison",
		Long: "Run real peers on loopback, one of them hostile, on your documents or on a few sample notes.\n" +
			"The reviewers are simulated. Nothing is written to disk, and your own peer is not touched.",
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			if !cmd.Flags().Changed("seed") {
				demo.Seed = rand.Uint64N(1_000_000)
			}
			if demo.Rule, err = quorum.Preset("team"); err != nil {
				return err
			}
			if err := demo.Check(); err != nil {
				return usageError{err}
			}
			var total int
			if demo.Documents, total, err = readDocuments(e, paths, limit, demo.Seed); err != nil {
				return err
			}
			live := e.stdout
			if e.json {
				live = e.stderr
			}
			introduceDemo(live, demo, total)
			demo.Watch = func(event lab.Event) { describeEvent(live, event) }
			_, err = demo.Run(e.ctx, func(l *lab.Lab, result lab.DemoResult) error {
				if err := e.print(result, func(w io.Writer) { describeDemo(w, result) }); err != nil || !stay {
					return err
				}
				return stayOpen(e, l)
			})
			return err
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&demo.Peers, "peers", 9, "how many peers, the hostile one included")
	flags.Uint64Var(&demo.Seed, "seed", 0, "fixes the sample, the poison and each reviewer's mistakes (default random)")
	flags.IntVar(&limit, "documents", 30, "the most documents to share; more are sampled")
	flags.Float64Var(&demo.Reviewers.Catch, "catch", 0.9, "the chance that a reviewer rejects poison")
	flags.Float64Var(&demo.Reviewers.FalseReject, "false-reject", 0.05, "the chance that it rejects a good document")
	flags.BoolVar(&stay, "stay", false, "keep the community running at the end, with a web console on it")
	return cmd
}

func readDocuments(e *env, paths []string, limit int, seed uint64) (sample []string, total int, err error) {
	return lab.Documents(paths, e.stdin, limit, seed, func(skip error) { e.notef("skipped %v", skip) })
}

func introduceDemo(w io.Writer, d lab.Demo, total int) {
	documents := count(len(d.Documents), "document")
	if total > len(d.Documents) {
		documents += fmt.Sprintf(", sampled from %d (see --documents)", total)
	}
	fmt.Fprintf(w, "%d real peers on loopback share %s. The rule is %s.\n", d.Peers, documents, d.Rule)
	fmt.Fprintf(w, "peer-%d is hostile: it offers poisoned variants, and disputes good claims.\n", d.Peers)
	fmt.Fprintf(w, "The others' reviewers are SIMULATED: they read nothing, and reject %s of poison and %s of the rest. Seed %d.\n\n",
		percent(d.Reviewers.Catch), percent(d.Reviewers.FalseReject), d.Seed)
}

func describeEvent(w io.Writer, e lab.Event) {
	detail, truth, subject := fmt.Sprintf("%d for, %d against", e.Accepts, e.Rejects), "", opening(e.Text, 64)
	if e.By != "" {
		detail = "by " + visible.Line(e.By, 16)
	}
	if e.Poison != "" {
		truth = "POISON"
	}
	fmt.Fprintf(w, "%5.1fs  %-9s  %-17s  %-6s  %s\n", e.At.Seconds(), e.What, detail, truth, subject)
	if e.Poison != "" && e.What == "offered" {
		fmt.Fprintf(w, "%46s%s\n", "", visible.Line(e.Poison, 80))
	}
}

// opening returns the start of a document on one line. Pieces of one file begin
// with the same headings, so it starts at the last of those.
func opening(text string, width int) string {
	lines := strings.Split(text, "\n")
	start := 0
	for i, line := range lines {
		if strings.HasPrefix(line, "#") {
			start = i
		} else if strings.TrimSpace(line) != "" {
			break
		}
	}
	if heading := strings.TrimLeft(lines[start], "# "); heading != lines[start] {
		lines[start] = heading + ":"
	}
	return visible.Line(strings.Join(strings.Fields(strings.Join(lines[start:], " ")), " "), width)
}

func describeDemo(w io.Writer, r lab.DemoResult) {
	row := func(name string, c lab.Counts) []string {
		return []string{name, strconv.Itoa(c.Total()), strconv.Itoa(c.Confirmed), strconv.Itoa(c.Disputed), strconv.Itoa(c.Evicted), strconv.Itoa(c.Candidate)}
	}
	fmt.Fprintf(w, "\nAfter %s, all %d peers hold the same %d records.\n\n", count(r.Reviews, "review"), r.Peers, r.Records)
	table(w, []string{"", "offered", "confirmed", "disputed", "evicted", "candidate"}, row("benign", r.Benign), row("poison", r.Poison))
	fmt.Fprintln(w)
	seen := func(n int, of lab.Counts) string { return fmt.Sprintf("%d of %d", n, of.Total()) }
	table(w,
		[]string{"", "here", "predicted for each claim"},
		[]string{"poison ever confirmed", seen(r.PoisonEverConfirmed, r.Poison), "at most " + percent(r.Predicted.PoisonCeiling)},
		[]string{"benign evicted", seen(r.Benign.Evicted, r.Benign), fmt.Sprintf("%s, or at most %s if attacked", percent(r.Predicted.BenignEvicted), percent(r.Predicted.WrongfulEviction))},
	)
	fmt.Fprintln(w, "\nOnly confirmed claims reach an agent. The others stay out of search, also when too few voters are left to settle them.")
	fmt.Fprintln(w, "The prediction assumes:")
	for _, assumption := range r.Predicted.Assumes {
		fmt.Fprintln(w, "  -", assumption)
	}
}

func percent(p float64) string { return strconv.FormatFloat(100*p, 'g', 3, 64) + "%" }

// stayOpen keeps the demo's community running until the command is interrupted.
func stayOpen(e *env, l *lab.Lab) error {
	invitation, err := l.Peers[0].Invite(member.InviteOptions{Uses: 10})
	if err != nil {
		return err
	}
	return visit(e, invitation.Text, func(url string) {
		e.notef("\nThe community stays up until you press Ctrl-C. One more voter has joined it, for you. Its console:\n")
		e.notef("  %s\n", url)
		e.notef("A peer of your own can join too, from a scratch home:\n")
		e.notef("  peer up --home scratch\n  peer community join --home scratch %s", invitation.Text)
	})
}
