package cli

import (
	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/community/member"
)

// measuredRateFlag lets a command take its reviewers' rates from their verdicts.
func measuredRateFlag(e *env, cmd *cobra.Command, r *member.Reviewers) {
	var file simFlags
	cmd.Flags().StringVar(&file.verdicts, "verdicts", "", "take the rates from a CSV `FILE`, as peer reviewer test writes")
	cmd.MarkFlagsMutuallyExclusive("verdicts", "catch")
	cmd.MarkFlagsMutuallyExclusive("verdicts", "false-reject")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if file.cmd = cmd; file.verdicts != "" {
			measured, err := file.reviewers(e)
			if err != nil {
				return err
			}
			r.Catch, r.FalseReject = &measured.Catch, &measured.FalseReject
			if !cmd.Flags().Changed("correlation") {
				r.Correlation = measured.Correlation
			}
		}
		return run(cmd, args)
	}
}
