package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/quorum"
)

func init() { register(groupCommunity, claimsCommand) }

func claimsCommand(e *env) *cobra.Command {
	var query api.ClaimQuery
	var limit uint
	cmd := &cobra.Command{
		Use:   "claims",
		Short: "List the community's claims",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			claims, err := listClaims(e, query, int(limit))
			if err != nil {
				return err
			}
			return e.print(claims, func(w io.Writer) {
				rows := [][]string{{"CLAIM", "STATUS", "ACCEPTS", "REJECTS", "USE", "TEXT"}}
				for _, c := range claims {
					rows = append(rows, []string{short(c.ID), standing(c), strconv.Itoa(c.Accepts), strconv.Itoa(c.Rejects), cmp.Or(c.Use, "-"), excerptOfClaim(c)})
				}
				table(w, rows...)
				if slices.ContainsFunc(claims, func(c member.ClaimSummary) bool { return c.Stalled }) {
					fmt.Fprintln(w, "\nFor the ways out of a stall: peer claims show CLAIM")
				}
			})
		},
	}
	cmd.Flags().StringVar(&query.Status, "status", "", "only those with status `S`: candidate, confirmed, disputed or evicted")
	check(cmd.Flags().Lookup("status"), oneOf("candidate", "confirmed", "disputed", "evicted"))
	cmd.Flags().StringVar(&query.Use, "use", "", "only those for this `USE`")
	cmd.Flags().BoolVar(&query.Stalled, "stalled", false, "only those that nobody has settled for over a day")
	cmd.Flags().UintVar(&limit, "limit", 0, "stop after `N` (default: all)")
	cmd.AddCommand(&cobra.Command{
		Use:   "show CLAIM",
		Short: "Explain a claim's status verdict by verdict, and what withholds it",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if args[0] == "" {
				return usagef("CLAIM is empty")
			}
			explanation, err := call(e, api.ShowClaim, api.ClaimPath{Claim: args[0]})
			if err != nil {
				return err
			}
			return e.print(explanation, func(w io.Writer) { describeClaim(w, explanation, e.columns()) })
		},
	})
	return cmd
}

// listClaims gathers every page, and puts the claims in the order in which this peer met them.
func listClaims(e *env, query api.ClaimQuery, limit int) ([]member.ClaimSummary, error) {
	claims, err := gather(pages(limit, func(last member.ClaimSummary, size int) ([]member.ClaimSummary, error) {
		query.After, query.Limit = last.ID, size
		return call(e, api.Claims, query)
	}))
	slices.SortStableFunc(claims, func(a, b member.ClaimSummary) int { return a.Seen.Compare(b.Seen) })
	return claims, err
}

// standing is a claim's status, with what qualifies it.
func standing(c member.ClaimSummary) string {
	switch {
	case c.Released:
		return "confirmed (released)"
	case c.Withheld != "":
		return "confirmed (withheld: " + c.Withheld + ")"
	case c.ReplacedBy != "":
		return c.Status + " (replaced)"
	case c.Expired:
		return c.Status + " (expired)"
	case c.Stuck && c.Stalled:
		return c.Status + " (stuck, stalled)"
	case c.Stuck:
		return c.Status + " (stuck)"
	case c.Stalled:
		return c.Status + " (stalled)"
	}
	return c.Status
}

func excerptOfClaim(c member.ClaimSummary) string {
	return cmp.Or(absentText(c), visible.Line(cmp.Or(c.Document, c.Text), 60))
}

// absentText says why a claim has no text to show, if it has none.
func absentText(c member.ClaimSummary) string {
	switch {
	case c.Use == "":
		return "(not offered: members have judged it by its id alone)"
	case !c.HasText:
		return "(erased here, or not yet arrived)"
	case c.Text == "":
		return "(none: it retracts " + short(c.Replaces) + ")"
	}
	return ""
}

func describeClaim(w io.Writer, x member.Explanation, columns int) {
	rows := [][]string{{"claim", x.ID}, {"status", standing(x.ClaimSummary)}, {"use", x.Use}, {"document", x.Document}, {"replaces", x.Replaces}, {"replaced by", x.ReplacedBy}}
	rows = append(rows, []string{"expires", localTime(x.Expires)})
	for _, author := range x.OfferedBy {
		rows = append(rows, []string{"offered by", author})
	}
	rows = append(rows, []string{"your verdict", x.Own}, []string{"rule", x.Rule.String()})
	table(w, slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })...)

	if absent := absentText(x.ClaimSummary); absent != "" {
		fmt.Fprintf(w, "\nText: %s\n", absent)
	} else {
		fmt.Fprintf(w, "\nText, as a member wrote it:\n%s", visible.Quote(x.Text, columns))
	}
	describeSteps(w, x.Steps, x.Once, columns)
	fmt.Fprintln(w)
	describeOutlook(w, x)
}

