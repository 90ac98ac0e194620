package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"pgweir/internal/kafkaconf"
	"pgweir/internal/recount"
	"pgweir/internal/replication"
	"pgweir/internal/replication/relay"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/reset"
	"pgweir/pgstate/schema"
	"pgweir/pgstate/slotstore"
)

type resetFlags struct {
	postgres           postgresFlag
	kafka              kafkaFlag
	keepRows, truncate bool
	dropUnsent         bool
	files              []string
	sources            []string
}

func newReset() *cobra.Command {
	var flags resetFlags
	command := &cobra.Command{
		Use:   "reset NAME",
		Short: "Forget a job, and empty its result tables",
		Long: "Forget a job's state, offsets, dead letters and late events, and empty its result tables, so that its\n" +
			"next run starts afresh. Its replication slots and publications are dropped, and running instances stop.\n" +
			"If a new run might not give the same rows, reset says why and needs --truncate or --keep-rows.",
		Example: "  pgweir reset hourly_revenue\n  pgweir reset hourly_revenue --keep-rows",
		Args:    cobra.MatchAll(needs(1, "a job's name"), cobra.MaximumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, name := command.Context(), args[0]
			if flags.keepRows && flags.truncate {
				return usage("give --keep-rows or --truncate, not both")
			}
			url, err := flags.postgres.required()
			if err != nil {
				return err
			}
			err = flags.reset(ctx, url, name, command.ErrOrStderr())
			unknown := errors.Is(err, schema.ErrNoJob)
			if err != nil && !unknown {
				return err
			}
			// An earlier reset may have forgotten the job, and failed to reach a slot.
			slots, listing := slotstore.OrphanedSlots(ctx, url, name)
			if listing != nil || unknown && len(slots) == 0 {
				return errors.Join(err, listing)
			}
			if err := dropSlots(ctx, url, name, slots, flags.sources); err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s has been reset\n", name)
			return err
		},
	}
	flags.postgres.add(command)
	flags.kafka.add(command)
	command.Flags().BoolVar(&flags.keepRows, "keep-rows", false, "leave the result tables as they are")
	command.Flags().BoolVar(&flags.truncate, "truncate", false, "empty the result tables even if their rows can't be computed again")
	command.Flags().BoolVar(&flags.dropUnsent, "drop-unsent", false, "reset although records are yet to be sent to Kafka")
	command.Flags().StringArrayVar(&flags.files, "file", nil, "the job's `FILE`, if Kafka needs the login or TLS settings in it; may be repeated")
	command.Flags().StringArrayVar(&flags.sources, "source", nil, "a postgres:// `URL` with the login for a source table's server, if that is another; may be repeated")
	return command
}

// reset forgets the job, unless that may lose results and no flag says what to do with them.
func (f *resetFlags) reset(ctx context.Context, url, name string, warnings io.Writer) error {
	if !f.dropUnsent {
		if err := relay.CheckAllSent(ctx, url, name); err != nil {
			return err
		}
	}
	footprint, err := reset.ReadFootprint(ctx, url, name)
	if err != nil {
		return err
	}
	clusters, err := f.clusters(url, name, footprint.Ranges)
	if err != nil {
		return err
	}
	risks := recount.Obstacles(ctx, footprint.Ranges, clusters)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, table := range footprint.Tables {
		switch {
		case table.Empty:
		case f.keepRows && !table.Keyed:
			risks = append(risks, fmt.Sprintf("table %s has no primary key, so a row that the next run computes again will be in it twice", table.Name))
		case f.keepRows && len(risks) > 0:
			risks = append(risks, fmt.Sprintf("the next run overwrites rows of %s with what it counts in the records that are left; copy the table first", table.Name))
		case !f.keepRows && table.HadRows:
			risks = append(risks, fmt.Sprintf("table %s held rows before the job first wrote it", table.Name))
		}
	}
	if len(risks) > 0 && !f.keepRows && !f.truncate {
		return fmt.Errorf("nothing has been reset, since a new run of %s might not give back the results that it has:\n  %s\n"+
			"To keep them, run the job under another --name and into another table. Or reset it with one of:\n"+
			"  --keep-rows  the rows stay, until the next run overwrites them with what it counts\n"+
			"  --truncate   the rows are deleted", name, strings.Join(risks, "\n  "))
	}
	for _, risk := range risks {
		fmt.Fprintln(warnings, "warning:", risk)
	}
	return reset.Run(ctx, url, name, f.keepRows)
}

// clusters says how to reach the Kafka of each source table, where that is known.
func (f *resetFlags) clusters(url, name string, ranges []reset.CountedRange) (map[string]*kafkaconf.Config, error) {
	clusters := map[string]*kafkaconf.Config{}
	if len(f.files) > 0 {
		job, err := plan.Load(f.files, plan.Options{Name: name, Postgres: url, Kafka: f.kafka.brokers()})
		if err != nil {
			return nil, err
		}
		for _, table := range job.Sources {
			clusters[table.Name] = table.Kafka
		}
	}
	for _, counted := range ranges {
		brokers := f.kafka.brokers()
		if len(brokers) == 0 {
			brokers = counted.Brokers
		}
		if clusters[counted.Source] != nil || len(brokers) == 0 {
			continue
		}
		config, err := kafkaconf.Parse(map[string]string{"bootstrap.servers": strings.Join(brokers, ",")})
		if fault, ok := errors.AsType[*kafkaconf.PropertyError](err); ok {
			return nil, usage("the address in --kafka or PGWEIR_KAFKA %s", fault.Problem)
		}
		clusters[counted.Source] = config
	}
	return clusters, nil
}

// dropSlots forgets each slot only once it is gone. A password goes to no other host
// than that of the URL that holds it.
func dropSlots(ctx context.Context, url, name string, slots []slotstore.Slot, sources []string) (failures error) {
	for _, slot := range slots {
		urls := []string{url, slot.Address}
		for _, source := range sources {
			urls = append(urls, strings.TrimPrefix(source, "jdbc:"))
		}
		err := replication.Drop(ctx, slot, urls...)
		if err == nil {
			err = slotstore.ForgetSlot(ctx, url, slot)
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
