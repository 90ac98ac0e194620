package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pgweir/internal/display"
	"pgweir/internal/sql/plan"
	"pgweir/internal/suggest"
	"pgweir/internal/trial"
	"pgweir/pgstate/status"
)

var tryFormats = []string{"table", "jsonl", "csv"}

type tryFlags struct {
	jobFlags
	lines        linesFlag
	format, sink string
	inputs       []string
}

func newTry() *cobra.Command {
	var flags tryFlags
	command := &cobra.Command{
		Use:   "try JOB.sql... [FILE]",
		Short: "Run a job over a file, and print its rows",
		Long: "Run a job over a JSON Lines, CSV, Parquet or log file (- is standard input), with no Kafka.\n" +
			"The rows go to a throwaway database: inside --postgres if that is given, else in a Postgres of its own.\n" +
			"A SELECT without INSERT INTO prints its rows too. Tables of datagen or filesystem need no FILE.\n" +
			"None of your tables or topics is written. Rejected records are listed by line.",
		Example: "  pgweir try green_taxi.sql green_tripdata_2025-10.parquet\n" +
			"  pgweir try hourly_revenue.sql rides.jsonl --format csv > hourly.csv",
		Args: needs(1, "a job file and a file of rows"),
		RunE: func(command *cobra.Command, args []string) error {
			options, err := flags.trial(args)
			if err != nil {
				return err
			}
			options.Log = newLog(command)
			options.Layout = flags.lines.layout(command)
			result, err := trial.Run(command.Context(), options)
			if err != nil {
				return err
			}
			if result.Failure == nil {
				if err := flags.print(command.OutOrStdout(), result.Tables); err != nil {
					return err
				}
			}
			for _, note := range result.Notes {
				command.PrintErrln(display.Line(note))
			}
			command.PrintErrf("%d records read: %s\n", result.Totals.Records, outcomes(result.Totals))
			return result.Failure
		},
	}
	flags.postgres.add(command)
	flags.addSet(command)
	flags.lines.add(command)
	command.Flags().StringVar(&flags.format, "format", "table", "print rows as `table`, jsonl or csv")
	command.Flags().StringVar(&flags.sink, "sink", "", "print only the result `TABLE` of this name")
	command.Flags().StringArrayVar(&flags.inputs, "input", nil, "`TABLE=FILE` for each further table that the job reads")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(tryFormats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return command
}

func (f *tryFlags) trial(args []string) (options trial.Options, err error) {
	options = trial.Options{Paths: args, Inputs: map[string]string{}, Check: f.checkSinks}
	if last := len(args) - 1; last > 0 && !isJobFile(args[last]) {
		options.Paths = args[:last]
		options.File = args[last]
	}
	if !slices.Contains(tryFormats, f.format) {
		return options, usage("--format takes table, jsonl or csv")
	}
	if options.File == "" && len(args) > 1 && !isJobFile(args[0]) {
		return options, usage("the file of rows comes last, after the job files")
	}
	for _, pair := range f.inputs {
		table, path, _ := strings.Cut(pair, "=")
		if path == "" {
			return options, usage("--input takes TABLE=FILE, such as --input refunds=refunds.csv")
		}
		options.Inputs[table] = path
	}
	options.Plan, err = f.options()
	return options, err
}

func isJobFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".sql" || extension == ".py"
}

func (f *tryFlags) checkSinks(job *plan.Job) error {
	var names []string
	for _, sink := range job.Sinks {
		names = append(names, sink.Name)
	}
	switch {
	case f.sink != "" && !slices.Contains(names, f.sink):
		return usage("the job writes no table named %q%s", f.sink, suggest.Hint(f.sink, names))
	case f.sink == "" && f.format == "csv" && len(names) > 1:
		return usage("a CSV file holds one table; choose among %s with --sink", strings.Join(names, ", "))
	}
	return nil
}

func (f *tryFlags) print(out io.Writer, tables []*status.Rows) (err error) {
	tables = slices.DeleteFunc(tables, func(rows *status.Rows) bool { return f.sink != "" && rows.Name != f.sink })
	for i := 0; i < len(tables) && err == nil; i++ {
		switch rows := tables[i]; f.format {
		case "jsonl":
			err = display.JSONLines(out, rows, len(tables) > 1)
		case "csv":
			err = display.CSV(out, rows)
		default:
			if i > 0 {
				fmt.Fprintln(out)
			}
			err = display.Table(out, rows)
			if err == nil {
				_, err = fmt.Fprintf(out, "(%d rows in %s)\n", len(rows.Cells), display.Line(rows.Name))
			}
		}
	}
	return err
}