func describeSteps(w io.Writer, steps []member.Step, once member.Spell, columns int) {
	if len(steps) == 0 && once.From.IsZero() {
		return
	}
	rows := [][]string{{"TIME", "VOTER", "VERDICT", "BY", "THEN", "WHY"}}
	for _, s := range steps {
		rows = append(rows, []string{localTime(s.Time), voterName(s), s.Verdict, cmp.Or(s.Model, s.Reviewer), s.Status, s.Why})
	}
	if !once.From.IsZero() {
		later := slices.IndexFunc(append(slices.Clip(steps), member.Step{Time: once.Until}), func(s member.Step) bool { return !s.Time.Before(once.Until) })
		why := fmt.Sprintf("it was confirmed until %s, when %s ended that", localTime(once.Until), once.Ended)
		rows = slices.Insert(rows, 1+later, []string{localTime(once.From), "-", "-", "-", "confirmed", why})
	}
	fmt.Fprintln(w)
	table(w, rows...)
	for _, s := range steps {
		if s.Reason != "" {
			fmt.Fprintf(w, "\nThe reason that %s gave, which is untrusted:\n%s", visible.Line(voterName(s), 0), visible.Quote(s.Reason, columns))
		}
	}
}

func voterName(s member.Step) string {
	name := s.Voter
	if name == s.Member {
		name = short(name)
	}
	if s.Family != "" {
		name += " (" + s.Family + ")"
	}
	return name
}

func describeOutlook(w io.Writer, x member.Explanation) {
	for _, family := range x.Unsupported {
		fmt.Fprintf(w, "It lacks outside support: too few accept it besides the family %q.\n", family)
	}
	switch {
	case x.Released && x.ReplacedBy != "":
		fmt.Fprintf(w, "This peer releases it until it releases the claim that replaces it: peer claims show %s\n", short(x.ReplacedBy))
	case x.Released:
		fmt.Fprintln(w, "This peer releases it.")
	case x.Withheld != "":
		fmt.Fprintf(w, "The guard %s withholds it: %s.\n", x.Withheld, x.Advice)
		for _, author := range x.Barred {
			fmt.Fprintf(w, "  - to see all that waits for it: peer community clear %s --dry-run\n", short(author))
		}
		for _, rival := range x.Rivals {
			fmt.Fprintf(w, "  - to keep this one: peer share --retract %s\n", short(rival))
		}
		if len(x.Rivals) > 0 {
			fmt.Fprintf(w, "  - to give it up: peer share --retract %s\n", short(x.ID))
		}
	case x.ReplacedBy != "":
		fmt.Fprintf(w, "It needs no more verdicts, since another claim replaces it: peer claims show %s\n", short(x.ReplacedBy))
	case x.Expired:
		fmt.Fprintf(w, "It has expired. To renew it, share the text again with --replaces %s and --expires\n", short(x.ID))
	case x.Status == quorum.Evicted.String():
		fmt.Fprintf(w, "To appeal, share the text again with --replaces %s\n", short(x.ID))
	case x.Stuck:
		fmt.Fprintf(w, "It is stuck: it needs %s, with %s yet to speak. The ways out:\n", count(x.Needs, "more accept"), count(x.Left, "voter"))
		describeWays(w, x)
	case x.Stalled:
		fmt.Fprintf(w, "It has been stalled since %s: it needs %s, with %s yet to speak. The ways out:\n",
			localTime(x.OpenSince), count(x.Needs, "more accept"), count(x.Left, "voter"))
		describeWays(w, x)
	default:
		fmt.Fprintf(w, "It needs %s, with %s yet to speak.\n", count(x.Needs, "more accept"), count(x.Left, "voter"))
	}
}

func describeWays(w io.Writer, x member.Explanation) {
	commands := map[string]string{
		"withdraw": "peer withdraw " + short(x.ID), "revoke": "peer community revoke MEMBER",
		"admit": "peer community invite", "replace": "peer share TEXT --replaces " + short(x.ID),
		"review": "peer review show " + short(x.ID), "retract": "peer share --retract " + short(x.ID),
	}
	for _, way := range x.Ways {
		fmt.Fprintf(w, "  - %s: %s\n", way.Text, commands[way.Action])
		if way.Action == "review" {
			var names []string
			for _, voter := range way.Voters {
				names = append(names, short(voter))
			}
			fmt.Fprintf(w, "    They are %s\n", visible.Line(strings.Join(names, ", "), 400))
		}
	}
}
