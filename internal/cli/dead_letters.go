package cli

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"pgweir/internal/display"
	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
	"pgweir/pgstate/deadletter"
)

type letterFlags struct {
	postgres postgresFlag
	filter   deadletter.Filter
	list     bool
	limit    int
	asJSON   bool
	purge    bool
	all      bool
}

func newDeadLetters() *cobra.Command {
	var flags letterFlags
	command := &cobra.Command{
		Use:     "dead-letters NAME",
		Aliases: []string{"letters"},
		Short:   "Count, list or purge a job's dead letters or late events",
		Long: "Count a job's dead letters by reason, list them, or purge them for good. Filters narrow all three alike,\n" +
			"so you can look first and then add --purge. It needs only Postgres, and may run beside the job.",
		Example: "  pgweir dead-letters hourly_revenue\n" +
			"  pgweir dead-letters hourly_revenue --list --reason 'malformed JSON'\n" +
			"  pgweir dead-letters hourly_revenue --purge --older-than 30d\n" +
			"  pgweir dead-letters hourly_revenue --late --purge --all",
		Args:              cobra.MatchAll(needs(1, "a job's name"), cobra.MaximumNArgs(1)),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			if err := flags.check(command); err != nil {
				return err
			}
			url, err := flags.postgres.required()
			if err != nil {
				return err
			}
			selection, err := deadletter.Select(command.Context(), url, args[0], flags.filter)
			if err != nil {
				return err
			}
			defer selection.Close()
			out := display.Letters{Out: command.OutOrStdout(), Job: args[0], Filter: flags.filter, AsJSON: flags.asJSON}
			return flags.run(command.Context(), selection, &out)
		},
	}
	flags.add(command)
	return command
}

func (f *letterFlags) add(command *cobra.Command) {
	f.postgres.add(command)
	flags := command.Flags()
	flags.BoolVar(&f.filter.Late, "late", false, "take late events instead of dead letters")
	flags.StringVar(&f.filter.Insert, "insert", "", "only what the INSERT into `TABLE` set aside")
	flags.StringVar(&f.filter.Reason, "reason", "", "only reasons that contain `TEXT`, in any case; ... stands for anything")
	flags.Var((*ageFlag)(&f.filter.OlderThan), "older-than", "only what was set aside more than `AGE` ago, such as 30d or 90min")
	flags.Var((*ageFlag)(&f.filter.NewerThan), "newer-than", "only what was set aside less than `AGE` ago")
	flags.Int64SliceVar(&f.filter.IDs, "id", nil, "only the records with these ids, as `ID,...`")
	flags.BoolVar(&f.list, "list", false, "print the records themselves, the newest first")
	flags.IntVar(&f.limit, "limit", 20, "print at most `N` reasons or records; 0 is no limit")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON, with whole keys and payloads")
	flags.BoolVar(&f.purge, "purge", false, "delete what the filters select")
	flags.BoolVar(&f.all, "all", false, "let --purge go without a filter")
}

func (f *letterFlags) check(command *cobra.Command) error {
	given := command.Flags().Changed
	switch {
	// An unset shell variable must not widen a purge.
	case given("insert") && f.filter.Insert == "":
		return usage("--insert is empty; give a result table's name, as status shows it")
	case given("reason") && strings.TrimSpace(f.filter.Reason) == "":
		return usage("--reason is empty; give some words of a reason")
	case f.limit < 0:
		return usage("--limit takes a number from 1, or 0 for no limit")
	case f.purge && (f.list || given("limit")):
		return usage("--purge deletes all that the filters select, so it takes neither --list nor --limit")
	case f.all && !f.purge:
		return usage("--all goes with --purge; to print everything, give --limit 0")
	case f.all && f.filter.Narrows():
		return usage("give --all or filters, not both")
	case f.purge && !f.all && !f.filter.Narrows():
		return usage("--purge needs --all, or a filter: --insert, --reason, --older-than, --newer-than or --id")
	default:
		return nil
	}
}

func (f *letterFlags) run(ctx context.Context, selection *deadletter.Selection, out *display.Letters) error {
	switch {
	case f.purge:
		// What a purge has deleted before it failed stays deleted, and is reported.
		purged, err := selection.Purge(ctx)
		return errors.Join(err, out.Purged(purged))
	case f.list:
		if err := selection.List(ctx, f.limit, out.Record); err != nil {
			return err
		}
		return out.EndList()
	default:
		summary, err := selection.Summarize(ctx, f.limit)
		if err != nil {
			return err
		}
		return out.Summary(summary)
	}
}

// ageFlag is a length of time as a job file spells it, except that it must have a unit.
type ageFlag time.Duration

func (a *ageFlag) String() string {
	if *a == 0 {
		return ""
	}
	return time.Duration(*a).String()
}

func (*ageFlag) Type() string { return "duration" }

func (a *ageFlag) Set(text string) error {
	const key = "age"
	noVariables := func(string) (string, bool) { return "", false }
	pos := syntax.Outside(key)
	age := option.NewSet(pos, noVariables, syntax.Option{Key: key, Value: text, KeyPos: pos, ValuePos: pos}).Duration(key, 0)
	if age == 0 || !strings.ContainsFunc(text, unicode.IsLetter) {
		return errors.New("give a whole number above 0 and a unit (s, min, h or d), such as 30d")
	}
	*a = ageFlag(age)
	return nil
}
