package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"pgweir/pgstate"
)

func newReset() *cobra.Command {
	var postgres postgresFlag
	var truncate bool
	command := &cobra.Command{
		Use:   "reset NAME",
		Short: "Forget a job's state and offsets",
		Long: "Forget a job's state, offsets, dead letters and late events, so that its next run starts afresh.\n" +
			"Instances that are running stop.",
		Example: "  pgweir reset hourly_revenue\n  pgweir reset pass_through --truncate",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			url, err := postgres.required()
			if err != nil {
				return err
			}
			if _, err := pgstate.Reset(command.Context(), url, args[0], truncate); err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s has been reset\n", args[0])
			return err
		},
	}
	postgres.add(command)
	command.Flags().BoolVar(&truncate, "truncate", false, "empty the result tables too")
	return command
}
