package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"pgweir/internal/engine"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/reset"
)

func newAbandon() *cobra.Command {
	var postgres postgresFlag
	command := &cobra.Command{
		Use:   "abandon NAME",
		Short: "Give up a job's rebuild, and leave the job as it was",
		Long: "Give up the rebuild that run --rebuild began, and delete what it has computed. The process that is\n" +
			"rebuilding stops. The job, its running instances and its result tables stay as they are.",
		Example: "  pgweir abandon hourly_revenue",
		Args:    cobra.MatchAll(needs(1, "a job's name"), cobra.MaximumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			url, err := postgres.required()
			if err != nil {
				return err
			}
			job := &plan.Job{Name: args[0], Postgres: url}
			found, err := reset.AbandonRebuild(command.Context(), url, job.Name)
			if err != nil {
				return err
			}
			if err := engine.DropOrphanedSlots(command.Context(), job, newLog(command)); err != nil {
				return err
			}
			outcome := "%s is not being rebuilt\n"
			if found {
				outcome = "the rebuild of %s has been given up\n"
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), outcome, job.Name)
			return err
		},
	}
	postgres.add(command)
	return command
}
