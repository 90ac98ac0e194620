package cli

import (
	"context"
	"errors"
	"log/slog"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"pgweir/internal/trial"
)

func newQuery() *cobra.Command {
	var flags jobFlags
	var options trial.QueryOptions
	var format string
	command := &cobra.Command{
		Use:   `query [FILE...] "SELECT ..."`,
		Short: "Print a query's rows as they appear, and keep nothing",
		Long: "Run a SELECT on the tables that the files declare, and print its rows until its sources end or Ctrl-C.\n" +
			"The files' INSERTs are not run. The state goes to a throwaway database: inside --postgres if that is\n" +
			"given, else in a Postgres of its own.",
		Example: `  pgweir query job.sql "SELECT * FROM rides WHERE total_amount > 100"` + "\n" +
			`  pgweir query job.sql "SELECT COUNT(*) FROM rides" --until-end --format jsonl`,
		Args:              needs(1, "a SELECT"),
		ValidArgsFunction: completeJobFiles,
		RunE: func(command *cobra.Command, args []string) (err error) {
			options.Paths = args[:len(args)-1]
			options.Query = args[len(args)-1]
			options.Log = slog.New(slog.NewTextHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
			options.Print, err = newPrinter(format, command.OutOrStdout())
			if err != nil {
				return err
			}
			options.Plan, err = flags.options()
			if err != nil {
				return err
			}
			// A closed pipe, as after "| head", or a closed terminal must not end the process before its database is dropped.
			ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGPIPE, syscall.SIGHUP)
			defer stop()
			return runQuery(ctx, command, options)
		},
	}
	flags.postgres.add(command)
	flags.kafka.add(command)
	flags.addSet(command)
	command.Flags().BoolVar(&options.UntilEnd, "until-end", false, "read what is there now, print every window, and exit")
	command.Flags().StringVar(&format, "format", "table", "print a `table`, or jsonl for JSON Lines")
	return command
}

func runQuery(ctx context.Context, command *cobra.Command, options trial.QueryOptions) error {
	totals, err := trial.Query(ctx, options)
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	if err == nil {
		command.PrintErrf("%d records read: %s; %d rows refused\n", totals.Records, outcomes(totals), totals.Refused)
	}
	return err
}
