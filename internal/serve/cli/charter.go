package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/quorum"
)

// optional is a flag that leaves its pointer nil unless it is given.
type optional[T any] struct {
	value **T
	parse func(string) (T, error)
}

func (optional[T]) String() string { return "" }
func (optional[T]) Type() string   { return "number" }

func (o optional[T]) Set(text string) error {
	value, err := o.parse(text)
	if err != nil {
		return fmt.Errorf("it is not a number of type %T", value)
	}
	*o.value = &value
	return nil
}

func optionalInt(value **int) pflag.Value { return optional[int]{value, strconv.Atoi} }

func optionalRate(value **float64) pflag.Value {
	return optional[float64]{value, func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }}
}

func ruleFlags(flags *pflag.FlagSet, c *quorum.Change) {
	flags.StringVar(&c.Preset, "preset", "", "`P` is pair (2-3 members), team (4-9; a new community's default), fleet (60+ models) or paper")
	flags.StringVar(&c.Rule, "rule", "", "`RULE` is margin or panel")
	flags.Var(optionalInt(&c.Quorum), "quorum", "the score `N` that confirms a claim")
	flags.Var(optionalInt(&c.Weight), "weight", "margin: an objection costs `W` accepts")
	flags.Var(optionalInt(&c.Evict), "evict", "margin: a score of minus `E` evicts")
	flags.Var(optionalInt(&c.Outside), "outside", "margin: the score `K` needed without any one family; 0 is off")
	flags.Var(optionalInt(&c.Panel), "panel", "panel: its `K` seats")
	flags.Var(optionalInt(&c.Bar), "bar", "panel: `M` accepts on it vindicate a claim")
	flags.Var(optionalInt(&c.Hostile), "hostile", "the `F` hostile voters that the rule is sized for")
}

func createCommand(e *env) *cobra.Command {
	var in api.NewCommunity
	var rates *rateFlags
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Found a community, with this peer as its steward",
		Example: "  peer community create support --voter dana\n  peer community create fleet --preset fleet --hub",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			in.Name = args[0]
			charter, err := call(e, api.CreateCommunity, in)
			if err != nil {
				return err
			}
			rates.rate(e, &charter)
			e.warn(charter.Warnings)
			return e.print(charter, func(w io.Writer) {
				describeCharter(w, charter)
				fmt.Fprintln(w, "\nNext: peer community invite")
			})
		},
	}
	ruleFlags(cmd.Flags(), &in.Change)
	seatFlags(cmd.Flags(), &in.Seat)
	rates = addRateFlags(e, cmd)
	return cmd
}

func charterCommand(e *env) *cobra.Command {
	var rates *rateFlags
	cmd := &cobra.Command{
		Use:   "charter",
		Short: "Show the charter with its risks, and the amendments that wait",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			charters, err := call(e, api.ShowCharter, api.None{})
			if err != nil {
				return err
			}
			rates.rate(e, &charters.RatedCharter)
			for i := range charters.Amendments {
				rates.rate(e, &charters.Amendments[i])
			}
			e.warn(charters.Warnings)
			return e.print(charters, func(w io.Writer) {
				describeCharter(w, charters.RatedCharter)
				for _, amendment := range charters.Amendments {
					fmt.Fprintln(w)
					describeAmendment(w, amendment)
				}
			})
		},
	}
	rates = addRateFlags(e, cmd)
	return cmd
}

