package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"pgweir/internal/display"
	"pgweir/pgstate/db"
	"pgweir/pgstate/forget"
	"pgweir/pgstate/schema"
)

type forgetFlags struct {
	postgres postgresFlag
	where    []string
	files    []string
}

func newForget() *cobra.Command {
	var flags forgetFlags
	command := &cobra.Command{
		Use:   "forget NAME --where COLUMN=VALUE",
		Short: "Erase one key from a job's state, results and set-aside records",
		Long: "Erase the rows that have a value in a column from a job's state, ledgers, result tables, dead letters and\n" +
			"late events, so that no later edit or rebuild publishes them again. The job may be running. Later records\n" +
			"with that value count as usual.",
		Example: "  pgweir forget user_sessions --where user_id=4711",
		Args:    cobra.MatchAll(needs(1, "a job's name"), cobra.MaximumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			column, text, found := strings.Cut(strings.Join(flags.where, ""), "=")
			if len(flags.where) != 1 || !found || column == "" {
				return usage("give one --where COLUMN=VALUE, such as --where user_id=4711")
			}
			url, err := flags.postgres.required()
			if err != nil {
				return err
			}
			report, err := flags.forget(command.Context(), url, args[0], forget.NewKey(strings.TrimSpace(column), text))
			if err != nil {
				return err
			}
			return printForgotten(command.OutOrStdout(), report)
		},
	}
	flags.postgres.add(command)
	command.Flags().StringArrayVar(&flags.where, "where", nil, "`COLUMN=VALUE`: a column of a source or a result, and the value as psql prints it")
	command.Flags().StringArrayVar(&flags.files, "file", nil, "the job's `FILE`, if the stored copy won't do; may be repeated")
	return command
}

func (f *forgetFlags) forget(ctx context.Context, url, name string, key forget.Key) (report *forget.Report, err error) {
	conn, err := db.New(url)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	conn.Timeout = db.LongestTimeout // it waits for the commit in progress
	err = conn.Use(ctx, func(tx *db.Tx) error { return schema.MigrateFor(tx, name) })
	if err != nil {
		return nil, db.AtStart(err)
	}
	err = conn.Locked(ctx, name, func(tx *db.Tx) error {
		job, err := forget.PlanStored(tx, url, name, f.files)
		if err != nil {
			return err
		}
		report, err = forget.Run(tx, job, key)
		return err
	})
	return report, db.AtStart(err)
}

func printForgotten(out io.Writer, report *forget.Report) error {
	text := "Erased:\n"
	if len(report.Erased) == 0 {
		text = "No row has that value. Spell it as psql prints it, without quotes.\n"
	}
	for _, erased := range report.Erased {
		text += fmt.Sprintf("  %s from %s\n", english.Plural(int(erased.Rows), "row", ""), display.Line(erased.Place))
	}
	text += "Not reached:\n"
	for _, place := range report.Unreached {
		text += "  " + display.Line(place) + "\n"
	}
	_, err := io.WriteString(out, text)
	return err
}
