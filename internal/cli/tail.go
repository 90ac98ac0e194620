package cli

import (
	"io"

	"github.com/spf13/cobra"

	"pgweir/internal/replication/tail"
)

func newTail() *cobra.Command {
	var postgres postgresFlag
	var format string
	command := &cobra.Command{
		Use:   "tail NAME",
		Short: "Follow result rows as they are published and corrected",
		Long: "Print a job's result rows as they are published, corrected and deleted, from now until interrupted.\n" +
			"It reads Postgres' log through a temporary replication slot, so it needs wal_level = logical.",
		Example: "  pgweir tail hourly_revenue\n  pgweir tail hourly_revenue --format jsonl | jq .row",
		Args:    cobra.MatchAll(needs(1, "a job's name"), cobra.MaximumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			url, err := postgres.required()
			if err != nil {
				return err
			}
			printer, err := newPrinter(format, command.OutOrStdout())
			if err != nil {
				return err
			}
			return tail.Follow(command.Context(), url, args[0], printer, newLog(command))
		},
	}
	postgres.add(command)
	command.Flags().StringVar(&format, "format", "table", "print a `table`, or jsonl for JSON Lines")
	return command
}

// newPrinter returns the printer of changes that --format names.
func newPrinter(format string, out io.Writer) (tail.Printer, error) {
	switch format {
	case "table":
		return tail.Table(out), nil
	case "jsonl":
		return tail.Lines(out), nil
	}
	return nil, usage("--format is table or jsonl")
}
