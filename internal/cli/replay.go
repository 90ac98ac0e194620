package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"pgweir/internal/engine"
)

func newReplay() *cobra.Command {
	var flags jobFlags
	var options engine.Options
	command := &cobra.Command{
		Use:   "replay JOB.sql...",
		Short: "Try dead letters and refused rows again",
		Long: "Try a job's dead letters and refused rows again, after you have mended the job file,\n" +
			"the result table or a letter's payload. Each counts once, and only in its own INSERT.",
		Example:           "  pgweir replay hourly_revenue.sql\n  pgweir replay hourly_revenue.sql --accept-change",
		Args:              needs(1, "a job file"),
		ValidArgsFunction: completeJobFiles,
		RunE: func(command *cobra.Command, paths []string) error {
			job, err := flags.load(paths)
			if err != nil {
				return err
			}
			options.Log = newLog(command)
			replaying, err := engine.New(job, options)
			if err != nil {
				return err
			}
			totals, err := replaying.Replay(command.Context())
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s: dead letters replayed: %s; %d rows still refused\n", job.Name, outcomes(totals), totals.Refused)
			return err
		},
	}
	flags.add(command)
	command.Flags().BoolVar(&options.AcceptChange, "accept-change", false, acceptChangeHelp)
	return command
}
