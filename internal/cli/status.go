package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"pgweir/internal/display"
	"pgweir/internal/trouble"
	"pgweir/pgstate/status"
)

func newStatus() *cobra.Command {
	var postgres postgresFlag
	var asJSON bool
	command := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Say what jobs are doing, and what they wait for",
		Long: "Say what a job, or every job in the database, is doing and what it waits for.\n" +
			"It reads only Postgres, so it works while the job is stopped.",
		Example:           "  pgweir status\n  pgweir status hourly_revenue --json | jq '.[0].lag'",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			url, err := postgres.required()
			if err != nil {
				return err
			}
			observer, err := status.NewObserver(url)
			if err != nil {
				return err
			}
			defer observer.Close()
			name := ""
			if len(args) > 0 {
				name = args[0]
			}
			jobs, err := observer.Status(command.Context(), name)
			out := command.OutOrStdout()
			switch {
			case err != nil:
				return trouble.WithRemedy(err)
			case asJSON:
				return display.JSON(out, jobs)
			case len(jobs) == 0:
				fmt.Fprintln(out, "No job has run in this database. Start one with: pgweir run JOB.sql")
			}
			for i := 0; i < len(jobs) && err == nil; i++ {
				if i > 0 {
					fmt.Fprintln(out)
				}
				err = display.Status(out, &jobs[i], time.Now())
			}
			return err
		},
	}
	postgres.add(command)
	command.Flags().BoolVar(&asJSON, "json", false, "print a JSON array with an object for each job")
	return command
}