func amendCommand(e *env) *cobra.Command {
	var in owner.AmendRequest
	var rates *rateFlags
	cmd := &cobra.Command{
		Use:   "amend",
		Short: "Change the rule or the stewards",
		Long: "Sign a change of the rule or the stewards. It takes effect once a majority of the stewards have signed:\n" +
			"the others read it with \"peer community charter\", and sign with --approve. A steward signs only one\n" +
			"amendment of each charter, so agree on it first.\n\nEvery claim is then counted again under the new rule.",
		Example: "  peer community amend --quorum 4 --evict 3\n  peer community amend --add-steward dana\n  peer community amend --approve bafyrei...",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if in.Change == (quorum.Change{}) && in.Approve == "" && len(in.AddStewards)+len(in.RemoveStewards) == 0 {
				return usagef("say what to change, or which amendment to --approve")
			}
			charter, err := call(e, api.Amend, in)
			if err != nil {
				return err
			}
			rates.rate(e, &charter)
			e.warn(charter.Warnings)
			return e.print(charter, func(w io.Writer) { describeAmendment(w, charter) })
		},
	}
	flags := cmd.Flags()
	ruleFlags(flags, &in.Change)
	flags.StringArrayVar(&in.AddStewards, "add-steward", nil, "make `MEMBER` a steward")
	flags.StringArrayVar(&in.RemoveStewards, "remove-steward", nil, "end `MEMBER`'s stewardship; its admissions and removals stand")
	flags.StringVar(&in.Approve, "approve", "", "sign the amendment with this `ID`")
	rates = addRateFlags(e, cmd)
	return cmd
}

func describeAmendment(w io.Writer, c owner.RatedCharter) {
	if c.Adopted {
		fmt.Fprintln(w, "The amendment is adopted.")
	} else {
		fmt.Fprintf(w, "This amendment has %d of the %d signatures that it needs. Another steward signs it with:\n  peer community amend --approve %s\n",
			len(c.SignedBy), c.Needed, c.ID)
	}
	fmt.Fprintln(w)
	describeCharter(w, c)
}

func describeCharter(w io.Writer, c owner.RatedCharter) {
	rows := [][]string{{"community", c.Name}, {"id", c.Community}, {"rule", c.Rule.String()}}
	for _, steward := range c.Stewards {
		rows = append(rows, []string{"steward", steward})
	}
	for _, signer := range c.SignedBy {
		rows = append(rows, []string{"signed by", signer})
	}
	table(w, rows...)
	var lines []ratedLine
	for _, r := range c.Risks {
		lines = append(lines, ratedLine{[]string{fmt.Sprintf("%s %.3g/%.3g", r.Reviewers, r.Catch, r.FalseReject), voterCount(r.Voters)}, r.Rates})
	}
	describeRates(w, []string{"REVIEWERS (CATCH/FALSE REJECT)", "VOTERS"}, lines)
}

func voterCount(n int) string {
	if n == 0 {
		return "unlimited"
	}
	return strconv.Itoa(n)
}

type ratedLine struct {
	label []string
	quorum.Rates
}

// describeRates is how a community's ceilings are printed: never without what they assume.
func describeRates(w io.Writer, heading []string, lines []ratedLine) {
	if len(lines) == 0 {
		return
	}
	rows := [][]string{append(heading, "POISON CEILING", "IF STRICT", "WRONGFUL EVICTION", "STUCK", "VERDICTS")}
	// With one family the figure is 1, and says nothing.
	families := slices.ContainsFunc(lines, func(l ratedLine) bool { return 0 < l.FooledFamily && l.FooledFamily < 1 })
	if families {
		rows[0] = append(rows[0], "IF A FAMILY IS FOOLED")
	}
	var assumes []string
	for _, l := range lines {
		row := l.label
		for _, rate := range []float64{l.PoisonCeiling, l.StrictCeiling, l.WrongfulEviction, l.BenignStuck} {
			row = append(row, strconv.FormatFloat(quorum.RoundUp(rate, 2), 'g', 2, 64))
		}
		if row = append(row, fmt.Sprintf("%.1f", l.BenignVerdicts)); families {
			row = append(row, strconv.FormatFloat(quorum.RoundUp(l.FooledFamily, 2), 'g', 2, 64))
		}
		rows = append(rows, row)
		for _, assumption := range l.Assumes {
			if slices.ContainsFunc(lines, func(other ratedLine) bool { return !slices.Contains(other.Assumes, assumption) }) {
				assumption = "(" + l.label[0] + ") " + assumption
			}
			if !slices.Contains(assumes, assumption) {
				assumes = append(assumes, assumption)
			}
		}
	}
	fmt.Fprintln(w)
	table(w, rows...)
	fmt.Fprintf(w, "\nThe ceiling is the most that one poisoned claim's chance of confirmation can be. It assumes:\n  - %s\n", strings.Join(assumes, "\n  - "))
}
