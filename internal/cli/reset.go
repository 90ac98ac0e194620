package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pgweir/internal/replication"
	"pgweir/pgstate"
)

func newReset() *cobra.Command {
	var postgres postgresFlag
	var truncate bool
	var sources []string
	command := &cobra.Command{
		Use:   "reset NAME",
		Short: "Forget a job's state and offsets",
		Long: "Forget a job's state, offsets, dead letters and late events, so that its next run starts afresh,\n" +
			"and drop its replication slots and publications. Instances that are running stop.",
		Example: "  pgweir reset hourly_revenue\n  pgweir reset pass_through --truncate",
		Args:    cobra.MatchAll(needs(1, "a job's name"), cobra.MaximumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, name := command.Context(), args[0]
			url, err := postgres.required()
			if err != nil {
				return err
			}
			err = pgstate.Reset(ctx, url, name, truncate)
			unknown := errors.Is(err, pgstate.ErrNoJob)
			if err != nil && !unknown {
				return err
			}
			// An earlier reset may have forgotten the job, and failed to reach a slot.
			slots, listing := pgstate.OrphanedSlots(ctx, url, name)
			if listing != nil || unknown && len(slots) == 0 {
				return errors.Join(err, listing)
			}
			if err := dropSlots(ctx, url, name, slots, sources); err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s has been reset\n", name)
			return err
		},
	}
	postgres.add(command)
	command.Flags().BoolVar(&truncate, "truncate", false, "empty the result tables too")
	command.Flags().StringArrayVar(&sources, "source", nil, "a postgres:// `URL` with the login for a source table's server, if that is another; may be repeated")
	return command
}

// dropSlots forgets each slot only once it is gone. A password goes to no other host
// than that of the URL that holds it.
func dropSlots(ctx context.Context, url, name string, slots []pgstate.Slot, sources []string) (failures error) {
	for _, slot := range slots {
		urls := []string{url, slot.Address}
		for _, source := range sources {
			urls = append(urls, strings.TrimPrefix(source, "jdbc:"))
		}
		err := replication.Drop(ctx, slot, urls...)
		if err == nil {
			err = pgstate.ForgetSlot(ctx, url, slot)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s has been reset, but its replication slot %s is still at %s and keeps WAL from being deleted: %w\n"+
				"Run this again with a login for that database:\n  pgweir reset %[1]s --source postgres://USER:PASSWORD@HOST:PORT/DATABASE\n"+
				"If that server is gone for good:\n  DELETE FROM pgweir.replication_slots WHERE job_uuid = '%[5]s' AND slot_name = '%[2]s';",
				name, slot.Name, slot.Address, err, slot.Job))
		}
	}
	return failures
}
