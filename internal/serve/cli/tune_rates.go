package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/wait"
	"github.com/witan/witan/quorum"
)

// rateFlags say what a community's reviewers are like. The risks for them are computed here, by the
// simulator's code, so a file of verdicts is never sent to the peer.
type rateFlags struct {
	file    simFlags
	stated  member.Reviewers
	assumed setup.Reviewers // from the file
}

// addRateFlags makes cmd check the flags and read the file first, since it may go on to sign something.
func addRateFlags(e *env, cmd *cobra.Command) *rateFlags {
	f, flags := &rateFlags{}, cmd.Flags()
	f.file.cmd = cmd
	const prefix = "for the printed rates: "
	flags.Var(optionalRate(&f.stated.Catch), "catch", prefix+"the chance `Q` that an honest voter rejects poison")
	flags.Var(optionalRate(&f.stated.FalseReject), "false-reject", prefix+"the chance `P` that it rejects benign content")
	flags.Float64Var(&f.stated.Correlation, "correlation", 0, prefix+"the correlation `RHO` between two voters' errors")
	flags.Float64Var(&f.stated.Blind, "blind", 0, prefix+"the share `B` of poison that fools every voter")
	flags.Float64Var(&f.stated.FamilyBlind, "family-blind", 0, prefix+"for each family, the share `B` that fools all of it")
	flags.Float64Var(&f.stated.FamilyCorrelation, "family-correlation", 0, prefix+"the correlation `RHO` within a family")
	flags.Float64Var(&f.stated.Abstain, "abstain", 0, prefix+"the chance `A` that a voter signs nothing")
	flags.StringVar(&f.file.verdicts, "verdicts", "", "take all those from a CSV `FILE`, as peer reviewer test writes")
	cmd.MarkFlagsMutuallyExclusive("verdicts", "catch")
	cmd.MarkFlagsMutuallyExclusive("verdicts", "false-reject")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := f.stated.Validate(); err != nil {
			return err
		}
		if f.assumed, err = f.file.reviewers(e); err != nil {
			return err
		}
		return run(cmd, args)
	}
	return f
}

func (f *rateFlags) measured() bool { return f.file.verdicts != "" }

// population gives voters, described by the simulator's parameters, the rates of the flags and the file.
func (f *rateFlags) population(voters setup.Settings) (quorum.Population, error) {
	voters["hostile"] = "0" // no rule is tried here
	r := f.stated
	for name, rate := range map[string]*float64{
		"catch": r.Catch, "false-reject": r.FalseReject, "correlation": &r.Correlation, "blind": &r.Blind,
		"family-blind": &r.FamilyBlind, "family-correlation": &r.FamilyCorrelation, "abstain": &r.Abstain,
	} {
		if f.file.cmd.Flags().Changed(name) {
			voters[name] = setup.Number(*rate)
		}
	}
	s, err := setup.New(voters, f.assumed)
	if err != nil {
		return quorum.Population{}, usagef("%w", err)
	}
	return s.Population, nil
}

// rate replaces the risks of a charter, which the peer gives for typical reviewers, if flags describe others.
func (f *rateFlags) rate(e *env, c *owner.RatedCharter) {
	profiles := f.stated.Profiles()
	if f.measured() {
		profiles = []member.Profile{{Name: "measured", Catch: f.assumed.Catch, FalseReject: f.assumed.FalseReject,
			Population: func(sizes map[string]int) (quorum.Population, error) {
				return f.population(setup.Settings{"family": setup.Families(sizes)})
			}}}
	} else if f.stated == (member.Reviewers{}) {
		return
	}
	c.Risks = nil
	peers, err := call(e, api.Members, api.None{})
	if err == nil {
		c.Risks, err = wait.Interruptible(e.ctx, func() ([]member.Risk, error) { return member.Risks(c.Rule, member.FamilySizes(peers), profiles) })
	}
	if err != nil {
		c.Warnings = append(c.Warnings, fmt.Sprint("its rates cannot be computed: ", err))
	}
}
